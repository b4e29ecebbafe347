#include "../Pipeline.h"
#include "work.h"

int main() {
  unsigned *words = hostArray<unsigned>(count);
  unsigned *d_words = deviceArray<unsigned>(count);
  Pipeline pipeline;
  unsigned result = 0;
  SteadyClock clock;
  for (int round = 0; round <= rounds; ++round) {
    result += pipeline.run(words, d_words, count, round);
    clock.endRound();
  }
  return clock.report(result);
}
