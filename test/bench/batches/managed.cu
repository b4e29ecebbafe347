#include "work.h"

int main() {
  unsigned *words;
  CHECK(cudaMallocManaged(&words, count * sizeof(unsigned)));
  unsigned result = 0;
  SteadyClock clock;
  for (int round = 0; round <= rounds; ++round) {
    fillWords(words, count, round);
    scramble<<<blocksFor(count), threads>>>(words, count);
    CHECK(cudaDeviceSynchronize());
    result += sumWords(words, count);
    clock.endRound();
  }
  return clock.report(result);
}
