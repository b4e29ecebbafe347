//===- Staleness.h - How a twin's bytes differ from a block's ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOMANAGED_STALENESS_H
#define MEMSHIFT_TRANSFORM_TOMANAGED_STALENESS_H

#include "Analysis/Symbolic/Polynomial.h"
#include <vector>

namespace memshift {

/// What one of two twins would hold, against what their shared block holds. A
/// range that is unset is all of it.
class Staleness {
public:
  static Staleness zeros() {
    Staleness Made;
    Made.IsBlank = false;
    Made.IsZero = true;
    return Made;
  }

  /// Whether the block has what the twin would have there.
  bool agreesIn(const std::optional<Range> &Part) const;
  /// Nothing has been written to it, so any bytes will do.
  bool isBlank() const { return IsBlank; }
  /// It is blank, and the block is not. Programs count on zeros there.
  bool isSoiled() const { return IsBlank && IsSoiled; }
  bool isZero() const { return IsZero; }

  /// The twin itself writes somewhere, or replaces all of a part.
  void write() { IsBlank = IsZero = false; }
  void replace(const std::optional<Range> &Part);
  /// The other twin writes there.
  void fallBehind(const std::optional<Range> &Part);

  /// Keeps only what can be said without the values that IsGone accepts.
  void forget(llvm::function_ref<bool(const Expr *)> IsGone);

  void join(const Staleness &Other);
  bool operator==(const Staleness &) const = default;

private:
  bool IsBlank = true;
  bool IsSoiled = false;
  bool IsZero = false;
  bool IsStale = false;
  /// If IsStale: where, and the parts of that which agree after all.
  std::optional<Range> Stale;
  std::vector<Range> Fresh;
};

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_TOMANAGED_STALENESS_H
