#include "work.h"

int main() {
  cudaStream_t streams[lanes];
  for (int lane = 0; lane < lanes; ++lane)
    CHECK(cudaStreamCreate(&streams[lane]));
  unsigned *words;
  CHECK(cudaMallocManaged(&words, sizeof(unsigned) * chunk * chunks));
  unsigned result = 0;
  SteadyClock clock;
  for (int round = 0; round <= rounds; ++round) {
    for (int c = 0; c < chunks; ++c) {
      fillWords(words + c * chunk, chunk, round + c);
      churn<<<blocksFor(chunk), threads, 0, streams[c % lanes]>>>(
          words + c * chunk, chunk);
    }
    CHECK(cudaDeviceSynchronize());
    for (int c = 0; c < chunks; ++c)
      result += sumWords(words + c * chunk, chunk);
    clock.endRound();
  }
  return clock.report(result);
}
