#include "../Twin.h"
#include "work.h"

static void copyColumn(unsigned *to, int toStep, const unsigned *from,
                       int fromStep) {
  const size_t word = sizeof(unsigned);
  CHECK(cudaMemcpy2DAsync(to, toStep * word, from, fromStep * word, word, side,
                          cudaMemcpyDefault));
}

int main() {
  unsigned *grid = hostArray<unsigned>(cells);
  unsigned *d_grid = deviceArray<unsigned>(cells);
  unsigned *left = hostArray<unsigned>(2 * side), *right = left + side;
  fillWords(grid, cells, 1);
  upload(d_grid, grid, cells);
  SteadyClock clock;
  for (int step = 0; step <= steps; ++step) {
    scramble<<<blocksFor(cells), threads>>>(d_grid, cells);
    copyColumn(left, 1, d_grid, side);
    copyColumn(right, 1, d_grid + side - 1, side);
    CHECK(cudaDeviceSynchronize());
    for (int y = 0; y < side; ++y) {
      left[y] += step;
      right[y] ^= y;
    }
    copyColumn(d_grid, side, left, 1);
    copyColumn(d_grid + side - 1, side, right, 1);
    clock.endRound();
  }
  download(grid, d_grid, cells);
  return clock.report(sumWords(grid, cells));
}
