//===- HostAccessToDeviceMemory.cpp - The host follows a device pointer ---===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Trace/Faults.h"

using namespace llvm;

namespace memshift::lint {

static std::vector<Finding> check(Context &Shared) {
  const Program &Prog = Shared.Facts.Prog;
  Faults Found(Prog, Shared.trace());
  for (const Use &U : Shared.trace().Uses)
    if (U.HasNoTarget)
      Found.add(U, "this allocation is given the value of a pointer that is "
                   "not set; give it the pointer's address");
    else if (U.K == Use::Host && U.How != Mode::None && U.isIn(Memory::Device))
      Found.add(U,
                std::string("the host ") +
                    (writes(U.How) ? "writes " : "reads ") + nameOf(Prog, U) +
                    ", which is device memory",
                U.In);
  return Found.take();
}

extern const Rule HostAccessToDeviceMemory{
    "host-access-to-device-memory", "The host reads or writes device memory",
    "The host crashes on memory from cudaMalloc, and for a __device__ variable "
    "gets a stand-in that no kernel sees. Copy the data, or use managed "
    "memory.",
    check};

} // namespace memshift::lint
