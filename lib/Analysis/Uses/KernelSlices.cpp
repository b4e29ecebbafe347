//===- KernelSlices.cpp - The bytes that a launch leaves alone ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Uses/KernelSlices.h"

using namespace llvm;

namespace memshift {

/// The calls that are followed in one launch.
static constexpr unsigned MaxCalls = 32;

bool seemApart(const Range &A, const Range &B, Prover Known) {
  // What a thread, a loop or an array gives may be 0.
  auto MayBeZero = [](const Expr *Part) {
    return Part->K == Expr::Thread || Part->Stamped == Stamp::Turn ||
           (Part->K == Expr::Load && Part->base()->K == Expr::Index);
  };
  for (const Polynomial &Bound : {A.First, A.Count, B.First, B.Count})
    Bound.anyFactor([&](const Expr *Factor) {
      Known.assume(*Polynomial::of(Factor) - !anyPart(Factor, MayBeZero));
      return false;
    });
  Known.describeFacts();
  return Known.isNotNegative(B.First - A.First - A.Count) ||
         Known.isNotNegative(A.First - B.First - B.Count);
}

/// Value, with the launch's sizes in place of blockDim and gridDim.
const Expr *KernelSlices::withShape(const Expr *Value) {
  const Launch &L = *Current->At.Operation->as<Launch>();
  return Facts.Uses.pool().rewrite(
      Value, [&](const Expr *Part) -> const Expr * {
        if (Part->K != Expr::Thread)
          return nullptr;
        const auto [K, Axis] = Coordinate::decode(Part->Value);
        if (K <= Coordinate::BlockIndex)
          return Part;
        const Expr *Size = Facts.Values.of(
            (K == Coordinate::BlockSize ? L.Block : L.Grid)[Axis], *Current);
        return Polynomial::of(Size) ? Size : Part;
      });
}

std::optional<Polynomial> KernelSlices::valueOf(const Expr *E,
                                                const ContextPoint &When) {
  return E ? Polynomial::of(withShape(Facts.Values.of(E, When))) : std::nullopt;
}

void KernelSlices::assume(ArrayRef<Inequality> Tests, const ContextPoint &When,
                          Prover &Known) {
  for (const Inequality &Test : Tests)
    if (const auto Less = valueOf(Test.Less, When))
      if (const auto Greater = valueOf(Test.Greater, When))
        Known.assume(*Greater - *Less - 1);
}

/// `i != 0` shows that `i > 0`, where `i >= 0` is known.
void KernelSlices::assumeUnequal(const Expr *Condition, bool Outcome,
                                 const ContextPoint &When, Prover &Known) {
  if (Condition->K == Expr::Not ||
      Condition->K == (Outcome ? Expr::And : Expr::Or))
    for (const Expr *Part : Condition->Operands)
      assumeUnequal(Part, Outcome != (Condition->K == Expr::Not), When, Known);
  if (Condition->K != (Outcome ? Expr::NotEqual : Expr::Equal))
    return;
  const auto Left = valueOf(Condition->Operands[0], When);
  const auto Right = valueOf(Condition->Operands[1], When);
  if (Left && Right)
    for (const Polynomial &Gap : {*Left - *Right, *Right - *Left})
      if (Known.isNotNegative(Gap))
        return Known.assume(Gap - 1);
}

/// When is in the `if`'s function.
void KernelSlices::assumeOutcome(const Stmt &If, bool Outcome,
                                 const ContextPoint &When, Prover &Known) {
  const ContextPoint Tested{{When.At.In, &If.Children.front()}, When.Caller};
  assume(Outcome ? If.IfTrue : If.IfFalse, Tested, Known);
  if (If.Condition->AsBuilt)
    assumeUnequal(If.Condition->AsBuilt, Outcome, Tested, Known);
}

/// In `for (i = first; i < n; i += stride)`, `i` is taken to grow.
void KernelSlices::assumeStart(const ContextPoint &Body, const Stmt &Loop,
                               Prover &Known) {
  const Stmt &Init = Loop.Children[Stmt::Init];
  for (const Inequality &Test : Loop.IfTrue)
    for (const Op &O : Init.Ops)
      if (const auto *Set = O.as<Assign>();
          Set && Set->Target->K == Expr::Address &&
          Test.Less->loadedVariable() == Set->Target->Id)
        if (const auto First =
                valueOf(Set->Value, {{Body.At.In, &Init, &O}, Body.Caller}))
          if (const auto Now = valueOf(Test.Less, Body))
            Known.assume(*Now - *First);
}

void KernelSlices::add(const ContextPoint &When, Prover Known) {
  const Op &O = *When.At.Operation;
  assume(O.Given, When, Known);
  const ArrayRef<FunctionId> Callees = Facts.Pointers.callees(O);
  if (O.as<Call>() && Callees.size() == 1 && CallsLeft > 0) {
    --CallsLeft;
    return walk({{Callees.front(), &Facts.Prog.Functions[Callees.front()].Body},
                 Facts.Values.keep(When)},
                Known);
  }
  for (const BufferUse &U : Facts.Uses.of(O)) {
    Slice &New =
        ByLaunch[Current].emplace_back(Slice{U.Buffers, writes(U.How)});
    const auto *Touched = O.as<Access>();
    if (!Touched)
      continue;
    const auto [Base, Offset] =
        displacementOf(withShape(Facts.Values.of(Touched->Pointer, When)));
    if (const auto Bytes = valueOf(Touched->Bytes, When); Bytes && Offset)
      New = {U.Buffers, New.Writes, Base, {*Offset, *Bytes}, Known};
  }
}

void KernelSlices::walk(const ContextPoint &When, Prover Known) {
  const Stmt &S = *When.At.Statement;
  if (Facts.Uses.all(S).empty())
    return;
  for (const Op &O : S.Ops)
    if (!Facts.Uses.of(O).empty())
      add({{When.At.In, &S, &O}, When.Caller}, Known);
  for (const auto [Index, Child] : enumerate(S.Children)) {
    const ContextPoint Start{{When.At.In, &Child}, When.Caller};
    Prover Inner = Known;
    if (S.K == Stmt::If) {
      assumeOutcome(S, Index == 0, When, Inner);
    } else if (S.isLoop() && Index == Stmt::Body) {
      assume(S.IfTrue, Start, Inner);
      assumeStart(Start, S, Inner);
    }
    walk(Start, std::move(Inner));
    // As after `if (i >= n) return;`.
    if (S.K == Stmt::Block && Child.K == Stmt::If &&
        Child.Children.size() == 1 && mayLeave(Child))
      assumeOutcome(Child, false, When, Known);
  }
}

bool KernelSlices::spares(const ContextPoint *Launched,
                          const BufferSet &Buffers, const Expr *Base,
                          const Range &Part, bool OnlyWrites) {
  const Op &O = *Launched->At.Operation;
  if (!O.as<Launch>() || Facts.Pointers.callees(O).empty())
    return false;
  if (ByLaunch.try_emplace(Launched).second) {
    Current = Launched;
    CallsLeft = MaxCalls;
    auto Variable = [&](Coordinate::Kind K, unsigned Axis) {
      return Facts.Uses.pool().make(
          {.K = Expr::Thread, .Value = Coordinate{K, Axis}.encode()});
    };
    Prover Shape;
    for (const unsigned Axis : {0U, 1U, 2U})
      assume({{Variable(Coordinate::ThreadIndex, Axis),
               Variable(Coordinate::BlockSize, Axis)},
              {Variable(Coordinate::BlockIndex, Axis),
               Variable(Coordinate::GridSize, Axis)}},
             *Launched, Shape);
    for (const FunctionId Kernel : Facts.Pointers.callees(O))
      walk({{Kernel, &Facts.Prog.Functions[Kernel].Body}, Launched}, Shape);
  }
  return all_of(ByLaunch[Launched], [&](const Slice &Used) {
    if (!Used.Buffers.intersects(Buffers) || (OnlyWrites && !Used.Writes))
      return true;
    // A kernel may get two blocks from one allocating call.
    if (Used.Base && keyOf(Used.Base) != keyOf(Base))
      return Facts.Values.allocationOf(Used.Base) &&
             Facts.Values.allocationOf(Base);
    return Used.Base && seemApart(Used.Part, Part, Used.Known);
  });
}

} // namespace memshift
