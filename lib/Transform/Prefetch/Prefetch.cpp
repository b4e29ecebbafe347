//===- Prefetch.cpp - Prefetches for managed memory -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Prefetch/Prefetch.h"
#include "Support/Failure.h"

using namespace llvm;

namespace memshift {

Expected<Rewrite> insertPrefetches(const Program &, const PrefetchOptions &,
                                   SyntaxCheck) {
  return failure("prefetch is not implemented");
}

} // namespace memshift
