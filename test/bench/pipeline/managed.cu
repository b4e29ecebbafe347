#include "work.h"

int main() {
  const double start = startClock();
  cudaStream_t streams[lanes];
  for (int lane = 0; lane < lanes; ++lane)
    CHECK(cudaStreamCreate(&streams[lane]));
  unsigned *words[lanes];
  for (int lane = 0; lane < lanes; ++lane) {
    CHECK(cudaMallocManaged(&words[lane], count * sizeof(unsigned)));
    fillWords(words[lane], count, lane);
    scramble<<<blocksFor(count), threads, 0, streams[lane]>>>(words[lane],
                                                              count);
  }
  unsigned result = 0;
  for (int lane = 0; lane < lanes; ++lane) {
    CHECK(cudaStreamSynchronize(streams[lane]));
    result += sumWords(words[lane], count);
  }
  for (int lane = 0; lane < lanes; ++lane) {
    CHECK(cudaFree(words[lane]));
    CHECK(cudaStreamDestroy(streams[lane]));
  }
  return report(start, result);
}
