// RUN: %memshift explain %s | FileCheck %s --implicit-check-not="'unrelated'"

#include <hip/hip_runtime.h>
#include <stdio.h>

__global__ void shade(float *cells, const float *gain, int w, int h) {
  const int x = threadIdx.x, y = blockIdx.x;
  if (x < w && y < h)
    cells[y * w + x] *= *gain;
}

int main() {
  constexpr int W = 250, H = 4;
  constexpr size_t Bytes = W * H * sizeof(float);

  // CHECK:      'cells': host memory, size Bytes = 3.9 KiB
  // CHECK:      host write main
  // CHECK-NEXT: host read  hipMemcpy; crosses to the device
  // CHECK-NEXT: host write hipMemcpy; crosses to the host
  // CHECK:      to-managed converted (merged): it is the twin of 'd_cells'
  // CHECK-NEXT: pitch      unchanged: it is not device memory
  float *cells = (float *)malloc(Bytes);
  int *unrelated = (int *)calloc(1, sizeof(int));

  // CHECK:      'd_cells': device memory, size Bytes = 3.9 KiB
  // CHECK:      device write      hipMemset{{$}}
  // CHECK-NEXT: device write      hipMemcpy; crosses to the device
  // CHECK-NEXT: device read-write shade{{$}}
  // CHECK-NEXT: device read       hipMemcpy; crosses to the host
  // CHECK-NEXT: device free       hipFree
  // CHECK-NEXT: to-managed  converted (merged)
  // CHECK-NEXT: pitch       converted (proved)
  // CHECK-NEXT: to-explicit unchanged: it is not managed
  float *d_cells;
  (void)hipMalloc(&d_cells, Bytes);
  (void)hipMemset(d_cells, 0, Bytes);

  // CHECK:      'gain': pinned memory, size sizeof(float) = 4 bytes
  // CHECK:      device read shade; crosses to the device
  float *gain;
  (void)hipHostMalloc(&gain, sizeof(float));
  *gain = 2;

  for (int i = 0; i < W * H; ++i)
    cells[i] = float(i);
  (void)hipMemcpy(d_cells, cells, Bytes, hipMemcpyHostToDevice);
  shade<<<H, W>>>(d_cells, gain, W, H);
  (void)hipMemcpy(cells, d_cells, Bytes, hipMemcpyDefault);
  printf("%f %d\n", cells[1], *unrelated);
  (void)hipFree(d_cells);
  free(cells);
  free(unrelated);
}
