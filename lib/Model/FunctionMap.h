//===- FunctionMap.h - The functions around a place -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_MODEL_FUNCTIONMAP_H
#define MEMSHIFT_MODEL_FUNCTIONMAP_H

#include "Model/Program.h"
#include "llvm/ADT/IntervalTree.h"

namespace memshift {

class FunctionMap {
public:
  explicit FunctionMap(const Program &Prog);

  /// Those whose text holds Loc, in the order of their ids: the instantiations
  /// of a template, and a lambda as well as the function around it.
  llvm::SmallVector<FunctionId, 2> at(Location Loc) const;

private:
  llvm::BumpPtrAllocator Nodes;
  llvm::IntervalTree<uint64_t, unsigned> Texts{Nodes};
};

} // namespace memshift

#endif // MEMSHIFT_MODEL_FUNCTIONMAP_H
