#include "../Twin.h"
#include "work.h"

int main() {
  const double start = startClock();
  unsigned *image = hostArray<unsigned>(count);
  unsigned *blurred = hostArray<unsigned>(count);
  unsigned *d_image = deviceArray<unsigned>(count);
  unsigned *d_blurred = deviceArray<unsigned>(count);
  fillWords(image, count, 1);
  upload(d_image, image, count);
  blur<<<count / threads, threads>>>(d_image, d_blurred);
  download(blurred, d_blurred, count);
  const unsigned result = sumWords(blurred, count);
  CHECK(cudaFree(d_image));
  CHECK(cudaFree(d_blurred));
  freeHostArray(image);
  freeHostArray(blurred);
  return report(start, result);
}
