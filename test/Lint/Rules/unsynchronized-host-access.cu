// RUN: not %memshift lint --rules=unsynchronized-host-access %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:

#include <utility>
#include <vector>

__global__ void set(int *v) { v[threadIdx.x] = 1; }
__global__ void setSome(int *v, int n) { v[threadIdx.x % n] = 1; }
__global__ void copy(const int *from, int *to) { *to = *from; }
__global__ void count(int *v) { atomicAdd(v, 1); }
__global__ void countEverywhere(int *v) { atomicAdd_system(v, 1); }

int sink;
void unseen();
void syncAll();
void drain(cudaStream_t);

int *make() {
  int *p;
  cudaMallocManaged(&p, 4096);
  return p;
}

void onlyTheFirst() {
  int *a = make(), *b = make();
  copy<<<1, 1>>>(a, b);
  sink = a[0];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads 'b' while the device may still be using it
  sink = b[0];
  // CHECK: :[[@LINE-4]]:{{.*}} note: nothing has waited for this work
  // CHECK: note: 'b' is allocated here
  sink = b[1];
  a[0] = 1;
  count<<<1, 1>>>(a);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host writes
  a[0] = 0;
}

int total(const int *v) {
  int sum = 0;
  for (int i = 0; i < 9; ++i)
    // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads
    sum += v[i];
  return sum;
}
void start(int *v, cudaStream_t s) { set<<<1, 1, 0, s>>>(v); }
void finish(cudaStream_t s) { cudaStreamSynchronize(s); }

void throughHelpers() {
  int *a = make(), *b = make();
  cudaStream_t s[2];
  for (int i = 0; i < 2; ++i)
    cudaStreamCreate(&s[i]);
  start(a, s[0]);
  start(b, s[1]);
  finish(s[0]);
  sink = a[0];
  // CHECK: :[[@LINE+1]]:{{.*}} note: in this call
  sink = total(b);
  start(a, s[0]);
  for (int i = 0; i < 2; ++i)
    finish(s[i]);
  sink = a[0];
}

void events() {
  int *a = make();
  cudaStream_t s, t;
  cudaEvent_t early, late;
  cudaStreamCreate(&s);
  cudaStreamCreate(&t);
  cudaEventCreate(&early);
  cudaEventCreate(&late);

  cudaEventRecord(early, s);
  set<<<1, 1, 0, s>>>(a);
  cudaEventRecord(late, s);
  cudaEventSynchronize(early);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads
  sink = a[0];

  set<<<1, 1, 0, s>>>(a);
  cudaEventRecord(late, t);
  cudaEventSynchronize(late);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads
  sink = a[0];

  set<<<1, 1, 0, s>>>(a);
  cudaEventRecord(late, s);
  cudaStreamWaitEvent(t, late);
  cudaStreamSynchronize(t);
  sink = a[0];

  set<<<1, 1, 0, s>>>(a);
  cudaEventRecord(late);
  while (cudaEventQuery(late) != cudaSuccess) {
  }
  sink = a[0];
}

void implicitWaits(int *device) {
  int *a = make(), *b = make();
  cudaStream_t blocking, apart;
  cudaStreamCreate(&blocking);
  cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
  set<<<1, 1, 0, blocking>>>(a);
  set<<<1, 1, 0, apart>>>(b);
  cudaMemcpy(&sink, device, 4, cudaMemcpyDeviceToHost);
  sink = a[0];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads
  sink = b[0];

  set<<<1, 1>>>(a);
  set<<<1, 1, 0, blocking>>>(b);
  cudaStreamSynchronize(blocking);
  sink = a[0];

  set<<<1, 1, 0, apart>>>(a);
  cudaFree(device);
  sink = a[0];
  set<<<1, 1>>>(a);
  syncAll();
  sink = a[0];
  set<<<1, 1, 0, apart>>>(a);
  drain(apart);
  sink = a[0];
}

void noWaits() {
  int *a = make(), *from, *to;
  cudaStream_t s, t;
  cudaStreamCreate(&s);
  cudaStreamCreate(&t);
  cudaMalloc(&from, 4);
  cudaMalloc(&to, 4);
  set<<<1, 1, 0, s>>>(a);
  unseen();
  cudaStreamQuery(s);
  cudaStreamSynchronize(t);
  cudaMemcpy(to, from, 4, cudaMemcpyDefault);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads
  sink = a[0];
  cudaStreamDestroy(s);
  cudaStreamDestroy(t);
  cudaMemsetAsync(a, 0, 4);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads
  sink = a[0];
}

void vagueStreams(cudaStream_t s, cudaStream_t t) {
  int *a = make();
  set<<<1, 1, 0, s>>>(a);
  cudaStreamSynchronize(t);
  sink = a[0];
}

void conditions(bool onDevice, bool verbose) {
  int *a = make();
  if (onDevice)
    set<<<1, 1>>>(a);
  if (onDevice)
    cudaDeviceSynchronize();
  sink = a[0];
  set<<<1, 1>>>(a);
  if (verbose)
    cudaDeviceSynchronize();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads
  sink = a[0];
}

void polling() {
  int *flag = make(), *data = make();
  copy<<<1, 1>>>(data, flag);
  while (*flag == 0) {
  }
  data[0] = 1;
  countEverywhere<<<1, 1>>>(flag);
  sink = *flag;
}

void otherParts(int n) {
  int *a = make();
  setSome<<<1, 1>>>(a, n);
  for (int i = n; i < 2 * n; ++i)
    a[i] = 0;
  cudaDeviceSynchronize();
  for (int i = 0; i < 4; ++i) {
    a[i * n] = 0;
    set<<<1, 1>>>(a + i * n);
  }
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads
  sink = a[n];
}

void otherMemoryOnEachTurn() {
  for (int i = 0; i < 9; ++i) {
    int *fresh = make();
    *fresh = 0;
    count<<<1, 1>>>(fresh);
  }
  int *both[] = {make(), make()};
  for (int *p : both) {
    *p = 0;
    count<<<1, 1>>>(p);
  }
}

void afterAHandler() {
  int *a = make();
  try {
    set<<<1, 1>>>(a);
    cudaDeviceSynchronize();
  } catch (...) {
  }
  sink = a[0];
}

struct State {
  int steps, result;
};
__global__ void solve(State *s) { s->result = s->steps; }

void otherFields() {
  State *s;
  cudaMallocManaged(&s, sizeof *s);
  solve<<<1, 1>>>(s);
  sink = s->steps;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads 's'
  sink = s->result;
}

void swapped() {
  int *from = make(), *to = make();
  for (int i = 0; i < 9; ++i) {
    copy<<<1, 1>>>(from, to);
    int *old = from;
    from = to;
    to = old;
  }
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads
  sink = from[0];
}

void swappedByTheLibrary() {
  int *from = make(), *to = make();
  copy<<<1, 1>>>(from, to);
  std::swap(from, to);
  sink = to[0];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads
  sink = from[0];
}

void conditionsThatGoTogether(int mode, int n, float error) {
  int *a = make();
  if (mode == 1)
    set<<<1, 1>>>(a);
  if (mode > 1)
    sink = a[0];
  if (mode != 0)
    cudaDeviceSynchronize();
  sink = a[0];
  for (int i = 0; i < n; ++i)
    set<<<1, 1>>>(a);
  if (n > 0)
    cudaDeviceSynchronize();
  sink = a[0];
  for (int i = 0; i < n; ++i) {
    set<<<1, 1>>>(a);
    if (i % 8 == 0 || error < 0.5f)
      cudaDeviceSynchronize();
    if (i % 8 == 0 && a[0] > 0)
      sink = a[1];
    if (i == n - 1)
      cudaDeviceSynchronize();
  }
  sink = a[0];
  for (int i = 1; i < n; ++i) {
    if (i > 1)
      cudaDeviceSynchronize();
    a[0] = i;
    set<<<1, 1>>>(a);
  }
  cudaDeviceSynchronize();
  switch (mode) {
  case 1:
    set<<<1, 1>>>(a);
  }
  if (mode == 1)
    cudaDeviceSynchronize();
  sink = a[0];
  for (int i = 0; i < n; ++i) {
    set<<<1, 1>>>(a);
    if (i % 8 == 0)
      cudaDeviceSynchronize();
    if (i % 4 == 0)
      // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads
      sink = a[0];
  }
}

struct Lazy {
  int *cells = make();
  bool dirty = false;

  void mark() { dirty = true; }
  void run() {
    set<<<1, 1>>>(cells);
    mark();
  }
  int get() {
    if (dirty)
      cudaDeviceSynchronize();
    dirty = false;
    return cells[0];
  }
};

static bool debugging = false;

void flags(int n) {
  Lazy lazy;
  for (int i = 0; i < n; ++i) {
    sink = lazy.get();
    lazy.run();
  }
  sink = lazy.get();
  lazy.run();
  if (debugging)
    cudaDeviceSynchronize();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads
  sink = lazy.cells[0];
}

int tryToSet(int *v, bool isFull) {
  set<<<1, 1>>>(v);
  if (cudaError_t status = cudaGetLastError())
    return status;
  if (isFull)
    return -1;
  if (cudaGetLastError() || cudaDeviceSynchronize())
    return -2;
  return 0;
}

bool didSet(int *v, bool isFull) {
  set<<<1, 1>>>(v);
  if (isFull)
    return false;
  cudaDeviceSynchronize();
  return true;
}

void errorPaths(bool isFull, bool isLate) {
  int *a = make();
  if (tryToSet(a, isFull) < 0)
    return;
  sink = a[0];
  const bool isSet = didSet(a, isLate);
  if (!isSet)
    return;
  sink = a[0];
}

__global__ void between(int *v, int first, int last) {
  for (int i = first + threadIdx.x; i < last; i += blockDim.x)
    v[i] = 1;
}

void slices(int n) {
  int *a = make();
  between<<<1, 32>>>(a, 1, n - 1);
  a[0] = a[n - 1] = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host writes
  a[1] = 0;
  cudaDeviceSynchronize();
  set<<<1, 32>>>(a);
  sink = a[32];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads
  sink = a[31];
}

void graphs(cudaStream_t s) {
  int *a = make(), *b = make();
  cudaGraph_t first, second;
  cudaGraphExec_t one, other;
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  set<<<1, 1, 0, s>>>(a);
  cudaStreamEndCapture(s, &first);
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  set<<<1, 1, 0, s>>>(b);
  cudaStreamEndCapture(s, &second);
  cudaGraphInstantiate(&one, first, 0);
  cudaGraphInstantiate(&other, second, 0);
  sink = a[0];
  cudaGraphLaunch(one, s);
  sink = b[0];
  // CHECK: :[[@LINE+2]]:{{.*}} warning: the host reads
  // CHECK: :[[@LINE-3]]:{{.*}} note: nothing has waited
  sink = a[0];
}

void devices(int count) {
  int *a = make(), *each[8];
  cudaSetDevice(0);
  set<<<1, 1>>>(a);
  cudaSetDevice(1);
  cudaDeviceSynchronize();
  // CHECK: :[[@LINE+2]]:{{.*}} warning: the host reads
  // CHECK: note: nothing has waited on the device that runs this
  sink = a[0];
  for (int id = 0; id < count; ++id) {
    cudaSetDevice(id);
    cudaMallocManaged(&each[id], 4);
    set<<<1, 1>>>(each[id]);
  }
  for (int id = 0; id < count; ++id) {
    cudaSetDevice(id);
    cudaDeviceSynchronize();
    sink = *each[id];
  }
  for (int id = 0; id < count; ++id) {
    cudaSetDevice(id);
    set<<<1, 1>>>(each[id]);
  }
  cudaDeviceSynchronize();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads
  sink = *each[0];
}

void copies(int n) {
  float *device, *pinned, *heap = new float[n], total;
  cudaStream_t s;
  cudaStreamCreate(&s);
  cudaMalloc(&device, 8 * n);
  cudaMallocHost(&pinned, 8 * n);
  cudaMemcpyAsync(device, heap, 4 * n, cudaMemcpyHostToDevice, s);
  heap[0] = 1;
  cudaMemcpyAsync(device, pinned, 4 * n, cudaMemcpyHostToDevice, s);
  sink = pinned[0];
  for (int i = 0; i < n; ++i)
    pinned[n + i] = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host writes 'pinned'
  pinned[0] = 1;
  cudaMemcpyAsync(&total, device, 4, cudaMemcpyDeviceToHost, s);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads 'total'
  sink = total;
}

void vectors(const int *device) {
  std::vector<int> got(8), other(8);
  cudaMemcpyAsync(got.data(), device, 32, cudaMemcpyDeviceToHost);
  sink = other[0];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads a container
  sink = got[0];
}

void pipeline(int chunks, int size) {
  int *device, *slots[2];
  cudaEvent_t done[2];
  cudaMalloc(&device, 4 * size);
  for (int i = 0; i < 2; ++i) {
    cudaMallocHost(&slots[i], 4 * size);
    cudaEventCreate(&done[i]);
  }
  for (int i = 0; i < chunks; ++i) {
    cudaMemcpyAsync(slots[i % 2], device, 4 * size, cudaMemcpyDeviceToHost);
    sink = slots[(i + 1) % 2][0];
    cudaEventRecord(done[i % 2]);
    cudaEventSynchronize(done[i % 2]);
  }
}
