//===- CallFlow.h - A flow that knows its callers ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_DATAFLOW_CALLFLOW_H
#define MEMSHIFT_ANALYSIS_DATAFLOW_CALLFLOW_H

#include "Analysis/Analysis.h"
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

  /// Whether At is a call that `step` may go into.
  bool canEnter(const Site &At) const {
    const auto Callees = Facts.Pointers.callees(*At.Operation);
    return At.Operation->as<Call>() && !Callees.empty() &&
           Entries < std::max(MinEntryLimit, Facts.Sites.size()) &&
           llvm::none_of(
               Callees, [&](FunctionId F) { return pointOf(At).isIn(F); });
  }

  Reached enter(const Site &At, FunctionId Callee, const State &Now) override {
    const llvm::SaveAndRestore Inside(Caller, Values.keep(pointOf(At)));
    ++Entries;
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

private:
  /// The paths through a call graph can be exponentially many. The limit grows
  /// with the program, so that a large one is still followed to its end.
  static constexpr size_t MinEntryLimit = 5000;

  bool makesATurn(const Stmt &) override { return true; }
  void joinOtherBuild(State &, const State &) override {}

  const ContextPoint *Caller = nullptr;
  size_t Entries = 0;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_DATAFLOW_CALLFLOW_H
