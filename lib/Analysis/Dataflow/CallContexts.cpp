//===- CallContexts.cpp - Operations in their calling contexts ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Dataflow/CallContexts.h"

using namespace llvm;

namespace memshift {

static constexpr unsigned MaxChains = 20000;

void forEachContext(Analysis &Facts, MayExecute &Wanted,
                    function_ref<void(const ContextPoint &)> Visit,
                    function_ref<void(const Site &)> Skipped) {
  unsigned Chains = 0;
  auto Walk = [&](auto &Self, FunctionId In,
                  const ContextPoint *Caller) -> void {
    forEachStmt(Facts.Prog.Functions[In].Body, [&](const Stmt &S) {
      for (const Op &O : S.Ops) {
        if (!Wanted.in(O))
          continue;
        const ContextPoint When{{In, &S, &O}, Caller};
        if (Wanted.isIn(O))
          Visit(When);
        for (const FunctionId Callee : Facts.Pointers.callees(O))
          if (!Wanted.in(Facts.Prog.Functions[Callee].Body))
            continue;
          else if (When.isIn(Callee) || ++Chains > MaxChains)
            Skipped(When.At);
          else
            Self(Self, Callee, Facts.Values.keep(When));
      }
    });
  };
  for (const Root &R : Facts.Pointers.roots())
    Walk(Walk, R.F, nullptr);
}

} // namespace memshift
