#include "../Twin.h"
#include "work.h"

int main() {
  const double start = startClock();
  unsigned result = 0;
  for (int round = 0; round < rounds; ++round) {
    unsigned *words = hostArray<unsigned>(count);
    unsigned *d_words = deviceArray<unsigned>(count);
    fillWords(words, count, round);
    upload(d_words, words, count);
    scramble<<<blocksFor(count), threads>>>(d_words, count);
    download(words, d_words, count);
    result += sumWords(words, count);
    CHECK(cudaFree(d_words));
    freeHostArray(words);
  }
  return report(start, result);
}
