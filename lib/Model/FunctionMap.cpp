//===- FunctionMap.cpp - The functions around a place ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Model/FunctionMap.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

static uint64_t pointOf(Location Loc) {
  return (uint64_t(Loc.File) << 32) | Loc.Offset;
}

FunctionMap::FunctionMap(const Program &Prog) {
  for (const auto [Id, F] : enumerate(Prog.Functions))
    if (F.Text.contains(F.Text.begin()))
      Texts.insert(pointOf(F.Text.begin()), pointOf(F.Text.end()) - 1, Id);
  Texts.create();
}

SmallVector<FunctionId, 2> FunctionMap::at(Location Loc) const {
  SmallVector<FunctionId, 2> Found;
  if (!Texts.empty())
    for (const auto *Interval : Texts.getContaining(pointOf(Loc)))
      Found.push_back(Interval->value());
  sort(Found);
  return Found;
}

} // namespace memshift
