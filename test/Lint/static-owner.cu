// RUN: not %memshift lint %s 2>&1 | FileCheck %s --implicit-check-not=warning:

struct Pool {
  Pool() { cudaMalloc(&block, 256); }
  ~Pool() { cudaFree(block); }
  void *block;
};

static Pool &pool() {
  static Pool made;
  return made;
}

int main() {
  for (int turn = 0; turn < 8; ++turn)
    cudaMemset(pool().block, 0, 256);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}[use-after-reset]
  cudaDeviceReset();
}
