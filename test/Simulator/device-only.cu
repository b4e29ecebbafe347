// What only device memory has: padded rows and inter-process handles.
// RUN: %sim %s -o %t && env MEMSHIFT_SIM_STATS=%t.json %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=COUNTED < %t.json

// CHECK:      pitch 1024, last 7, padding cd
// CHECK-NEXT: past the row 1, past the slice 1, inside 0
// CHECK-NEXT: handles 0 1 1 1
// CHECK-NEXT: empty 0 1
// COUNTED: "bytes_copied": 1030,

int main() {
  unsigned char *rows, out[2][514];
  size_t pitch;
  cudaMallocPitch(&rows, &pitch, 513, 4);
  cudaMemset2DAsync(rows, pitch, 7, 513, 4);
  cudaMemcpy2DAsync(out, 514, rows, pitch, 514, 2, cudaMemcpyDeviceToHost);
  cudaDeviceSynchronize();
  printf("pitch %zu, last %x, padding %x\n", pitch, out[1][512], out[1][513]);

  auto copyFrom = [&](size_t x, size_t y, size_t z) {
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(rows, pitch, 513, 2);
    copy.srcPos = make_cudaPos(x, y, z);
    copy.dstPtr = make_cudaPitchedPtr(out, 514, 514, 2);
    copy.extent = make_cudaExtent(2, 1, 1);
    copy.kind = cudaMemcpyDeviceToHost;
    return cudaMemcpy3D(&copy);
  };
  printf("past the row %d, past the slice %d, inside %d\n",
         copyFrom(pitch - 1, 0, 0), copyFrom(0, 2, 0), copyFrom(1, 1, 1));

  void *managed, *pooled;
  cudaMallocManaged(&managed, 4);
  cudaMallocAsync(&pooled, 4, 0);
  cudaIpcMemHandle_t handle;
  printf("handles %d %d %d %d\n", cudaIpcGetMemHandle(&handle, rows),
         cudaIpcGetMemHandle(&handle, managed),
         cudaIpcGetMemHandle(&handle, pooled),
         cudaIpcGetMemHandle(&handle, out));

  int status = cudaMallocManaged(&managed, 0);
  printf("empty %d %d\n", status, !managed);
}
