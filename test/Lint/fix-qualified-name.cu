// The fill that a fix adds names the pointer as its allocation does.
//
// RUN: cp %s %t.cu
// RUN: %memshift lint --fix --rules=reads-fresh-memory %t.cu
// RUN: FileCheck %s < %t.cu

__global__ void count(int *total) { ++*total; }

int *total;

int main() {
  int own = 0, *total = &own;
  cudaMallocManaged(&::total, 4);
  // CHECK: {{^ *}}cudaMemset(::total, 0, 4);
  count<<<1, 1>>>(::total);
  return *total;
}
