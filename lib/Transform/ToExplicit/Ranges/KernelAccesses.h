//===- KernelAccesses.h - Where a launch's threads go -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_KERNELACCESSES_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_KERNELACCESSES_H

#include "Transform/ToExplicit/Ranges/Evaluator.h"

namespace memshift::to_explicit {

/// One access in the text of a kernel, or of a call that it makes.
struct KernelAccess {
  Address Place;
  Provided Bytes;
  Bounds Known;
  /// False too under `if (Writes)`, in an instantiation where that fails.
  bool MayWrite = false;
};

/// By argument, all the accesses that the launch can make through it, in this
/// and every other build. Empty where some cannot be told.
std::vector<std::vector<KernelAccess>> findKernelAccesses(Analysis &Facts,
                                                          const Site &Launched,
                                                          Evaluator &Values,
                                                          Frame &Host);

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_KERNELACCESSES_H
