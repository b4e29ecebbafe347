//===- sim_cuda_prelude.h - What nvcc gives every source --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SIM_SUPPORT_INCLUDE_SIM_CUDA_PRELUDE_H
#define MEMSHIFT_SIM_SUPPORT_INCLUDE_SIM_CUDA_PRELUDE_H

// The scoped builtins for these lose their sign on the way to IR.
#define __nvvm_atom_cta_min_gen_ui __nvvm_atom_min_gen_ui
#define __nvvm_atom_cta_max_gen_ui __nvvm_atom_max_gen_ui
#define __nvvm_atom_sys_min_gen_ui __nvvm_atom_min_gen_ui
#define __nvvm_atom_sys_max_gen_ui __nvvm_atom_max_gen_ui
#define __nvvm_atom_cta_min_gen_ull __nvvm_atom_min_gen_ull
#define __nvvm_atom_cta_max_gen_ull __nvvm_atom_max_gen_ull
#define __nvvm_atom_sys_min_gen_ull __nvvm_atom_min_gen_ull
#define __nvvm_atom_sys_max_gen_ull __nvvm_atom_max_gen_ull

// CUDA 13 includes <new> before Clang's wrapper has declared the device's heap.
// The wrapper's own first steps must precede the declarations.
#include <__clang_cuda_math_forward_declares.h>
#define __CUDACC__
#include <stdlib.h>
#undef __CUDACC__
extern "C" {
__attribute__((device, nothrow)) void *malloc(__SIZE_TYPE__);
__attribute__((device, nothrow)) void free(void *);
}

#include <__clang_cuda_runtime_wrapper.h>

// Two launches that shared one call would have no line of their own.
extern "C" __attribute__((nomerge)) unsigned
__cudaPushCallConfiguration(dim3, dim3, size_t, void *);

// Clang ignores the attribute in CUDA mode. The driver reads the annotation.
#undef __managed__
#define __managed__ __attribute__((device, annotate("managed")))

#include <math.h>
#include <stdio.h>

// Clang lacks these, or has them for fewer types. The hints mean nothing here.
template <typename T> struct __sim_same {
  typedef T type;
};
#define SIM_HINTED(Load, Store)                                                \
  template <typename T, int = 0> __device__ T Load(const T *From) {            \
    return *From;                                                              \
  }                                                                            \
  template <typename T>                                                        \
  __device__ void Store(T *To, typename __sim_same<T>::type Value) {           \
    *To = Value;                                                               \
  }
SIM_HINTED(__ldca, __stwb)
SIM_HINTED(__ldcg, __stcg)
SIM_HINTED(__ldcs, __stcs)
SIM_HINTED(__ldcv, __stwt)
#undef SIM_HINTED

// nvcc's min and max serve the host too. Templates yield to a user's own.
#define SIM_ARITHMETIC_PAIR                                                    \
  template <typename A, typename B,                                            \
            typename R = typename __sim_enable<                                \
                __is_arithmetic(A) && __is_arithmetic(B), A, B>::type,         \
            typename... LessSpecialized>
template <bool, typename A, typename B> struct __sim_enable {};
template <typename A, typename B> struct __sim_enable<true, A, B> {
  typedef decltype(A() + B()) type;
};
SIM_ARITHMETIC_PAIR R min(A X, B Y) {
  return R(Y) < R(X) || X != X ? R(Y) : R(X);
}
SIM_ARITHMETIC_PAIR R max(A X, B Y) {
  return R(Y) > R(X) || X != X ? R(Y) : R(X);
}
#undef SIM_ARITHMETIC_PAIR

#endif // MEMSHIFT_SIM_SUPPORT_INCLUDE_SIM_CUDA_PRELUDE_H
