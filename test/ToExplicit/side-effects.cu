// A call that is removed or replaced keeps its other effects, and one that is
// added has none.
//
// RUN: %compare --spellings=default %s | FileCheck %s

#include "Scenarios.h"
#include <semaphore.h>

// CHECK-DAG: warning: 'spill' stays managed: {{.*}}the device has no room
// CHECK-DAG: warning: 'reserve' stays managed: {{.*}}the device has no room
// CHECK-DAG: warning: 'queued' stays managed: {{.*}}waiting for the host
// CHECK-DAG: warning: 'attached' stays managed: {{.*}}also serves memory

// CHECK-LABEL: == default side-effects.cu
// CHECK-LABEL: void prefetchOrdersStreams()
// CHECK-NOT:  cudaStreamSynchronize
// CHECK:      bump<<<1, N, 0, first>>>
// CHECK-NEXT: {{^ *}}cudaStreamSynchronize(0);
// CHECK-NEXT: twice<<<1, N, 0, second>>>
// CHECK-NEXT: cudaDeviceSynchronize();
void prefetchOrdersStreams() {
  int *a, *b;
  cudaMallocManaged(&a, BYTES);
  cudaMallocManaged(&b, BYTES);
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  ramp(a, N);
  cudaMemPrefetchAsync(a, BYTES, 0);
  bump<<<1, N, 0, first>>>(a);
  cudaMemPrefetchAsync(a, BYTES, 0);
  cudaMemPrefetchAsync(b, BYTES, 0);
  twice<<<1, N, 0, second>>>(a, b);
  cudaMemPrefetchAsync(b, BYTES, cudaCpuDeviceId, second);
  cudaDeviceSynchronize();
  show(b, N);
}

void streamMayBeTheDefault() {
  int *a, *b;
  cudaMallocManaged(&a, BYTES);
  cudaMallocManaged(&b, BYTES);
  cudaStream_t first, second, optional = nullptr;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  if (opaque(0))
    cudaStreamCreate(&optional);
  ramp(a, N);
  bump<<<1, N, 0, first>>>(a);
  cudaMemPrefetchAsync(b, BYTES, 0, optional);
  twice<<<1, N, 0, second>>>(a, b);
  cudaStreamSynchronize(second);
  show(b, N);
}

void prefetchFollowsTheDefaultStream() {
  int *a, *pinned;
  cudaMallocManaged(&a, BYTES);
  cudaMallocHost(&pinned, BYTES);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  ramp(a, N);
  twice<<<1, N>>>(a, pinned);
  cudaMemPrefetchAsync(a, BYTES, cudaCpuDeviceId, stream);
  cudaStreamSynchronize(stream);
  show(pinned, N);
}

#define COUNTED(call)                                                          \
  do {                                                                         \
    if ((call) == cudaSuccess)                                                 \
      ++successes;                                                             \
  } while (0)
#define TRACED(call)                                                           \
  do {                                                                         \
    const cudaError_t traced = (call);                                         \
    if (traced != cudaSuccess || verbose)                                      \
      printf("status %d\n", traced);                                           \
  } while (0)

void hintsHaveCompany() {
  int *a, successes = 0;
  const bool verbose = opaque(1);
  COUNTED(cudaMallocManaged(&a, BYTES));
  ramp(a, N);
  COUNTED(cudaMemPrefetchAsync(a, BYTES, 0));
  TRACED(cudaMemPrefetchAsync(a, BYTES, 0));
  float clock = 0;
  if ((clock += 0.5f) < 1)
    cudaMemPrefetchAsync(a, BYTES, 0);
  for (int i = 0; i < 2; ++i, clock *= 3)
    cudaMemPrefetchAsync(a, BYTES, 0);
  cudaError_t status = cudaErrorNotReady;
  status = cudaMemPrefetchAsync(a, BYTES, 0);
  if (status != cudaSuccess)
    exit(1);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  printf("%d %g %d %d\n", successes, clock, status, a[5]);
}

void attach(void *memory) {
  cudaStreamAttachMemAsync(0, memory, 0, cudaMemAttachHost);
  cudaStreamSynchronize(0);
}

void attachmentIsShared() {
  int *attached, *hidden;
  cudaMallocManaged(&attached, BYTES); // @refused
  cudaMallocManaged(&hidden, BYTES);   // @refused
  attach(attached);
  attach(hidden);
  ramp(attached, N);
  printf("%d %d\n", attached[9], (size_t)hidden > 1000);
}

void useOnItsOwnStream(int *device) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  bump<<<1, N, 0, stream>>>(device);
  cudaStreamSynchronize(stream);
  int result[Capacity];
  cudaMemcpy(result, device, BYTES, cudaMemcpyDeviceToHost);
  show(result, N);
}

void copiesWaited() {
  int *a, *b, *device;
  cudaMallocManaged(&a, BYTES); // @plain
  cudaMallocManaged(&b, BYTES);
  cudaMalloc(&device, BYTES);
  ramp(a, N);
  cudaMemcpy(device, a, BYTES, cudaMemcpyDefault);
  useOnItsOwnStream(device);
  if (cudaMemcpy(device, a, BYTES, cudaMemcpyDefault) != cudaSuccess)
    exit(1);
  useOnItsOwnStream(device);
  int *const pair[] = {b, b};
  ramp(pair[0], N);
  cudaMemcpy2D(device, BYTES, pair[1], BYTES, BYTES, 1, cudaMemcpyDefault);
  useOnItsOwnStream(device);
}

void launchGraph(cudaStream_t stream) {
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&runnable, graph, 0);
  cudaGraphLaunch(runnable, stream);
  cudaGraphLaunch(runnable, stream);
  cudaStreamSynchronize(stream);
}

void firstUseIsCaptured() {
  int *sums, result[Capacity];
  cudaMallocManaged(&sums, BYTES);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  bump<<<1, N, 0, stream>>>(sums);
  launchGraph(stream);
  cudaMemcpy(result, sums, BYTES, cudaMemcpyDeviceToHost);
  show(result, N);
}

void capturesOverlap() {
  int *a, *b;
  cudaMallocManaged(&a, BYTES);
  cudaMallocManaged(&b, BYTES);
  ramp(b, N);
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaStreamBeginCapture(first, cudaStreamCaptureModeRelaxed);
  cudaStreamBeginCapture(second, cudaStreamCaptureModeRelaxed);
  bump<<<1, N, 0, first>>>(a);
  cudaGraph_t graph;
  cudaStreamEndCapture(first, &graph);
  bump<<<1, N, 0, second>>>(b);
  launchGraph(second);
  show(b, N);
}

__global__ void gate(volatile int *open) {
  while (!*open) {
  }
}

void workIsQueuedBehindAGate() {
  int *queued, *later, *open;
  cudaMallocManaged(&queued, BYTES); // @refused
  cudaMallocManaged(&later, BYTES);
  cudaMallocHost(&open, sizeof *open);
  ramp(queued, N);
  *open = 0;
  gate<<<1, 1>>>(open);
  bump<<<1, N>>>(queued);
  *(volatile int *)open = 1;
  cudaDeviceSynchronize();
  twice<<<1, N>>>(queued, later);
  cudaDeviceSynchronize();
  show(later, N);
}

sem_t released;

void callbackHoldsTheStream() {
  int *held;
  cudaMallocManaged(&held, BYTES); // @refused
  ramp(held, N);
  sem_init(&released, 0, 0);
  cudaLaunchHostFunc(0, [](void *) { sem_wait(&released); }, nullptr);
  bump<<<1, N>>>(held);
  sem_post(&released);
  cudaDeviceSynchronize();
  show(held, N);
}

int *deviceOrManaged() {
  int *reserve;
  if (cudaMalloc(&reserve, BYTES) == cudaSuccess)
    return reserve;
  cudaMallocManaged(&reserve, BYTES); // @refused
  return reserve;
}

void fallbacks() {
  int *table, *spill;
  const cudaError_t status = cudaMalloc(&table, BYTES);
  if (status != cudaSuccess) {
    cudaMallocManaged(&spill, BYTES); // @refused
    table = spill;
  }
  cudaMemset(table, 0, BYTES);
  twice<<<1, N>>>(table, deviceOrManaged());
  printf("%d\n", cudaDeviceSynchronize());
}

int main(int argc, char **argv) {
  SCENARIO(prefetchOrdersStreams);
  SCENARIO(streamMayBeTheDefault);
  SCENARIO(prefetchFollowsTheDefaultStream);
  SCENARIO(hintsHaveCompany);
  SCENARIO(attachmentIsShared);
  SCENARIO(copiesWaited);
  SCENARIO(firstUseIsCaptured);
  SCENARIO(capturesOverlap);
  SCENARIO(workIsQueuedBehindAGate);
  SCENARIO(callbackHoldsTheStream);
  SCENARIO(fallbacks);
}
