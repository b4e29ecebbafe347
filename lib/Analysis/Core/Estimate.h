//===- Estimate.h - Values that are likely, and not proved ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_CORE_ESTIMATE_H
#define MEMSHIFT_ANALYSIS_CORE_ESTIMATE_H

#include <concepts>
#include <utility>

namespace memshift {

class Footprints;

/// A value that may be wrong. It converts to nothing, so it cannot stand in a
/// proof: all that a rewrite can do with one is to choose between two forms.
template <typename T> class Estimate {
public:
  Estimate(T Value = {}) : Value(std::move(Value)) {}

  /// Both forms must be right whatever the estimate says.
  template <typename Form>
    requires std::same_as<T, bool>
  Form choose(Form IfLikely, Form Otherwise) const {
    return Value ? std::move(IfLikely) : std::move(Otherwise);
  }

  Estimate operator!() const { return !Value; }
  friend Estimate operator&(Estimate A, Estimate B) {
    return A.Value && B.Value;
  }
  friend Estimate operator|(Estimate A, Estimate B) {
    return A.Value || B.Value;
  }
  /// For the fixed points of states that hold estimates.
  bool operator==(const Estimate &) const = default;
  bool operator==(const T &) const = delete;

private:
  /// It reads the ranges of kernels for hints and findings. See
  /// KernelFootprint.h.
  friend class Footprints;

  T Value;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_CORE_ESTIMATE_H
