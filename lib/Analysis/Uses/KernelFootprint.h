//===- KernelFootprint.h - The bytes that a kernel may touch ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Bounds a kernel's indices by the tests around them and by the shape of the
// launch. It takes names to be positive, so the result is for hints alone.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_USES_KERNELFOOTPRINT_H
#define MEMSHIFT_ANALYSIS_USES_KERNELFOOTPRINT_H

#include "Analysis/Uses/UseAnalysis.h"

namespace memshift {

/// The only way to read BufferUse::Footprint. Code that decides what a program
/// computes must not include this header.
class Footprints {
public:
  /// The Footprint of a kernel's use, and the Part of any other.
  static std::optional<Range> &likelyRange(BufferUse &U);
  static const std::optional<Range> &likelyRange(const BufferUse &U);
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_USES_KERNELFOOTPRINT_H
