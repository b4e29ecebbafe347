// What a proof may rest on, and what it may not.
//
// RUN: %compare --spellings=pitch %s %S/Inputs/Grid.h | FileCheck %s

#include "Grid.h"

__global__ void edges(const int *from, int *to, int w, int h) {
  const int x = X, y = Y;
  if (x >= w || y < 1 || y >= h - 1)
    return;
  const int *above = from + (y - 1) * w;
  const int *level = above + w;
  const int left = x > 0 ? from[y * w + x - 1] : from[y * w + x];
  to[y * w + x] = left + above[x] + level[x + w];
}

void choicesAndNeighbours() {
  const int w = opaque(67), h = opaque(6);
  std::vector<int> host = ramp(w * h);
  int *a, *b;
  cudaMalloc(&a, w * h * sizeof(int)); // @proved
  cudaMalloc(&b, w * h * sizeof(int)); // @proved
  cudaMemcpy(a, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  cudaMemset(b, 0, w * h * sizeof(int));
  int *in = a, *out = b, *result = out;
  edges<<<TILES(w, h), TILE>>>(in, result, w, h);
  cudaMemcpy(host.data(), b, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void oneBack(int *cells, int w) {
  unsigned column = threadIdx.x;
  column -= 1;
  const int x = column, y = blockIdx.x + 1;
  if (x < w)
    cells[y * w + x] = 1;
}

void signIsGained() {
  const int w = opaque(67), h = opaque(3);
  std::vector<int> host(w * h);
  int *cells;
  cudaMalloc(&cells, w * h * sizeof(int)); // @checked
  cudaMemset(cells, 0, w * h * sizeof(int));
  oneBack<<<2, w>>>(cells, w);
  cudaMemcpy(host.data(), cells, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

#define ROWS 120
#define COLUMNS 120
__global__ void byColumns(int *cells) {
  cells[blockIdx.x * COLUMNS + threadIdx.x] = X;
}
__global__ void byRows(int *cells) {
  cells[blockIdx.x * ROWS + threadIdx.x] += 1;
}

void macrosAreEqualByChance() {
  std::vector<int> host(ROWS * COLUMNS);
  int *cells;
  cudaMalloc(&cells, ROWS * COLUMNS * sizeof(int)); // @checked
  byColumns<<<ROWS, COLUMNS>>>(cells);
  byRows<<<COLUMNS, ROWS>>>(cells);
  cudaMemcpy(host.data(), cells, ROWS * COLUMNS * sizeof(int),
             cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void paint(int *pixels, int w, int h) {
  const int x = X, y = Y;
  for (int channel = 0; channel < 3; ++channel)
    if (x < w && y < h)
      pixels[(y * w + x) * 3 + channel] = x + channel;
}

// CHECK: mallocPitched(&pixels, &pixels_pitch, (3 * w) * sizeof *pixels,
void channels() {
  const int w = opaque(67), h = opaque(3);
  std::vector<int> host(w * h * 3);
  int *pixels, *halved;
  cudaMalloc(&pixels, w * h * 3 * sizeof(int)); // @proved
  // memshift: width=w * 1.5
  cudaMalloc(&halved, w * h * 3 * sizeof(int)); // @unchanged
  paint<<<TILES(w, h), TILE>>>(pixels, w, h);
  cudaMemcpy(host.data(), pixels, w * h * 3 * sizeof(int),
             cudaMemcpyDeviceToHost);
  show(host);
}

namespace unused {
struct View {
  int *data;
};
} // namespace unused
struct View {
  int *data;
  int w;
};

__global__ void touch(unused::View view) { view.data[0] = 1; }
__global__ void fillView(View view) {
  if (threadIdx.x < view.w)
    view.data[blockIdx.x * view.w + threadIdx.x] = X;
}

void viewInBraces() {
  const int w = opaque(67), h = opaque(3);
  std::vector<int> host(w * h);
  int *cells;
  cudaMalloc(&cells, w * h * sizeof(int)); // @proved
  View view{cells, w};
  fillView<<<h, w>>>(view);
  cudaMemcpy(host.data(), cells, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void rowAbove(const int *from, int *to, int w, unsigned step) {
  const int x = threadIdx.x, y = blockIdx.x + 1;
  if (x < w)
    to[y * w + x] = from[size_t(y + step) * w + x];
}

void rowWraps() {
  const int w = opaque(67), h = opaque(3);
  std::vector<int> host = ramp(w * h);
  int *a, *b;
  cudaMalloc(&a, w * h * sizeof(int)); // @checked
  cudaMalloc(&b, w * h * sizeof(int)); // @proved
  cudaMemcpy(a, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  cudaMemset(b, 0, w * h * sizeof(int));
  rowAbove<<<2, w>>>(a, b, w, opaque(-1));
  cudaMemcpy(host.data(), b, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void number(int *cells, int w) {
  if (threadIdx.x < w)
    cells[blockIdx.x * w + threadIdx.x] = X;
}

static int *scratch;

static void reserve(int w, int h) {
  if (scratch)
    return;
  cudaMalloc(&scratch, w * h * sizeof(int));
}

static void numberScratch(int w, int h) {
  reserve(w, h);
  number<<<h, w>>>(scratch, w);
  std::vector<int> host(w * h);
  cudaMemcpy(host.data(), scratch, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

// The block has the width of the call that made it.
void allocatedOnce() {
  numberScratch(opaque(67), opaque(200));
  numberScratch(opaque(200), opaque(67));
}

__global__ void behind(const int *from, int *to, int w, int h, unsigned back) {
  const int x = X, y = Y;
  if (x < w && y > 0 && y < h && back + 1 < w)
    to[y * w + x] = from[y * w + back];
}

void guardWraps() {
  const int w = opaque(67), h = opaque(6);
  const unsigned back = opaque(-1);
  std::vector<int> host = ramp(w * h);
  int *a, *b;
  cudaMalloc(&a, w * h * sizeof(int)); // @checked
  cudaMalloc(&b, w * h * sizeof(int)); // @proved
  cudaMemcpy(a, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  cudaMemset(b, 0, w * h * sizeof(int));
  behind<<<dim3(1, h), w>>>(a, b, w, h, back);
  cudaMemcpy(host.data(), b, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

int main(int argc, char **argv) {
  SCENARIO(choicesAndNeighbours);
  SCENARIO(signIsGained);
  SCENARIO(macrosAreEqualByChance);
  SCENARIO(channels);
  SCENARIO(viewInBraces);
  SCENARIO(rowWraps);
  SCENARIO(allocatedOnce);
  SCENARIO(guardWraps);
}
