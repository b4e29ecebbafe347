//===- ToManaged.h - Explicit memory to managed -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOMANAGED_TOMANAGED_H
#define MEMSHIFT_TRANSFORM_TOMANAGED_TOMANAGED_H

#include "Transform/Rewrite.h"

namespace memshift {

enum class Allocator : uint8_t { Managed, System };

struct ToManagedOptions {
  Allocator From = Allocator::Managed;
  bool NoPrefetch = false;
  bool NoRuntime = false;
  int64_t MinBytes = 65536;
  bool WholeProgram = false;
  bool Strict = false;
  /// Device buffers, as NAME or FILE:LINE.
  std::vector<std::string> Only;
  std::vector<std::string> Skip;
};

/// The program's Focus must be on all allocations.
llvm::Expected<Rewrite> toManaged(const Program &Prog,
                                  const ToManagedOptions &Options,
                                  const Workspace &Sources);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_TOMANAGED_TOMANAGED_H
