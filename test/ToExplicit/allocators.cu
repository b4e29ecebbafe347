// The allocator is chosen at run time.
//
// RUN: %compare %s | FileCheck %s

#include "Scenarios.h"

void managedOrDevice(bool managed) {
  int local[Capacity], *a;
  ramp(local, N);
  if (managed)
    cudaMallocManaged(&a, BYTES);
  else
    cudaMalloc(&a, BYTES);
  if (managed)
    memcpy(a, local, BYTES);
  else
    cudaMemcpy(a, local, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  if (!managed)
    cudaMemcpy(local, a, BYTES, cudaMemcpyDeviceToHost);
  show(managed ? a : local, N);
  cudaFree(a);
}

void withDeviceMemory() {
  managedOrDevice(true);
  managedOrDevice(false);
}

int *allocate(bool onGpu) {
  int *values;
  if (onGpu)
    cudaMallocManaged(&values, BYTES);
  else
    values = (int *)calloc(N, sizeof(int));
  return values;
}

void withTheHeap() {
  for (int onGpu = 0; onGpu < 2; ++onGpu) {
    int *a = allocate(onGpu);
    ramp(a, N);
    if (onGpu)
      bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    show(a, N);
    if (onGpu)
      cudaFree(a);
    else
      free(a);
  }
}

void withPinnedMemory() {
  for (int mode = 0; mode < 2; ++mode) {
    int *a;
    cudaError_t status =
        mode ? cudaMallocManaged(&a, BYTES) : cudaMallocHost(&a, BYTES);
    ramp(a, N);
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    show(a, N);
    printf("%d %d\n", status, mode ? cudaFree(a) : cudaFreeHost(a));
  }
}

void separateDevicePointer() {
  for (int unified = 0; unified < 2; ++unified) {
    int *host, *device;
    if (unified) {
      cudaMallocManaged(&host, BYTES);
      device = host;
    } else {
      host = new int[N];
      cudaMalloc(&device, BYTES);
    }
    ramp(host, N);
    if (!unified)
      cudaMemcpy(device, host, BYTES, cudaMemcpyHostToDevice);
    bump<<<1, N>>>(device);
    cudaDeviceSynchronize();
    if (!unified)
      cudaMemcpy(host, device, BYTES, cudaMemcpyDeviceToHost);
    show(host, N);
    cudaFree(device);
  }
}

struct Managed {
  void *operator new(size_t bytes) {
    void *block;
    cudaMallocManaged(&block, bytes); // @any
    return block;
  }
  void operator delete(void *block) { cudaFree(block); }
};
struct Table : Managed {
  int cells[Capacity];
  Table() { ramp(cells, N); }
};

void operatorNew() {
  Table *table = new Table;
  bump<<<1, N>>>(table->cells);
  cudaDeviceSynchronize();
  show(table->cells, N);
  delete table;
}

void pool() {
  char *pool;
  cudaMallocManaged(&pool, 2 * BYTES);
  size_t used = 0;
  auto take = [&] {
    char *block = pool + used;
    used += BYTES;
    return (int *)block;
  };
  int *a = take(), *b = take();
  ramp(a, N);
  twice<<<1, N>>>(a, b);
  cudaDeviceSynchronize();
  a[0] = b[9];
  twice<<<1, 4>>>(a, b);
  cudaDeviceSynchronize();
  show(b, N);
}

void sizeChangesAfterwards() {
  int count = opaque(N), *a;
  cudaMallocManaged(&a, count * sizeof(int));
  ramp(a, count);
  count /= 2;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void sizeHasASideEffect() {
  int count = N / 2, *a;
  cudaMallocManaged(&a, (count *= 2) * sizeof(int));
  ramp(a, count);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
  printf("%d\n", count);
}

int *fresh(int count) {
  int *block;
  cudaMallocManaged(&block, count * sizeof(int)); // @any
  return block;
}
struct Grid {
  explicit Grid(int count) : cells(fresh(count)), marks(fresh(count)) {}
  int *cells, *marks;
};
__global__ void mark(unsigned long where) { *(int *)where += 1; }

// CHECK:     'grid.marks' stays managed: it is converted to an integer
// CHECK-NOT: 'grid.cells' stays managed
// CHECK:     cells(fresh(count)), marks(fresh(memshift::stayManaged(count)))
void oneHelperTwoFates() {
  Grid grid(N);
  ramp(grid.cells, N);
  grid.marks[0] = 5;
  bump<<<1, N>>>(grid.cells);
  mark<<<1, 1>>>((unsigned long)grid.marks);
  cudaDeviceSynchronize();
  show(grid.cells, N);
  show(grid.marks, 1);
}

int main(int argc, char **argv) {
  SCENARIO(withDeviceMemory);
  SCENARIO(withTheHeap);
  SCENARIO(withPinnedMemory);
  SCENARIO(separateDevicePointer);
  SCENARIO(operatorNew);
  SCENARIO(pool);
  SCENARIO(sizeChangesAfterwards);
  SCENARIO(sizeHasASideEffect);
  SCENARIO(oneHelperTwoFates);
}
