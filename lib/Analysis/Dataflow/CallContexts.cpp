//===- CallContexts.cpp - Operations in their calling contexts ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Dataflow/CallContexts.h"

using namespace llvm;

namespace memshift {

static constexpr int64_t MinOperations = 50'000;
static constexpr int64_t TimesTheProgram = 16;
static constexpr size_t MinEntries = 4;

ContextBudget::ContextBudget(const Analysis &Facts, Precision Level)
    : Accounts(Facts.Prog.Functions.size()), OperationsLeft(MinOperations) {
  for (const auto [Id, F] : enumerate(Facts.Prog.Functions)) {
    Accounts[Id].Operations = Facts.Pointers.sitesIn(Id).size();
    // A library's templates and the device's code can be most of a program.
    if (F.isEditable())
      OperationsLeft += TimesTheProgram * int64_t(Accounts[Id].Operations);
  }
  // A proof that gives up refuses buffers, where a warning only gets vaguer.
  if (Level == Precision::Sound)
    OperationsLeft *= 4;
}

bool ContextBudget::admits(FunctionId F) const {
  return OperationsLeft > 0 || Accounts[F].Entries < MinEntries;
}

void ContextBudget::enter(FunctionId F) {
  // A context costs about as much as a few operations, even if F has none.
  constexpr size_t PerContext = 8;
  ++Accounts[F].Entries;
  spend(Accounts[F].Operations + PerContext);
}

void forEachContext(Analysis &Facts, const MayExecute &Wanted,
                    function_ref<void(const ContextPoint &)> Visit,
                    function_ref<void(const Site &)> Skipped) {
  ContextBudget Budget(Facts, Precision::Sound);
  auto Walk = [&](auto &Self, FunctionId In,
                  const ContextPoint *Caller) -> void {
    Budget.enter(In);
    forEachStmt(Facts.Prog.Functions[In].Body, [&](const Stmt &S) {
      for (const Op &O : S.Ops) {
        if (!Wanted.in(O))
          continue;
        const ContextPoint When{{In, &S, &O}, Caller};
        if (Wanted.isIn(O))
          Visit(When);
        for (const FunctionId Callee : Facts.Pointers.callees(O))
          if (!Wanted.in(Callee))
            continue;
          else if (When.reenters(Facts.Pointers, Callee) ||
                   !Budget.admits(Callee))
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
