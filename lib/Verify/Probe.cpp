//===- Probe.cpp - Tells whether a device works ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Verify/Probe.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace memshift {

/// It is C too, and its names keep clear of the user's macros.
static constexpr StringLiteral Body = R"(#include <stdio.h>
#define PROBE_CHECK(call) \
  if ((probe_status = (call)) != PROBE_GPU(Success)) { \
    puts(PROBE_GPU(GetErrorString)(probe_status)); \
    return 1; \
  }
#if defined(__CUDACC__) || defined(__CUDA__) || defined(__HIP__)
#define PROBE_LAUNCH probe_kernel<<<1, 1>>>(probe_memory)
static __global__ void probe_kernel(int *probe_memory) { *probe_memory = -1; }
#else
#define PROBE_LAUNCH PROBE_CHECK(PROBE_GPU(Memset)(probe_memory, 255, 4))
#endif
int main(void) {
  PROBE_GPU(Error_t) probe_status;
  int *probe_memory;
  int probe_value = 0;
  PROBE_CHECK(PROBE_ALLOCATE((void **)&probe_memory));
  PROBE_CHECK(PROBE_GPU(Memset)(probe_memory, 0, 4));
  PROBE_LAUNCH;
  PROBE_CHECK(PROBE_GPU(GetLastError)());
  PROBE_CHECK(PROBE_GPU(Memcpy)(&probe_value, probe_memory, 4,
                                PROBE_GPU(MemcpyDeviceToHost)));
  if (probe_value != -1)
    puts("a kernel did not run");
  return probe_value != -1;
}
)";

std::string probeFor(const Program &Prog) {
  const bool IsManaged = any_of(Prog.Variables, [](const Variable &V) {
    return V.Space == Memory::Managed;
  });
  const StringRef Vendor =
      Prog.ApiVendor == Vendor::Hip
          ? "#include <hip/hip_runtime.h>\n#define PROBE_GPU(name) hip##name\n"
          : "#include <cuda_runtime.h>\n#define PROBE_GPU(name) cuda##name\n";
  const StringRef Allocation =
      IsManaged ? "PROBE_GPU(MallocManaged)(to, 4, PROBE_GPU(MemAttachGlobal))"
                : "PROBE_GPU(Malloc)(to, 4)";
  return (Vendor + "#define PROBE_ALLOCATE(to) " + Allocation + "\n" + Body)
      .str();
}

} // namespace memshift
