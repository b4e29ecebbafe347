// Copies are ordered with the streams that use the buffer.
//
// RUN: %compare %s

#include "Scenarios.h"

cudaStream_t newStream() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

void oneStream() {
  cudaStream_t s = newStream();
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  bump<<<1, N, 0, s>>>(a);
  bump<<<1, N, 0, s>>>(a);
  cudaStreamSynchronize(s);
  cudaStreamDestroy(s);
  show(a, N);
}

void zerosReachTheStream() {
  cudaStream_t s = newStream();
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N, 0, s>>>(a);
  cudaStreamSynchronize(s);
  show(a, N);
}

void eventOrdersTwoStreams() {
  cudaStream_t s = newStream(), t = newStream();
  cudaEvent_t done;
  cudaEventCreate(&done);
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  ramp(a, N);
  bump<<<1, N, 0, s>>>(a);
  cudaEventRecord(done, s);
  cudaStreamWaitEvent(t, done);
  twice<<<1, N, 0, t>>>(a, b);
  cudaEventRecord(done, t);
  cudaEventSynchronize(done);
  show(b, N);
}

void sharedInput() {
  cudaStream_t s = newStream(), t = newStream();
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  int *c;
  cudaMallocManaged(&c, BYTES);
  ramp(a, N);
  twice<<<1, N, 0, s>>>(a, b);
  twice<<<1, N, 0, t>>>(a, c);
  cudaStreamSynchronize(t);
  show(c, N);
  cudaStreamSynchronize(s);
  show(b, N);
}

void chunks() {
  cudaStream_t streams[4];
  for (cudaStream_t &s : streams)
    s = newStream();
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int i = 0; i < 4; ++i) {
    ramp(a + 64 * i, 64);
    bump<<<1, 64, 0, streams[i]>>>(a + 64 * i);
  }
  for (int i = 0; i < 4; ++i) {
    cudaStreamSynchronize(streams[i]);
    show(a + 64 * i, 64);
  }
}

void streamChosenWithASideEffect() {
  cudaStream_t streams[] = {newStream(), newStream(), newStream()};
  int next = 0;
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  ramp(a, N);
  bump<<<1, N, 0, streams[next++]>>>(a);
  cudaStreamSynchronize(streams[0]);
  show(a, N);
  printf("%d\n", next);
}

void queried() {
  cudaStream_t s = newStream();
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  bump<<<1, N, 0, s>>>(a);
  while (cudaStreamQuery(s) == cudaErrorNotReady) {
  }
  show(a, N);
}

void perThreadStream() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  bump<<<1, N, 0, cudaStreamPerThread>>>(a);
  cudaStreamSynchronize(cudaStreamPerThread);
  show(a, N);
}

void asyncCopiesAndFills() {
  cudaStream_t s = newStream();
  int *pinned;
  cudaMallocHost(&pinned, BYTES);
  ramp(pinned, N);
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  cudaMemcpyAsync(a, pinned, BYTES, cudaMemcpyHostToDevice, s);
  cudaMemsetAsync(b, 1, BYTES, s);
  twice<<<1, 100, 0, s>>>(a, b);
  cudaMemcpyAsync(pinned, b, BYTES, cudaMemcpyDeviceToHost, s);
  cudaStreamSynchronize(s);
  show(pinned, N);
  show(a, N);
  show(b, N);
}

void sourceChangesAfterTheWait() {
  cudaStream_t s = newStream();
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < N; ++j)
      a[j] = i + j;
    twice<<<1, N, 0, s>>>(a, b);
    cudaStreamSynchronize(s);
    show(b, N);
  }
}

void attached() {
  cudaStream_t s = newStream();
  int *a;
  cudaMallocManaged(&a, BYTES, cudaMemAttachHost);
  cudaStreamAttachMemAsync(s, a);
  cudaStreamSynchronize(s);
  ramp(a, N);
  bump<<<1, N, 0, s>>>(a);
  cudaStreamSynchronize(s);
  show(a, N);
}

int main(int argc, char **argv) {
  SCENARIO(oneStream);             // at most 2048 bytes
  SCENARIO(zerosReachTheStream);   // at most 1024 bytes
  SCENARIO(eventOrdersTwoStreams); // at most 2048 bytes
  SCENARIO(sharedInput);           // at most 3072 bytes
  SCENARIO(chunks);
  SCENARIO(streamChosenWithASideEffect);
  SCENARIO(queried);
  SCENARIO(perThreadStream);
  SCENARIO(asyncCopiesAndFills);
  SCENARIO(sourceChangesAfterTheWait);
  SCENARIO(attached);
}
