//===- FaultLog.h - Which launches faulted ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SIM_RUNTIME_FAULTLOG_H
#define MEMSHIFT_SIM_RUNTIME_FAULTLOG_H

#include <cstddef>
#include <vector>

namespace memshift::sim {

struct LaunchSite {
  /// Null if unknown.
  const char *File = nullptr;
  unsigned Line = 0;
};

/// What one kernel faulted in one allocation.
struct Faults {
  std::size_t AllocationBytes;
  std::size_t FaultedBytes;
  /// Set for a `__managed__` variable.
  const char *Variable;
};

/// Appends a line to the file that MEMSHIFT_SIM_FAULTS names, if any.
void logFaults(const char *Kernel, LaunchSite Site, int Device,
               const std::vector<Faults> &PerAllocation);

} // namespace memshift::sim

#endif // MEMSHIFT_SIM_RUNTIME_FAULTLOG_H
