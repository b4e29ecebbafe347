#include "work.h"

int main() {
  unsigned *words;
  CHECK(cudaMallocManaged(&words, sizeof(unsigned) * slice * slices));
  unsigned result = 0;
  SteadyClock clock;
  for (int round = 0; round <= rounds; ++round) {
    for (int s = 0; s < slices; ++s) {
      unsigned *part = words + s * slice;
      fillWords(part, slice, round + s);
      scramble<<<blocksFor(slice), threads>>>(part, slice);
      CHECK(cudaDeviceSynchronize());
      result += sumWords(part, slice);
    }
    clock.endRound();
  }
  return clock.report(result);
}
