// RUN: not %memshift lint %s \
// RUN:   --rules=use-after-free,double-free,use-after-reset,memory-leak \
// RUN:   --rules=mismatched-free \
// RUN:   2>&1 | FileCheck %s --implicit-check-not=warning:

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <utility>
#include <vector>

__global__ void touch(float *p) { p[threadIdx.x] = 1; }
bool unknown();

static float *make() {
  float *p;
  if (cudaMalloc(&p, 256) != cudaSuccess)
    exit(1);
  return p;
}
static void drop(float *p) { cudaFree(p); }
static void work(float *p) { touch<<<1, 8>>>(p); }

void afterFree(float *host) {
  float *p = make();
  work(p);
  drop(p);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}is used after it is freed{{.*}}[use-after-free]
  work(p);
  cudaMemcpy(host, p, 4, cudaMemcpyDeviceToHost);
}

void inLoop(int turns) {
  float *p = make();
  for (int turn = 0; turn < turns; ++turn) {
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'p'{{.*}}[use-after-free]
    touch<<<1, 8>>>(p);
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'p' is freed a second time{{.*}}[double-free]
    cudaFree(p);
  }
}

void onStream(cudaStream_t stream) {
  float *p;
  cudaMallocAsync(&p, 256, stream);
  cudaFreeAsync(p, stream);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'p'{{.*}}[use-after-free]
  cudaMemsetAsync(p, 0, 256, stream);
}

void grown() {
  void *host = malloc(64);
  host = realloc(host, 256);
  cudaMemcpy(make(), host, 256, cudaMemcpyHostToDevice);
}

void forgetsToReturn(int n) {
  float *p = make();
  if (n < 0)
    cudaFree(p);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'p'{{.*}}[double-free]
  cudaFree(p);
}

void swapped() {
  float *a = make(), *b = make(), *first = a;
  std::swap(a, b);
  cudaFree(b);
  cudaFree(a);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'first'{{.*}}[double-free]
  cudaFree(first);
}

void onePathEach(int n, int turns) {
  float *a = make(), *b = make(), *c = make(), *d = make();
  if (n > 4)
    cudaFree(a);
  if (n <= 4)
    cudaFree(a);
  if (n == 7) {
    cudaFree(b);
    b = nullptr;
  }
  cudaFree(b);
  const bool early = unknown();
  if (early)
    cudaFree(c);
  if (!early)
    work(c);
  for (int turn = 0; turn < turns; ++turn) {
    work(d);
    if (turn == turns - 1)
      cudaFree(d);
  }
}

static bool prepare(float *p, int n) {
  if (n == 0) {
    cudaFree(p);
    return false;
  }
  return true;
}

void errorPath(int n) {
  float *p = make();
  if (!prepare(p, n))
    return;
  work(p);
  cudaFree(p);
}

struct Owner {
  float *data = make();
  ~Owner() { cudaFree(data); }
};
static void byValue(Owner copy) { work(copy.data); }

void copiedOwner() {
  Owner first;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}gets a second owner{{.*}}[double-free]
  Owner second = first;
}

void passedOwner() {
  Owner owner;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}gets a second owner{{.*}}[double-free]
  byValue(owner);
}

void byHand() {
  Owner owner;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}a destructor then frees it{{.*}}[double-free]
  cudaFree(owner.data);
}

struct Counted {
  float *data = make();
  int *users = new int(1);
  Counted() = default;
  Counted(const Counted &other) : data(other.data), users(other.users) {
    ++*users;
  }
  ~Counted() {
    if (--*users == 0)
      cudaFree(data);
  }
};

void shared() {
  Counted first;
  {
    Counted second = first;
  }
  work(first.data);
}

struct Deleter {
  void operator()(float *p) const { cudaFree(p); }
};
using Unique = std::unique_ptr<float, Deleter>;

void smart() {
  float *raw;
  {
    Unique first(make());
    Unique second = std::move(first);
    raw = second.get();
    touch<<<1, 8>>>(raw);
  }
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'raw'{{.*}}[use-after-free]
  touch<<<1, 8>>>(raw);
  Unique released(make());
  cudaFree(released.release());
}

void counted() {
  std::shared_ptr<float> kept;
  {
    std::shared_ptr<float> first(make(), cudaFree);
    kept = first;
  }
  float *raw = kept.get();
  touch<<<1, 8>>>(raw);
  kept.reset();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'raw'{{.*}}[use-after-free]
  touch<<<1, 8>>>(raw);
}

void inGraph(cudaGraphExec_t graph, float *owned) {
  cudaFree(owned);
  cudaGraphLaunch(graph, nullptr);
  cudaFree(owned);
}

void reset() {
  float *p = make();
  cudaDeviceReset();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'p' is freed after the device is reset{{.*}}[use-after-reset]
  cudaFree(p);
}

void resetUnderOwner() {
  Owner owner;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}a destructor then frees{{.*}}[use-after-reset]
  cudaDeviceReset();
}

void resetOther() {
  float *p = make();
  cudaSetDevice(1);
  cudaDeviceReset();
  cudaSetDevice(0);
  cudaFree(p);
}

static void step(int n) {
  float *scratch;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'scratch' is allocated on each{{.*}}[memory-leak]
  cudaMallocHost(&scratch, 256);
  if (n == 3)
    return;
  cudaFreeHost(scratch);
}

void leaks(int turns, int n) {
  float *p = nullptr;
  for (int turn = 0; turn < turns; ++turn) {
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'p'{{.*}}[memory-leak]
    p = make();
    step(n);
  }
  cudaFree(p);
}

void keeps(int turns) {
  std::vector<float *> list;
  float *table[64], *last = nullptr;
  for (int turn = 0; turn < turns; ++turn) {
    list.push_back(make());
    table[turn] = make();
    float *next = make();
    cudaFree(last);
    last = next;
    Owner scoped;
  }
}

void wrongRelease(int n) {
  float *p = make(), local[4];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}not at the start of its block{{.*}}[mismatched-free]
  cudaFree(p + n);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'local' is a variable{{.*}}[mismatched-free]
  cudaFree(local);
  float *pinned;
  cudaMallocHost(&pinned, 64);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}pinned memory{{.*}}[mismatched-free]
  std::shared_ptr<float> owner(pinned, free);
}

void mixedList() {
  void *device;
  cudaMalloc(&device, 64);
  void *list[] = {device, malloc(64)};
  for (void *item : list)
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}host memory{{.*}}[mismatched-free]
    cudaFree(item);
}

static bool convergesAt(float limit) {
  float *scratch, error;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'scratch'{{.*}}[memory-leak]
  cudaMalloc(&scratch, 256);
  cudaMemcpy(&error, scratch, sizeof error, cudaMemcpyDeviceToHost);
  if (error > limit)
    return false;
  cudaFree(scratch);
  return true;
}

static bool passes() {
  float *scratch = make(), error;
  cudaMemcpy(&error, scratch, sizeof error, cudaMemcpyDeviceToHost);
  if (error > 1)
    return false;
  cudaFree(scratch);
  return true;
}

void leavesEarly() {
  for (int turn = 0; turn < 100; ++turn) {
    convergesAt(1);
    if (!passes())
      exit(1);
  }
}
