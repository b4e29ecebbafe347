#include "../Twin.h"
#include "work.h"

int main() {
  const double start = startClock();
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  unsigned *a = hostArray<unsigned>(count);
  unsigned *b = hostArray<unsigned>(count);
  unsigned *d_a = deviceArray<unsigned>(count);
  unsigned *d_b = deviceArray<unsigned>(count);
  unsigned *d_c = deviceArray<unsigned>(count);
  fillWords(a, count, 1);
  fillWords(b, count, 2);
  upload(d_a, a, count);
  upload(d_b, b, count);
  for (int round = 0; round < rounds; ++round) {
    add<<<blocksFor(count), threads, 0, stream>>>(d_a, d_b, d_c, count);
    add<<<blocksFor(count), threads, 0, stream>>>(d_c, d_b, d_a, count);
  }
  download(a, d_a, count);
  const unsigned result = sumWords(a, count);
  CHECK(cudaFree(d_a));
  CHECK(cudaFree(d_b));
  CHECK(cudaFree(d_c));
  freeHostArray(a);
  freeHostArray(b);
  CHECK(cudaStreamDestroy(stream));
  return report(start, result);
}
