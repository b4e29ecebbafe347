// The type of the pitch beside each kind of variable that holds a pointer.
//
// RUN: %compare --spellings=pitch %s %S/Inputs/Grid.h | FileCheck %s

#include "Grid.h"

typedef int *Cells;

// CHECK: void make(Cells *made, size_t *made_pitch, int w, int h)
void make(Cells *made, int w, int h) {
  cudaMalloc(made, w * h * sizeof(int)); // @any
}

// CHECK: int before(const int *cells, memshift::RowPitch cells_pitch, memshift::RowWidth cells_width,
__device__ int before(const int *cells, int w, int y, int x) {
  return cells[y * w + x - 1];
}

// CHECK: void shift(Cells from, memshift::RowPitch from_pitch, memshift::RowWidth from_width, int to[], memshift::RowPitch to_pitch,
// CHECK: memshift::RowPitch target_pitch = to_pitch;
__global__ void shift(Cells from, int to[], int w, int h) {
  const int x = X, y = Y;
  int *target = to;
  if (x < w && y > 0 && y < h)
    target[y * w + x] = before(from, w, y, x);
}

// CHECK: void launch(Cells pair[2], size_t pair_pitch[2],
void launch(Cells pair[2], int w, int h) {
  shift<<<TILES(w, h), TILE>>>(pair[0], pair[1], w, h);
}

void throughTypedefs() {
  const int w = opaque(70), h = opaque(5);
  std::vector<int> host = ramp(w * h);
  Cells pair[2];
  cudaMalloc(&pair[0], w * h * sizeof(int)); // @checked
  cudaMalloc(&pair[1], w * h * sizeof(int)); // @proved
  cudaMemcpy(pair[0], host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  cudaMemset(pair[1], 0, w * h * sizeof(int));
  launch(pair, w, h);
  cudaMemcpy(host.data(), pair[1], w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__device__ void exchange(int *&left, int *&right) {
  int *was = left;
  left = right;
  right = was;
}

// Device code changes these pitches, so they stay plain.
// CHECK: void turns(int *a, size_t a_pitch, int *b, size_t b_pitch, int *c, memshift::RowPitch c_pitch,
// CHECK: size_t chosen_pitch = x % 2 ? readOnlyPitch : size_t(c_pitch);
__global__ void turns(int *a, int *b, int *c, int w, int h) {
  const int x = X, y = Y;
  if (x >= w || y >= h)
    return;
  b[y * w + x] = x;
  a[y * w + x] = y;
  exchange(a, b);
  c[y * w + x] = a[y * w + x];
  const int *readOnly = b;
  const int *chosen = x % 2 ? readOnly : c;
  c[y * w + x] += chosen[y * w + x];
}

void changedOnTheDevice() {
  const int w = opaque(70), h = opaque(5);
  std::vector<int> host(w * h);
  Cells a, b, c;
  make(&a, w, h);
  make(&b, w, h);
  make(&c, w, h);
  turns<<<TILES(w, h), TILE>>>(a, b, c, w, h);
  cudaMemcpy(host.data(), c, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void count(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] += x + y;
}

// CHECK: now_pitch = now == wide ? narrow_pitch : wide_pitch;
// CHECK: now = now == wide ? narrow : wide;
void chosenByItself() {
  const int w = opaque(70), h = opaque(5), more = opaque(200);
  std::vector<int> host(w * h);
  int *narrow, *wide;
  // memshift: width=w
  cudaMalloc(&narrow, w * h * sizeof(int)); // @checked
  // memshift: width=more
  cudaMalloc(&wide, more * h * sizeof(int)); // @checked
  cudaMemset(narrow, 0, w * h * sizeof(int));
  cudaMemset(wide, 0, more * h * sizeof(int));
  int *now = wide;
  for (int turn = 0; turn < 3; ++turn) {
    now = now == wide ? narrow : wide;
    count<<<TILES(w, h), TILE>>>(now, w, h);
  }
  cudaMemcpy(host.data(), narrow, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

struct Image {
  int *pixels;
  int w, h;
};

// A field has no prepared width, so subscripts share a division by column.
// CHECK: memshift::at(image.pixels, image.pixels_pitch, image.w, y, x + 1)
__global__ void spill(Image image) {
  const int x = X, y = Y;
  if (x < image.w && y < image.h - 1)
    image.pixels[y * image.w + x + 1] += x;
}

void inAField() {
  const int w = opaque(70), h = opaque(5);
  std::vector<int> host = ramp(w * h);
  int *pixels;
  cudaMalloc(&pixels, w * h * sizeof(int)); // @checked
  cudaMemcpy(pixels, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  Image image = {pixels, w, h};
  spill<<<TILES(w, h), TILE>>>(image);
  cudaMemcpy(host.data(), pixels, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

int main(int argc, char **argv) {
  SCENARIO(throughTypedefs);
  SCENARIO(changedOnTheDevice);
  SCENARIO(chosenByItself);
  SCENARIO(inAField);
}
