#include "../Twin.h"
#include "work.h"

int main() {
  const double start = startClock();
  unsigned *grid = hostArray<unsigned>(count);
  unsigned *residual = hostArray<unsigned>(1);
  unsigned *d_grid = deviceArray<unsigned>(count);
  unsigned *d_next = deviceArray<unsigned>(count);
  unsigned *d_residual = deviceArray<unsigned>(1);
  fillWords(grid, count, 1);
  upload(d_grid, grid, count);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    CHECK(cudaMemset(d_residual, 0, sizeof(unsigned)));
    relax<<<count / threads, threads>>>(d_grid, d_next, d_residual);
    download(residual, d_residual, 1);
    unsigned *old = d_grid;
    d_grid = d_next;
    d_next = old;
    if (*residual < tolerance)
      break;
  }
  download(grid, d_grid, count);
  const unsigned result = sumWords(grid, count) + *residual;
  CHECK(cudaFree(d_grid));
  CHECK(cudaFree(d_next));
  CHECK(cudaFree(d_residual));
  freeHostArray(grid);
  freeHostArray(residual);
  return report(start, result);
}
