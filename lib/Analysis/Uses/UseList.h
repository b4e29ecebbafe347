//===- UseList.h - Changes to uses, for UseAnalysis.h alone -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_USES_USELIST_H
#define MEMSHIFT_ANALYSIS_USES_USELIST_H

#include "Analysis/Uses/UseAnalysis.h"

namespace memshift {

/// The most bytes that count as a few elements.
inline constexpr int64_t SparseBytes = 256;

/// For a use that may not reach every byte after all.
void keepOldBytes(BufferUse &U);
void makeUncertain(BufferUse &U);
void makeConditional(BufferUse &U);
/// With its Rows and its Path.
void forgetPart(BufferUse &U);

/// Adds U, unless it only repeats a use that is there.
void add(BufferUse U, UseList &Into);

/// Does the same for a list that may grow long.
class UseAdder {
public:
  explicit UseAdder(UseList &Into) : Into(Into) {}
  void add(BufferUse U);

private:
  UseList &Into;
  /// The indices of the uses, by their first buffers. Those from Indexed on are
  /// yet to be entered.
  llvm::SmallDenseMap<int, llvm::SmallVector<unsigned, 6>> ByBuffer;
  unsigned Indexed = 0;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_USES_USELIST_H
