// A hoisted prefetch does not read through a pointer that another build clears,
// even in another function.
//
// RUN: rm -rf %t && mkdir %t && cp %s %t/main.cu && cd %t
// RUN: %memshift prefetch -i main.cu
// RUN: grep -c 'memshift::[p]refetch' main.cu
// RUN: %sim -I %runtime_include -DEMPTY main.cu -o program && ./program

__global__ void bump(int *cells) { ++cells[blockIdx.x * 256 + threadIdx.x]; }

struct Grid {
  int *cells;
};

void configure(Grid *&grid, int &steps) {
#ifdef EMPTY
  grid = nullptr;
  steps = 0;
#endif
}

int main() {
  Grid storage;
  Grid *grid = &storage;
  int steps = 3;
  cudaMallocManaged(&grid->cells, (1 << 20) * sizeof(int));
  grid->cells[0] = 1;
  configure(grid, steps);
  for (int step = 0; step < steps; ++step)
    bump<<<4096, 256>>>(grid->cells);
  cudaDeviceSynchronize();
}
