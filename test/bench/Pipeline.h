// How an expert fills an array, launches one kernel on it and sums it: each
// piece moves while the host works on another.

#ifndef MEMSHIFT_TEST_BENCH_PIPELINE_H
#define MEMSHIFT_TEST_BENCH_PIPELINE_H

#include "Twin.h"

class Pipeline {
public:
  Pipeline() {
    for (cudaEvent_t &event : arrived)
      CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  }

  unsigned run(unsigned *words, unsigned *d_words, int count, unsigned seed) {
    const int piece = count / pieces;
    for (int first = 0; first < count; first += piece) {
      fillWords(words + first, piece, seed + first);
      uploadOn(nullptr, d_words + first, words + first, piece);
    }
    scramble<<<blocksFor(count), threads>>>(d_words, count);
    for (int p = 0; p < pieces; ++p) {
      downloadOn(nullptr, words + p * piece, d_words + p * piece, piece);
      CHECK(cudaEventRecord(arrived[p]));
    }
    unsigned sum = 0;
    for (int p = 0; p < pieces; ++p) {
      CHECK(cudaEventSynchronize(arrived[p]));
      sum += sumWords(words + p * piece, piece, p * piece);
    }
    return sum;
  }

private:
  static constexpr int pieces = 16;
  cudaEvent_t arrived[pieces];
};

#endif // MEMSHIFT_TEST_BENCH_PIPELINE_H
