#include "work.h"

int main() {
  const double start = startClock();
  unsigned *grid;
  CHECK(cudaMallocManaged(&grid, count * sizeof(unsigned)));
  unsigned *next;
  CHECK(cudaMallocManaged(&next, count * sizeof(unsigned)));
  unsigned *residual;
  CHECK(cudaMallocManaged(&residual, sizeof(unsigned)));
  fillWords(grid, count, 1);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    *residual = 0;
    relax<<<count / threads, threads>>>(grid, next, residual);
    CHECK(cudaDeviceSynchronize());
    unsigned *old = grid;
    grid = next;
    next = old;
    if (*residual < tolerance)
      break;
  }
  const unsigned result = sumWords(grid, count) + *residual;
  CHECK(cudaFree(grid));
  CHECK(cudaFree(next));
  CHECK(cudaFree(residual));
  return report(start, result);
}
