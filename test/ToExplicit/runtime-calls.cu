// The runtime's own calls read and write buffers on the host.
//
// RUN: %compare %s

#include "Scenarios.h"

void outputParameter() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  cudaGetDeviceCount(&a[9]);
  cudaDeviceGetAttribute(a + 4, cudaDevAttrWarpSize, 0);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

struct Job {
  int *deviceData;
  int rounds;
};
__global__ void perform(Job *job) {
  job->deviceData[threadIdx.x] = job->rounds;
}
__global__ void extend(Job *job) { job->rounds += 2; }

void devicePointerInABuffer() {
  Job *job;
  cudaMallocManaged(&job, sizeof *job);
  extend<<<1, 1>>>(job);
  cudaDeviceSynchronize();
  cudaMalloc(&job->deviceData, BYTES);
  perform<<<1, N>>>(job);
  int first;
  cudaDeviceSynchronize();
  cudaMemcpy(&first, job->deviceData, sizeof first, cudaMemcpyDeviceToHost);
  printf("%d\n", first);
  cudaFree(job->deviceData);
}

__global__ void byValue(Job job) { printf("%d\n", job.rounds); }

void elementPassedByValue() {
  Job *job;
  cudaMallocManaged(&job, sizeof *job);
  extend<<<1, 1>>>(job);
  cudaDeviceSynchronize();
  byValue<<<1, 1>>>(*job);
  cudaDeviceSynchronize();
}

void sizeFromTheBuffer() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int local[Capacity] = {};
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  cudaMemcpy(local, a, a[39], cudaMemcpyDefault);
  cudaMemset(a, a[2], a[7]);
  cudaDeviceSynchronize();
  int *c;
  cudaMallocManaged(&c, a[63] * sizeof(int));
  a[63] = 1;
  bump<<<1, 64>>>(c);
  cudaDeviceSynchronize();
  show(c, 64);
  show(local, N);
  show(a, N);
}

void withinOneBuffer() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  cudaMemcpy(a + 100, a, 64, cudaMemcpyHostToHost);
  bump<<<1, N>>>(a);
  cudaMemcpy(&a[200], &a[100], 4, cudaMemcpyDeviceToHost);
  cudaDeviceSynchronize();
  show(a, N);
}

void copyFailsAndChangesNothing() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int local[2 * Capacity] = {};
  ramp(a, N);
  printf("%d\n", cudaMemcpy(a, local, 2 * BYTES, cudaMemcpyHostToDevice) !=
                     cudaSuccess);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void conditionalCopy() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int local[Capacity] = {};
  ramp(a, N);
  if (opaque(0) && cudaMemcpy(a, local, BYTES, cudaMemcpyHostToDevice))
    puts("never");
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void freeIsAWait() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *scratch;
  cudaMallocManaged(&scratch, BYTES);
  ramp(scratch, N);
  twice<<<1, N>>>(scratch, a);
  cudaFree(scratch);
  show(a, N);
}

void freeAfterAReset() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
  cudaDeviceReset();
  cudaFree(a);
  puts("alive");
}

__global__ void say(const char *text) { printf("%s\n", text); }

void kernelPrintsAString() {
  char *text;
  cudaMallocManaged(&text, BYTES);
  strcpy(text, "hello");
  say<<<1, 1>>>(text);
  cudaDeviceSynchronize();
}

void optionalArgument() {
  int *a = nullptr;
  for (int round = 0; round < 2; ++round) {
    if (a) {
      bump<<<1, N>>>(a);
      cudaDeviceSynchronize();
      show(a, N);
      cudaFree(a);
      a = nullptr;
    }
    cudaMallocManaged(&a, BYTES);
    a[3] = 1;
  }
}

int main(int argc, char **argv) {
  SCENARIO(outputParameter);
  SCENARIO(devicePointerInABuffer);
  SCENARIO(elementPassedByValue);
  SCENARIO(sizeFromTheBuffer);
  SCENARIO(withinOneBuffer);
  SCENARIO(copyFailsAndChangesNothing);
  SCENARIO(conditionalCopy);
  SCENARIO(freeIsAWait);
  SCENARIO(freeAfterAReset);
  SCENARIO(kernelPrintsAString);
  SCENARIO(optionalArgument);
}
