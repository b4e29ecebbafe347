#include "../Twin.h"
#include "work.h"

int main() {
  const double start = startClock();
  unsigned *a = hostArray<unsigned>(count);
  unsigned *b = hostArray<unsigned>(count);
  unsigned *c = hostArray<unsigned>(count);
  unsigned *d_a = deviceArray<unsigned>(count);
  unsigned *d_b = deviceArray<unsigned>(count);
  unsigned *d_c = deviceArray<unsigned>(count);
  fillWords(a, count, 1);
  fillWords(b, count, 2);
  upload(d_a, a, count);
  upload(d_b, b, count);
  multiply<<<dim3(side / tile, side / tile), dim3(tile, tile)>>>(d_a, d_b, d_c);
  download(c, d_c, count);
  const unsigned result = sumWords(c, count);
  CHECK(cudaFree(d_a));
  CHECK(cudaFree(d_b));
  CHECK(cudaFree(d_c));
  freeHostArray(a);
  freeHostArray(b);
  freeHostArray(c);
  return report(start, result);
}
