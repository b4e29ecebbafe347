//===- ToManaged.h - Explicit memory to managed -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOMANAGED_TOMANAGED_H
#define MEMSHIFT_TRANSFORM_TOMANAGED_TOMANAGED_H

#include "Settings/Size.h"
#include "Transform/Common/Rewrite.h"

namespace memshift {

enum class Allocator : uint8_t { Managed, System };

/// Only and Skip name device buffers.
struct ToManagedOptions : RewriteOptions {
  Allocator From = Allocator::Managed;
  bool NoPrefetch = false;
  int64_t MinBytes = DefaultMinBytes;
};

/// The program's TrackedMemory must be on explicit allocations. HostTwins gets
/// a report on each host buffer that is merged.
llvm::Expected<Rewrite>
toManaged(const Program &Prog, const ToManagedOptions &Options,
          ProgramLoader Load, std::vector<BufferReport> *HostTwins = nullptr);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_TOMANAGED_TOMANAGED_H
