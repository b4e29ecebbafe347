//===- UseList.cpp - Lists of uses ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/UseList.h"

using namespace llvm;

namespace memshift {

/// A pointer with more ranges than this has the whole allocation.
static constexpr ptrdiff_t MaxRangesPerRoot = 16;

BufferSet buffersOf(const UseList &Uses, Use::Kind K) {
  BufferSet Found;
  for (const Use &U : Uses)
    if (U.K == K)
      Found |= U.Buffers;
  return Found;
}

BufferSet buffersOtherThan(const UseList &Uses, Use::Kind K) {
  BufferSet Found;
  for (const Use &U : Uses)
    if (U.K != K)
      Found |= U.Buffers;
  return Found;
}

void makeUncertain(Use &U) {
  U.IsCertain = false;
  U.How = keepingOldBytes(U.How);
}

void makeConditional(Use &U) {
  makeUncertain(U);
  U.IsConditional = true;
}

void forgetPart(Use &U) {
  makeUncertain(U);
  U.Part.reset();
}

void add(Use U, UseList &Into) {
  if (U.Buffers.empty())
    return;
  if (!U.Root || !U.Part)
    forgetPart(U);
  auto KeyOf = [](const Use &Some) {
    return std::pair(Some.Root ? keyOf(Some.Root) : "",
                     Some.Queue ? keyOf(Some.Queue) : "");
  };
  const auto Key = KeyOf(U);
  auto IsAlike = [&](const Use &Other) {
    return Other.K == U.K && Other.Buffers == U.Buffers &&
           Other.IsUnserved == U.IsUnserved && Other.IsCallers == U.IsCallers &&
           Other.IsKernel == U.IsKernel &&
           Other.IsInDestructor == U.IsInDestructor && Other.Order == U.Order &&
           KeyOf(Other) == Key;
  };
  if (count_if(Into, IsAlike) >= MaxRangesPerRoot) {
    forgetPart(U);
    U.IsSparse = false;
  }
  for (Use &Other : Into)
    if (Other.How == U.How && Other.Claimed == U.Claimed &&
        Other.Part == U.Part && IsAlike(Other)) {
      // It stands for a plain store only while it stands for nothing else.
      Other.IsStore &= U.IsStore;
      Other.IsConditional &= U.IsConditional;
      Other.IsSparse &= U.IsSparse;
      Other.IsCertain |= U.IsCertain;
      Other.MayBeEmpty &= U.MayBeEmpty;
      return;
    }
  Into.push_back(std::move(U));
}

} // namespace memshift
