#include "work.h"

int main() {
  const double start = startClock();
  unsigned result = 0;
  for (int round = 0; round < rounds; ++round) {
    unsigned *words;
    CHECK(cudaMallocManaged(&words, count * sizeof(unsigned)));
    fillWords(words, count, round);
    scramble<<<blocksFor(count), threads>>>(words, count);
    CHECK(cudaDeviceSynchronize());
    result += sumWords(words, count);
    CHECK(cudaFree(words));
  }
  return report(start, result);
}
