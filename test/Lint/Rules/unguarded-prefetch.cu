// RUN: not %memshift lint --rules=unguarded-prefetch %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:

#include <cstdlib>

#define MUST(call)                                                             \
  do {                                                                         \
    cudaError_t status = (call);                                               \
    if (status != cudaSuccess)                                                 \
      exit(1);                                                                 \
  } while (0)

void bare(float *p) {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: this prefetch needs concurrentManagedAccess
  cudaMemPrefetchAsync(p, 64, 0);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: this advice
  cudaMemAdvise(p, 64, cudaMemAdviseSetAccessedBy, 0);
  cudaMemAdvise(p, 64, cudaMemAdviseSetPreferredLocation, cudaCpuDeviceId);
  cudaMemAdvise(p, 64, cudaMemAdviseSetReadMostly, 0);
}

void askedButNotTested(float *p) {
  int paging;
  MUST(cudaDeviceGetAttribute(&paging, cudaDevAttrConcurrentManagedAccess, 0));
  // CHECK: :[[@LINE+1]]:{{.*}} warning: this prefetch
  MUST(cudaMemPrefetchAsync(p, 64, 0));
  if (paging)
    MUST(cudaMemPrefetchAsync(p, 64, 0));
  // CHECK: :[[@LINE+1]]:{{.*}} warning: this prefetch
  MUST(cudaMemPrefetchAsync(p, 64, 0));
}

bool canPage() {
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  return properties.concurrentManagedAccess != 0;
}

void earlyReturn(float *p) {
  if (!canPage())
    return;
  cudaMemPrefetchAsync(p, 64, 0);
}

void byAllCallers(float *p) { cudaMemPrefetchAsync(p, 64, 0); }
void bySomeCallers(float *p) {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: this prefetch
  cudaMemPrefetchAsync(p, 64, 0);
}
void byArgument(float *p, bool wanted) {
  if (wanted)
    cudaMemPrefetchAsync(p, 64, 0);
}

struct Options {
  bool pages, verbose;
};

void callers(float *p) {
  Options options;
  options.pages = canPage();
  if (options.pages) {
    byAllCallers(p);
    bySomeCallers(p);
  }
  if (options.verbose)
    bySomeCallers(p);
  byArgument(p, options.pages);
}

void require() {
  if (!canPage())
    exit(1);
}

void required(float *p) {
  require();
  cudaMemPrefetchAsync(p, 64, 0);
}

void wrongWayRound(float *p) {
  int paging;
  cudaDeviceGetAttribute(&paging, cudaDevAttrConcurrentManagedAccess, 0);
  if (paging == 0)
    // CHECK: :[[@LINE+1]]:{{.*}} warning: this prefetch
    cudaMemPrefetchAsync(p, 64, 0);
  if (paging)
    return;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: this prefetch
  cudaMemPrefetchAsync(p, 64, 0);
}

void chosenDevices(float *p, int count) {
  int usable[8], found = 0;
  for (int id = 0; id < count; ++id) {
    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, id);
    if (properties.concurrentManagedAccess)
      usable[found++] = id;
  }
  for (int i = 0; i < found; ++i)
    cudaMemPrefetchAsync(p, 64, usable[i]);
}
