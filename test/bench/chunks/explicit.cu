#include "../Twin.h"
#include "work.h"

int main() {
  cudaStream_t streams[lanes];
  for (int lane = 0; lane < lanes; ++lane)
    CHECK(cudaStreamCreate(&streams[lane]));
  unsigned *words = hostArray<unsigned>(chunk * chunks);
  unsigned *d_words = deviceArray<unsigned>(chunk * chunks);
  unsigned result = 0;
  SteadyClock clock;
  for (int round = 0; round <= rounds; ++round) {
    for (int c = 0; c < chunks; ++c) {
      const cudaStream_t stream = streams[c % lanes];
      unsigned *part = words + c * chunk, *d_part = d_words + c * chunk;
      fillWords(part, chunk, round + c);
      uploadOn(stream, d_part, part, chunk);
      churn<<<blocksFor(chunk), threads, 0, stream>>>(d_part, chunk);
      downloadOn(stream, part, d_part, chunk);
    }
    CHECK(cudaDeviceSynchronize());
    for (int c = 0; c < chunks; ++c)
      result += sumWords(words + c * chunk, chunk);
    clock.endRound();
  }
  return clock.report(result);
}
