//===- Slicer.h - The part of a function that one buffer sees ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Each plain buffer is planned on its own, and a function may have thousands.
// The plans share these indices, so that each one passes over the statements
// and the uses of the others.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_PLAIN_SLICER_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_PLAIN_SLICER_H

#include "Analysis/Analysis.h"

namespace memshift {

struct OwnedBuffer;

class Slicer {
public:
  explicit Slicer(Analysis &Facts);

  /// The uses among All that may be of Buffers. All must outlive this object.
  UseList usesOf(const UseList &All, const BufferSet &Buffers);
  /// The first child of S from Position on that may concern Owned, or the
  /// number of children. S is in the function In. A child that is passed over
  /// neither uses the buffer nor sets its variable, and control may run through
  /// it but cannot jump into it or out of it.
  size_t nextChild(FunctionId In, const Stmt &S, size_t Position,
                   const OwnedBuffer &Owned);
  const FunctionSet &closure(FunctionId F);
  bool maySetDevice(FunctionId F) const { return SetsDevice.in(F); }

private:
  /// Sorted pairs of a buffer or a variable, and a position in a list.
  using Index = std::vector<std::pair<VariableId, size_t>>;

  Index indexOf(const Stmt &Block);
  bool mayFallThrough(const Stmt &S);

  Analysis &Facts;
  const MayExecute SetsDevice;
  const MayExecute UsesBufferOrSetsGlobal;
  std::map<const UseList *, Index> Lists;
  std::map<const Stmt *, Index> Blocks;
  std::map<FunctionId, FunctionSet> Closures;
  std::map<FunctionId, bool> EndsProgram;
};

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_PLAIN_SLICER_H
