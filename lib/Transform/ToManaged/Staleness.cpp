//===- Staleness.cpp - How a twin's bytes differ from a block's -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToManaged/Staleness.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

/// Beyond this, a stale part that keeps growing is taken to be all.
static constexpr int64_t MaxGrownBytes = 1024;

static bool holds(const Range &Outer, const Range &Inner) {
  return Outer.hull(Inner) == Outer;
}

static std::optional<Range> either(const std::optional<Range> &A,
                                   const std::optional<Range> &B) {
  const std::optional<Range> Both = A && B ? A->hull(*B) : std::nullopt;
  const bool HasGrown = Both && Both != A && Both != B;
  return HasGrown && Both->Count.literal().value_or(MaxGrownBytes + 1) >
                         MaxGrownBytes
             ? std::nullopt
             : Both;
}

bool Staleness::agreesIn(const std::optional<Range> &Part) const {
  return !IsStale || (Part && any_of(Fresh, [&](const Range &Known) {
                        return holds(Known, *Part);
                      }));
}

void Staleness::replace(const std::optional<Range> &Part) {
  write();
  if (!Part || (Stale && holds(*Part, *Stale))) {
    IsStale = false;
    Stale.reset();
    Fresh.clear();
  } else if (!agreesIn(Part)) {
    Fresh.push_back(*Part);
  }
}

void Staleness::fallBehind(const std::optional<Range> &Part) {
  IsSoiled = true;
  if (IsBlank)
    return;
  Stale = IsStale ? either(Stale, Part) : Part;
  IsStale = true;
  Fresh.clear();
}

void Staleness::forget(function_ref<bool(const Expr *)> IsGone) {
  auto Mentions = [&](const Range &Part) {
    return Part.First.anyFactor(IsGone) || Part.Count.anyFactor(IsGone);
  };
  if (Stale && Mentions(*Stale))
    Stale.reset();
  erase_if(Fresh, Mentions);
}

void Staleness::join(const Staleness &Other) {
  if (Other.IsStale) {
    if (!IsStale)
      Fresh = Other.Fresh;
    erase_if(Fresh, [&](const Range &Part) { return !Other.agreesIn(Part); });
    Stale = IsStale ? either(Stale, Other.Stale) : Other.Stale;
    IsStale = true;
  }
  IsBlank &= Other.IsBlank;
  IsSoiled |= Other.IsSoiled;
  IsZero &= Other.IsZero;
}

} // namespace memshift
