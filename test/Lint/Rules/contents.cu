// RUN: not %memshift lint %s \
// RUN:   --rules=missing-download,reads-fresh-memory,redundant-copy \
// RUN:   --rules=pageable-async-copy,allocation-in-loop \
// RUN:   2>&1 | FileCheck %s --implicit-check-not=warning:

#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kCount = 1 << 18, kBytes = kCount * sizeof(float);

__global__ void twice(float *p) { p[threadIdx.x] *= 2; }
__global__ void square(float *out, float *in) {
  in[threadIdx.x] *= in[threadIdx.x];
  out[threadIdx.x] = in[threadIdx.x];
}
__global__ void accumulate(float *sum, int turn) {
  *sum = turn == 0 ? 1 : *sum + 1;
}

static float *make() {
  float *p;
  cudaMalloc(&p, kBytes);
  return p;
}
static float *uploaded(const float *host) {
  float *p = make();
  cudaMemcpy(p, host, kBytes, cudaMemcpyHostToDevice);
  return p;
}

void staleVector() {
  std::vector<float> values(kCount);
  twice<<<1, 8>>>(uploaded(values.data()));
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}nothing copies back{{.*}}[missing-download]
  printf("%g", values[0]);
}

void neverFilled(const float *input) {
  float *result = (float *)malloc(kBytes);
  square<<<1, 8>>>(make(), uploaded(input));
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}the host reads 'result'{{.*}}[missing-download]
  printf("%g", result[0]);
}

void inputIsScratch(float *result) {
  float *input = (float *)calloc(kCount, sizeof(float)), *out = make();
  square<<<1, 8>>>(out, uploaded(input));
  cudaMemcpy(result, out, kBytes, cudaMemcpyDeviceToHost);
  printf("%g", input[0]);
}

void fresh(int turns) {
  float *a = make(), *sum = make();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}this kernel reads 'a'{{.*}}[reads-fresh-memory]
  twice<<<1, 8>>>(a);
  for (int turn = 0; turn < turns; ++turn)
    accumulate<<<1, 1>>>(sum, turn);
}

void copies(int turns) {
  float *fixed = (float *)calloc(kCount, sizeof(float));
  float *changing = (float *)calloc(kCount, sizeof(float));
  float *a = make(), *b = make();
  for (int turn = 0; turn < turns; ++turn) {
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}on each turn of a loop (1048576 bytes){{.*}}[redundant-copy]
    cudaMemcpy(a, fixed, kBytes, cudaMemcpyHostToDevice);
    cudaMemcpy(b, changing, kBytes, cudaMemcpyHostToDevice);
    if (turn % 10 == 9)
      changing[0] += 1;
  }
  float *pinned;
  cudaMallocHost(&pinned, kBytes);
  cudaMemcpyAsync(pinned, b, kBytes, cudaMemcpyDeviceToHost);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'fixed' is pageable{{.*}}[pageable-async-copy]
  cudaMemcpyAsync(b, fixed, kBytes, cudaMemcpyHostToDevice);
}

void allocations(int turns) {
  for (int turn = 0; turn < turns; ++turn) {
    float *same, *growing;
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'same'{{.*}}[allocation-in-loop]
    cudaMalloc(&same, kBytes);
    cudaMalloc(&growing, kBytes * (turn + 1));
    cudaFree(same);
    cudaFree(growing);
  }
}
