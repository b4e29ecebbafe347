//===- Bounds.h - Uses that run past their block ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_LINT_TRACE_BOUNDS_H
#define MEMSHIFT_LINT_TRACE_BOUNDS_H

#include "Lint/Trace/Trace.h"

namespace memshift::lint {

/// How far a use reaches into a block of some size. If they depend on the
/// program's input, both are for one example of that.
struct Overrun {
  int64_t Reach = 0;
  int64_t Size = 0;
  bool IsExample = false;
};

/// Set if a copy, or some thread of a kernel, is sure to pass the end of U.In.
std::optional<Overrun> overrunOf(const Use &U);

/// Whether the block would have held Found, had its size been multiplied by
/// that of an element. ElementSize is for an allocation that has no type.
bool lacksSizeof(const Block &B, const Overrun &Found, int64_t ElementSize);

/// "256 bytes into a block of 128"
std::string describe(const Overrun &Found);

} // namespace memshift::lint

#endif // MEMSHIFT_LINT_TRACE_BOUNDS_H
