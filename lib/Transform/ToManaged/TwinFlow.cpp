//===- TwinFlow.cpp - What the proofs about twins share -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToManaged/TwinFlow.h"

using namespace llvm;

namespace memshift {

PlacedUse place(const PointsTo &Pointers, SoundValueNumbering &Values,
                const BufferUse &U, const ContextPoint &When) {
  PlacedUse Used{U.Buffers};
  if (!U.Root)
    return Used;
  auto [Base, Offset] = displacementOf(Values.of(U.Root, When));
  if (!anyPart(Base, [](const Expr *Part) {
        return Part->K == Expr::Unknown || Part->K == Expr::Select;
      }))
    Used.Base = keyOf(Base);
  if (Values.allocationOf(Base)) {
    Used.Buffers &= Pointers.buffers(Base);
    Used.Block = Base;
  } else if (Pointers.mayBeUnseen(U.Root)) {
    return Used;
  } else {
    Offset =
        Values.isAtStart(U.Root) ? std::optional(Polynomial()) : std::nullopt;
    // It may be memory of another kind, which leaves the buffer as it was.
    for (const CellId Cell : Pointers.targets(U.Root))
      if (Pointers.variableOf(Cell) && !U.Buffers.test(Pointers.objectOf(Cell)))
        Used.Buffers.set(Pointers.objectOf(Cell));
  }
  const auto First = U.Part && Offset && !U.IsKernel
                         ? Values.of(U.Part->First, When)
                         : std::nullopt;
  if (!First)
    return Used;
  // A copy's own expression still shows where its arithmetic may wrap.
  const auto *Moved = U.Source->as<Transfer>();
  if (const auto Count = Moved && U.Source == When.At.Operation
                             ? Polynomial::of(Values.of(Moved->Bytes, When))
                             : Values.of(U.Part->Count, When))
    Used.Part = Range{*First + *Offset, *Count};
  return Used;
}

std::optional<std::array<PlacedUse, 2>> placeCopy(Analysis &Facts,
                                                  SoundValueNumbering &Values,
                                                  const ContextPoint &When) {
  const UseList &Uses = Facts.Uses.of(*When.At.Operation);
  const ArrayRef<Operand> Ends = When.At.Operation->operands();
  // In `c ? twin : array`, the array has no use to show for it.
  const bool HasChoice = any_of(
      Ends, [](const Operand &End) { return basesOf(End.Pointer).size() > 1; });
  if (HasChoice || Uses.size() != 2 || Ends.size() != 2 ||
      !writes(Uses[0].How) || writes(Uses[1].How))
    return std::nullopt;
  const PlacedUse To = place(Facts.Pointers, Values, Uses[0], When);
  const PlacedUse From = place(Facts.Pointers, Values, Uses[1], When);
  if (!To.Part || To.Part != From.Part)
    return std::nullopt;
  return std::array{To, From};
}

bool covers(const Polynomial &Count, Polynomial Bytes) {
  ExprPool Pool;
  auto Widen = [&](const Expr *Factor) {
    if (Factor->K != Expr::Opaque || Factor->Operands.empty())
      return Factor;
    if (Factor->Operands.size() == 1)
      return Factor->base();
    if (Factor->Text != "+" && Factor->Text != "*")
      return Factor;
    return Pool.make({.K = Factor->Text == "+" ? Expr::Add : Expr::Multiply,
                      .Operands = Factor->Operands});
  };
  while ((Count - Bytes).literal().value_or(-1) < 0) {
    const std::optional<Polynomial> Wider = Bytes.rewrite(Widen);
    if (!Wider || *Wider == Bytes ||
        any_of(make_second_range(Bytes.terms()),
               [](int64_t Coefficient) { return Coefficient < 0; }))
      return false;
    Bytes = *Wider;
  }
  return true;
}

UseList readsFirst(UseList Uses) {
  std::ranges::stable_partition(Uses, [](const BufferUse &U) {
    return U.K == BufferUse::Touch && U.How != Mode::Overwrite && !U.IsStore;
  });
  return Uses;
}

bool mayLag(const Analysis &Facts, const BufferUse &U) {
  const auto *Moved = U.Source->as<Transfer>();
  return U.K == BufferUse::Device &&
         (!Moved || !Moved->Blocks || !Facts.defaultStreamOrdersAll());
}

bool givesLibraryBoth(Analysis &Facts, const Site &At, const BufferSet &Hosts,
                      const BufferSet &Devices) {
  return At.Operation->as<LibraryCall>() &&
         buffersOf(Facts.Uses.of(*At.Operation), BufferUse::Device)
             .intersects(Devices) &&
         buffersOf(Facts.Uses.own(*At.Statement), BufferUse::Touch)
             .intersects(Hosts);
}

} // namespace memshift
