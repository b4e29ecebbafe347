//===- CallFlow.h - A flow that knows its callers ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_CALLFLOW_H
#define MEMSHIFT_ANALYSIS_CALLFLOW_H

#include "Analysis/Analysis.h"
#include "Analysis/Flow.h"

namespace memshift {

/// A flow that runs a callee afresh for each call, so that Values can tell its
/// pointers and handles apart. It is for warnings: it follows the build at hand
/// alone, and takes each loop to make a turn. State has a `const Moment *Call`
/// for this class to set.
template <typename State> class CallFlow : public Flow<State> {
protected:
  using Reached = typename Flow<State>::Reached;

  explicit CallFlow(Analysis &Facts)
      : Flow<State>(Facts.Prog, Facts.Pointers), Facts(Facts) {}

  /// Runs each host function that no other calls.
  void runAll() {
    for (const auto [Id, F] : llvm::enumerate(Facts.Prog.Functions))
      if (F.isEditable() && Facts.Pointers.callers(Id).empty())
        this->run(Id, {});
  }

  Moment momentOf(const Site &At) const { return {At, Caller}; }

  /// Whether At is a call that `step` may go into.
  bool canEnter(const Site &At) const {
    const auto Callees = Facts.Pointers.callees(*At.Operation);
    return At.Operation->as<Call>() && !Callees.empty() &&
           Entries < std::max(MinEntryLimit, Facts.Sites.size()) &&
           llvm::none_of(
               Callees, [&](FunctionId F) { return momentOf(At).isIn(F); });
  }

  Analysis &Facts;

private:
  /// The paths through a call graph can be exponentially many. The limit grows
  /// with the program, so that a large one is still followed to its end.
  static constexpr size_t MinEntryLimit = 5000;

  Reached enter(const Site &At, FunctionId Callee, const State &Now) override {
    const llvm::SaveAndRestore Inside(Caller, Facts.Worth.keep(momentOf(At)));
    ++Entries;
    this->forgetOldResults(Callee);
    State Entry = Now;
    Entry.Call = Caller;
    Reached Exit = this->run(Callee, std::move(Entry));
    if (Exit)
      Exit->Call = Now.Call;
    return Exit;
  }
  bool makesATurn(const Stmt &) override { return true; }
  void joinOtherBuild(State &, const State &) override {}

  const Moment *Caller = nullptr;
  size_t Entries = 0;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_CALLFLOW_H
