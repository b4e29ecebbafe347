// LAG stands for an expression that is 0 unless the build says otherwise.
#include "Grid.h"

#ifndef SAME
#define SAME(x) x
#endif

#ifdef WIDE
typedef double Real;
static int lagOf(int w) { return w / 20; }
#else
typedef float Real;
static int lagOf(int) { return 0; }
#endif

__global__ void number(int *cells, int w, int lag) {
  const int x = X, y = Y;
  if (x < w && y < 4)
    cells[y * w + x + lag] = x + 3 * y;
}

int main() {
  const int w = opaque(100), h = opaque(6);
  int lag = LAG;
  int *a;
  cudaMalloc(&a, w * h * sizeof(int));
  cudaMemset(a, 0, w * h * sizeof(int));
  number<<<TILES(w, 4), TILE>>>(a, w, lag);
  std::vector<int> host(w * h);
  cudaMemcpy(host.data(), a, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}
