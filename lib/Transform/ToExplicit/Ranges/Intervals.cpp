//===- Intervals.cpp - Numeric bounds of a launch's values ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Ranges/Intervals.h"
#include "Transform/Configurations/OtherCode.h"
#include "Transform/ToExplicit/Ranges/OtherBuilds.h"
#include "llvm/ADT/STLExtras.h"
#include <algorithm>
#include <cmath>

using namespace llvm;

namespace memshift::to_explicit {

/// A `size_t` counts as signed, as it does in pointer arithmetic.
static constexpr Interval WideValues{-0x1p63, 0x1p63};

static Interval operator+(Interval A, Interval B) {
  return {A.Low + B.Low, A.High + B.High};
}

static Interval operator*(Interval A, Interval B) {
  const auto [Low, High] = std::minmax(
      {A.Low * B.Low, A.Low * B.High, A.High * B.Low, A.High * B.High});
  return {Low, High};
}

static Interval exactly(int64_t Value) {
  return {double(Value), double(Value)};
}

static Interval clamp(Interval Value, Interval Limits) {
  return {std::clamp(Value.Low, Limits.Low, Limits.High),
          std::clamp(Value.High, Limits.Low, Limits.High)};
}

static Interval valuesOfType(const Expr *E) {
  if (E->Size == 0 || E->Size > 4)
    return WideValues;
  return E->has(Expr::IsUnsigned) && E->Size == 4 ? UnsignedValues : IntValues;
}

Interval Intervals::of(const Polynomial &P) {
  Interval Sum;
  for (const auto &[Factors, Coefficient] : P.terms()) {
    Interval Product = exactly(Coefficient);
    for (const ExprKey Factor : Factors)
      Product = Product * of(Factor.Node);
    Sum = Sum + Product;
  }
  return Sum;
}

Interval Intervals::of(const Expr *E) {
  const Program &Prog = Facts.Prog;
  const bool IsGeneric = Prog.Functions[At.In].IsTemplate;
  if (E->K == Expr::Thread)
    return ofShape(Coordinate::decode(E->Value));
  if (E->K == Expr::Unknown)
    return E->AsBuilt && E->AsBuilt->has(Expr::IsTentative) &&
                   hasOneBuild(Prog) && !IsGeneric
               ? of(E->AsBuilt)
               : WideValues;
  if (E->K == Expr::Literal) {
    const bool MayVary = (E->has(Expr::IsSize) || E->has(Expr::HasSize)) &&
                         (IsGeneric || !hasOneBuild(Prog));
    return MayVary ? WideValues : exactly(E->Value);
  }
  if (E->K == Expr::Named) {
    const std::optional<int64_t> Value = settledValue(Prog, E, IsGeneric);
    return Value ? exactly(*Value) : valuesOfType(E);
  }
  if (E->K != Expr::Load)
    return ofOperator(E);
  const std::optional<Interval> Found = ofVariable(E->loadedVariable());
  return Found && Found->isWithin(valuesOfType(E)) ? *Found : valuesOfType(E);
}

Interval Intervals::ofOperator(const Expr *E) {
  const Interval Type = valuesOfType(E);
  if (E->Operands.empty())
    return Type;
  const bool IsUnsigned = E->has(Expr::IsUnsigned);
  const Interval Left = of(E->Operands.front());
  if (E->Operands.size() == 1)
    return E->K == Expr::Opaque && Left.isWithin(Type) ? Left : Type;
  const Interval Right = of(E->Operands.back());
  if (E->K == Expr::Opaque) {
    if (E->Text != "/" || Right.Low < 1 || (IsUnsigned && Left.Low < 0))
      return Type;
    const auto [Low, High] =
        std::minmax({Left.Low / Right.Low, Left.Low / Right.High,
                     Left.High / Right.Low, Left.High / Right.High});
    return {std::trunc(Low), std::trunc(High)};
  }
  if (E->K != Expr::Add && E->K != Expr::Subtract && E->K != Expr::Multiply)
    return Type;
  const Interval Result = E->K == Expr::Multiply ? Left * Right
                          : E->K == Expr::Add    ? Left + Right
                                                 : Left + Right * exactly(-1);
  // Signed arithmetic does not overflow, and unsigned arithmetic wraps.
  return IsUnsigned && !Result.isWithin(Type) ? Type : clamp(Result, Type);
}

Interval Intervals::ofShape(Coordinate Which) {
  const Launch &L = *At.Operation->as<Launch>();
  const bool IsBlock = Which.K == Coordinate::BlockSize;
  const bool IsShort = Which.Axis != 0 && Facts.Prog.ApiVendor == Vendor::Cuda;
  const Interval Limits{1, IsBlock ? 1024.0 : IsShort ? 65535.0 : INT32_MAX};
  const Interval Given = of((IsBlock ? L.Block : L.Grid)[Which.Axis]);
  return Given.isWithin({INT32_MIN, UINT32_MAX}) ? clamp(Given, Limits)
                                                 : Limits;
}

std::optional<Interval> Intervals::ofVariable(VariableId Var) {
  const Program &Prog = Facts.Prog;
  if (const auto [Entry, IsNew] = ByVariable.try_emplace(Var);
      !IsNew || Var == NoId)
    return Entry->second;
  const Variable &V = Prog.Variables[Var];
  const Stmt &Body = Prog.Functions[At.In].Body;
  const ModSet &Region = Facts.Mods.in(Body);
  const bool MayVary =
      !hasOneBuild(Prog) &&
      (isNamedByOtherBuild(Prog, V) || !V.Declaration ||
       Prog.text(V.Declaration).contains('#') ||
       any_of(Prog.Names.referencesIn(V.Declaration), [&](const Reference &R) {
         return Prog.isConfigurable(Prog.Names.Entities[R.Target].Name);
       }));
  if (V.Kind != Variable::Local || !Region.declares(Var) || MayVary ||
      Facts.Mods.changesIndirectly(Region, Var))
    return std::nullopt;

  const ArrayRef<const Op *> Stores = Region.Direct.at(Var);
  if (const auto *Set = Stores.front()->as<Assign>();
      Stores.size() == 1 && Set && Set->Value)
    return ByVariable[Var] = of(Set->Value);
  // The loop's head makes both stores, and the launch is in its body.
  for (const Stmt *S = At.Statement; S && Stores.size() == 2;
       S = Facts.Values.parentOf(*S))
    if (const Stmt *Loop = Facts.Values.parentOf(*S);
        Loop && Loop->Counter && Loop->Counter->Var == Var &&
        S == &Loop->Children[Stmt::Body] && !Loop->IfTrue.empty() &&
        !mayEnter(*S) && hasOneBuild(Prog)) {
      const Interval First = of(Loop->Counter->First);
      const Interval Limit = of(Loop->Counter->Limit);
      if (First.Low >= 0 && Limit.isWithin({0, INT32_MAX}) &&
          Loop->Counter->HasUnitStep)
        return ByVariable[Var] =
                   Interval{First.Low, std::max(First.Low, Limit.High - 1)};
    }
  return std::nullopt;
}

} // namespace memshift::to_explicit
