#include "../Twin.h"
#include "work.h"

int main() {
  const double start = startClock();
  unsigned *edges = hostArray<unsigned>(edgeCount);
  unsigned *levels = hostArray<unsigned>(count);
  unsigned *changed = hostArray<unsigned>(1);
  unsigned *d_edges = deviceArray<unsigned>(edgeCount);
  unsigned *d_levels = deviceArray<unsigned>(count);
  unsigned *d_changed = deviceArray<unsigned>(1);
  makeGraph(edges, levels);
  upload(d_edges, edges, edgeCount);
  upload(d_levels, levels, count);
  unsigned level = 1;
  do {
    CHECK(cudaMemset(d_changed, 0, sizeof(unsigned)));
    expand<<<count / threads, threads>>>(d_edges, d_levels, level++, d_changed);
    download(changed, d_changed, 1);
  } while (*changed);
  download(levels, d_levels, count);
  const unsigned result = sumWords(levels, count) + level;
  CHECK(cudaFree(d_edges));
  CHECK(cudaFree(d_levels));
  CHECK(cudaFree(d_changed));
  freeHostArray(edges);
  freeHostArray(levels);
  freeHostArray(changed);
  return report(start, result);
}
