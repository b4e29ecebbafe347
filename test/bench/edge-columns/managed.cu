#include "work.h"

int main() {
  unsigned *grid;
  CHECK(cudaMallocManaged(&grid, cells * sizeof(unsigned)));
  fillWords(grid, cells, 1);
  SteadyClock clock;
  for (int step = 0; step <= steps; ++step) {
    scramble<<<blocksFor(cells), threads>>>(grid, cells);
    CHECK(cudaDeviceSynchronize());
    for (int y = 0; y < side; ++y) {
      grid[y * side] += step;
      grid[y * side + side - 1] ^= y;
    }
    clock.endRound();
  }
  return clock.report(sumWords(grid, cells));
}
