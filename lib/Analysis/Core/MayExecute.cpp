//===- MayExecute.cpp - What may run a kind of operation ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Core/MayExecute.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

bool MayExecute::in(const Op &O) const {
  return Predicate(O) ||
         any_of(Calls.callees(O), [&](FunctionId F) { return in(F); });
}

bool MayExecute::in(const Stmt &S) const {
  if (const auto Known = ByStmt.find(&S); Known != ByStmt.end())
    return Known->second;
  const bool Found =
      any_of(S.Ops, [&](const Op &O) { return in(O); }) ||
      any_of(S.Children, [&](const Stmt &Child) { return in(Child); });
  return ByStmt[&S] = Found;
}

/// A call within the component gives false while that is searched. This loses
/// nothing, since the callee is searched too.
bool MayExecute::in(FunctionId F) const {
  const unsigned Index = Calls.componentOf(F);
  if (const auto [Known, IsNew] = ByComponent.try_emplace(Index); !IsNew)
    return Known->second;
  const bool Found =
      any_of(Calls.components()[Index].Members, [&](FunctionId Member) {
        return any_of(Calls.sitesIn(Member),
                      [&](const Site &At) { return in(*At.Operation); });
      });
  return ByComponent[Index] = Found;
}

} // namespace memshift
