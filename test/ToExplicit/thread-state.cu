// Each thread has its own current device, and any thread may be capturing.
//
// RUN: env MEMSHIFT_SIM_DEVICES=2 %compare --spellings=default %s -- -lpthread

#include "Scenarios.h"
#include <semaphore.h>
#include <thread>

void threadStartsOnTheFirstDevice() {
  int *a, result[Capacity];
  cudaSetDevice(1);
  cudaMallocManaged(&a, BYTES); // @tracked
  std::thread worker([a] {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
  });
  worker.join();
  cudaMemcpy(result, a, BYTES, cudaMemcpyDefault);
  show(result, N);
}

int *handedOver;

void threadAllocates() {
  int result[Capacity];
  cudaSetDevice(1);
  std::thread([] { cudaMallocManaged(&handedOver, BYTES); }).join(); // @tracked
  bump<<<1, N>>>(handedOver);
  cudaMemcpy(result, handedOver, BYTES, cudaMemcpyDefault);
  show(result, N);
}

sem_t isCapturing, mayEnd;

void capture() {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
  sem_post(&isCapturing);
  sem_wait(&mayEnd);
  printf("%d\n", cudaStreamEndCapture(stream, &graph));
}

void anotherThreadCaptures() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @tracked
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  sem_init(&isCapturing, 0, 0);
  sem_init(&mayEnd, 0, 0);
  ramp(a, N);
  std::thread recorder(capture);
  sem_wait(&isCapturing);
  bump<<<1, N, 0, stream>>>(a);
  cudaStreamSynchronize(stream);
  show(a, N);
  sem_post(&mayEnd);
  recorder.join();
}

__managed__ int step;

__global__ void advance(int *a) { a[threadIdx.x] += step; }

// The variable's upload makes the runtime wait for the device.
void launchesBesideACapture() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @tracked
  cudaStream_t stream, captured;
  cudaGraph_t graph;
  cudaStreamCreate(&stream);
  cudaStreamCreateWithFlags(&captured, cudaStreamNonBlocking);
  ramp(a, N);
  advance<<<1, N, 0, stream>>>(a);
  cudaStreamSynchronize(stream);
  step = 5;
  cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal);
  advance<<<1, N, 0, stream>>>(a);
  printf("%d\n", cudaStreamEndCapture(captured, &graph));
  cudaDeviceSynchronize();
  show(a, N);
}

int main(int argc, char **argv) {
  SCENARIO(threadStartsOnTheFirstDevice);
  SCENARIO(threadAllocates);
  SCENARIO(anotherThreadCaptures);
  SCENARIO(launchesBesideACapture);
}
