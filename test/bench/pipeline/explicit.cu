#include "../Twin.h"
#include "work.h"

int main() {
  const double start = startClock();
  cudaStream_t streams[lanes];
  for (int lane = 0; lane < lanes; ++lane)
    CHECK(cudaStreamCreate(&streams[lane]));
  const size_t bytes = count * sizeof(unsigned);
  unsigned *words[lanes], *d_words[lanes];
  for (int lane = 0; lane < lanes; ++lane) {
    words[lane] = hostArray<unsigned>(count);
    d_words[lane] = deviceArray<unsigned>(count);
    fillWords(words[lane], count, lane);
    CHECK(cudaMemcpyAsync(d_words[lane], words[lane], bytes,
                          cudaMemcpyHostToDevice, streams[lane]));
    scramble<<<blocksFor(count), threads, 0, streams[lane]>>>(d_words[lane],
                                                              count);
    CHECK(cudaMemcpyAsync(words[lane], d_words[lane], bytes,
                          cudaMemcpyDeviceToHost, streams[lane]));
  }
  unsigned result = 0;
  for (int lane = 0; lane < lanes; ++lane) {
    CHECK(cudaStreamSynchronize(streams[lane]));
    result += sumWords(words[lane], count);
  }
  for (int lane = 0; lane < lanes; ++lane) {
    CHECK(cudaFree(d_words[lane]));
    freeHostArray(words[lane]);
    CHECK(cudaStreamDestroy(streams[lane]));
  }
  return report(start, result);
}
