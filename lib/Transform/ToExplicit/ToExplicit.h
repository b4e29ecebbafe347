//===- ToExplicit.h - Managed memory becomes explicit -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_TOEXPLICIT_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_TOEXPLICIT_H

#include "Model/Program.h"
#include "Transform/Common/Rewrite.h"
#include <cstdint>

namespace memshift {

enum class Style : uint8_t {
  /// Plain where that is provable and moves no more data; tracked otherwise.
  Auto,
  /// Plain, or refused.
  Plain,
  Tracked,
};

/// NoRuntime needs Style::Plain, and puts libc in place of the runtime.
struct ToExplicitOptions : RewriteOptions {
  Style Spelling = Style::Auto;
  /// Even where tracked code would copy less.
  bool PrefersPlain = false;
  /// Device memory comes from the stream-ordered pool.
  bool UsesPool = false;
  /// The user promises that no kernel uses memory from malloc or new.
  bool NoPageableAccess = false;
};

/// Fails if an entry of Only or Skip names no buffer.
llvm::Expected<Rewrite> toExplicit(const Program &Prog,
                                   const ToExplicitOptions &Options,
                                   ProgramLoader Load);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_TOEXPLICIT_H
