// A host access that lacked its wait gets one, and a warning.
//
// RUN: %compare %s | FileCheck %s --implicit-check-not=warning:

#include "Scenarios.h"

// CHECK-LABEL: == default
// CHECK: warning: the host uses 'read' here without waiting{{.*}}[missing-wait]
// CHECK: warning: the host uses 'input' here without waiting
// CHECK: warning: the host uses 'helped' here without waiting
// CHECK: warning: the host uses 'looped' here without waiting
// CHECK: warning: the host uses 'sometimes' here without waiting
// CHECK: warning: the host uses 'streamed' here without waiting
// CHECK-LABEL: == tracked
// CHECK-COUNT-6: warning: {{.*}}[missing-wait]

void readAfterALaunch() {
  int *read;
  cudaMallocManaged(&read, BYTES);
  bump<<<1, N>>>(read);
  FORGOTTEN_WAIT();
  show(read, N);
}

void writeWhileAKernelReads() {
  int *input;
  cudaMallocManaged(&input, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  ramp(input, N);
  twice<<<1, N>>>(input, b);
  FORGOTTEN_WAIT();
  input[0] = 99;
  twice<<<1, 1>>>(input, b + 9);
  cudaDeviceSynchronize();
  show(b, N);
}

void launch(int *values) { bump<<<1, N>>>(values); }

void launchInAHelper() {
  int *helped;
  cudaMallocManaged(&helped, BYTES);
  launch(helped);
  FORGOTTEN_WAIT();
  printf("%d\n", helped[5]);
}

void nextRound() {
  int *looped;
  cudaMallocManaged(&looped, BYTES);
  for (int i = 0; i < 3; ++i) {
    looped[i] += 4;
    bump<<<1, N>>>(looped);
    FORGOTTEN_WAIT();
  }
  cudaDeviceSynchronize();
  show(looped, N);
}

void waitOnOnePath() {
  int *sometimes;
  cudaMallocManaged(&sometimes, BYTES);
  bump<<<1, N>>>(sometimes);
  if (opaque(0))
    cudaDeviceSynchronize();
  FORGOTTEN_WAIT();
  show(sometimes, N);
}

void onAStream() {
  cudaStream_t s;
  cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking);
  int *streamed;
  cudaMallocManaged(&streamed, BYTES);
  bump<<<1, N, 0, s>>>(streamed);
  FORGOTTEN_WAIT();
  show(streamed, N);
}

// The rest lack nothing.
void bothSidesOnlyRead() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  ramp(a, N);
  twice<<<1, N>>>(a, b);
  show(a, N);
  cudaDeviceSynchronize();
  show(b, N);
}

void finish() { cudaDeviceSynchronize(); }

void waitInAHelper() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  finish();
  show(a, N);
}

void anotherBuffer() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  bump<<<1, N>>>(a);
  ramp(b, N);
  bump<<<1, N>>>(b);
  cudaDeviceSynchronize();
  show(a, N);
  show(b, N);
}

int main(int argc, char **argv) {
  SCENARIO(readAfterALaunch);
  SCENARIO(writeWhileAKernelReads);
  SCENARIO(launchInAHelper);
  SCENARIO(nextRound);
  SCENARIO(waitOnOnePath);
  SCENARIO(onAStream);
  SCENARIO(bothSidesOnlyRead);
  SCENARIO(waitInAHelper);
  SCENARIO(anotherBuffer);
}
