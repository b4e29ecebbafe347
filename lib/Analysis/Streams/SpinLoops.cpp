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

static void addPolls(Analysis &Facts, const Stmt &Loop,
                     SmallVectorImpl<const Access *> &Polls) {
  const PointsTo &Pointers = Facts.Pointers;
  for (const Stmt *S : sliceOfExits(Facts, Loop)) {
    const bool Varies = any_of(S->Inputs, [&](const Expr *Input) {
      return Facts.Mods.in(Loop).Direct.contains(Input->loadedVariable()) &&
             !Facts.Mods.in(*S).Direct.contains(Input->loadedVariable());
    });
    auto Add = [&](const Op &O) {
      const auto *Touched = O.as<Access>();
      if (Touched && Touched->Order != Access::Plain &&
          Touched->How != Mode::Overwrite &&
          (Touched->How == Mode::Read || !Varies))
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

} // namespace memshift
