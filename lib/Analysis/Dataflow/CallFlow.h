//===- CallFlow.h - A flow that knows its callers ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_DATAFLOW_CALLFLOW_H
#define MEMSHIFT_ANALYSIS_DATAFLOW_CALLFLOW_H

#include "Analysis/Dataflow/CallContexts.h"
#include "Analysis/Dataflow/Flow.h"

namespace memshift {

/// A flow that runs a callee afresh for each call, so that ValueNumbering can
/// tell its pointers and handles apart. State has a `const ContextPoint *Call`
/// for this class to set.
///
/// A Heuristic flow is for warnings and hints: it follows the build at hand
/// alone, and takes each loop to make a turn. Planners derive from SoundFlow.
template <typename State, Precision P = Precision::Heuristic>
class CallFlow : public Flow<State> {
protected:
  using Reached = typename Flow<State>::Reached;

  using Numbering = std::conditional_t<P == Precision::Sound,
                                       SoundValueNumbering, ValueNumbering>;

  CallFlow(Analysis &Facts, Numbering &Values)
      : Flow<State>(Facts.Prog, Facts.Pointers), Facts(Facts), Values(Values) {}
  explicit CallFlow(Analysis &Facts)
    requires(P == Precision::Heuristic)
      : CallFlow(Facts, Facts.Values) {}

  /// Runs each root that has no caller besides.
  void runAll() {
    for (const Root &Entry : Facts.Pointers.roots())
      if (Facts.Prog.Functions[Entry.F].isEditable() &&
          Facts.Pointers.callers(Entry.F).empty())
        this->run(Entry.F, {});
  }

  ContextPoint pointOf(const Site &At) const { return {At, Caller}; }

  /// Asks whether `step` may go into the callees of At. The first call that the
  /// budget denies to a Heuristic flow is kept, to warn of it.
  bool requestEntry(const Site &At) {
    const auto Callees = Facts.Pointers.callees(*At.Operation);
    if (!At.Operation->as<Call>() || Callees.empty())
      return false;
    for (const FunctionId F : Callees) {
      if (!Budget.admits(F)) {
        if (P == Precision::Heuristic && !Facts.Unfollowed)
          Facts.Unfollowed = At;
        return false;
      }
      if (pointOf(At).reenters(Facts.Pointers, F))
        return false;
    }
    return true;
  }

  Reached enter(const Site &At, FunctionId Callee, const State &Now) override {
    const llvm::SaveAndRestore Inside(Caller, Values.keep(pointOf(At)));
    Budget.enter(Callee);
    this->forgetOldResults(Callee);
    State Entry = Now;
    Entry.Call = Caller;
    Reached Exit = this->run(Callee, std::move(Entry));
    if (Exit)
      Exit->Call = Now.Call;
    return Exit;
  }

  Analysis &Facts;
  Numbering &Values;
  ContextBudget Budget{Facts, P};

private:
  bool makesATurn(const Stmt &) override { return true; }
  void joinOtherBuild(State &, const State &) override {}

  const ContextPoint *Caller = nullptr;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_DATAFLOW_CALLFLOW_H
