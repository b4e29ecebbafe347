#include "work.h"

int main() {
  const double start = startClock();
  unsigned *edges;
  CHECK(cudaMallocManaged(&edges, edgeCount * sizeof(unsigned)));
  unsigned *levels;
  CHECK(cudaMallocManaged(&levels, count * sizeof(unsigned)));
  unsigned *changed;
  CHECK(cudaMallocManaged(&changed, sizeof(unsigned)));
  makeGraph(edges, levels);
  unsigned level = 1;
  do {
    *changed = 0;
    expand<<<count / threads, threads>>>(edges, levels, level++, changed);
    CHECK(cudaDeviceSynchronize());
  } while (*changed);
  const unsigned result = sumWords(levels, count) + level;
  CHECK(cudaFree(edges));
  CHECK(cudaFree(levels));
  CHECK(cudaFree(changed));
  return report(start, result);
}
