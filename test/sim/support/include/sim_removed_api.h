//===- sim_removed_api.h - Calls that CUDA 13 removed -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SIM_SUPPORT_INCLUDE_SIM_REMOVED_API_H
#define MEMSHIFT_SIM_SUPPORT_INCLUDE_SIM_REMOVED_API_H

#if CUDART_VERSION >= 13000

#ifdef __cplusplus
extern "C" {
#endif
cudaError_t cudaThreadSynchronize(void);
cudaError_t cudaThreadExit(void);
#ifdef __cplusplus
}
#define SIM_OVERLOAD extern "C++" inline
#define SIM_DEFAULT_STREAM = 0
#else
#define SIM_OVERLOAD static inline __attribute__((overloadable))
#define SIM_DEFAULT_STREAM
#endif

static inline struct cudaMemLocation __sim_location(int Device) {
  struct cudaMemLocation Where;
  Where.type = Device == cudaCpuDeviceId ? cudaMemLocationTypeHost
                                         : cudaMemLocationTypeDevice;
  Where.id = Device;
  return Where;
}

SIM_OVERLOAD cudaError_t
cudaMemPrefetchAsync(const void *Pointer, size_t Bytes, int Device,
                     cudaStream_t Stream SIM_DEFAULT_STREAM) {
  return cudaMemPrefetchAsync(Pointer, Bytes, __sim_location(Device), 0,
                              Stream);
}

SIM_OVERLOAD cudaError_t cudaMemAdvise(const void *Pointer, size_t Bytes,
                                       enum cudaMemoryAdvise Advice,
                                       int Device) {
  return cudaMemAdvise(Pointer, Bytes, Advice, __sim_location(Device));
}

#undef SIM_OVERLOAD
#undef SIM_DEFAULT_STREAM
#endif

#endif // MEMSHIFT_SIM_SUPPORT_INCLUDE_SIM_REMOVED_API_H
