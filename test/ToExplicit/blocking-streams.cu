// An ordinary copy is ordered with blocking streams, so their buffers are
// plain, unless a flag gives each thread a default stream of its own.
//
// RUN: %compare --spellings=default --expect=plain %s | FileCheck %s
// RUN: %compare --spellings=default %s -- --default-stream per-thread

#include "Scenarios.h"

// The result must also be right if it is built with that flag later.
// CHECK:      cudaMemcpy(d_a, a, BYTES, cudaMemcpyHostToDevice)
// CHECK-NEXT: cudaStreamSynchronize(0)
// CHECK-NEXT: bump<<<1, N, 0, s>>>(d_a);
void twoStreams() {
  cudaStream_t s, t;
  cudaStreamCreate(&s);
  cudaStreamCreate(&t);
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  ramp(a, N);
  ramp(b, N);
  bump<<<1, N, 0, s>>>(a);
  bump<<<1, N, 0, t>>>(b);
  cudaStreamSynchronize(s);
  show(a, N);
  cudaStreamSynchronize(t);
  show(b, N);
}

void timedByEvents() {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  cudaEventRecord(start);
  bump<<<1, N>>>(a);
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);
  show(a, N);
}

void zerosAndCopies() {
  cudaStream_t s;
  cudaStreamCreate(&s);
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  bump<<<1, N, 0, s>>>(a);
  cudaMemcpyAsync(b, a, BYTES, cudaMemcpyDefault, s);
  bump<<<1, N, 0, s>>>(b);
  cudaStreamSynchronize(s);
  show(b, N);
}

void hostWritesOneChunkWhileAnotherRuns() {
  cudaStream_t s[2];
  cudaStreamCreate(&s[0]);
  cudaStreamCreate(&s[1]);
  int *a;
  cudaMallocManaged(&a, BYTES); // @converted
  for (int i = 0; i < 2; ++i) {
    ramp(a + 128 * i, 128);
    bump<<<1, 128, 0, s[i]>>>(a + 128 * i);
  }
  cudaDeviceSynchronize();
  show(a, N);
}

int main(int argc, char **argv) {
  SCENARIO(twoStreams);     // at most 4096 bytes
  SCENARIO(timedByEvents);  // at most 2048 bytes
  SCENARIO(zerosAndCopies); // at most 2048 bytes
  SCENARIO(hostWritesOneChunkWhileAnotherRuns);
}
