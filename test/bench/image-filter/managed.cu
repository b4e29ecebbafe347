#include "work.h"

int main() {
  const double start = startClock();
  unsigned *image;
  CHECK(cudaMallocManaged(&image, count * sizeof(unsigned)));
  unsigned *blurred;
  CHECK(cudaMallocManaged(&blurred, count * sizeof(unsigned)));
  fillWords(image, count, 1);
  blur<<<count / threads, threads>>>(image, blurred);
  CHECK(cudaDeviceSynchronize());
  const unsigned result = sumWords(blurred, count);
  CHECK(cudaFree(image));
  CHECK(cudaFree(blurred));
  return report(start, result);
}
