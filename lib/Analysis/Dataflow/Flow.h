//===- Flow.h - Forward dataflow over statements ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_DATAFLOW_FLOW_H
#define MEMSHIFT_ANALYSIS_DATAFLOW_FLOW_H

#include "Analysis/Core/MayExecute.h"
#include "Analysis/Core/ModAnalysis.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ProgramStack.h"
#include "llvm/Support/SaveAndRestore.h"
#include <list>

namespace memshift {

/// Follows every path through a function and the callees that a client asks
/// for, until the states settle. A callee is run once for each state in which
/// it is entered. State is a finite lattice with `join` and `==`.
template <typename State> class Flow {
public:
  Flow(const Program &Prog, const PointsTo &Pointers)
      : Prog(Prog), Pointers(Pointers) {}
  virtual ~Flow() = default;

protected:
  /// Unset where control does not reach.
  using Reached = std::optional<State>;

  /// Applies an operation. Gives true to go on into its callees.
  virtual bool step(const Site &At, State &Now) = 0;
  virtual void before(const Stmt &, State &) {}
  virtual void after(const Stmt &, State &) {}
  virtual void entering(FunctionId, State &) {}
  /// A loop for which this is false leaves the state as it is.
  virtual bool matters(const Stmt &Loop) = 0;
  /// The next child of a block to visit, from a position on. Those in between
  /// must leave the state as it is, and must have no way in or out by a jump.
  virtual size_t skipIdle(const Stmt &, size_t Position) { return Position; }
  /// Whether to follow an arm of an If: 0 for then, 1 for else.
  virtual bool takes(const Stmt &, unsigned) { return true; }
  /// Applies the outcome of an If, or that a Case or a Default is jumped to, or
  /// that a Switch has none for its value. Gives false if that cannot happen.
  virtual bool branching(const Stmt &, bool, State &) { return true; }
  /// Whether to follow the path around an operation too.
  virtual bool maySkip(const Op &O) { return O.IsConditional; }
  /// Whether to leave out the path on which a loop makes no turn.
  virtual bool makesATurn(const Stmt &) { return false; }
  virtual Reached enter(const Site &, FunctionId Callee, const State &Now) {
    return run(Callee, Now);
  }
  /// Joins the state of a build that lacks a PPConditional statement.
  virtual void joinOtherBuild(State &Now, const State &Other) {
    Now.join(Other);
  }

  Reached run(FunctionId F, State Entry) {
    entering(F, Entry);
    std::list<Result> &Known = Results[F];
    auto Found =
        llvm::find_if(Known, [&](const Result &R) { return R.Entry == Entry; });
    if (Found == Known.end()) {
      // A recursive call sees this guess, which is never refined. A client that
      // needs a proof must rule out recursion.
      Found = Known.insert(Known.end(), {Entry, Entry});
      const llvm::SaveAndRestore Outer(Here, Frame{F, Here.Depth + 1});
      if (Here.Depth % CallsPerStack == 0)
        llvm::runOnNewStack(/*StackSize=*/0, [&] { solve(*Found); });
      else
        solve(*Found);
    }
    mayThrow(Found->Thrown);
    return Found->Exit;
  }

  void forgetResults() { Results.clear(); }
  /// Keeps the search for an earlier result short. F must not be running.
  void forgetOldResults(FunctionId F) {
    static constexpr size_t MaxResults = 8;
    if (std::list<Result> &Known = Results[F]; Known.size() > MaxResults)
      Known.pop_front();
  }
  FunctionId current() const { return Here.Function; }

  const Program &Prog;
  const PointsTo &Pointers;

private:
  struct Result {
    State Entry;
    Reached Exit;
    Reached Thrown;
  };
  struct Frame {
    FunctionId Function = NoId;
    unsigned Depth = 0;
    Reached Broken, Continued, Returned, Thrown, Switched;
    bool HasDefault = false;
    bool LabelsChanged = false;
    std::map<unsigned, Reached> Labels;
  };

  /// A call takes about 10 KB of stack, and more under branches and loops.
  static constexpr unsigned CallsPerStack = 1000;

  /// Runs the current function from the entry of Into.
  void solve(Result &Into) {
    Reached Exit;
    do {
      Here.LabelsChanged = false;
      Exit = visit(Prog.Functions[Here.Function].Body, Into.Entry);
    } while (Here.LabelsChanged);
    join(Exit, Here.Returned);
    Into.Exit = std::move(Exit);
    Into.Thrown = Here.Thrown;
  }

  static void join(Reached &Into, const Reached &From) {
    if (Into && From)
      Into->join(*From);
    else if (From)
      Into = From;
  }

  /// Joins, and gives whether Into changed.
  static bool grow(Reached &Into, const Reached &From) {
    const Reached Old = Into;
    join(Into, From);
    return Into != Old;
  }

  /// A launch, and a call of the CUDA or HIP runtime, fail by their status.
  bool raisesItself(const Op &O) const {
    if (const auto *Launched = O.as<Launch>())
      return Launched->IsFunctor;
    if (O.as<Call>())
      return Pointers.callees(O).empty() || Pointers.isOpaque(O);
    return O.as<Event>() &&
           (O.is(Event::Other) || !O.text()->Callee || O.is(Event::Throw) ||
            O.is(Event::Exit) || O.is(Event::HiddenJump));
  }

  bool mayRaise(const Op &O) const {
    return O.as<Call>() ? Raises.in(O) : raisesItself(O);
  }

  void mayThrow(const Reached &Now) {
    if (Here.Function != NoId && Pointers.mayBeCaught(Here.Function))
      join(Here.Thrown, Now);
  }

  /// Whether F ends the program before it can return, as `usage()` does.
  bool neverReturns(FunctionId F) {
    const auto [Known, IsNew] = NeverReturns.try_emplace(F);
    if (IsNew)
      Known->second = endsProgram(Prog.Functions[F].Body);
    return Known->second;
  }

  Reached apply(const Site &At, Reached Now) {
    const Op &O = *At.Operation;
    const bool Enters = step(At, *Now);
    if (Here.Function != NoId && Pointers.mayBeCaught(Here.Function) &&
        mayRaise(O))
      mayThrow(Now);
    if (O.is(Event::Exit) || O.is(Event::Throw))
      return std::nullopt;
    if (!O.as<Call>() || Pointers.callees(O).empty())
      return Now;
    Reached Out;
    for (const FunctionId Callee : Pointers.callees(O))
      if (Enters)
        join(Out, enter(At, Callee, *Now));
      else if (!neverReturns(Callee))
        return Now;
    return Out;
  }

  Reached visitLoop(const Stmt &S, Reached Head) {
    const llvm::SaveAndRestore Breaks(Here.Broken, Reached());
    const llvm::SaveAndRestore Continues(Here.Continued, Reached());
    const bool TestsLast =
        S.Repeats == Stmt::TestLast || S.Repeats == Stmt::Once;
    Head = visit(S.Children[Stmt::Init], std::move(Head));
    Reached Left;
    for (bool Again = true; Again;) {
      Reached Now = Head;
      if (!TestsLast)
        Left = Now = visit(S.Children[Stmt::Test], Now);
      Now = visit(S.Children[Stmt::Body], std::move(Now));
      join(Now, Here.Continued);
      Now = visit(S.Children[Stmt::Step], std::move(Now));
      if (TestsLast)
        Left = Now = visit(S.Children[Stmt::Test], Now);
      Again = S.isLoop() && grow(Head, Now);
      if (!Again && !TestsLast && Now && makesATurn(S))
        Left = visit(S.Children[Stmt::Test], Now);
    }
    if (S.Repeats == Stmt::Forever)
      Left.reset();
    join(Left, Here.Broken);
    return Left;
  }

  /// A handler must see the state of a loop that an exception cuts short.
  bool mayThrowFrom(const Stmt &Loop) const {
    return Pointers.mayBeCaught(Here.Function) &&
           anyStmt(Loop, [&](const Stmt &S) {
             return llvm::any_of(S.Ops,
                                 [&](const Op &O) { return mayRaise(O); });
           });
  }

  /// Runs the destructors of a scope that is left early. Each is conditional,
  /// because its variable may not have been constructed yet.
  Reached unwind(const Stmt &Cleanup, Reached Now) {
    for (const Op &O : Cleanup.Ops)
      if (Now)
        join(Now, apply({Here.Function, &Cleanup, &O}, Now));
    return Now;
  }

  Reached visitInOrder(const Stmt &Block, Reached Now) {
    for (size_t Next = skipIdle(Block, 0); Next < Block.Children.size();
         Next = skipIdle(Block, Next + 1))
      Now = visit(Block.Children[Next], std::move(Now));
    return Now;
  }

  Reached visitScope(const Stmt &S, Reached Now) {
    const std::array Exits{&Here.Broken, &Here.Continued, &Here.Returned,
                           &Here.Thrown};
    std::array<Reached, Exits.size()> Outer;
    for (auto [Exit, Saved] : llvm::zip_equal(Exits, Outer))
      Saved = std::exchange(*Exit, std::nullopt);
    Now = visitInOrder(S, std::move(Now));
    const Stmt &Cleanup = S.Children.back();
    for (auto [Exit, Saved] : llvm::zip_equal(Exits, Outer)) {
      join(Saved, unwind(Cleanup, *Exit));
      *Exit = std::move(Saved);
    }
    for (auto &[Id, AtLabel] : Here.Labels) {
      auto Has = [&S, Label = Id](Stmt::Kind K) {
        return anyStmt(S, [&](const Stmt &Part) {
          return Part.K == K && Part.LabelId == Label;
        });
      };
      if (Has(Stmt::Goto) && !Has(Stmt::Label))
        Here.LabelsChanged |= grow(AtLabel, unwind(Cleanup, AtLabel));
    }
    return Now;
  }

  Reached branch(const Stmt &S, bool Outcome, Reached Now) {
    if (Now && !branching(S, Outcome, *Now))
      Now.reset();
    return Now;
  }

  Reached visitChildren(const Stmt &S, Reached Now) {
    switch (S.K) {
    case Stmt::Simple:
    case Stmt::Block:
    case Stmt::PPConditional: {
      Reached Skipped = S.K == Stmt::PPConditional ? Now : std::nullopt;
      if (!S.Children.empty() && S.Children.back().IsCleanup)
        return visitScope(S, std::move(Now));
      Now = visitInOrder(S, std::move(Now));
      if (Now && Skipped)
        joinOtherBuild(*Now, *Skipped);
      return std::move(Now ? Now : Skipped);
    }
    case Stmt::If: {
      auto Into = [&](unsigned Arm) {
        return takes(S, Arm) ? branch(S, Arm == 0, Now) : std::nullopt;
      };
      const Reached Else = Into(1);
      Reached Out = visit(S.Children[0], Into(0));
      join(Out, S.Children.size() > 1 ? visit(S.Children[1], Else) : Else);
      return Out;
    }
    case Stmt::Loop:
      if (matters(S) || mayLeave(S) || mayEnter(S) || mayThrowFrom(S))
        return visitLoop(S, std::move(Now));
      return Now;
    case Stmt::Switch: {
      const llvm::SaveAndRestore Breaks(Here.Broken, Reached());
      const llvm::SaveAndRestore Cases(Here.Switched, Now);
      const llvm::SaveAndRestore Default(Here.HasDefault, false);
      Reached Out = visit(S.Children[0], std::nullopt);
      join(Out, Here.Broken);
      if (!Here.HasDefault)
        join(Out, branch(S, true, std::move(Now)));
      return Out;
    }
    case Stmt::Try: {
      Reached Outer = std::exchange(Here.Thrown, std::nullopt);
      Reached Out = visit(S.Children[0], Now);
      const Reached Caught = Here.Thrown;
      for (const Stmt &Handler : llvm::drop_begin(S.Children))
        join(Out, visit(Handler, Caught));
      join(Here.Thrown, Outer);
      return Out;
    }
    case Stmt::Default:
    case Stmt::Case:
      Here.HasDefault |= S.K == Stmt::Default;
      join(Now, branch(S, true, Here.Switched));
      return Now;
    case Stmt::Label:
      join(Now, Here.Labels[S.LabelId]);
      return Now;
    case Stmt::Goto:
      Here.LabelsChanged |= grow(Here.Labels[S.LabelId], Now);
      break;
    case Stmt::Break:
      join(Here.Broken, Now);
      break;
    case Stmt::Continue:
      join(Here.Continued, Now);
      break;
    case Stmt::Return:
      join(Here.Returned, Now);
      break;
    }
    return std::nullopt;
  }

  Reached visit(const Stmt &S, Reached Now) {
    if (Now)
      before(S, *Now);
    for (const Op &O : S.Ops) {
      if (!Now)
        break;
      const Site At{Here.Function, &S, &O};
      if (maySkip(O))
        join(Now, apply(At, Now));
      else
        Now = apply(At, std::move(Now));
    }
    Now = visitChildren(S, std::move(Now));
    if (Now)
      after(S, *Now);
    return Now;
  }

  Frame Here;
  std::map<FunctionId, std::list<Result>> Results;
  llvm::DenseMap<FunctionId, bool> NeverReturns;
  const MayExecute Raises{Pointers,
                          [this](const Op &O) { return raisesItself(O); }};
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_DATAFLOW_FLOW_H
