#include "work.h"

int main() {
  const double start = startClock();
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  unsigned *a;
  CHECK(cudaMallocManaged(&a, count * sizeof(unsigned)));
  unsigned *b;
  CHECK(cudaMallocManaged(&b, count * sizeof(unsigned)));
  unsigned *c;
  CHECK(cudaMallocManaged(&c, count * sizeof(unsigned)));
  fillWords(a, count, 1);
  fillWords(b, count, 2);
  for (int round = 0; round < rounds; ++round) {
    add<<<blocksFor(count), threads, 0, stream>>>(a, b, c, count);
    add<<<blocksFor(count), threads, 0, stream>>>(c, b, a, count);
  }
  CHECK(cudaDeviceSynchronize());
  const unsigned result = sumWords(a, count);
  CHECK(cudaFree(a));
  CHECK(cudaFree(b));
  CHECK(cudaFree(c));
  CHECK(cudaStreamDestroy(stream));
  return report(start, result);
}
