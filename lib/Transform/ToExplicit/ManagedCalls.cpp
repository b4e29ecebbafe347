//===- ManagedCalls.cpp - Calls of a helper that stay managed -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/ManagedCalls.h"
#include "Transform/Common/Selection.h"
#include "Transform/ToExplicit/Text.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift::to_explicit {

/// The text of an argument that is a number, if the call has one.
static Span numberIn(const Call &C) {
  for (const auto [Text, Value] : zip(C.Spelled, C.Arguments))
    if (Text && Text.In == Spelling::File && !Value->has(Expr::IsPointer) &&
        is_contained({Expr::Literal, Expr::Named, Expr::Load, Expr::Add,
                      Expr::Subtract, Expr::Multiply, Expr::Opaque,
                      Expr::Unknown},
                     Value->K))
      return Text.Range;
  return {};
}

/// Whether O ends or begins a declarator, or a constructor's initializer. Each
/// of those is a full expression of its own.
static bool partsExpressions(const Program &Prog, const Stmt &S, const Op &O) {
  const auto *Stored = O.as<Assign>();
  if (Stored && Stored->IsDeclaration)
    return Stored->Target->K == Expr::Address &&
           !Prog.Variables[Stored->Target->Id].Name.empty();
  const Expr *Target = Stored ? Stored->Target : nullptr;
  if (O.as<Call>() && !O.call()->Arguments.empty())
    Target = O.call()->Arguments.back();
  return S.IsInitializerList && Target && Target->K == Expr::Field &&
         Target->base()->loadedVariable() != NoId;
}

/// What the full expressions that hold Argument allocate, in all the bodies
/// that share their text.
static BufferSet allocatedUnder(Analysis &Facts, Span Argument) {
  BufferSet Found;
  for (const FunctionId F : Facts.Index.functionsAt(Argument.begin()))
    forEachStmt(Facts.Prog.Functions[F].Body, [&](const Stmt &S) {
      BufferSet Allocated;
      bool IsMarked = false;
      for (const Op &O : S.Ops) {
        Allocated |= buffersOf(Facts.Uses.of(O), BufferUse::Allocate);
        IsMarked |=
            O.call() && is_contained(map_range(O.call()->Spelled,
                                               std::mem_fn(&Spelling::Range)),
                                     Argument);
        if (IsMarked)
          Found |= Allocated;
        if (partsExpressions(Facts.Prog, S, O)) {
          Allocated.clear();
          IsMarked = false;
        }
      }
    });
  return Found;
}

/// Whether At may run on another thread than its function. A mark holds only
/// for the thread that evaluates it.
static bool leavesThread(const Program &Prog, const Site &At) {
  return (At.Operation->call() && At.Operation->call()->IsSpawned) ||
         any_of(pathTo(*At.Statement, Prog.Functions[At.In].Body),
                [](const Stmt *S) { return S->IsParallel; });
}

/// The argument whose mark covers Buffer and the fewest others, with all that
/// it covers. Unset if no call that leads to the allocation can have one.
static std::pair<Span, BufferSet> findMark(Analysis &Facts, BufferId Buffer) {
  std::pair<Span, BufferSet> Best;
  const Site *Inner = Facts.Index.allocationOf(Buffer);
  for (const Site &At : helperCallsOf(Facts, Buffer)) {
    if (leavesThread(Facts.Prog, *std::exchange(Inner, &At)))
      break;
    const Function &F = Facts.Prog.Functions[At.In];
    const Span Argument = numberIn(*At.Operation->call());
    if (!Argument || !F.isEditable() || F.Unit.IsC ||
        At.Operation->call()->IsSpawned)
      continue;
    BufferSet Covered = allocatedUnder(Facts, Argument);
    if (!Best.first || Covered.count() < Best.second.count())
      Best = {Argument, std::move(Covered)};
  }
  return Best;
}

ManagedCalls separateRefused(Analysis &Facts, const BufferSet &Chosen,
                             Refusals &Refused) {
  BufferSet Hopeful = Chosen;
  for (const BufferId Buffer : make_first_range(Refused))
    Hopeful.reset(Buffer);
  ManagedCalls Calls;
  for (const auto &[Buffer, Reason] : Refusals(Refused)) {
    const BufferSet Siblings = sharingText(Facts, Buffer) & Hopeful;
    if (Siblings.empty())
      continue;
    const auto [Argument, Covered] = findMark(Facts, Buffer);
    const std::string Name = nameOf(Facts, Buffer);
    for (const BufferId Other : Argument ? Covered : Siblings) {
      Cause Why = Reason.Why;
      if (nameOf(Facts, Other) != Name)
        Why.Reason = "is allocated by the same code as '" + Name + "', which " +
                     Why.Reason;
      refuse(Refused, setOf(Other), Reason.Rule, Why);
    }
    if (Argument)
      Calls[Argument] |= Siblings;
  }
  return Calls;
}

void writeManagedCalls(const ManagedCalls &Calls, EditSet &Edits) {
  for (const auto &[Argument, For] : Calls) {
    Edits.wrap(Argument, "memshift::stayManaged(", ")", For);
    includeRuntime(Argument.File, For, Edits);
  }
}

} // namespace memshift::to_explicit
