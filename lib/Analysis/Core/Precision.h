//===- Precision.h - Proofs and estimates -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_CORE_PRECISION_H
#define MEMSHIFT_ANALYSIS_CORE_PRECISION_H

#include <cstdint>

namespace memshift {

enum class Precision : uint8_t {
  /// The result holds on every path of every build. Only such a result may
  /// delete a copy or omit a wait.
  Sound,
  /// The result describes the likely run of the build at hand. It is for
  /// warnings and hints.
  Heuristic,
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_CORE_PRECISION_H
