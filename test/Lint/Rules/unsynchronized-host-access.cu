// RUN: not %memshift lint --rules=unsynchronized-host-access %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:

__global__ void set(int *v) { v[threadIdx.x] = 1; }
__global__ void setSome(int *v, int n) { v[threadIdx.x % n] = 1; }
__global__ void copy(const int *from, int *to) { *to = *from; }
__global__ void count(int *v) { atomicAdd(v, 1); }
__global__ void countEverywhere(int *v) { atomicAdd_system(v, 1); }

int sink;
void unseen();

int *make() {
  int *p;
  cudaMallocManaged(&p, 4096);
  return p;
}

void onlyTheFirst() {
  int *a = make(), *b = make();
  copy<<<1, 1>>>(a, b);
  sink = a[0];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: the host reads 'p' while the device may still be using it
  sink = b[0];
  // CHECK: :[[@LINE-4]]:{{.*}} note: nothing has waited for this work
  // CHECK: note: 'p' is allocated here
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
  unseen();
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
