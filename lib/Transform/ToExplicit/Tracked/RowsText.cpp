//===- RowsText.cpp - The arguments of a need for rows or a member --------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Tracked/RowsText.h"
#include "Analysis/Uses/StridedRange.h"
#include "Transform/Common/RuntimeText.h"
#include "llvm/ADT/STLExtras.h"
#include <numeric>

using namespace llvm;

namespace memshift {
namespace {

/// An element up to this size moves whole, whatever part of it is used.
constexpr int64_t MaxWholeElementBytes = 128;

/// A pointer from which a range can be counted.
struct Anchor {
  const Expr *Address = nullptr;
  int64_t ElementSize = 0;
  /// Its text takes a subscript.
  bool IsIndexed = true;
};

} // namespace

/// The Root of U, and each member and row that its Path is sure to go into.
/// They lie in the buffer if the use takes place, which `p - 1` need not.
static SmallVector<Anchor> anchorsOf(const BufferUse &U, ExprPool &Pool) {
  SmallVector<Anchor> Found{{U.Root, int64_t(U.Root->Size)}};
  Anchor Last = Found.back();
  // The subscripts that have been applied to Last: both of `(p + i)[j]`.
  std::optional<Expr> Pending;
  for (const Expr *Step : U.Path) {
    const bool IsIndex = Step->K == Expr::Index;
    if (Pending && IsIndex && Step->Value == Pending->Value) {
      Pending->Operands[1] =
          Pool.make({.K = Expr::Add,
                     .Operands = {Pending->Operands[1], Step->Operands[1]}});
      continue;
    }
    if (Pending) {
      Last = {Pool.make(*Pending), Pending->ElementSize,
              Pending->has(Expr::IsArray)};
      if (Last.IsIndexed)
        Found.push_back(Last);
      Pending.reset();
    }
    // The model does not show the `*` of `(*rows)[x]`, or of `array->x`.
    if (IsIndex ? !Last.IsIndexed || Step->Value != Last.ElementSize
                : Last.IsIndexed && Last.Address != U.Root)
      break;
    Expr Next = *Step;
    Next.Operands.front() = Last.Address;
    if (IsIndex) {
      Pending = std::move(Next);
      continue;
    }
    Last = {Pool.make(std::move(Next)), Step->ElementSize,
            Step->has(Expr::IsArray)};
    if (!Step->Text.empty())
      Found.push_back(Last);
  }
  return Found;
}

static std::optional<std::string> spell(const Anchor &From, const BufferUse &U,
                                        ExprMaterializer &Names) {
  std::optional<std::string> Text = Names.pointer(From.Address);
  // An array decays.
  if (Text && From.IsIndexed && From.Address != U.Root)
    return Text->substr(1);
  return Text;
}

/// Sets the Pitch and the Rows of Text.
static bool spellStride(const BufferUse &U, ArrayRef<Anchor> Outer,
                        ExprMaterializer &Names, RowsText &Text) {
  const StridedRange &Rows = *U.Rows;
  const auto *Unit = find_if(Outer, [&](const Anchor &Each) {
    return Each.ElementSize > 0 && Rows.Stride.divide(Each.ElementSize);
  });
  if (Unit == Outer.end())
    return false;
  const auto Array = spell(*Unit, U, Names);
  const auto Stride =
      Names.integer(*Rows.Stride.divide(Unit->ElementSize), /*KeepSign=*/true);
  // A stepped pointer has these two in bytes, which could overflow an int.
  int64_t Common = 0;
  for (const Polynomial *P : {&Rows.Span, &Rows.Step})
    for (const int64_t Coefficient : make_second_range(P->terms()))
      Common = std::gcd(Common, Coefficient);
  if (Common <= 0)
    return false;
  const auto Span = Names.integer(*Rows.Span.divide(Common), /*KeepSign=*/true);
  const auto Step = Names.integer(*Rows.Step.divide(Common), /*KeepSign=*/true);
  if (!Array || !Stride || !Span || !Step)
    return false;
  Text.Pitch = inBytes(*Stride, *Array);
  Text.Rows =
      *Step == "1" ? *Span : "memshift::turns(" + *Span + ", " + *Step + ')';
  return true;
}

/// Counts from the last of Anchors.
static std::optional<RowsText> spellFrom(ArrayRef<Anchor> Anchors,
                                         const BufferUse &U,
                                         ExprMaterializer &Names) {
  const Anchor &From = Anchors.back();
  const std::optional<Polynomial> Offset = displacementOf(From.Address).Offset;
  const std::optional<std::string> Pointer =
      Offset ? spell(From, U, Names) : std::nullopt;
  if (!Pointer)
    return std::nullopt;
  StridedRange Rounded = *U.Rows;
  const std::optional<Range> Elements =
      Range{Rounded.Row.First - *Offset, Rounded.Row.Count}.inElements(
          From.ElementSize);
  if (!Elements)
    return std::nullopt;
  // For rows that begin 2^32 elements too late, the runtime takes the buffer.
  const bool MayWrap = Elements->First.mayWrap() && !Rounded.isFlat();
  const auto First = Names.integer(Elements->First, /*KeepSign=*/!MayWrap);
  const auto Count = Names.integer(Elements->Count, /*KeepSign=*/true);
  if (!First || !Count)
    return std::nullopt;
  Rounded.Row.Count = Elements->Count * From.ElementSize;
  RowsText Text{
      .Pointer = *Pointer,
      .IsRoot = Anchors.size() == 1,
      .Row = {.First = *First, .Count = *Count, .IsExact = Rounded == *U.Rows}};
  if (Rounded.isFlat() ||
      (Rounded.hasWideGaps() && spellStride(U, Anchors, Names, Text)))
    return Text;
  return std::nullopt;
}

std::optional<RowsText> spellRows(const BufferUse &U, ExprMaterializer &Names,
                                  ExprPool &Pool, bool IsC) {
  if (U.Rows->hasAddress() || (IsC && U.Rows->Step != 1))
    return std::nullopt;
  const SmallVector<Anchor> Anchors = anchorsOf(U, Pool);
  // The outermost with small elements, or else the innermost that will do.
  size_t Chosen = 0;
  for (size_t Count = 1; Count <= Anchors.size(); ++Count) {
    ExprMaterializer Trial = Names;
    if (!spellFrom(ArrayRef(Anchors).take_front(Count), U, Trial))
      continue;
    Chosen = Count;
    if (Anchors[Count - 1].ElementSize <= MaxWholeElementBytes)
      break;
  }
  if (Chosen == 0)
    return std::nullopt;
  return spellFrom(ArrayRef(Anchors).take_front(Chosen), U, Names);
}

} // namespace memshift
