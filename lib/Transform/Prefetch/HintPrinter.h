//===- HintPrinter.h - The arguments of a prefetch, as text -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_PREFETCH_HINTPRINTER_H
#define MEMSHIFT_TRANSFORM_PREFETCH_HINTPRINTER_H

#include "Analysis/Pages/Migration.h"

namespace memshift::prefetch {

/// What all the hints of one program share.
class HintContext {
public:
  explicit HintContext(Analysis &Facts) : Facts(Facts) {}

  /// The buffers on which an inactive branch bears.
  const BufferSet &varying();
  /// Whether Object is a buffer in whose place another build of In may have
  /// memory from `cudaMalloc`.
  bool mayBeOnDevice(VariableId Object, FunctionId In);

  Analysis &Facts;

private:
  std::optional<BufferSet> Varying;
};

struct Wording {
  /// What must hold for the rest to be evaluated.
  std::vector<std::string> Guards;
  /// To evaluate it reads managed memory, which not all devices allow then.
  bool ReadsManaged = false;
  std::string Pointer;
  /// Empty for all of the allocation, whose size the runtime has recorded.
  std::string Bytes;
  /// Empty for the default stream.
  std::string Stream;
};

/// Fails if the need's place cannot name what is to be prefetched.
std::optional<Wording> word(HintContext &Shared, const PageNeed &Need,
                            bool HasRuntime);

} // namespace memshift::prefetch

#endif // MEMSHIFT_TRANSFORM_PREFETCH_HINTPRINTER_H
