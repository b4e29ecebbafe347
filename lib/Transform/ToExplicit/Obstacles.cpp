//===- Obstacles.cpp - Why a buffer must stay managed ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Obstacles.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift::to_explicit {

void refuse(Refusals &Into, const BufferSet &Buffers, StringRef Rule,
            const Cause &Why) {
  for (const BufferId Buffer : Buffers)
    Into.try_emplace(Buffer, Refusal{Rule, Why});
}

namespace {

class ObstacleFinder {
public:
  explicit ObstacleFinder(Analysis &Facts)
      : Facts(Facts), Prog(Facts.Prog), Pointers(Facts.Pointers) {}

  Refusals run(ArrayRef<Race> Races) {
    addRaces(Races);
    findEscapes();
    findHiddenPointers();
    findSignals();
    findCallbacks();
    findUneditable();
    findThreads();
    return std::move(Found);
  }

private:
  void add(const BufferSet &Buffers, StringRef Rule, const Site &At,
           StringRef Reason) {
    if (!Buffers.empty())
      refuse(Found, Buffers, Rule, {Pointers.locate(At), Reason.str()});
  }

  void addRaces(ArrayRef<Race> Races);
  void findEscapes();
  void findHiddenPointers();
  void findSignals();
  void findCallbacks();
  void findUneditable();
  void findThreads();

  Analysis &Facts;
  const Program &Prog;
  const PointsTo &Pointers;
  Refusals Found;
};

} // namespace

void ObstacleFinder::addRaces(ArrayRef<Race> Races) {
  for (const Race &R : Races)
    if (R.K == Race::Polling)
      refuse(Found, R.Buffers, "concurrent-use",
             {R.Loc, "is used by the host while a kernel runs, and each must "
                     "see what the other writes"});
    else if (R.K == Race::Captured)
      refuse(Found, R.Buffers, "not-modelled",
             {R.Loc, "is used while a stream is being captured"});
}

void ObstacleFinder::findEscapes() {
  for (const BufferId Buffer : Pointers.buffers()) {
    const Variable &V = Prog.Variables[Buffer];
    if (V.Kind != Variable::Allocated)
      Found.try_emplace(Buffer, Refusal{"not-modelled",
                                        {V.Loc, "is a __managed__ variable"}});
    else if (const Cause *Why = Pointers.escapeOf(Buffer))
      Found.try_emplace(Buffer, Refusal{"unseen-code", *Why});
  }
  Facts.forEach<Offload>([&](const Site &At, const Offload &Work) {
    add(buffersOf(Facts.Uses.of(*At.Operation), Use::Device), "unseen-code", At,
        "is passed to '" + Work.Name + "', whose effect is not known");
  });
  Facts.forEach<Compare>([&](const Site &At, const Compare &C) {
    const BufferSet Left = Pointers.buffers(C.Left);
    const BufferSet Right = Pointers.buffers(C.Right);
    if (C.IsDifference && Prog.Functions[At.In].Text &&
        !Left.intersects(Right) && !Pointers.targets(C.Left).empty() &&
        !Pointers.targets(C.Right).empty())
      add(Left | Right, "not-modelled", At,
          "is measured against another allocation");
  });
}

/// Only a kernel's own pointer arguments are translated.
void ObstacleFinder::findHiddenPointers() {

  Facts.forEach<Launch>([&](const Site &At, const Launch &L) {
    if (L.IsByArray)
      add(buffersOf(Facts.Uses.of(*At.Operation), Use::Device),
          "pointer-in-memory", At,
          "reaches a kernel through an array of arguments");
    for (const Expr *Argument : L.Kernel.Arguments)
      add(Pointers.heldIn(Pointers.targets(Argument)), "pointer-in-memory", At,
          "reaches a kernel inside a struct, a lambda or other memory, not as "
          "an argument of its own");
  });

  for (const Site &At : Facts.Sites) {
    const auto *Assigned = At.Operation->as<Assign>();
    const auto *Allocated = At.Operation->as<Allocate>();
    if (!Allocated && !(Assigned && Assigned->Value))
      continue;
    CellSet Stored;
    if (Allocated)
      Stored.set(Pointers.cell(Allocated->Object));
    else
      Stored = Pointers.targets(Assigned->Value);
    for (const CellId Cell :
         Pointers.targets(Allocated ? Allocated->Target : Assigned->Target))
      if (const Variable *Holder = Pointers.variableOf(Cell);
          Holder && Holder->Space != Memory::Host &&
          (Holder->Space != Memory::Pinned ||
           Prog.Functions[At.In].Runs != Function::Host))
        add(Pointers.buffersIn(Pointers.reachable(Stored)), "pointer-in-memory",
            At, "has its address stored in memory that the device uses");
  }
}

/// A kernel that talks to the running host must not be waited for.
void ObstacleFinder::findSignals() {
  auto Signals = [&](const Op &O) {
    const auto *Touched = O.as<Access>();
    if (!Touched)
      return O.is(Event::SystemFence);
    for (const CellId Cell : Pointers.targets(Touched->Pointer))
      if (const Variable *V = Pointers.variableOf(Cell);
          V && V->Space == Memory::Pinned && Touched->Order == Access::Volatile)
        return true;
    return false;
  };
  Facts.forEach<Launch>([&](const Site &At, const Launch &) {
    const UseList &Uses = Facts.Uses.of(*At.Operation);
    for (const Use &U : Uses)
      if (U.Order == Access::SystemWide)
        add(U.Buffers, "concurrent-use", At,
            "is used with system-wide atomics");
    if (!Uses.empty() &&
        any_of(Pointers.callees(*At.Operation),
               [&](FunctionId F) { return Facts.mayRun(F, Signals); }))
      add(buffersOf(Uses, Use::Device), "concurrent-use", At,
          "is used by a kernel that signals to the host while it runs");
  });
}

/// Unseen code may call a function at any time and on any thread, so what the
/// function finds through a global cannot be brought to it in time.
void ObstacleFinder::findCallbacks() {
  CellSet Globals;
  for (const auto [Id, V] : enumerate(Prog.Variables))
    if (V.Kind == Variable::Global)
      Globals.set(Pointers.cell(Id));
  const BufferSet Shared = Pointers.heldIn(Globals);
  for (const auto [Id, F] : enumerate(Prog.Functions)) {
    const Cause *Why = Pointers.outsideCallOf(Id);
    if (!Why || F.Runs == Function::Kernel)
      continue;
    for (const Use &U : Facts.Uses.ofFunction(Id)) {
      const VariableId Root = U.Root ? U.Root->loadedVariable() : NoId;
      if ((U.K == Use::Touch || U.K == Use::Device) &&
          !is_contained(F.Parameters, Root))
        refuse(Found, U.Buffers & Shared, "unseen-code",
               {U.Source->Loc ? U.Source->Loc : Why->Loc,
                "is used by '" + Prog.nameOf(F).str() + "', which " +
                    Why->Reason});
    }
  }
}

void ObstacleFinder::findUneditable() {
  for (const Site &At : Facts.Sites) {
    const Op &O = *At.Operation;
    const Function &F = Prog.Functions[At.In];
    if (O.is(Event::HiddenJump) && F.Text &&
        !O.as<Event>()->Text.Arguments.empty())
      add(Pointers.buffers(), "not-modelled", At,
          "may be used after a longjmp to here");
    if (!O.as<Allocate>() && !O.as<Free>() && !O.as<Launch>() &&
        !O.as<Transfer>())
      continue;
    const BufferSet Buffers = buffersOtherThan(Facts.Uses.of(O), Use::Touch);
    if (O.as<Free>() && O.as<Free>()->Text.Arguments.empty() && F.Text) {
      // A pointer that may be from malloc as well is freed to match.
      if (Pointers.spaceOf(O.as<Free>()->Pointer) == Memory::Managed)
        add(Buffers, "not-modelled", At,
            "is released by a call that is not meant for managed memory");
    } else if (!F.isEditable() &&
               !(O.as<Free>() &&
                 Pointers.spaceOf(O.as<Free>()->Pointer) != Memory::Managed)) {
      add(Buffers, "cannot-edit", At,
          F.Text
              ? "is used by the runtime in a function that may run on the "
                "device"
              : "is used by the runtime in code that is not the program's own");
    }
  }
}

void ObstacleFinder::findThreads() {
  for (const Function &F : Prog.Functions)
    forEachStmt(F.Body, [&](const Stmt &S) {
      if (!S.IsParallel)
        return;
      const UseList &Uses = Facts.Uses.all(S);
      refuse(Found,
             (buffersOf(Uses, Use::Touch) & buffersOf(Uses, Use::Device)) -
                 buffersOf(Uses, Use::Allocate),
             "concurrent-use",
             {S.Text.Range.begin(),
              "is used on both sides by the threads of a parallel region"});
    });
}

Refusals findObstacles(Analysis &Facts, ArrayRef<Race> Races) {
  return ObstacleFinder(Facts).run(Races);
}

} // namespace memshift::to_explicit
