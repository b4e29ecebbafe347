//===- SpinLoops.cpp - Loops that wait for another thread's store ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Streams/SpinLoops.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace memshift {

/// The backward slice of a loop's exits, within the loop.
static SetVector<const Stmt *> sliceOfExits(Analysis &Facts, const Stmt &Loop) {
  SetVector<const Stmt *> Slice;
  DenseMap<const Op *, const Stmt *> Holders;
  if (Loop.isLoop())
    Slice.insert(&Loop.Children[Stmt::Test]);
  forEachStmt(Loop, [&](const Stmt &S) {
    if (S.K == Stmt::If && mayLeave(S))
      Slice.insert(&S);
    for (const Op &O : S.Ops)
      Holders[&O] = &S;
  });
  const ModSet &Region = Facts.Mods.in(Loop);
  for (size_t Next = 0; Next < Slice.size(); ++Next) {
    const Stmt &S = *Slice[Next];
    if (S.K != Stmt::If && S.K != Stmt::Loop)
      for (const Stmt &Child : S.Children)
        Slice.insert(&Child);
    for (const Stmt *Outer : pathTo(S, Loop))
      if (Outer->K == Stmt::If)
        Slice.insert(Outer);
    for (const Expr *Input : S.Inputs)
      if (const auto Set = Region.Direct.find(Input->loadedVariable());
          Set != Region.Direct.end())
        for (const Op *Store : Set->second)
          if (const Stmt *Holder = Holders.lookup(Store))
            Slice.insert(Holder);
  }
  return Slice;
}

static const Access *asPoll(const Op &O) {
  const auto *Touched = O.as<Access>();
  return Touched && Touched->Order != Access::Plain &&
                 Touched->How != Mode::Overwrite
             ? Touched
             : nullptr;
}

static void addPolls(Analysis &Facts, const Stmt &Loop,
                     SmallVectorImpl<const Access *> &Polls) {
  const PointsTo &Pointers = Facts.Pointers;
  for (const Stmt *S : sliceOfExits(Facts, Loop)) {
    const bool Varies = any_of(S->Inputs, [&](const Expr *Input) {
      return Facts.Mods.in(Loop).Direct.contains(Input->loadedVariable()) &&
             !Facts.Mods.in(*S).Direct.contains(Input->loadedVariable());
    });
    auto Add = [&](const Op &O) {
      const Access *Touched = asPoll(O);
      if (Touched && (Touched->How == Mode::Read || !Varies))
        Polls.push_back(Touched);
    };
    for (const Op &O : S->Ops) {
      Add(O);
      for (const FunctionId Callee : Pointers.closure(Pointers.callees(O)))
        forEachOp(Facts.Prog.Functions[Callee].Body, Add);
    }
  }
}

SmallVector<const Access *> findPolls(Analysis &Facts, const Function &F) {
  SmallVector<const Access *> Polls;
  if (!F.Text)
    return Polls;
  forEachStmt(F.Body, [&](const Stmt &S) {
    if (S.isLoop() && !S.Counter)
      addPolls(Facts, S, Polls);
  });
  // A jump may close a loop anywhere in the function.
  if (anyStmt(F.Body, [](const Stmt &S) { return S.K == Stmt::Goto; }))
    addPolls(Facts, F.Body, Polls);
  return Polls;
}

/// Whether a value may reach the loop's exits through memory, where the slice
/// does not follow it.
static bool exitsDependOnMemory(Analysis &Facts, const Stmt &Loop) {
  return any_of(sliceOfExits(Facts, Loop), [&](const Stmt *S) {
    return any_of(S->Ops,
                  [](const Op &O) {
                    return O.as<Call>() ||
                           (O.as<Access>() &&
                            O.as<Access>()->Order == Access::Plain &&
                            O.as<Access>()->How == Mode::Read);
                  }) ||
           any_of(S->Inputs, [&](const Expr *Input) {
             const VariableId Var = Input->loadedVariable();
             return Var != NoId &&
                    Facts.Mods.changesIndirectly(Facts.Mods.in(Loop), Var);
           });
  });
}

/// Loop is not counted, or is the body of a function that jumps. A library's
/// access counts only through findPolls, since that of a barrier such as
/// `grid.sync()` does not decide when the user's loop ends.
static bool mayWait(Analysis &Facts, const Stmt &Loop,
                    function_ref<bool(const Access *)> IsSignal) {
  // An Escape in device code is a call or an asm that is not understood.
  auto IsHidden = [](const Op &O) {
    return O.Loc && (O.as<Escape>() || O.is(Event::SystemFence));
  };
  auto Stores = [](const Op &O) {
    return O.as<Access>() && writes(O.as<Access>()->How);
  };
  const bool CannotEndItself =
      Facts.Mods.in(Loop).Direct.empty() && !Facts.mayRun(Loop, Stores);
  if ((CannotEndItself || Facts.mayRun(Loop, IsHidden)) && IsSignal(nullptr))
    return true;
  auto Polls = [&](const Stmt &Part, bool ByUpdate) {
    return Facts.mayRun(Part, [&](const Op &O) {
      const Access *Touched = O.Loc ? asPoll(O) : nullptr;
      return Touched && (ByUpdate || Touched->How == Mode::Read) &&
             IsSignal(Touched);
    });
  };
  if (!Loop.isLoop() || Loop.Repeats == Stmt::Forever)
    return Polls(Loop, /*ByUpdate=*/true);
  return Polls(Loop.Children[Stmt::Test], /*ByUpdate=*/true) ||
         Polls(Loop, exitsDependOnMemory(Facts, Loop));
}

bool maySpin(Analysis &Facts, const Function &F,
             function_ref<bool(const Access *)> IsSignal) {
  if (any_of(findPolls(Facts, F), IsSignal))
    return true;
  return F.Text && anyStmt(F.Body, [&](const Stmt &S) {
           if (!S.isLoop())
             return S.K == Stmt::Goto && mayWait(Facts, F.Body, IsSignal);
           if (!S.Counter)
             return mayWait(Facts, S, IsSignal);
           // A counted loop may be a wait with a time limit.
           SmallVector<const Access *> Polls;
           addPolls(Facts, S, Polls);
           return any_of(Polls, IsSignal);
         });
}

} // namespace memshift
