// Pitched copies and fills, and allocation in stream order.
// RUN: %sim %s -o %t && %t | FileCheck %s
// RUN: not %t early 2>&1 | FileCheck %s --check-prefix=EARLY

// CHECK: pitch 512: 1 9 9 4 5 6 7 8
// CHECK: narrow pitch 12, long copy 1
// CHECK: types 2 0
// EARLY: wrote memory before its stream allocated it

__global__ void set(int *to) { *to = 1; }

int main(int argc, char **) {
  char in[8] = {1, 2, 3, 4, 5, 6, 7, 8}, out[8];
  cudaMemcpy3DParms copy = {};
  copy.extent = make_cudaExtent(2, 2, 2);
  cudaMalloc3D(&copy.dstPtr, copy.extent);
  copy.srcPtr = make_cudaPitchedPtr(in, 2, 2, 2);
  copy.kind = cudaMemcpyHostToDevice;
  cudaMemcpy3D(&copy);
  char *cube = (char *)copy.dstPtr.ptr;
  size_t pitch = copy.dstPtr.pitch;
  cudaMemset(cube + 1, 9, 1);
  cudaMemset2D(cube + pitch, pitch, 9, 1, 1);
  cudaMemcpy2D(out, 2, cube, pitch, 2, 4, cudaMemcpyDeviceToHost);
  printf("pitch %zu:", pitch);
  for (char value : out)
    printf(" %d", value);
  printf("\nnarrow pitch %d, long copy %d\n",
         cudaMemcpy2D(out, 1, cube, pitch, 2, 4, cudaMemcpyDefault),
         cudaMemcpy(out, cube + 4 * pitch - 4, 8, cudaMemcpyDefault));

  cudaStream_t own, other;
  cudaStreamCreate(&own);
  cudaStreamCreate(&other);
  int *pooled;
  cudaMallocAsync(&pooled, 4, own);
  set < < < 1, 1, 0, argc > 1 ? other : own >>> (pooled);
  cudaStreamSynchronize(other);
  cudaPointerAttributes before, after;
  cudaPointerGetAttributes(&before, pooled);
  cudaFreeAsync(pooled, own);
  cudaDeviceSynchronize();
  cudaPointerGetAttributes(&after, pooled);
  printf("types %d %d\n", before.type, after.type);
}
