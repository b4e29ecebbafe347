//===- UseList.cpp - Lists of uses ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Uses/UseList.h"
#include "Analysis/Uses/KernelFootprint.h"
#include "Analysis/Uses/StridedRange.h"

using namespace llvm;

namespace memshift {

/// A pointer with more ranges than this has the whole allocation.
static constexpr ptrdiff_t MaxRangesPerRoot = 16;

BufferSet buffersOf(const UseList &Uses, BufferUse::Kind K) {
  BufferSet Found;
  for (const BufferUse &U : Uses)
    if (U.K == K)
      Found |= U.Buffers;
  return Found;
}

BufferSet buffersOtherThan(const UseList &Uses, BufferUse::Kind K) {
  BufferSet Found;
  for (const BufferUse &U : Uses)
    if (U.K != K)
      Found |= U.Buffers;
  return Found;
}

static bool isConfigurable(const Program &Prog, const Expr *E) {
  return (E->K == Expr::Named && Prog.isConfigurable(E->Text)) ||
         any_of(E->Operands,
                [&](const Expr *Part) { return isConfigurable(Prog, Part); });
}

std::optional<int64_t> fixedValue(const Program &Prog, const Polynomial &P) {
  if (P.anyFactor([&](const Expr *E) { return isConfigurable(Prog, E); }))
    return std::nullopt;
  return P.constant();
}

void Barrier::add(const UseList &Uses) {
  for (const BufferUse &U : Uses)
    if (U.K == BufferUse::Device) {
      Used |= U.Buffers;
      Claimed = std::max(Claimed, U.Claimed);
      if (writes(U.How))
        Written |= U.Buffers;
    }
}

void keepOldBytes(BufferUse &U) {
  U.How = keepingOldBytes(U.How);
  if (U.Rows && U.Rows->IsSure) {
    StridedRange Unsure = *U.Rows;
    Unsure.IsSure = false;
    setRows(U, std::move(Unsure));
  }
}

void makeUncertain(BufferUse &U) {
  U.IsCertain = false;
  keepOldBytes(U);
}

void makeConditional(BufferUse &U) {
  makeUncertain(U);
  U.IsConditional = true;
  U.Evaluation = BufferUse::Speculative;
}

void forgetPart(BufferUse &U) {
  U.Rows.reset();
  U.Path.clear();
  makeUncertain(U);
  Footprints::likelyRange(U).reset();
}

void add(BufferUse U, UseList &Into) { UseAdder(Into).add(std::move(U)); }

void UseAdder::add(BufferUse U) {
  if (U.Buffers.empty())
    return;
  for (; Indexed < Into.size(); ++Indexed)
    ByBuffer[Into[Indexed].Buffers.find_first()].push_back(Indexed);
  const auto Near =
      map_range(ByBuffer[U.Buffers.find_first()],
                [&](unsigned Index) -> BufferUse & { return Into[Index]; });
  if (!U.Root || (!Footprints::likelyRange(U) && !U.Rows))
    forgetPart(U);
  auto IsAlike = [&](const BufferUse &Other) {
    return Other.K == U.K && Other.Buffers == U.Buffers &&
           Other.IsUnserved == U.IsUnserved && Other.IsCallers == U.IsCallers &&
           Other.IsKernel == U.IsKernel &&
           Other.IsInDestructor == U.IsInDestructor && Other.Order == U.Order &&
           bool(Other.Rows) == bool(U.Rows) &&
           keyOf(Other.Root) == keyOf(U.Root) &&
           keyOf(Other.Queue) == keyOf(U.Queue);
  };
  if (count_if(Near, IsAlike) >= MaxRangesPerRoot) {
    forgetPart(U);
    U.IsSparse = false;
  }
  for (BufferUse &Other : Near)
    if (Other.How == U.How && Other.Claimed == U.Claimed &&
        Footprints::likelyRange(Other) == Footprints::likelyRange(U) &&
        IsAlike(Other) && (!U.Rows || *Other.Rows == *U.Rows)) {
      if (!equal(map_range(Other.Path, keyOf), map_range(U.Path, keyOf)))
        Other.Path.clear();
      // It stands for a plain store only while it stands for nothing else.
      Other.IsStore &= U.IsStore;
      Other.IsConditional &= U.IsConditional;
      Other.IsSparse &= U.IsSparse;
      Other.IsCertain |= U.IsCertain;
      Other.MayBeEmpty &= U.MayBeEmpty;
      Other.Evaluation = std::min(Other.Evaluation, U.Evaluation);
      return;
    }
  Into.push_back(std::move(U));
}

} // namespace memshift
