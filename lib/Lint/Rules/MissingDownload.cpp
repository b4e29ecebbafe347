//===- MissingDownload.cpp - A result that stays on the device ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Trace/Faults.h"

using namespace llvm;

namespace memshift::lint {

namespace {

class Checker {
public:
  Checker(const Program &Prog, const Trace &Run);

  void check(const Block &Result);

  Faults Found;

private:
  bool isConsumed(const Block &Result) const;
  bool existsAt(const Block &B, const Use &U) const;
  const Use *staleRead(const Block &Old, const Use &Since,
                       const Use &Written) const;

  const Program &Prog;
  const Trace &Run;
  /// What each launch writes.
  std::map<unsigned, std::vector<const Use *>> Writes;
  DenseMap<const Block *, const Copy *> LastUpload;
  /// The host's arrays that nothing writes before they are read.
  std::vector<const Use *> Blank;
};

} // namespace

Checker::Checker(const Program &Prog, const Trace &Run)
    : Found(Prog, Run), Prog(Prog), Run(Run) {
  DenseSet<const Block *> Seen;
  for (const Use &U : Run.Uses) {
    if (U.K == Use::Kernel && writes(U.How))
      Writes[U.Launch].push_back(&U);
    if (!U.In || U.K == Use::Allocate || !Seen.insert(U.In).second ||
        U.K != Use::Host || U.How != Mode::Read || !U.In->Bytes)
      continue;
    const Variable *V =
        U.In->K == Block::Declared ? &Prog.Variables[U.In->object()] : nullptr;
    if (V ? V->IsArray && !V->HasInitializer
          : U.In->Allocation && U.In->Space != Memory::Managed)
      Blank.push_back(&U);
  }
  for (const Copy &C : Run.Copies)
    if (C.From && C.From->IsSure && C.To->isIn(Memory::Device) &&
        (C.From->In->Space == Memory::Host ||
         C.From->In->Space == Memory::Pinned))
      LastUpload[C.To->In] = &C;
}

/// Whether anything may get at Result, or at what kernels make of it.
bool Checker::isConsumed(const Block &Result) const {
  SetVector<const Block *> Derived;
  Derived.insert(&Result);
  DenseSet<unsigned> Launches;
  for (size_t Next = 0; Next < Derived.size(); ++Next) {
    const Block &B = *Derived[Next];
    if (B.isExposed() || B.K != Block::Allocated || B.Space != Memory::Device)
      return true;
    for (const Use *U : Run.usesOf(B)) {
      if (U->K == Use::Free || (U->K == Use::Transfer && writes(U->How)))
        continue;
      if (U->K != Use::Kernel || Run.WithEffects.contains(U->Launch))
        return true;
      if (const auto Own = Writes.find(U->Launch);
          Own != Writes.end() && Launches.insert(U->Launch).second)
        for (const Use *Written : Own->second) {
          if (!Written->In)
            return true;
          Derived.insert(Written->In);
        }
    }
  }
  return false;
}

/// The host's first read of Old after Written, unless Old may change after
/// Since.
const Use *Checker::staleRead(const Block &Old, const Use &Since,
                              const Use &Written) const {
  if (Old.isExposed())
    return nullptr;
  for (const Use *U : Run.usesOf(Old)) {
    if (U->Index > Since.Index && writes(U->How))
      return nullptr;
    if (U->Index > Written.Index && U->K == Use::Host && U->In == &Old &&
        U->IsSure)
      return U;
  }
  return nullptr;
}

bool Checker::existsAt(const Block &B, const Use &U) const {
  return B.Allocation ? B.Allocation->Index < U.Index
                      : U.When->isIn(Prog.Variables[B.object()].Owner);
}

void Checker::check(const Block &Result) {
  const Copy *Upload = LastUpload.lookup(&Result);
  const Use &Since = Upload ? *Upload->To : *Result.Allocation;
  const std::vector<const Use *> Uses = Run.usesOf(Result);
  const auto Written = find_if(Uses, [&](const Use *U) {
    return U->K == Use::Kernel && writes(U->How) && U->In == &Result &&
           U->Index > Since.Index;
  });
  if (Written == Uses.end() || isConsumed(Result))
    return;
  const Use *Read =
      Upload ? staleRead(*Upload->From->In, Since, **Written) : nullptr;
  for (const Use *First : Blank)
    if (!Read && areEqual(First->In->Bytes, Result.Bytes) &&
        existsAt(*First->In, **Written))
      Read = staleRead(*First->In, Run.Uses.front(), **Written);
  if (!Read)
    return;
  Finding &New =
      Found.add(*Read, "the host reads " + nameOf(Prog, *Read) +
                           ", but nothing copies back the result in " +
                           nameOf(Prog, *Result.Allocation));
  New.Notes.push_back({locate((*Written)->When), "a kernel writes that here"});
}

static std::vector<Finding> check(Context &Shared) {
  const Trace &Run = Shared.trace();
  Checker Results(Shared.Facts.Prog, Run);
  for (const Use &U : Run.Uses)
    if (U.K == Use::Allocate && U.isIn(Memory::Device))
      Results.check(*U.In);
  return Results.Found.take();
}

extern const Rule MissingDownload{
    "missing-download",
    "The host reads its old copy of a result that stays on the device",
    "A kernel changes only the device's block. Copy that back before the host "
    "reads it.",
    check};

} // namespace memshift::lint
