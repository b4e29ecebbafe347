//===- sim_hip_prelude.h - HIP under Clang's CUDA mode ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// AMD's headers are the real ones. What they expect of the compiler, its
/// macros and its builtins, is supplied here.
///
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SIM_SUPPORT_INCLUDE_SIM_HIP_PRELUDE_H
#define MEMSHIFT_SIM_SUPPORT_INCLUDE_SIM_HIP_PRELUDE_H

#undef __CUDA__
#undef __NVPTX__
#ifdef __CUDA_ARCH__
#undef __CUDA_ARCH__
#define __HIP_DEVICE_COMPILE__ 1
#endif
#define __HIP__ 1
#define __HIPCC__ 1
#define __HIP_MEMORY_SCOPE_SINGLETHREAD 1
#define __HIP_MEMORY_SCOPE_WAVEFRONT 2
#define __HIP_MEMORY_SCOPE_WORKGROUP 3
#define __HIP_MEMORY_SCOPE_AGENT 4
#define __HIP_MEMORY_SCOPE_SYSTEM 5

extern "C" {
__attribute__((device)) void sim_barrier(void);
__attribute__((device)) void sim_lacks(const char *);
__attribute__((device)) unsigned long sreg_clock(void);
__attribute__((device)) unsigned long amdgcn_ballot(int);
__attribute__((device)) int amdgcn_ds_bpermute(int, int);
__attribute__((device)) unsigned amdgcn_mbcnt_lo(unsigned, unsigned);
__attribute__((device)) unsigned amdgcn_mbcnt_hi(unsigned, unsigned);
}

#define __builtin_amdgcn_s_barrier sim_barrier
#define __builtin_amdgcn_wave_barrier() ((void)amdgcn_ballot(1))
#define __builtin_amdgcn_fence(...) __nvvm_membar_gl()
#define __builtin_amdgcn_s_memtime sreg_clock
#define __builtin_amdgcn_s_memrealtime sreg_clock
#define __builtin_amdgcn_s_getreg(Register) 0U
#define __builtin_amdgcn_read_exec() amdgcn_ballot(1)
#define __builtin_amdgcn_uicmp(A, B, NotEqual) amdgcn_ballot((A) != (B))
#define __builtin_amdgcn_ds_bpermute amdgcn_ds_bpermute
#define __builtin_amdgcn_mbcnt_lo amdgcn_mbcnt_lo
#define __builtin_amdgcn_mbcnt_hi amdgcn_mbcnt_hi
#define __builtin_amdgcn_alignbit(High, Low, Shift)                            \
  ((unsigned)(((unsigned long)(High) << 32 | (Low)) >> ((Shift) & 31)))
#define __builtin_amdgcn_ds_permute(...) (sim_lacks("ds_permute"), 0)
#define __builtin_amdgcn_ds_swizzle(...) (sim_lacks("ds_swizzle"), 0)
#define __builtin_amdgcn_mov_dpp(...) (sim_lacks("mov_dpp"), 0)
#define __builtin_amdgcn_exp2f __builtin_exp2f
#define __builtin_amdgcn_logf __builtin_log2f
#define __builtin_amdgcn_ldexp __builtin_ldexp
#define __builtin_amdgcn_ldexpf __builtin_ldexpf
#define __builtin_amdgcn_rcpf(X) (1.0f / (X))
#define __builtin_amdgcn_rsqf(X) (1.0f / __builtin_sqrtf(X))

// HIP defines as a function what is a builtin here.
#define __syncthreads __hip_syncthreads

#include <__clang_hip_runtime_wrapper.h>

#undef __managed__
#define __managed__ __attribute__((device, annotate("managed")))

// What `<<<...>>>` calls in CUDA mode.
#include <hip/hip_runtime_api.h>
extern "C" {
// Two launches that shared one call would have no line of their own.
__attribute__((nomerge)) unsigned
__cudaPushCallConfiguration(dim3, dim3, size_t = 0, hipStream_t = 0);
int cudaLaunchKernel(const void *, dim3, dim3, void **, size_t, hipStream_t);
int cudaLaunchKernel_ptsz(const void *, dim3, dim3, void **, size_t,
                          hipStream_t);
}

#endif // MEMSHIFT_SIM_SUPPORT_INCLUDE_SIM_HIP_PRELUDE_H
