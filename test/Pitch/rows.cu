// The column of an array of rows needs a proof, as any other does.
//
// RUN: %compare --spellings=pitch %s %S/Inputs/Grid.h | FileCheck %s

#include "Grid.h"

constexpr int Width = 120, Height = 6;
typedef int Row[Width];
typedef int Plane[2][Width];

__global__ void fill(Row *rows) { rows[blockIdx.x][threadIdx.x] = X; }

// CHECK-LABEL: void smooth(
// CHECK: memshift::row(in, in_pitch, y){{.*}}[x - 1]
__global__ void smooth(Row *out, const Row *in, int w) {
  const int x = X, y = Y;
  if (x >= w || y >= Height)
    return;
  out[y][x] = in[y][0] + in[y][Width - 1];
  if (x > 0 && x < Width - 1)
    out[y][x] += in[y][x - 1] + in[y][x + 1] + in[y][(x + 7) % Width];
}

void guarded() {
  Row *in, *out;
  cudaMalloc(&in, Height * Width * sizeof(int));  // @proved
  cudaMalloc(&out, Height * Width * sizeof(int)); // @proved
  fill<<<Height, Width>>>(in);
  smooth<<<TILES(Width, Height), TILE>>>(out, in, Width);
  std::vector<int> host(Height * Width);
  cudaMemcpy(host.data(), out, Height * sizeof(Row), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void byLaunch(Row *rows) { rows[2 * blockIdx.x][threadIdx.x] = X; }

__global__ void byLoop(Row *rows, int first) {
  for (int i = 0; i < 3 * Width; ++i)
    rows[first][i] = i;
}

__global__ void backwards(Row *rows) { rows[threadIdx.x + 1][-1] = 1; }

__global__ void asOnePlane(Plane *planes) {
  for (int y = 0; y < 2 * Height; ++y)
    planes[blockIdx.x][y][threadIdx.x] = y;
}

void pastTheRow() {
  Row *launched, *looped, *before;
  Plane *planes;
  std::vector<int> host(Height * 2 * Width);
  cudaMalloc(&launched, Height * Width * sizeof(int));   // @refused
  cudaMalloc(&looped, Height * Width * sizeof(int));     // @refused
  cudaMalloc(&before, Height * Width * sizeof(int));     // @refused
  cudaMalloc(&planes, Height * 2 * Width * sizeof(int)); // @refused
  cudaMemset(launched, 0, Height * Width * sizeof(int));
  cudaMemset(looped, 0, Height * Width * sizeof(int));
  cudaMemset(before, 0, Height * Width * sizeof(int));
  byLaunch<<<Height / 2, 2 * Width>>>(launched);
  byLoop<<<1, 1>>>(looped, 1);
  backwards<<<1, Height - 1>>>(before);
  asOnePlane<<<1, Width>>>(planes);
  cudaMemcpy(host.data(), launched, Height * Width * sizeof(int),
             cudaMemcpyDeviceToHost);
  show(host);
  cudaMemcpy(host.data(), looped, Height * Width * sizeof(int),
             cudaMemcpyDeviceToHost);
  show(host);
  cudaMemcpy(host.data(), before, Height * Width * sizeof(int),
             cudaMemcpyDeviceToHost);
  show(host);
  cudaMemcpy(host.data(), planes, Height * 2 * Width * sizeof(int),
             cudaMemcpyDeviceToHost);
  show(host);
}

int main(int argc, char **argv) {
  SCENARIO(guarded);
  SCENARIO(pastTheRow);
}
