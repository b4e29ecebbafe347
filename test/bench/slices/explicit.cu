#include "../Pipeline.h"
#include "work.h"

int main() {
  unsigned *words = hostArray<unsigned>(slice * slices);
  unsigned *d_words = deviceArray<unsigned>(slice * slices);
  Pipeline pipeline;
  unsigned result = 0;
  SteadyClock clock;
  for (int round = 0; round <= rounds; ++round) {
    for (int s = 0; s < slices; ++s)
      result += pipeline.run(words + s * slice, d_words + s * slice, slice,
                             round + s);
    clock.endRound();
  }
  return clock.report(result);
}
