//===- Numbers.cpp - Symbolic integers and path conditions ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Trace/Numbers.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace llvm;

namespace memshift::lint {

/// A larger number is lost, and an older guard decides nothing.
static constexpr size_t MaxNodes = 64;
static constexpr unsigned MaxGuards = 48;

bool hasSymbol(const Expr *E, Origin From) {
  return anyPart(E, [&](const Expr *Part) {
    return isSymbol(Part) && originOf(Part) == From;
  });
}

bool isLost(const Expr *E) {
  return anyPart(E, [](const Expr *Part) {
    return isSymbol(Part) && originOf(Part) > Origin::Setting;
  });
}

bool isScaled(const Expr *E) {
  return anyPart(E, [](const Expr *Part) {
    return Part->has(Expr::IsSize) || Part->has(Expr::HasSize) ||
           (Part->K == Expr::Named && isScaled(Part->base())) ||
           (Part->AsBuilt && isScaled(Part->AsBuilt));
  });
}

bool areEqual(const Expr *A, const Expr *B) {
  if (!A || !B || keyOf(A) == keyOf(B))
    return A && B;
  const std::optional<Polynomial> Form = Polynomial::of(A);
  return Form && Form == Polynomial::of(B);
}

std::optional<int64_t> compute(const Expr &Like, int64_t Left, int64_t Right) {
  if (Like.K == Expr::Multiply)
    return checkedMul(Left, Right);
  if (Like.K != Expr::Opaque)
    return Like.K == Expr::Add ? checkedAdd(Left, Right)
                               : checkedSub(Left, Right);
  const StringRef Operator = Like.Text;
  if (Left < 0 || Right < 0)
    return std::nullopt;
  if ((Operator == "/" || Operator == "%") && Right > 0)
    return Operator == "/" ? Left / Right : Left % Right;
  if ((Operator == "<<" || Operator == ">>") && Right < 63)
    return Operator == ">>" ? Left >> Right
                            : checkedMul(Left, int64_t(1) << Right);
  return StringSwitch<std::optional<int64_t>>(Operator)
      .Case("&", Left & Right)
      .Case("|", Left | Right)
      .Case("^", Left ^ Right)
      .Default(std::nullopt);
}

const Guard *commonGuards(const Guard *A, const Guard *B) {
  while (A && B && A != B)
    if (A->Depth > B->Depth)
      A = A->Outer;
    else
      B = B->Outer;
  return A == B ? A : nullptr;
}

bool allSince(const Guard *Under, const Guard *Other,
              function_ref<bool(const Guard &)> Predicate) {
  for (const Guard *Common = commonGuards(Under, Other); Under != Common;
       Under = Under->Outer)
    if (!Predicate(*Under))
      return false;
  return true;
}

namespace {

/// What the guards say of one number.
struct Interval {
  int64_t Least = INT64_MIN;
  int64_t Most = INT64_MAX;
  bool ExcludesZero = false;

  /// The number is Shift more than what Known is about, or than its negation.
  void narrow(Guard::Kind Known, int64_t Shift, bool IsNegated) {
    ExcludesZero |= Known == Guard::NotZero && Shift == 0;
    if (Known == Guard::Zero || (Known == Guard::NotNegative && !IsNegated))
      Least = std::max(Least, Shift);
    if (Known == Guard::Zero || (Known == Guard::NotNegative && IsNegated))
      Most = std::min(Most, Shift);
  }
};

} // namespace

std::optional<bool> decide(const Guard &Test, const Guard *Under) {
  if (Test.K == Guard::Opaque)
    return std::nullopt;
  Interval Known;
  if (const std::optional<int64_t> Value = Test.Form.literal()) {
    Known.Least = Known.Most = *Value;
    Under = nullptr;
  }
  for (unsigned Count = 0; Under && Count < MaxGuards;
       Under = Under->Outer, ++Count) {
    if (Under->K == Guard::Opaque ||
        Under->Form.terms().back().first != Test.Form.terms().back().first)
      continue;
    if (const auto Shift = (Test.Form - Under->Form).literal())
      Known.narrow(Under->K, *Shift, /*IsNegated=*/false);
    else if (const auto Sum = (Test.Form + Under->Form).literal())
      Known.narrow(Under->K, *Sum, /*IsNegated=*/true);
  }
  if (Test.K == Guard::NotNegative)
    return Known.Least >= 0 || Known.Most < 0 ? std::optional(Known.Least >= 0)
                                              : std::nullopt;
  if (Known.ExcludesZero || Known.Least > 0 || Known.Most < 0)
    return Test.K == Guard::NotZero;
  return Known.Least == Known.Most ? std::optional(Test.K == Guard::Zero)
                                   : std::nullopt;
}

const Expr *Numbers::symbol(Origin From) {
  return Pool.make(
      {.K = Expr::Opaque, .Id = unsigned(From), .Value = ++Symbols});
}

const Expr *Numbers::literal(int64_t Value, bool IsScaled) {
  return Pool.make({.K = Expr::Literal,
                    .Flags = uint16_t(IsScaled ? Expr::HasSize : 0),
                    .Value = Value});
}

const Expr *Numbers::apply(const Expr &Like, ArrayRef<const Expr *> Operands) {
  const Expr *Left = Operands.front();
  const Expr *Right = Operands.back();
  const bool IsCast = Like.K == Expr::Opaque && Operands.size() == 1;
  if (Like.K < Expr::Not && Left->K == Expr::Literal &&
      Right->K == Expr::Literal) {
    const std::optional<int64_t> Value =
        IsCast ? Left->Value : compute(Like, Left->Value, Right->Value);
    if (!Value)
      return symbol(Origin::Lost);
    if (Like.Size == 4 &&
        *Value > (Like.has(Expr::IsUnsigned) ? UINT32_MAX : INT32_MAX))
      return symbol(Origin::Overflow);
    return IsCast ? Left : literal(*Value, isScaled(Left) || isScaled(Right));
  }
  if (IsCast || (Like.K == Expr::Add && Right == Zero))
    return Left;
  if (Like.K == Expr::Add && Left == Zero)
    return Right;
  const Expr *Result =
      Pool.make({.K = Like.K,
                 .Text = Like.Text,
                 .Operands = SmallVector<const Expr *, 2>(Operands)});
  return Like.K < Expr::Not && isLargerThan(Result, MaxNodes)
             ? symbol(Origin::Lost)
             : Result;
}

Guard Numbers::guardFor(const Expr *Comparison, bool Outcome) {
  Guard Made{.K = Outcome ? Guard::NotZero : Guard::Zero, .Value = Comparison};
  if (Comparison->K >= Expr::Equal) {
    const bool IsOrder = Comparison->K >= Expr::Less;
    const bool Flips = IsOrder && !Outcome;
    Made.Value = apply(Expr::Subtract, Comparison->Operands[Flips ? 0 : 1],
                       Comparison->Operands[Flips ? 1 : 0]);
    if (IsOrder && (Comparison->K == Expr::Less) == Outcome)
      Made.Value = apply(Expr::Subtract, Made.Value, literal(1));
    Made.K = IsOrder                                     ? Guard::NotNegative
             : (Comparison->K == Expr::Equal) == Outcome ? Guard::Zero
                                                         : Guard::NotZero;
  }
  std::optional<Polynomial> Form = Polynomial::of(Made.Value);
  if (!Form)
    return {};
  Made.Form = std::move(*Form);
  return Made;
}

std::optional<bool> Numbers::decide(const Expr *Test, const Guard *Under) {
  if (Test->K == Expr::Not) {
    const std::optional<bool> Inner = decide(Test->base(), Under);
    return Inner ? std::optional(!*Inner) : std::nullopt;
  }
  if (Test->K != Expr::And && Test->K != Expr::Or)
    return lint::decide(guardFor(Test, true), Under);
  const std::optional<bool> Left = decide(Test->Operands[0], Under);
  const std::optional<bool> Right = decide(Test->Operands[1], Under);
  if (const bool Decides = Test->K == Expr::Or;
      Left == Decides || Right == Decides)
    return Decides;
  return Left && Right ? Left : std::nullopt;
}

const Guard *Numbers::assume(const Expr *Test, bool Outcome, const Guard *Under,
                             unsigned Doubt) {
  if (Test && Test->K == Expr::Not)
    return assume(Test->base(), !Outcome, Under, Doubt);
  Guard Made;
  if (Test && (Test->K == Expr::And || Test->K == Expr::Or)) {
    const Expr *Left = Test->Operands[0];
    const Expr *Right = Test->Operands[1];
    if ((Test->K == Expr::And) == Outcome)
      return assume(Right, Outcome, assume(Left, Outcome, Under, Doubt), Doubt);
    if (decide(Left, Under))
      return assume(Right, Outcome, Under, Doubt);
    if (decide(Right, Under))
      return assume(Left, Outcome, Under, Doubt);
  } else if (Test) {
    Made = guardFor(Test, Outcome);
    if (Made.K != Guard::Opaque && Made.Form.literal())
      return Under;
  }
  // `i < n` holds for some thread, whatever n is.
  if (Made.K == Guard::Opaque ||
      (isLost(Made.Value) && !hasSymbol(Made.Value, Origin::Index)))
    Made.Doubt = Doubt;
  Made.Outer = Under;
  Made.LatestDoubt = std::max(Made.Doubt, Under ? Under->LatestDoubt : 0);
  Made.Depth = Under ? Under->Depth + 1 : 1;
  return &Guards.emplace_back(std::move(Made));
}

const Guard *Numbers::bound(const Expr *Index, const Expr *Count,
                            const Guard *Under, bool IsOfGrid) {
  assume(apply(Expr::Less, Index, Count), true, Under, 0);
  Guards.back().IsOfGrid = IsOfGrid;
  return &Guards.back();
}

} // namespace memshift::lint
