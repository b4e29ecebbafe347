// The ways in which kernels index a flat array.
//
// RUN: %compare --spellings=pitch,pitch-no-runtime %s %S/Inputs/Grid.h \
// RUN:   %S/Inputs/Side.h | FileCheck %s

#include "Grid.h"

#define AT(row, column) ((row) * w + (column))

// CHECK-LABEL: == pitch forms.cu
// CHECK: void stencil(const int *from, memshift::RowPitch from_pitch, int *to, memshift::RowPitch to_pitch, int w, int h)
// CHECK-NOT: index
// CHECK: memshift::row(to, to_pitch, y)[x] = memshift::row(from, from_pitch, y)[x - 1] + memshift::row(from, from_pitch, y + 1)[x];
__global__ void stencil(const int *from, int *to, int w, int h) {
  const int x = X, y = Y;
  if (x < 1 || x >= w || y >= h - 1)
    return;
  const int index = x + w * y;
  to[index] = from[index - 1] + from[index + w];
}

// CHECK-LABEL: void swapped
// CHECK: memshift::mallocPitched(&a, &a_pitch, w * sizeof *a,
// CHECK: cudaMemcpy2D(a, a_pitch, host.data(), w * sizeof *a, w * sizeof *a, h, cudaMemcpyHostToDevice);
// CHECK: cudaMemset2D(b, b_pitch, 0, w * sizeof *b, h);
// CHECK: size_t was_pitch = a_pitch;
void swapped() {
  const int w = opaque(131), h = opaque(9);
  const size_t bytes = sizeof(int) * h * w;
  std::vector<int> host = ramp(w * h);
  int *a, *b;
  cudaMalloc(&a, bytes); // @proved
  cudaMalloc(&b, bytes); // @proved
  cudaMemcpy(a, host.data(), bytes, cudaMemcpyHostToDevice);
  cudaMemset(b, 0, bytes);
  for (int step = 0; step < 3; ++step) {
    stencil<<<TILES(w, h), TILE>>>(a, b, w, h);
    int *was = a;
    a = b;
    b = was;
  }
  cudaMemcpy(host.data(), a, bytes, cudaMemcpyDeviceToHost);
  show(host);
}

__device__ int flat(int row, int column, int w) { return row * w + column; }
__device__ int sumOf(const int *row, int w) {
  int sum = 0;
  for (int x = 0; x < w; ++x)
    sum += row[x];
  return sum;
}

__global__ void helpers(int *cells, int *sums, int w, int h) {
  const int y = threadIdx.x;
  if (y >= h)
    return;
  cells[flat(y, 0, w)] = cells[AT(y, w - 1)];
  atomicAdd(&cells[AT(y, 0)], 5);
  sums[y] = sumOf(cells + y * w, w);
}

void functionsAndMacros() {
  const int w = opaque(77), h = opaque(6);
  std::vector<int> host = ramp(w * h), result(h);
  int *cells, *sums;
  cudaMalloc(&cells, w * h * sizeof(int)); // @proved
  cudaMalloc(&sums, h * sizeof(int));      // @unchanged
  cudaMemcpy(cells, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  helpers<<<1, 32>>>(cells, sums, w, h);
  cudaMemcpy(result.data(), sums, h * sizeof(int), cudaMemcpyDeviceToHost);
  show(result);
}

// At the start of a row, the element before is the end of the row above.
// CHECK: memshift::at(from, from_pitch, from_width, y * w + x - 1)
__global__ void leaves(const int *from, int *to, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y > 0 && y < h)
    to[y * w + x] = from[y * w + x - 1];
}

// CHECK: memshift::at(cells, cells_pitch, cells_width, i) += i;
__global__ void sweep(int *cells, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x)
    cells[i] += i;
}

void outsideTheRow() {
  const int w = opaque(70), h = opaque(5);
  std::vector<int> host = ramp(w * h);
  int *from, *to, one = 0;
  cudaMalloc(&from, w * h * sizeof(int)); // @checked
  cudaMalloc(&to, w * h * sizeof(int));   // @checked
  cudaMemcpy(from, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  cudaMemset(to, 0, w * h * sizeof(int));
  leaves<<<TILES(w, h), TILE>>>(from, to, w, h);
  sweep<<<1, 32>>>(to, w * h);
  cudaMemcpy(&one, to + w + 3, sizeof one, cudaMemcpyDeviceToHost);
  cudaMemcpy(host.data(), to, (host.size() - 9) * sizeof(int),
             cudaMemcpyDeviceToHost);
  printf("%d\n", one);
  show(host);
}

struct Image {
  int *pixels;
  int w, h;
  __device__ int &operator()(int y, int x) const { return pixels[y * w + x]; }
};

__global__ void invert(Image image) {
  const int x = X, y = Y;
  if (x < image.w && y < image.h)
    image(y, x) = -image.pixels[y * image.w + x];
}

void inAStruct() {
  const int w = opaque(90), h = opaque(7);
  std::vector<int> host = ramp(w * h);
  int *pixels;
  cudaMalloc(&pixels, w * h * sizeof(int)); // @proved
  cudaMemcpy(pixels, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  Image image = {pixels, w, h};
  invert<<<TILES(w, h), TILE>>>(image);
  cudaMemcpy(host.data(), pixels, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

constexpr int Columns = 120, Rows = 4;

__global__ void byRows(int (*cells)[Columns]) {
  cells[blockIdx.x][threadIdx.x] += blockIdx.x;
}

// No test bounds the column, but the launch does.
__global__ void byShape(int *cells) {
  cells[blockIdx.x * Columns + threadIdx.x] *= 3;
}

void constantWidth() {
  std::vector<int> host = ramp(Rows * Columns);
  int (*rows)[Columns], *cells[2];
  const size_t bytes = Rows * Columns * sizeof(int);
  cudaMalloc(&rows, bytes);     // @proved
  cudaMalloc(&cells[1], bytes); // @proved
  cudaMemcpy(rows, host.data(), bytes, cudaMemcpyHostToDevice);
  byRows<<<Rows, Columns>>>(rows);
  cudaMemcpy(cells[1], rows, bytes, cudaMemcpyDeviceToDevice);
  byShape<<<Rows, Columns>>>(cells[1]);
  cudaMemcpy(host.data(), cells[1], bytes, cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void number(int *cells, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x)
    cells[i] = i;
}

void stated() {
  const int count = opaque(1000);
  std::vector<int> host(count);
  int *cells;
  // memshift: width=120
  cudaMalloc(&cells, count * sizeof(int)); // @checked
  number<<<1, 32>>>(cells, count);
  cudaMemcpy(host.data(), cells, count * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void awkward(const int *from, int *to, int w, int h, int shift) {
  int y = 0, column = 0;
  while (y < h - 1)
    to[++y * w + column++] = 1;
  const unsigned x = threadIdx.x, wrapped = x + shift;
  to[y * w + x] += from[y * w + wrapped];
  if (x + shift >= 0 && x < 8)
    to[y * w + x] += __ldg(&from[y * w + x + shift]);
}

void effectsAndWrapping() {
  const int w = opaque(70), h = opaque(5);
  std::vector<int> host = ramp(w * h);
  int *from, *to;
  cudaMalloc(&from, w * h * sizeof(int)); // @checked
  cudaMalloc(&to, w * h * sizeof(int));   // @checked
  cudaMemcpy(from, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  cudaMemset(to, 0, w * h * sizeof(int));
  awkward<<<1, 1>>>(from, to, w, h, opaque(-1));
  cudaMemcpy(host.data(), to, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void paint(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] = x - y;
}

// The block keeps the width of the turn that allocated it.
void reusedAtAnotherWidth() {
  const int h = 5;
  int *cells = nullptr;
  for (int w = opaque(90); w > 60; w -= 20) {
    if (!cells)
      cudaMalloc(&cells, w * h * sizeof(int)); // @any
    paint<<<TILES(w, h), TILE>>>(cells, w, h);
    std::vector<int> host(w * h);
    cudaMemcpy(host.data(), cells, w * h * sizeof(int), cudaMemcpyDeviceToHost);
    show(host);
  }
}

// The grid is as wide as whole tiles fit. A header with no guard defines its
// macros twice, which changes nothing.
#include "Side.h"

#include "Side.h"

// CHECK: memshift::row(cells, cells_pitch, SIDE * by + ty)[SIDE * bx + tx] = tx - ty;
__global__ void tiles(int *cells, int w) {
  const int bx = blockIdx.x, by = blockIdx.y, tx = threadIdx.x,
            ty = threadIdx.y;
  cells[w * SIDE * by + SIDE * bx + w * ty + tx] = tx - ty;
}

void wholeTiles() {
  const int w = opaque(75), h = opaque(16);
  std::vector<int> host(w * h);
  int *cells;
  cudaMalloc(&cells, w * h * sizeof(int)); // @proved
  cudaMemset(cells, 0, w * h * sizeof(int));
  tiles<<<dim3(w / SIDE, h / SIDE), dim3(SIDE, SIDE)>>>(cells, w);
  cudaMemcpy(host.data(), cells, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void overhang(int *cells, int w, int y) {
  cells[w * y + SIDE * blockIdx.x + threadIdx.x] = 1;
}

void aTileTooMany() {
  const int w = opaque(75), h = opaque(16);
  std::vector<int> host(w * h);
  int *cells;
  cudaMalloc(&cells, w * h * sizeof(int)); // @checked
  cudaMemset(cells, 0, w * h * sizeof(int));
  overhang<<<dim3(w / SIDE + 1), SIDE>>>(cells, w, opaque(3));
  cudaMemcpy(host.data(), cells, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void layers(int *cells, int nx, int ny) {
  const int x = X, y = Y, z = blockIdx.z;
  if (x < nx && y < ny)
    cells[(z * ny + y) * nx + x] = x + y * z;
}

// CHECK: memshift::malloc3D(&cells, &cells_pitch, nx * sizeof *cells, ny, nz);
void volume() {
  const int nx = opaque(70), ny = opaque(5), nz = opaque(3);
  std::vector<int> host(nx * ny * nz);
  int *cells;
  cudaMalloc(&cells, nz * nx * ny * sizeof(int)); // @proved
  layers<<<dim3(5, 2, nz), TILE>>>(cells, nx, ny);
  cudaMemcpy(host.data(), cells, nx * ny * nz * sizeof(int),
             cudaMemcpyDeviceToHost);
  show(host);
}

int main(int argc, char **argv) {
  SCENARIO(swapped);
  SCENARIO(functionsAndMacros);
  SCENARIO(outsideTheRow);
  SCENARIO(inAStruct);
  SCENARIO(constantWidth);
  SCENARIO(stated);
  SCENARIO(effectsAndWrapping);
  SCENARIO(reusedAtAnotherWidth);
  SCENARIO(wholeTiles);
  SCENARIO(aTileTooMany);
  SCENARIO(volume);
}

// CHECK-LABEL: == pitch-no-runtime forms.cu
// CHECK-NOT: memshift::
// CHECK: ((int *)((char *)to + y * to_pitch))[x]
// CHECK: mallocPitched((void **)&cells, &cells_pitch, nx * sizeof *cells,
