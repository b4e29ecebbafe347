// RUN: not %memshift lint --rules=unprefetched-launch %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:
// RUN: not %memshift lint --rules=unprefetched-launch --pedantic %s 2>&1 \
// RUN:   | FileCheck %s --check-prefix=PEDANTIC
// RUN: cp %s %t.cu
// RUN: %memshift lint --rules=unprefetched-launch --fix %t.cu
// RUN: %memshift lint --rules=unprefetched-launch %t.cu

#include <stdlib.h>
#include <string.h>

constexpr int Count = 1 << 16;
constexpr size_t Bytes = Count * sizeof(float);
constexpr cudaMemLocation Gpu = {cudaMemLocationTypeDevice, 0};

__global__ void scale(float *x) { x[blockIdx.x * 256 + threadIdx.x] *= 2; }

static void run(float *x) {
  // CHECK: [[@LINE+1]]:3: warning: this launch faults in 'cold', which may be on the host
  scale<<<256, 256>>>(x);
}

static void send(float *x) { cudaMemPrefetchAsync(x, Bytes, Gpu, 0); }

void eachCallApart() {
  float *warm, *cold;
  cudaMallocManaged(&warm, Bytes);
  // CHECK: [[@LINE+1]]:3: note: 'cold' is allocated here
  cudaMallocManaged(&cold, Bytes);
  // CHECK: [[@LINE+1]]:3: note: the host last writes 'cold' here
  memset(cold, 0, Bytes);
  send(warm);
  run(warm);
  run(cold);
}

void residentAfterTheFirst() {
  float *x;
  cudaMallocManaged(&x, Bytes);
  for (int step = 0; step < rand(); ++step)
    // CHECK: [[@LINE+1]]:5: warning:
    scale<<<256, 256>>>(x);
  cudaDeviceSynchronize();
  x[0] = 1;
  scale<<<256, 256>>>(x);
}

void onOnePath(bool eager) {
  float *x;
  cudaMallocManaged(&x, Bytes);
  if (eager)
    send(x);
  // CHECK: [[@LINE+1]]:3: warning:
  scale<<<256, 256>>>(x);
}

void whereItCanWork() {
  float *x;
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  cudaMallocManaged(&x, Bytes);
  if (properties.concurrentManagedAccess)
    send(x);
  scale<<<256, 256>>>(x);
}

void oneLocationForBothWays() {
  float *x;
  cudaMallocManaged(&x, Bytes);
  cudaMemLocation where{};
  where.type = cudaMemLocationTypeDevice;
  cudaMemPrefetchAsync(x, Bytes, where, 0);
  scale<<<256, 256>>>(x);
  where.type = cudaMemLocationTypeHost;
  cudaMemPrefetchAsync(x, Bytes, where, 0);
  // CHECK: [[@LINE+2]]:3: warning:
  // CHECK: [[@LINE-2]]:3: note: 'x' is prefetched to the host here
  scale<<<256, 256>>>(x);
}

void undoneInALoop() {
  float *x;
  cudaMallocManaged(&x, Bytes);
  send(x);
  for (int step = 0; step < 4; ++step) {
    // CHECK: [[@LINE+1]]:5: warning:
    scale<<<256, 256>>>(x);
    cudaDeviceSynchronize();
    for (int i = 0; i < Count; ++i)
      x[i] = step;
  }
}

void rowByRow() {
  float *rows[4];
  for (int i = 0; i < 4; ++i)
    cudaMallocManaged(&rows[i], Bytes);
  for (int i = 0; i < 4; ++i)
    send(rows[i]);
  for (int i = 0; i < 4; ++i)
    scale<<<256, 256>>>(rows[i]);
}

void inParts() {
  float *half, *both;
  cudaMallocManaged(&half, Bytes);
  cudaMallocManaged(&both, Bytes);
  cudaMemPrefetchAsync(half, Bytes / 2, Gpu, 0);
  cudaMemPrefetchAsync(both, Bytes / 2, Gpu, 0);
  cudaMemPrefetchAsync(both + Count / 2, Bytes / 2, Gpu, 0);
  // CHECK: [[@LINE+1]]:3: warning:
  scale<<<256, 256>>>(half);
  scale<<<256, 256>>>(both);
}

void small() {
  float *x;
  int count = 256;
  cudaMallocManaged(&x, count * sizeof *x);
  scale<<<1, 256>>>(x);
}

template <class T> __global__ void clear(T *x) { x[blockIdx.x] = 0; }

template <class T> void clearAs(void *x) {
  // CHECK: [[@LINE+3]]:3: warning: this launch faults in 'twice'
  // CHECK: note: 'twice' is allocated here
  // CHECK-NOT: 'twice' is allocated here
  clear<<<Count, 1>>>((T *)x);
}

void eachNoteOnce() {
  float *twice;
  cudaMallocManaged(&twice, Bytes);
  clearAs<float>(twice);
  cudaDeviceSynchronize();
  memset(twice, 0, Bytes);
  clearAs<int>(twice);
}

template <class Body> __global__ void run(Body body) { body(blockIdx.x); }
template <class Body> void forEach(Body body) { run<<<Count, 1>>>(body); }

struct Clear {
  float *x;
  __device__ void operator()(int i) const { x[i] = 0; }
};

void throughOneHelper() {
  float *u, *v;
  cudaMallocManaged(&u, Bytes);
  cudaMallocManaged(&v, Bytes);
  // CHECK: [[@LINE+1]]:3: warning: this launch faults in 'u'
  forEach(Clear{u});
  // CHECK: [[@LINE+1]]:3: warning: this launch faults in 'v'
  forEach(Clear{v});
}

void neverTakenBack(bool onDevice) {
  float *x;
  cudaMallocManaged(&x, Bytes);
  if (onDevice)
    // CHECK: [[@LINE+1]]:5: warning: this launch faults in 'x'
    scale<<<256, 256>>>(x);
  for (int step = 0; step < 9; ++step)
    if (onDevice)
      scale<<<256, 256>>>(x);
}

void untraced(size_t address) {
  float *x = (float *)address;
  // PEDANTIC: [[@LINE+1]]:3: warning: 'x' cannot be traced to an allocation
  scale<<<256, 256>>>(x);
}

int main(int argc, char **) {
  eachCallApart();
  residentAfterTheFirst();
  onOnePath(argc > 1);
  whereItCanWork();
  oneLocationForBothWays();
  undoneInALoop();
  rowByRow();
  inParts();
  small();
  eachNoteOnce();
  throughOneHelper();
  neverTakenBack(argc > 1);
  untraced(argc);
}
