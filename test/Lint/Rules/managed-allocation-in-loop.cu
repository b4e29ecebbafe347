// RUN: not %memshift lint --rules=managed-allocation-in-loop %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:

void direct(int n) {
  for (int run = 0; run < 3; ++run)
    for (int i = 0; i < 9; ++i) {
      float *scratch;
      // CHECK: :[[@LINE+1]]:{{.*}} warning: 'scratch' is allocated and freed on each turn
      cudaMallocManaged(&scratch, n * 4);
      // CHECK: :[[@LINE+1]]:{{.*}} note: freed here
      cudaFree(scratch);
    }
}

void work(int bytes) {
  float *inner;
  cudaMallocManaged(&inner, bytes);
  cudaFree(inner);
}

struct Array {
  explicit Array(int bytes) { cudaMallocManaged(&data, bytes); }
  ~Array() {
    if (data)
      cudaFree(data);
  }
  float *data;
};

void indirect(int n) {
  for (int i = 0; i < 9; ++i)
    // CHECK: :[[@LINE+1]]:{{.*}} warning: 'inner'
    work(n);
  for (int i = 0; i < 9; ++i) {
    // CHECK: :[[@LINE+1]]:{{.*}} warning: 'data'
    Array local(n);
  }
}

void sweep() {
  for (int bytes = 1; bytes < 4096; bytes *= 2)
    work(bytes);
}

void twice() {
  for (int mode = 0; mode < 2; ++mode)
    work(64);
}

void rows() {
  float *row[9];
  for (int i = 0; i < 9; ++i)
    if (cudaMallocManaged(&row[i], 64) != cudaSuccess) {
      cudaFree(row[0]);
      return;
    }
  for (int i = 0; i < 9; ++i)
    cudaFree(row[i]);
}

void onDemand() {
  float *kept = nullptr;
  for (int i = 0; i < 99; ++i)
    if (i % 50 == 0) {
      cudaFree(kept);
      cudaMallocManaged(&kept, 64);
    }
}

void eachDevice(int devices) {
  for (int i = 0; i < devices; ++i) {
    cudaSetDevice(i);
    work(64);
  }
}
