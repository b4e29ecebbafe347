//===- CapabilityChecks.cpp - Tests of concurrentManagedAccess ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Pages/CapabilityChecks.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

static bool asks(const Op &O) { return O.is(Event::QueryConcurrentAccess); }

/// Where a library call in S leaves a value, as in `get(&value, attribute)`.
static const Expr *filledBy(const Stmt &S) {
  if (any_of(S.Ops, [](const Op &O) { return O.is(Event::Other); }))
    for (const Op &O : S.Ops)
      if (const auto *Touched = O.as<Access>();
          Touched && Touched->How == Mode::Write && !Touched->Bytes)
        return Touched->Pointer;
  return nullptr;
}

CapabilityChecks::CapabilityChecks(const Analysis &Facts) : Facts(Facts) {
  bool Grew = Facts.hasOp(asks);
  while (std::exchange(Grew, false))
    for (const auto [Id, F] : enumerate(Facts.Prog.Functions))
      if (F.Text)
        Grew |= spread(Id, F.Body, /*IsUnderTest=*/false);
}

bool CapabilityChecks::isAnswer(const Expr *Value) const {
  return Value->K == Expr::Load &&
         (Value->base()->Text == "concurrentManagedAccess" ||
          Facts.Pointers.targets(Value->base()).intersects(Unchanged));
}

bool CapabilityChecks::isTakenWithout(const Stmt &If, unsigned Arm) const {
  return If.K == Stmt::If &&
         outcomeIfZero(If.Condition, [&](const Expr *Value) {
           return isAnswer(Value);
         }) == (Arm == 0);
}

bool CapabilityChecks::holdsAnswer(const Expr *Value) const {
  return anyPart(Value, [&](const Expr *Part) {
    return (Part->K == Expr::Named &&
            Part->Text.ends_with("ConcurrentManagedAccess")) ||
           (Part->K == Expr::Field &&
            Part->Text == "concurrentManagedAccess") ||
           (Part->K == Expr::Load && !Part->has(Expr::IsPointer) &&
            Facts.Pointers.targets(Part->base()).intersects(Answers));
  });
}

bool CapabilityChecks::spread(FunctionId In, const Stmt &S, bool IsUnderTest) {
  const PointsTo &Pointers = Facts.Pointers;
  const bool Asks = any_of(S.Ops, asks);
  const bool Reads =
      any_of(S.Inputs, [&](const Expr *Input) { return holdsAnswer(Input); }) ||
      any_of(S.Ops, [&](const Op &O) {
        return any_of(Pointers.callees(O),
                      [&](FunctionId F) { return Answering.test(F); });
      });
  // The status of a call that stores the answer is not the answer.
  const Expr *Filled = Asks || Reads ? filledBy(S) : nullptr;
  const bool Depends = Reads || (Asks && !Filled);
  bool Grew = Filled && (Answers |= Pointers.targets(Filled));
  if (Filled && Asks)
    Unchanged |= Pointers.targets(Filled);
  if (Depends)
    Dependent.insert(&S);

  for (const Op &O : S.Ops) {
    // The model does not follow the value of a comparison.
    auto Carries = [&](const Expr *Value) {
      return Depends && (Value->K == Expr::Unknown || holdsAnswer(Value));
    };
    if (const auto *Set = O.as<Assign>();
        Set && Set->Value &&
        (Carries(Set->Value) || (IsUnderTest && !Set->IsDeclaration &&
                                 Set->Value->K == Expr::Literal)))
      Grew |= Answers |= Pointers.targets(Set->Target);
    if (const auto *Set = O.as<Assign>();
        Set && Set->Value && isAnswer(Set->Value))
      Grew |= Unchanged |= Pointers.targets(Set->Target);
    for (const FunctionId Callee : Pointers.callees(O))
      for (const auto [Parameter, Argument] :
           zip(Facts.Prog.Functions[Callee].Parameters, O.call()->Arguments))
        if (Carries(Argument))
          Grew |= Answers.test_and_set(Pointers.cell(Parameter));
  }
  // What a function that does the work returns is its status.
  if (S.K == Stmt::Return && (Depends || IsUnderTest) && !Answering.test(In) &&
      !Facts.mayRun(In, [](const Op &O) {
        return O.as<Hint>() || O.as<Launch>() || O.as<Allocate>();
      }))
    Grew |= Answering.test_and_set(In);

  for (const Stmt &Child : S.Children)
    Grew |= spread(In, Child, S.K == Stmt::If ? Depends : IsUnderTest);
  return Grew;
}

} // namespace memshift
