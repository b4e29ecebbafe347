#include "work.h"

int main() {
  const double start = startClock();
  unsigned *a;
  CHECK(cudaMallocManaged(&a, count * sizeof(unsigned)));
  unsigned *b;
  CHECK(cudaMallocManaged(&b, count * sizeof(unsigned)));
  unsigned *c;
  CHECK(cudaMallocManaged(&c, count * sizeof(unsigned)));
  fillWords(a, count, 1);
  fillWords(b, count, 2);
  add<<<blocksFor(count), threads>>>(a, b, c, count);
  CHECK(cudaDeviceSynchronize());
  const unsigned result = sumWords(c, count);
  CHECK(cudaFree(a));
  CHECK(cudaFree(b));
  CHECK(cudaFree(c));
  return report(start, result);
}
