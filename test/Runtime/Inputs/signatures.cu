// A prefetch as CUDA 13 spells it, or with -DOLD as CUDA 12 does.

__global__ void clear(int *Value) { *Value = 0; }

void clearOnDevice(int *Value) {
#ifdef OLD
  cudaMemPrefetchAsync(Value, 4, 0, cudaStreamLegacy);
#else
  cudaMemPrefetchAsync(Value, 4, {cudaMemLocationTypeDevice, 0}, 0,
                       cudaStreamLegacy);
#endif
  clear<<<1, 1>>>(Value);
}
