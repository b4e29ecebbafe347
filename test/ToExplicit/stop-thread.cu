// After `pthread_exit`, other threads see what a loop did not reach.
//
// RUN: %compare %s

#include "Scenarios.h"
#include <pthread.h>

int *a;

static int next(int i) {
  if (i == 9)
    pthread_exit(nullptr);
  return i;
}

static void *fill(void *) {
  for (int i = 0; i < N; ++i)
    a[i] = next(i);
  return nullptr;
}

void cutShort() {
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  pthread_t thread;
  pthread_create(&thread, nullptr, fill, nullptr);
  pthread_join(thread, nullptr);
  show(a, N);
}

int main() { cutShort(); }
