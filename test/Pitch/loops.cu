// What the counters of loops, on the device and around a launch, say of rows.
//
// RUN: %compare --spellings=pitch,pitch-no-runtime %s %S/Inputs/Grid.h \
// RUN:   | FileCheck %s

#include "Grid.h"

// CHECK-LABEL: == pitch loops.cu
// CHECK: (void)i;
// CHECK: memshift::column(cells, cells_pitch, x)[y] += y;
__global__ void downwards(int *cells, int w, int h) {
  const int x = X;
  if (x < w)
    for (int y = 0, i = x; y < h; ++y, i += w)
      cells[i] += y;
}

void countersInStep() {
  const int w = opaque(70), h = opaque(9);
  std::vector<int> host = ramp(w * h);
  int *cells;
  cudaMalloc(&cells, w * h * sizeof(int)); // @proved
  cudaMemcpy(cells, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  downwards<<<3, 32>>>(cells, w, h);
  cudaMemcpy(host.data(), cells, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

// CHECK: memshift::row(cells, cells_pitch, y)[i - {{w \* y|y \* w}}] += 2;
__global__ void along(int *cells, int w) {
  const int y = threadIdx.x, first = y * w;
  for (int i = first; i < first + w; ++i)
    cells[i] += 2;
}

void counterFromARow() {
  const int w = opaque(70), h = opaque(9);
  std::vector<int> host = ramp(w * h);
  int *cells;
  cudaMalloc(&cells, w * h * sizeof(int)); // @proved
  cudaMemcpy(cells, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  along<<<1, h>>>(cells, w);
  cudaMemcpy(host.data(), cells, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void skipping(int *cells, int w, int h) {
  const int x = X;
  if (x < w)
    for (int y = 0, i = x; y < h; ++y, i += w) {
      cells[i] += y;
      y += x % 2;
    }
}

void paceChangedInTheBody() {
  const int w = opaque(70), h = opaque(9);
  std::vector<int> host = ramp(w * h);
  int *cells;
  cudaMalloc(&cells, w * h * sizeof(int)); // @checked
  cudaMemcpy(cells, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  skipping<<<3, 32>>>(cells, w, h);
  cudaMemcpy(host.data(), cells, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void slanting(int *cells, int w, int h) {
  const int x = X;
  if (x < w)
    for (int y = 0, i = x; y < h - 1; ++y, i += w + 1)
      cells[i] += y;
}

void stepLongerThanARow() {
  const int w = opaque(70), h = opaque(9);
  std::vector<int> host = ramp(w * h);
  int *cells;
  cudaMalloc(&cells, w * h * sizeof(int)); // @checked
  cudaMemcpy(cells, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  slanting<<<3, 32>>>(cells, w, h);
  cudaMemcpy(host.data(), cells, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void restarted(int *cells, int w, int h) {
  int x = X;
  if (x < w)
    for (int y = 0, i = x; y < h; ++y, i += w) {
      cells[i] += y;
      x = 0;
    }
}

void firstValueChanged() {
  const int w = opaque(70), h = opaque(9);
  std::vector<int> host = ramp(w * h);
  int *cells;
  cudaMalloc(&cells, w * h * sizeof(int)); // @checked
  cudaMemcpy(cells, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  restarted<<<3, 32>>>(cells, w, h);
  cudaMemcpy(host.data(), cells, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void backAndForth(int *cells, int w) {
  for (int x = 0; x < w && x > -4; x += 2, x -= 3)
    cells[(threadIdx.x + 1) * w + x] += 1;
}

void twoStepsInOneTurn() {
  const int w = opaque(70), h = opaque(9);
  std::vector<int> host = ramp(w * h);
  int *cells;
  cudaMalloc(&cells, w * h * sizeof(int)); // @checked
  cudaMemcpy(cells, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  backAndForth<<<1, 3>>>(cells, w);
  cudaMemcpy(host.data(), cells, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void rising(int *cells, int w, int x) {
  cells[threadIdx.x * w + x] += x;
}

void hostCountsUp() {
  const int w = opaque(70), h = opaque(9);
  std::vector<int> host = ramp(w * h);
  int *cells;
  cudaMalloc(&cells, w * h * sizeof(int)); // @proved
  cudaMemcpy(cells, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  for (int x = 0; x < w; x += 23)
    rising<<<1, h>>>(cells, w, x);
  cudaMemcpy(host.data(), cells, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void falling(int *cells, int w, int x) {
  cells[threadIdx.x * w + x] += x;
}

void hostCountsDown() {
  const int w = opaque(70), h = opaque(9);
  std::vector<int> host = ramp(w * h);
  int *cells;
  cudaMalloc(&cells, w * h * sizeof(int)); // @proved
  cudaMemcpy(cells, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  for (int x = w - 1; x >= 0; x--)
    falling<<<1, h>>>(cells, w, x);
  cudaMemcpy(host.data(), cells, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void beyond(int *cells, int w, int x) {
  cells[threadIdx.x * w + x] += x;
}

void hostCountsTooFar() {
  const int w = opaque(70), h = opaque(9);
  std::vector<int> host = ramp(w * h);
  int *cells;
  cudaMalloc(&cells, w * h * sizeof(int)); // @checked
  cudaMemcpy(cells, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  for (int x = w; x >= 0; x--)
    beyond<<<1, h - 1>>>(cells, w, x);
  cudaMemcpy(host.data(), cells, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void stale(int *cells, int w, int x) {
  cells[threadIdx.x * w + x] += x;
}

static bool halve(int &value) { return value /= 2; }

void testChangesItsOperand() {
  const int w = opaque(70), h = opaque(9);
  std::vector<int> host = ramp(w * h);
  int *cells;
  cudaMalloc(&cells, w * h * sizeof(int)); // @checked
  cudaMemcpy(cells, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  int x = opaque(80);
  const int before = x;
  if (halve(x) && x >= 0 && x < w)
    stale<<<1, h - 1>>>(cells, w, before);
  cudaMemcpy(host.data(), cells, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

int main(int argc, char **argv) {
  SCENARIO(countersInStep);
  SCENARIO(counterFromARow);
  SCENARIO(paceChangedInTheBody);
  SCENARIO(stepLongerThanARow);
  SCENARIO(firstValueChanged);
  SCENARIO(twoStepsInOneTurn);
  SCENARIO(hostCountsUp);
  SCENARIO(hostCountsDown);
  SCENARIO(hostCountsTooFar);
  SCENARIO(testChangesItsOperand);
}
