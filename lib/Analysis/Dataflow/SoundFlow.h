//===- SoundFlow.h - A flow whose results are proofs ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_DATAFLOW_SOUNDFLOW_H
#define MEMSHIFT_ANALYSIS_DATAFLOW_SOUNDFLOW_H

#include "Analysis/Dataflow/CallFlow.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace memshift {

/// The CallFlow for planners. It follows every path, in this build and in those
/// that lack a PPConditional statement. The hooks that drop paths are final,
/// its values are SoundValueNumbering, and a client must say what becomes of a
/// call that cannot be followed.
template <typename State>
class SoundFlow : public CallFlow<State, Precision::Sound> {
protected:
  using ValueFilter = llvm::function_ref<bool(const Expr *)>;

  SoundFlow(Analysis &Facts, SoundValueNumbering &Proven)
      : CallFlow<State, Precision::Sound>(Facts, Proven) {
    for (const Site &At : llvm::make_second_range(Facts.Allocations))
      for (const Stmt *S = At.Statement; S; S = Proven.parentOf(*S))
        Guards.insert(macroOf(*S));
  }

  /// Whether to run the callees of a call, and not take it as one operation.
  virtual bool follows(const Op &Call, const State &Now) = 0;
  /// Refuses what depends on a call that should be followed, but is recursive,
  /// may run unseen code or lies past the cap. `transfer` gets the call next.
  virtual void giveUp(const Site &At, State &Now) = 0;
  virtual void transfer(const Site &At, State &Now) = 0;
  virtual void arrive(const Stmt &, State &) {}
  virtual void depart(const Stmt &, State &) {}
  /// Forgets the value numbers that IsRenewed accepts. A loop is starting a
  /// turn, in which the same numbers will stand for other values.
  virtual void expire(State &, ValueFilter /*IsRenewed*/) {}

  /// Whether S is the call of a macro that another build may define to do
  /// nothing, as `DEBUG_ONLY(copy)`. One that wraps an allocation never does.
  /// The destructors of a block are optional too if one of its objects is.
  bool isOptional(const Stmt &S) const {
    if (S.IsCleanup)
      return destroysOptional(S);
    const llvm::StringRef Macro = macroOf(S);
    return this->Prog.isConfigurable(Macro) && !Guards.contains(Macro);
  }

  /// Runs the initializers from Start, and each main after them. ForOthers
  /// makes the entry of every other root from that state, and Done sees its
  /// exit.
  void
  runRoots(State Start, llvm::function_ref<State(const State &)> ForOthers,
           llvm::function_ref<void(FunctionId, const State &)> Done = nullptr) {
    for (const Root &Entry : this->Pointers.roots())
      if (Entry.K == Root::Initializer)
        Start = this->run(Entry.F, Start).value_or(Start);
      else if (Entry.K == Root::Main)
        this->run(Entry.F, Start);
      else if (Entry.K == Root::Unreached && touchesOnlyArguments(Entry.F))
        continue;
      else if (const auto Exit = this->run(Entry.F, ForOthers(Start));
               Exit && Done)
        Done(Entry.F, *Exit);
  }

private:
  llvm::StringRef macroOf(const Stmt &S) const {
    if (!S.IsMacro || !S.Text)
      return "";
    return this->Prog.text(S.Text.Range).take_while([](char C) {
      return llvm::isAlnum(C) || C == '_';
    });
  }

  bool destroysOptional(const Stmt &Cleanup) const {
    auto Declares = [&](const Stmt &S) {
      return S.Text && llvm::any_of(Cleanup.Ops, [&](const Op &O) {
               const auto *Called = O.as<Call>();
               if (!Called || !Called->IsDestructor)
                 return false;
               const Expr *Object = basesOf(Called->Arguments.back()).front();
               return Object->K == Expr::Address &&
                      S.Text.Range.contains(
                          this->Prog.Variables[Object->Id].Loc);
             });
    };
    const Stmt *Block = this->Values.parentOf(Cleanup);
    return Block && anyStmt(*Block, [&](const Stmt &S) {
             return S.K == Stmt::PPConditional
                        ? llvm::any_of(S.Children, Declares)
                        : !S.IsCleanup && isOptional(S) && Declares(S);
           });
  }

  /// A call of such a function is a host access like any other, so it is for
  /// whoever writes that call to order it.
  bool touchesOnlyArguments(FunctionId F) const {
    return llvm::all_of(this->Facts.Uses.ofFunction(F),
                        [&](const BufferUse &U) {
                          return U.K == BufferUse::Touch && U.Root &&
                                 llvm::is_contained(
                                     this->Prog.Functions[F].Parameters,
                                     U.Root->loadedVariable());
                        }) &&
           !this->Facts.mayRun(F, [](const Op &O) { return O.as<Transfer>(); });
  }

  bool takes(const Stmt &, unsigned) final { return true; }
  bool makesATurn(const Stmt &) final { return false; }
  void joinOtherBuild(State &Now, const State &Other) final { Now.join(Other); }

  bool step(const Site &At, State &Now) final {
    const Op &O = *At.Operation;
    if (O.as<Call>() && !this->Pointers.callees(O).empty() && follows(O, Now)) {
      if (this->requestEntry(At) &&
          !this->Pointers.mayBeUnseen(O.call()->Callee))
        return true;
      giveUp(At, Now);
    }
    transfer(At, Now);
    return false;
  }

  void before(const Stmt &S, State &Now) final {
    if (const Stmt *Region = this->Values.regionRestartedBy(S))
      expire(Now, [&](const Expr *Value) {
        return this->Values.isMadeIn(Value, *Region);
      });
    arrive(S, Now);
    if (isOptional(S))
      Bypassing.insert_or_assign(&S, Now);
  }

  void after(const Stmt &S, State &Now) final {
    if (const auto Other = Bypassing.extract(&S))
      Now.join(Other.mapped());
    depart(S, Now);
  }

  llvm::StringSet<> Guards;
  /// The state before each optional statement that is running.
  std::map<const Stmt *, State> Bypassing;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_DATAFLOW_SOUNDFLOW_H
