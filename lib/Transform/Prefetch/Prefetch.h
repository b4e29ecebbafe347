//===- Prefetch.h - Prefetches for managed memory ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_PREFETCH_PREFETCH_H
#define MEMSHIFT_TRANSFORM_PREFETCH_PREFETCH_H

#include "Model/Program.h"
#include "Settings/Size.h"
#include "Transform/Common/Rewrite.h"
#include <cstdint>

namespace memshift {

struct PrefetchOptions : RewriteOptions {
  int64_t MinBytes = DefaultMinBytes;
  bool Advise = false;
  bool Upgrade = false;
};

/// Fails if an entry of Only or Skip names no buffer.
llvm::Expected<Rewrite> insertPrefetches(const Program &Prog,
                                         const PrefetchOptions &Options,
                                         ProgramLoader Load,
                                         AllocationFilter IsWanted = nullptr);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_PREFETCH_PREFETCH_H
