// Each device has its own memory and variables.
// RUN: %sim %s -o %t
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t peer | FileCheck %s
// RUN: env MEMSHIFT_SIM_DEVICES=2 not %t 2>&1 | FileCheck %s --check-prefix=NO-PEER
// RUN: not %t | FileCheck %s --check-prefix=ONE

// CHECK: 101
// NO-PEER: on device 1 wrote memory of device 0 without peer access
// ONE: invalid device ordinal

__constant__ int bias = 100;

__global__ void sum(int *to, const int *from) { *to = *from + bias; }

int main(int argc, char **) {
  int *first, *second, value = 1;
  cudaMalloc(&first, 4);
  cudaMemcpy(first, &value, 4, cudaMemcpyHostToDevice);
  cudaMemcpyToSymbol(bias, &value, 4);
  if (cudaError_t error = cudaSetDevice(1))
    return puts(cudaGetErrorString(error)), 1;
  cudaMalloc(&second, 4);
  cudaMemcpyPeer(second, 1, first, 0, 4);
  if (argc > 1)
    cudaDeviceEnablePeerAccess(0, 0);
  sum<<<1, 1>>>(first, second);
  cudaMemcpy(&value, first, 4, cudaMemcpyDefault);
  printf("%d\n", value);
}
