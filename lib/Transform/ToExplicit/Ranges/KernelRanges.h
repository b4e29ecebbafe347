//===- KernelRanges.h - The elements that a launch can touch ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_KERNELRANGES_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_KERNELRANGES_H

#include "Analysis/Analysis.h"

namespace memshift::to_explicit {

/// The proved ranges of kernels' arguments, for the buffers that some launch
/// seems to use only in part.
struct KernelRanges {
  /// As `in` and `inout` take it: "first, count".
  llvm::DenseMap<const Operand *, std::string> Texts;
  /// Those through which their instantiation of the kernel only reads.
  llvm::DenseSet<const Operand *> OnlyRead;
  /// The launches whose ranges gain enough to be worth the runtime.
  std::vector<std::pair<Site, BufferSet>> Gainful;
};

KernelRanges findKernelRanges(Analysis &Facts);

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_KERNELRANGES_H
