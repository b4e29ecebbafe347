//===- Shims.cpp - Headers that stand in for nvcc's -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/Shims.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace memshift {

static constexpr StringLiteral Prelude = R"cpp(
#pragma clang system_header
#include <__clang_cuda_runtime_wrapper.h>

// nvcc brings these in as well, and programs come to rely on it.
#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <new>
#include <stdio.h>
#include <time.h>
#include <utility>

// Clang ignores the attribute that CUDA's headers give.
#undef __managed__
#define __managed__ __device__ __attribute__((annotate("memshift.managed")))

// As long as __shared__, for makeSharedVariableStatic().
#define __static__ static __device__

// CUDA 12 removed the wait for a kernel's children.
#if CUDA_VERSION >= 12000
extern "C" __device__ cudaError_t cudaDeviceSynchronize(void);
#endif

#ifdef __MEMSHIFT_AS_NVCC__
#define __NVCC__ 1
#if CUDA_VERSION >= 13000
#define __CUDACC_VER_MAJOR__ 13
#elif CUDA_VERSION >= 12000
#define __CUDACC_VER_MAJOR__ 12
#else
#define __CUDACC_VER_MAJOR__ 11
#endif
#define __CUDACC_VER_MINOR__ (CUDA_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0
#endif

// nvcc has min and max on the host too. These are templates of two types so
// that the user's own, and those of std, are better matches.
#if __cplusplus >= 201103L
template <class T, bool = __is_arithmetic(T) || __is_enum(T)>
struct __memshift_number {};
template <class T> struct __memshift_number<T, true> { typedef T type; };
#define __MEMSHIFT_CHOICE(NAME, OP)                                            \
  template <class A, class B>                                                  \
  inline decltype(typename __memshift_number<A>::type() +                      \
                  typename __memshift_number<B>::type())                       \
  NAME(A __a, B __b) {                                                         \
    return __b OP __a ? __b : __a;                                             \
  }
__MEMSHIFT_CHOICE(min, <)
__MEMSHIFT_CHOICE(max, >)
__MEMSHIFT_CHOICE(umin, <)
__MEMSHIFT_CHOICE(umax, >)
__MEMSHIFT_CHOICE(llmin, <)
__MEMSHIFT_CHOICE(llmax, >)
__MEMSHIFT_CHOICE(ullmin, <)
__MEMSHIFT_CHOICE(ullmax, >)
#undef __MEMSHIFT_CHOICE

// Clang lacks these, or has them for fewer types.
template <class T> using __memshift_same = typename __memshift_number<T, true>::type;
#define __MEMSHIFT_LOAD(NAME)                                                  \
  template <class T, int = 0> __device__ T NAME(const T *__from) {             \
    return *__from;                                                            \
  }
#define __MEMSHIFT_STORE(NAME)                                                 \
  template <class T> __device__ void NAME(T *__to, __memshift_same<T> __v) {   \
    *__to = __v;                                                               \
  }
#define __MEMSHIFT_WIDE_ATOMICS(SCOPE)                                         \
  __device__ float2 atomicAdd##SCOPE(float2 *, float2);                        \
  __device__ float4 atomicAdd##SCOPE(float4 *, float4);                        \
  template <class T, char (*)[sizeof(T) == 16] = nullptr>                      \
  __device__ T atomicCAS##SCOPE(T *, T, T);                                    \
  template <class T, char (*)[sizeof(T) == 16] = nullptr>                      \
  __device__ T atomicExch##SCOPE(T *, T);
__MEMSHIFT_LOAD(__ldca)
__MEMSHIFT_LOAD(__ldcg)
__MEMSHIFT_LOAD(__ldcs)
__MEMSHIFT_LOAD(__ldcv)
__MEMSHIFT_LOAD(__ldlu)
__MEMSHIFT_STORE(__stcg)
__MEMSHIFT_STORE(__stcs)
__MEMSHIFT_STORE(__stwb)
__MEMSHIFT_STORE(__stwt)
#if CUDA_VERSION >= 12010 && (!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900)
__MEMSHIFT_WIDE_ATOMICS()
__MEMSHIFT_WIDE_ATOMICS(_block)
__MEMSHIFT_WIDE_ATOMICS(_system)
#endif
#undef __MEMSHIFT_LOAD
#undef __MEMSHIFT_STORE
#undef __MEMSHIFT_WIDE_ATOMICS
#endif
)cpp";

/// Stands before each entry to the runtime API, and adds what CUDA 13 removed.
/// ENTRY is replaced with the header's name.
static constexpr StringLiteral RuntimeWrapper = R"cpp(
// Only CUDA 13's cudaDeviceProp has this field, so only there do the removed
// ones come back.
#define hostNumaMultinodeIpcSupported                                          \
  hostNumaMultinodeIpcSupported, clockRate, memoryClockRate, deviceOverlap,    \
      kernelExecTimeoutEnabled, computeMode, maxTexture1DLinear,               \
      singleToDoublePrecisionPerfRatio, cooperativeMultiDeviceLaunch
#include_next <ENTRY>
#undef hostNumaMultinodeIpcSupported

#if CUDART_VERSION >= 13000 && !defined(__MEMSHIFT_REMOVED_CALLS__)
#define __MEMSHIFT_REMOVED_CALLS__
#ifdef __cplusplus
extern "C++" {
cudaError_t cudaMemPrefetchAsync(const void *devPtr, size_t count,
                                 int dstDevice, cudaStream_t stream = 0);
cudaError_t cudaMemAdvise(const void *devPtr, size_t count,
                          enum cudaMemoryAdvise advice, int device);
}
#define __MEMSHIFT_DEFAULT(VALUE) = VALUE
extern "C" {
#else
__attribute__((overloadable)) cudaError_t
cudaMemPrefetchAsync(const void *devPtr, size_t count, int dstDevice,
                     cudaStream_t stream);
__attribute__((overloadable)) cudaError_t
cudaMemAdvise(const void *devPtr, size_t count, enum cudaMemoryAdvise advice,
              int device);
#define __MEMSHIFT_DEFAULT(VALUE)
#endif
cudaError_t cudaMemPrefetchAsync_v2(const void *devPtr, size_t count,
                                    struct cudaMemLocation location,
                                    unsigned flags,
                                    cudaStream_t stream __MEMSHIFT_DEFAULT(0));
cudaError_t cudaMemAdvise_v2(const void *devPtr, size_t count,
                             enum cudaMemoryAdvise advice,
                             struct cudaMemLocation location);
cudaError_t cudaThreadSynchronize(void);
cudaError_t cudaThreadExit(void);
cudaError_t cudaThreadSetLimit(enum cudaLimit limit, size_t value);
cudaError_t cudaThreadGetLimit(size_t *value, enum cudaLimit limit);
cudaError_t cudaThreadSetCacheConfig(enum cudaFuncCache config);
cudaError_t cudaThreadGetCacheConfig(enum cudaFuncCache *config);
#undef __MEMSHIFT_DEFAULT
#ifdef __cplusplus
}
#endif
#endif
)cpp";

/// ROCm 5 leaves these for Clang to declare, which it no longer does.
static constexpr StringLiteral HipHalf = R"cpp(
#pragma once
#if __has_include(<hip/hip_version.h>)
#include <hip/hip_version.h>
#endif
#if HIP_VERSION_MAJOR < 6
typedef _Float16 __2f16 __attribute__((ext_vector_type(2)));
extern "C" __attribute__((device)) _Float16 __llvm_amdgcn_rcp_f16(_Float16);
extern "C" __attribute__((device)) __2f16 __llvm_amdgcn_rcp_2f16(__2f16);
#endif
#include_next <hip/amd_detail/amd_hip_fp16.h>
)cpp";

/// Clang's omp.h is in a package that conflicts with other versions of itself,
/// and GCC's does not parse. This is the part that host code calls.
static constexpr StringLiteral OpenMp = R"cpp(
#pragma once
#ifdef __cplusplus
extern "C" {
#endif
typedef struct { void *__lock; } omp_lock_t;
typedef struct { void *__lock; } omp_nest_lock_t;
typedef enum omp_sched_t {
  omp_sched_static = 1, omp_sched_dynamic, omp_sched_guided, omp_sched_auto
} omp_sched_t;
int omp_get_thread_num(void), omp_get_num_threads(void),
    omp_get_max_threads(void), omp_get_num_procs(void), omp_in_parallel(void),
    omp_get_dynamic(void), omp_get_nested(void), omp_get_thread_limit(void),
    omp_get_max_active_levels(void), omp_get_level(void),
    omp_get_active_level(void), omp_get_ancestor_thread_num(int),
    omp_get_team_size(int), omp_in_final(void), omp_get_num_teams(void),
    omp_get_team_num(void), omp_get_num_devices(void),
    omp_get_default_device(void), omp_get_initial_device(void),
    omp_is_initial_device(void), omp_test_lock(omp_lock_t *),
    omp_test_nest_lock(omp_nest_lock_t *);
void omp_set_num_threads(int), omp_set_dynamic(int), omp_set_nested(int),
    omp_set_max_active_levels(int), omp_set_default_device(int),
    omp_set_schedule(omp_sched_t, int), omp_get_schedule(omp_sched_t *, int *),
    omp_init_lock(omp_lock_t *), omp_destroy_lock(omp_lock_t *),
    omp_set_lock(omp_lock_t *), omp_unset_lock(omp_lock_t *),
    omp_init_nest_lock(omp_nest_lock_t *),
    omp_destroy_nest_lock(omp_nest_lock_t *),
    omp_set_nest_lock(omp_nest_lock_t *), omp_unset_nest_lock(omp_nest_lock_t *);
double omp_get_wtime(void), omp_get_wtick(void);
#ifdef __cplusplus
}
#endif
)cpp";

IntrusiveRefCntPtr<vfs::FileSystem> makeShimFileSystem() {
  auto Files = makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  auto Add = [&](const Twine &Path, const Twine &Text) {
    Files->addFile(Path, 0, MemoryBuffer::getMemBufferCopy(Text.str()));
  };
  Add(CudaPrelude, Prelude);
  auto [Before, After] = RuntimeWrapper.split("ENTRY");
  for (StringRef Name : {"cuda_runtime.h", "cuda_runtime_api.h"})
    Add(ShimFolder + "/" + Name, Before + Name + After);
  // These can bring in cudaDeviceProp first, and without the runtime's calls.
  for (StringRef Name : {"driver_types.h", "builtin_types.h", "cublas.h",
                         "cublas_v2.h", "cufft.h", "cusparse.h"})
    Add(ShimFolder + "/" + Name,
        Before + Name + After.take_front(After.find("#if")));
  Add(ShimRoot + "rocm/hip/amd_detail/amd_hip_fp16.h", HipHalf);
  // Clang's prelude includes this header of cuRAND's, which is optional.
  Add(FallbackFolder + "/curand_mtgp32_kernel.h", "");
  Add(FallbackFolder + "/omp.h", OpenMp);
  return Files;
}

} // namespace memshift
