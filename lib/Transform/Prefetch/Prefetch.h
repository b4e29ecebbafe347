//===- Prefetch.h - Prefetches for managed memory ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_PREFETCH_PREFETCH_H
#define MEMSHIFT_TRANSFORM_PREFETCH_PREFETCH_H

#include "Model/Program.h"
#include "Transform/Rewrite.h"
#include <cstdint>
#include <string>
#include <vector>

namespace memshift {

struct PrefetchOptions {
  /// A smaller buffer is not worth a prefetch.
  int64_t MinBytes = 65536;
  bool NoRuntime = false;
  bool Advise = false;
  bool Upgrade = false;
  bool WholeProgram = false;
  /// Buffers, as NAME or FILE:LINE.
  std::vector<std::string> Only;
  std::vector<std::string> Skip;
  /// If set, chooses further among the buffers by where they are allocated.
  std::function<bool(Location)> IsWanted;
};

/// Fails if an entry of Only or Skip names no buffer.
llvm::Expected<Rewrite> insertPrefetches(const Program &Prog,
                                         const PrefetchOptions &Options,
                                         SyntaxCheck Check);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_PREFETCH_PREFETCH_H
