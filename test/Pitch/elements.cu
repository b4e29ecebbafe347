// A pointer into an element must keep to that element, and one to a row to that
// row.
//
// RUN: %compare --spellings=pitch %s %S/Inputs/Grid.h | FileCheck %s

#include "Grid.h"

constexpr int Side = 120;
using Row = int[Side];

template <typename T> void finish(const T *cells, size_t bytes) {
  std::vector<int> host(bytes / sizeof(int));
  cudaMemcpy(host.data(), cells, bytes, cudaMemcpyDeviceToHost);
  show(host);
}

template <int Use> __global__ void fill(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] = x + y;
}

__global__ void inFours(int *cells) {
  int4 *four = (int4 *)&cells[4 * threadIdx.x];
  four->w += 1;
}

__global__ void wideAtomic(int *cells) {
  atomicAdd((unsigned long long *)&cells[2 * threadIdx.x], 1ULL << 32);
}

void widerThanAnElement() {
  const int w = opaque(67), h = opaque(4);
  int *a, *b;
  cudaMalloc(&a, w * h * sizeof(int)); // @refused
  cudaMalloc(&b, w * h * sizeof(int)); // @refused
  fill<0><<<TILES(w, h), TILE>>>(a, w, h);
  fill<1><<<TILES(w, h), TILE>>>(b, w, h);
  inFours<<<1, 64>>>(a);
  wideAtomic<<<1, 64>>>(b);
  finish(a, w * h * sizeof(int));
  finish(b, w * h * sizeof(int));
}

__global__ void fillPairs(int2 *pairs, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    pairs[y * w + x] = make_int2(x, y);
}

__global__ void pastTheField(int2 *pairs) { (&pairs->x)[threadIdx.x] += 1; }

void fromAField() {
  const int w = opaque(67), h = opaque(4);
  int2 *pairs;
  cudaMalloc(&pairs, w * h * sizeof(int2)); // @refused
  fillPairs<<<TILES(w, h), TILE>>>(pairs, w, h);
  pastTheField<<<1, 256>>>(pairs);
  finish(pairs, w * h * sizeof(int2));
}

__global__ void fillRows(Row *rows) { rows[blockIdx.x][threadIdx.x] = X; }

__global__ void asOneRow(Row *rows) {
  int *flat = &rows[0][0];
  flat[X] += 1;
}

__global__ void sumRows(Row *rows) {
  int *row = rows[threadIdx.x];
  for (int x = 1; x < Side; ++x)
    row[0] += row[x];
}

__global__ void fillOthers(Row *rows) { rows[blockIdx.x][threadIdx.x] = 1; }

// CHECK: cudaMallocPitch(&rows, &rows_pitch, Side * sizeof **rows, 5);
void rowsByAnotherName() {
  Row *rows, *flattened;
  cudaMalloc(&rows, 5 * Side * sizeof(int));      // @proved
  cudaMalloc(&flattened, 5 * Side * sizeof(int)); // @refused
  fillRows<<<5, Side>>>(rows);
  sumRows<<<1, 5>>>(rows);
  fillOthers<<<5, Side>>>(flattened);
  asOneRow<<<5, Side>>>(flattened);
  std::vector<int> host(5 * Side);
  cudaMemcpy(host.data(), rows, 5 * sizeof(Row), cudaMemcpyDeviceToHost);
  show(host);
  finish(flattened, 5 * sizeof(Row));
}

template <typename T> struct Matrix {
  __host__ __device__ T &at(int y, int x) const { return data[y * w + x]; }
  T *data;
  int w;
};

__global__ void fillMatrix(Matrix<int> matrix) {
  if (threadIdx.x < matrix.w)
    matrix.at(blockIdx.x, threadIdx.x) = X;
}

void anotherInstanceIsDense() {
  const int w = opaque(67), h = opaque(4);
  Matrix<int> device;
  device.w = w;
  cudaMalloc(&device.data, w * h * sizeof(int)); // @refused
  fillMatrix<<<h, w>>>(device);
  long cells[4] = {};
  const Matrix<long> host = {cells, 2};
  host.at(1, 0) = 2;
  printf("%ld\n", cells[0]);
}

__global__ void fillUntyped(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] = x - y;
}

void heldWithNoType() {
  const int w = opaque(67), h = opaque(4);
  void *a;
  char *b;
  cudaMalloc(&a, w * h * sizeof(int));
  cudaMalloc(&b, w * h * sizeof(int));
  fillUntyped<<<TILES(w, h), TILE>>>(static_cast<int *>(a), w, h);
  fillUntyped<<<TILES(w, h), TILE>>>((int *)b, w, h);
  std::vector<int> host(w * h);
  cudaMemcpy(host.data(), a, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
  cudaMemcpy(host.data(), b, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

int main(int argc, char **argv) {
  SCENARIO(heldWithNoType);
  SCENARIO(widerThanAnElement);
  SCENARIO(fromAField);
  SCENARIO(rowsByAnotherName);
  SCENARIO(anotherInstanceIsDense);
}
