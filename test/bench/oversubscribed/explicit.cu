#include "../Twin.h"
#include "work.h"

// Three streams keep the bus busy in both directions.
constexpr int lanes = 3;

int main() {
  holdMostOfTheDevice();
  unsigned *words[buffers], *d_words[lanes];
  for (int b = 0; b < buffers; ++b) {
    words[b] = hostArray<unsigned>(count);
    fillWords(words[b], count, b);
  }
  cudaStream_t streams[lanes];
  for (int lane = 0; lane < lanes; ++lane) {
    CHECK(cudaStreamCreate(&streams[lane]));
    d_words[lane] = deviceArray<unsigned>(count);
  }
  SteadyClock clock;
  for (int round = 0; round <= rounds; ++round) {
    for (int b = 0; b < buffers; ++b) {
      const int lane = b % lanes;
      uploadOn(streams[lane], d_words[lane], words[b], count);
      scramble<<<blocksFor(count), threads, 0, streams[lane]>>>(d_words[lane],
                                                                count);
      downloadOn(streams[lane], words[b], d_words[lane], count);
    }
    CHECK(cudaDeviceSynchronize());
    clock.endRound();
  }
  unsigned result = 0;
  for (int b = 0; b < buffers; ++b)
    result += sumWords(words[b], count);
  return clock.report(result);
}
