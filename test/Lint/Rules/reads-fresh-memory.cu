// RUN: not %memshift lint --rules=reads-fresh-memory %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:

#include <cstdio>

__global__ void count(int *v) { atomicAdd(v, 1); }
__global__ void copy(const int *from, int *to) { *to = *from; }
__global__ void clearAndCount(int *v) {
  *v = 0;
  atomicAdd(v, 1);
}

int sink;
void unseen(int *);
__managed__ int variable;

void byKernels() {
  int *sum, *in, *out, *cleared;
  cudaMallocManaged(&sum, 4);
  cudaMallocManaged(&in, 4);
  cudaMallocManaged(&out, 4);
  cudaMallocManaged(&cleared, 4);
  for (int i = 0; i < 9; ++i)
    // CHECK: :[[@LINE+1]]:{{.*}} warning: this kernel reads 'sum' before anything has written it
    count<<<1, 1>>>(sum);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: this kernel reads 'in'
  copy<<<1, 1>>>(in, out);
  clearAndCount<<<1, 1>>>(cleared);
  sink = *sum + *out + variable;
}

__global__ void resume(int *v, int step) { *v = (step == 0 ? 0 : *v) + 1; }
__global__ void scale(int *v, int n) {
  if (threadIdx.x < n)
    v[threadIdx.x] = v[threadIdx.x] * 2;
}

void bySomeLaunches() {
  int *later, *always;
  cudaMallocManaged(&later, 4);
  cudaMallocManaged(&always, 4);
  for (int i = 0; i < 9; ++i)
    resume<<<1, 1>>>(later, i);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: this kernel reads 'always'
  scale<<<1, 1>>>(always, 1);
}

void add(int *v) {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads 'b'
  v[0] += 1;
}

void byTheHost() {
  int *a, *b;
  cudaMallocManaged(&a, 64);
  cudaMallocManaged(&b, 64);
  cudaMemset(a, 0, 64);
  add(a);
  add(b);
  int *c;
  cudaMallocManaged(&c, 64);
  for (int i = 0; i < 9; ++i)
    // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads 'c'
    c[i] = c[i] + 1;
}

void perhapsWritten(bool given) {
  int *a, *b, *c, *d;
  cudaMallocManaged(&a, 64);
  cudaMallocManaged(&b, 64);
  cudaMallocManaged(&c, 64);
  cudaMallocManaged(&d, 64);
  if (given)
    scanf("%d", a);
  unseen(b);
  for (int i = 0; i < 9; ++i) {
    if (i > 0)
      sink = c[i - 1];
    c[i] = i;
  }
  cudaMemcpy(d, &sink, 4, cudaMemcpyDefault);
  sink = *a + *b + *d;
}

void freshOnEachTurn() {
  for (int i = 0; i < 9; ++i) {
    int *again;
    cudaMallocManaged(&again, 4);
    // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads 'again'
    sink = *again;
    *again = 1;
    cudaFree(again);
  }
}
