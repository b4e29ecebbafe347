//===- StridedRange.cpp - Columns, and bounds from a buffer ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Uses/StridedRange.h"
#include "Analysis/Uses/UseList.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

/// The most rows between two planes that a range of both may take in.
static constexpr int64_t MaxSkippedRows = 8;

StridedRange StridedRange::of(const BufferUse &U) {
  return {.Row = *U.Part,
          .IsSure = U.IsStore ? U.How == Mode::Overwrite : U.IsCertain};
}

bool StridedRange::hasWideGaps() const {
  const std::optional<int64_t> Pitch = Stride.constant();
  if (!Pitch)
    return (Stride - Row.Count).constant().value_or(INT64_MAX) > SparseBytes;
  return (*Pitch >= SparseBytes || *Pitch <= -SparseBytes) &&
         Row.Count.constant().value_or(0) <= std::abs(*Pitch / 2);
}

bool StridedRange::anyFactor(function_ref<bool(const Expr *)> Predicate) const {
  return any_of(std::array{&Row.First, &Row.Count, &Stride, &Span, &Step},
                [&](const Polynomial *P) { return P->anyFactor(Predicate); });
}

/// E, with the arithmetic on pointers restated as arithmetic on addresses. A
/// member or a row stays whole: its offset may differ in another build.
static const Expr *asNumber(const Expr *E, ExprPool &Pool) {
  if (E->K == Expr::Cast)
    return asNumber(E->base(), Pool);
  if (E->K == Expr::Index && !E->has(Expr::IsArray)) {
    const Expr *Offset =
        Pool.make({.K = Expr::Multiply,
                   .Operands = {E->Operands[1], Pool.literal(E->Value)}});
    return Pool.make(
        {.K = Expr::Add, .Operands = {asNumber(E->base(), Pool), Offset}});
  }
  if (E->K != Expr::Address && !E->isDerived())
    return E;
  if (E->K == Expr::Field && E->Value == Expr::AnyOffset)
    return Pool.unknown();
  return Pool.make({.K = Expr::Opaque,
                    .Flags = Expr::IsPointer,
                    .Text = "&",
                    .Operands = {E}});
}

std::optional<Polynomial> numberOf(const Expr *E, ExprPool &Pool) {
  return Polynomial::of(asNumber(E, Pool));
}

std::optional<StridedRange>
StridedRange::rewrite(ExprPool &Pool,
                      function_ref<const Expr *(const Expr *)> Replace) const {
  StridedRange New = *this;
  for (Polynomial *P :
       {&New.Row.First, &New.Row.Count, &New.Stride, &New.Span, &New.Step}) {
    std::optional<Polynomial> Replaced = P->rewrite(
        [&](const Expr *Factor) { return asNumber(Replace(Factor), Pool); });
    if (!Replaced)
      return std::nullopt;
    *P = std::move(*Replaced);
  }
  return New;
}

bool StridedRange::hasAddress() const {
  return anyFactor([](const Expr *E) { return E->has(Expr::IsPointer); });
}

/// Makes Row cover Turns copies of itself, each Distance bytes after the last.
static bool spread(StridedRange &Rows, const Polynomial &Distance,
                   const Polynomial &Turns) {
  Range &Row = Rows.Row;
  const bool GoesBack =
      Distance == Row.Count * -1 || Distance.constant().value_or(0) < 0;
  const Polynomial Length = GoesBack ? Distance * -1 : Distance;
  if (Length != Row.Count && !Length.constant())
    return false;
  // Two counts that are both negative make no turn, but a positive product.
  Rows.IsSure &=
      Length == Row.Count && !(Length.mayBeNegative() && Turns.mayBeNegative());
  if (GoesBack)
    Row.First = Row.First + Distance * (Turns - 1);
  Row.Count = Row.Count + Length * (Turns - 1);
  return true;
}

/// Makes the rows of Turns planes, which are Distance bytes apart, one column.
static bool stack(StridedRange &Rows, const Polynomial &Distance,
                  const Polynomial &Turns) {
  for (int64_t Skipped = 0; Skipped <= MaxSkippedRows; ++Skipped)
    if (Rows.Step == 1 && Distance == Rows.Stride * (Rows.Span + Skipped)) {
      Rows.IsSure &=
          Skipped == 0 && !(Rows.Span.mayBeNegative() && Turns.mayBeNegative());
      Rows.Span = (Rows.Span + Skipped) * Turns - Skipped;
      return true;
    }
  return false;
}

std::optional<StridedRange> repeat(StridedRange Turn,
                                   const CounterValues &Values) {
  const auto [Distance, Rest] = Turn.Row.First.split(Values.Counter);
  if (Distance == 0) {
    Turn.IsSure = false;
    return Turn;
  }
  Turn.Row.First = Distance * Values.First + Rest;
  Turn.IsSure &= Values.AreAllTaken;
  StridedRange Column{Turn.Row, Distance * Values.Step, Values.Span,
                      Values.Step, Turn.IsSure};
  if (Turn.isFlat() && Column.hasWideGaps())
    return Column;
  if (Values.IsCursor && Turn.isFlat()) {
    Turn.IsSure &= Turn.Row.Count == Values.Step;
    Turn.Row.Count = Turn.Row.Count + Values.Span - Values.Step;
    return Turn;
  }
  // A longer step takes some of the values that a step of one would.
  Turn.IsSure &= Values.Step == 1;
  if (Values.HasPositiveStep &&
      ((!Turn.isFlat() && stack(Turn, Distance, Values.Span)) ||
       spread(Turn, Distance, Values.Span)))
    return Turn;
  return std::nullopt;
}

bool isInvariantOnHost(const Expr *E, const ModSet &Region,
                       const PointsTo &Pointers, const ModAnalysis &Mods) {
  if (Mods.isInvariant(E, Region))
    return true;
  if (E->K == Expr::Load) {
    const CellSet &Cells = Pointers.targets(E->base());
    const BufferSet Buffers = Pointers.buffersIn(Cells);
    // A byte may be part of a field that the region knows by another name.
    if (E->has(Expr::IsPointer) || E->Size == 1 || Buffers.empty() ||
        Pointers.mayBeUnseen(E->base()) || Mods.changes(Region, Cells) ||
        any_of(Pointers.objects(E->base()), [&](VariableId Object) {
          return Pointers.variableOf(Pointers.cell(Object)) &&
                 (!Buffers.test(Object) || Pointers.escapeOf(Object));
        }))
      return false;
  } else if (E->Operands.empty() || E->K == Expr::Named ||
             E->K == Expr::Select) {
    return false;
  }
  return all_of(E->Operands, [&](const Expr *Operand) {
    return isInvariantOnHost(Operand, Region, Pointers, Mods);
  });
}

void setRows(BufferUse &U, std::optional<StridedRange> Rows) {
  // A column that cannot be told here is better served where it can.
  U.IsSparse |=
      !Rows && !U.Part && U.Rows && !U.Rows->isFlat() && U.Rows->hasWideGaps();
  U.Rows = Rows ? std::make_shared<StridedRange>(std::move(*Rows)) : nullptr;
  if (!U.Rows)
    U.Path.clear();
}

void extendPath(BufferUse &U, const Expr *Pointer) {
  bool HasArray = false;
  for (; Pointer->isDerived(); Pointer = Pointer->base()) {
    HasArray |= Pointer->has(Expr::IsArray);
    // No text leads through a cast.
    if (Pointer->K == Expr::Cast)
      U.Path.clear();
    else if (HasArray || !U.Path.empty() ||
             int64_t(basesOf(Pointer).front()->Size) > SparseBytes)
      U.Path.insert(U.Path.begin(), Pointer);
  }
}

} // namespace memshift
