// RUN: not %memshift lint --rules=mismatched-free %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:

#include <cstdlib>

void managed() {
  float *a, *b, *c, *d, *e;
  cudaMallocManaged(&a, 64);
  cudaMallocManaged(&b, 64);
  cudaMallocManaged(&c, 64);
  cudaMallocManaged(&d, 64);
  cudaMallocManaged(&e, 64);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: managed memory 'a' is released as host memory; use cudaFree
  free(a);
  // CHECK: :[[@LINE-7]]:{{.*}} note: allocated here
  // CHECK: :[[@LINE+1]]:{{.*}} warning: managed memory 'b'
  delete[] b;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: managed memory 'c'
  c = (float *)realloc(c, 128);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: managed memory 'd' is released as pinned memory
  cudaFreeHost(d);
  cudaFree(e);
}

void others() {
  float *pinned, *device, *host = new float[4];
  cudaMallocHost(&pinned, 64);
  cudaMalloc(&device, 64);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: host memory is released as device memory
  cudaFree(host);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: pinned memory {{.*}} use cudaFreeHost
  cudaFree(pinned);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: device memory is released as host memory
  free(device);
}

void reused() {
  void *p = malloc(64);
  free(p);
  cudaMallocManaged(&p, 64);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: managed memory 'p'
  free(p);
}

void drop(void *p) {
  if (p)
    // CHECK: :[[@LINE+1]]:{{.*}} warning: managed memory 'wrong'
    free(p);
}

void oneCallerIsWrong() {
  void *wrong;
  cudaMallocManaged(&wrong, 64);
  drop(malloc(64));
  // CHECK: :[[@LINE+1]]:{{.*}} note: in this call
  drop(wrong);
}

void *get(bool onDevice) {
  void *p;
  if (!onDevice)
    return malloc(64);
  cudaMallocManaged(&p, 64);
  return p;
}
void put(void *p, bool onDevice) {
  if (onDevice) {
    cudaFree(p);
    return;
  }
  free(p);
}

void chosenAtRunTime(bool onDevice) {
  put(get(onDevice), onDevice);
  free(get(false));
  void *always;
  cudaMallocManaged(&always, 64);
  if (onDevice)
    cudaFree(always);
  else
    free(always);
}

struct HalfManaged {
  void *operator new(size_t bytes) {
    void *p;
    cudaMallocManaged(&p, bytes);
    return p;
  }
};
struct Managed : HalfManaged {
  void operator delete(void *p) { cudaFree(p); }
};

void classes() {
  delete new Managed;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: managed memory
  delete new HalfManaged;
}

int main() {}
