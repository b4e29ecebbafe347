//===- Slicer.cpp - The part of a function that one buffer sees -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Plain/Slicer.h"
#include "Transform/ToExplicit/Plain/CopyPlacement.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

// In the index of a block, these mark the children that concern every buffer,
// and every buffer that a global holds.
static constexpr VariableId ForAll = NoId;
static constexpr VariableId ForGlobals = NoId - 1;

Slicer::Slicer(Analysis &Facts)
    : Facts(Facts),
      SetsDevice(Facts.Pointers,
                 [&Facts](const Op &O) { return Facts.maySetDevice(O); }),
      UsesBufferOrSetsGlobal(Facts.Pointers, [&Facts](const Op &O) {
        const Expr *Target =
            O.as<Assign>() || O.as<Allocate>() ? O.pointers().front() : nullptr;
        return !Facts.Uses.of(O).empty() ||
               (Target && Target->K == Expr::Address &&
                !Facts.Prog.Variables[Target->Id].isAutomatic());
      }) {}

UseList Slicer::usesOf(const UseList &All, const BufferSet &Buffers) {
  const auto [Entry, IsNew] = Lists.try_emplace(&All);
  Index &ByBuffer = Entry->second;
  if (IsNew) {
    for (const auto [Position, U] : enumerate(All))
      for (const BufferId Buffer : U.Buffers)
        ByBuffer.emplace_back(Buffer, Position);
    sort(ByBuffer);
  }
  IdSet Wanted;
  for (const BufferId Buffer : Buffers)
    for (const size_t Position : make_second_range(std::ranges::equal_range(
             ByBuffer, Buffer, {}, &Index::value_type::first)))
      Wanted.set(Position);
  UseList Found;
  for (const unsigned Position : Wanted)
    Found.push_back(All[Position]);
  return Found;
}

const FunctionSet &Slicer::closure(FunctionId F) {
  const auto [Entry, IsNew] = Closures.try_emplace(F);
  if (IsNew)
    Entry->second = Facts.Pointers.closure(F);
  return Entry->second;
}

/// True only if Flow finds a path through S, as through `if (e) exit(1);`.
bool Slicer::mayFallThrough(const Stmt &S) {
  auto NeverReturns = [&](FunctionId F) {
    const auto [Entry, IsNew] = EndsProgram.try_emplace(F);
    if (IsNew)
      Entry->second = endsProgram(Facts.Prog.Functions[F].Body);
    return Entry->second;
  };
  for (const Op &O : S.Ops)
    if (!O.IsConditional && (O.is(Event::Exit) || O.is(Event::Throw) ||
                             any_of(Facts.Pointers.callees(O), NeverReturns)))
      return false;
  auto FallsThrough = [&](const Stmt &Child) { return mayFallThrough(Child); };
  if (S.K == Stmt::If)
    return S.Children.size() == 1 || any_of(S.Children, FallsThrough);
  return S.Repeats != Stmt::Forever && all_of(S.Children, FallsThrough);
}

Slicer::Index Slicer::indexOf(const Stmt &Block) {
  Index Found;
  for (const auto [Position, Child] : enumerate(Block.Children)) {
    IdSet Objects;
    for (const BufferUse &U : Facts.Uses.all(Child))
      Objects |= U.Buffers;
    for (const VariableId Var : make_first_range(Facts.Mods.in(Child).Direct))
      Objects.set(Var);
    if (Child.K == Stmt::PPConditional || mayLeave(Child) || mayEnter(Child) ||
        !mayFallThrough(Child))
      Objects.set(ForAll);
    forEachOp(Child, [&](const Op &O) {
      if (O.is(Event::HiddenJump) || SetsDevice.in(O))
        Objects.set(ForAll);
      if (O.as<Call>() && UsesBufferOrSetsGlobal.in(O))
        Objects.set(ForGlobals);
      if (const auto *Freed = O.as<Free>())
        Objects |= Facts.Pointers.buffers(Freed->Pointer);
    });
    for (const VariableId Object : Objects)
      Found.emplace_back(Object, Position);
  }
  sort(Found);
  return Found;
}

size_t Slicer::nextChild(FunctionId In, const Stmt &S, size_t Position,
                         const OwnedBuffer &Owned) {
  // Under a `try`, any call may be a way out.
  if (S.K != Stmt::Block || Facts.Pointers.mayBeCaught(In))
    return Position;
  const auto [Entry, IsNew] = Blocks.try_emplace(&S);
  Index &ByObject = Entry->second;
  if (IsNew)
    ByObject = indexOf(S);
  IdSet Objects = Owned.Buffers | setOf(Owned.Var) | setOf(ForAll);
  if (!Facts.Prog.Variables[Owned.Var].isAutomatic())
    Objects.set(ForGlobals);
  size_t Next = S.Children.size();
  for (const VariableId Object : Objects)
    if (const auto Found = lower_bound(ByObject, std::pair(Object, Position));
        Found != ByObject.end() && Found->first == Object)
      Next = std::min(Next, Found->second);
  return Next;
}

} // namespace memshift
