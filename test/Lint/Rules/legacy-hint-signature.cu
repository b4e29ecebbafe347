// RUN: not %memshift lint --rules=legacy-hint-signature %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:

#if CUDART_VERSION >= 11000
#define IS_RECENT
#endif

void hints(float *p, cudaMemLocation where) {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: cudaMemPrefetchAsync with a device number
  cudaMemPrefetchAsync(p, 64, 0);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: cudaMemAdvise_v2 does not compile on CUDA 13
  cudaMemAdvise_v2(p, 64, cudaMemAdviseSetReadMostly, where);
  cudaMemPrefetchAsync(p, 64, where, 0);
#if CUDART_VERSION >= 99000
#else
  cudaMemPrefetchAsync(p, 64, 0);
#endif
#ifdef IS_RECENT
  cudaMemPrefetchAsync(p, 64, 0);
#endif
#ifdef CUDART_VERSION
  // CHECK: :[[@LINE+1]]:{{.*}} warning: cudaMemAdvise with
  cudaMemAdvise(p, 64, cudaMemAdviseSetReadMostly, 0);
#endif
}
