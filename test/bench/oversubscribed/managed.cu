#include "work.h"

int main() {
  holdMostOfTheDevice();
  unsigned *words[buffers];
  for (int b = 0; b < buffers; ++b) {
    CHECK(cudaMallocManaged(&words[b], count * sizeof(unsigned)));
    fillWords(words[b], count, b);
  }
  SteadyClock clock;
  for (int round = 0; round <= rounds; ++round) {
    for (int b = 0; b < buffers; ++b)
      scramble<<<blocksFor(count), threads>>>(words[b], count);
    CHECK(cudaDeviceSynchronize());
    clock.endRound();
  }
  unsigned result = 0;
  for (int b = 0; b < buffers; ++b)
    result += sumWords(words[b], count);
  return clock.report(result);
}
