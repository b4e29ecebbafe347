// After to-explicit, messages point into the text that the user has.
//
// RUN: %memshift to-explicit --pitch %s 2>&1 >/dev/null | FileCheck %s

__global__ void mix(int *narrow, int *recast, int w) {
  narrow[blockIdx.x * 10 + threadIdx.x] = 1;
  recast[blockIdx.x * w + threadIdx.x] = 2;
  ((short *)recast)[threadIdx.x] = 3;
}

int main(int w, char **arguments) {
  const int h = arguments[0] ? 9 : 5;
  int *narrow, *recast;
  // CHECK-DAG: notes.cu:[[@LINE+3]]:{{[0-9]+}}: note: '{{.*}}narrow{{.*}}' stays dense
  // CHECK-DAG: notes.cu:[[@LINE+3]]:{{[0-9]+}}: note: allocated here

  cudaMallocManaged(&narrow, 10 * h * sizeof(int));
  cudaMallocManaged(&recast, w * h * sizeof(int));

  mix<<<h, 10>>>(narrow, recast, w);
  cudaDeviceSynchronize();
  return narrow[h] + recast[h];
}
