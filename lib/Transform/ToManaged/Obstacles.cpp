//===- Obstacles.cpp - What keeps memory as it is -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Selection.h"
#include "Transform/ToManaged/Plan.h"

using namespace llvm;

namespace memshift::to_managed {

/// Managed memory is aligned to this.
static constexpr int64_t MaxAlignment = 256;

std::optional<Cause> whyNotManaged(Analysis &Facts, BufferId Buffer) {
  const PointsTo &Pointers = Facts.Pointers;
  const Site &At = Facts.Allocations.at(Buffer);
  const Allocate &Made = allocationOf(Facts, Buffer);
  const Location Loc = Pointers.locate(At);
  if (StringRef(Made.Name).contains("Pitch") ||
      StringRef(Made.Name).ends_with("3D"))
    return Cause{Loc, "is pitched, and managed memory has no such form"};
  if (StringRef(Made.Name).ends_with("Async"))
    return Cause{Loc, "comes from a stream's pool or a graph"};
  if (!Made.Text.Callee || !Facts.Prog.Functions[At.In].isEditable())
    return Cause{Loc, "is allocated by a call that cannot be edited, or that "
                      "may run on the device"};
  if (Facts.Worth.constant(Made.Bytes, {At}) == 0 && !isTracked(Facts, Buffer))
    return Cause{Loc, "has no bytes, which is an error for managed memory"};
  std::optional<Cause> Found;
  Facts.forEach<Escape>([&](const Site &Use, const Escape &Given) {
    if (!Found && Given.NeedsDeviceMemory &&
        Pointers.buffers(Given.Pointer).test(Buffer))
      Found = {Pointers.locate(Use), Given.Reason};
  });
  // Code that is not seen may do any of that.
  if (const Cause *Why = Pointers.escapeOf(Buffer);
      !Found && Why && Pointers.hasOtherFiles())
    return *Why;
  return Found;
}

std::optional<Cause> findConcurrency(Analysis &Facts) {
  const PointsTo &Pointers = Facts.Pointers;
  auto Queues = [](const Op &O) {
    return O.as<Launch>() || O.as<Offload>() || O.as<Transfer>();
  };
  for (const auto [Id, F] : enumerate(Facts.Prog.Functions)) {
    if (F.Runs == Function::Host && Pointers.outsideCallOf(Id) &&
        !Pointers.hasOtherFiles() && Facts.mayRun(Id, Queues))
      return Cause{
          F.Text.begin(),
          "is in a program that may use the device from several threads"};
    std::optional<Cause> Found;
    forEachStmt(F.Body, [&](const Stmt &S) {
      if (S.IsParallel && Facts.mayRun(S, Queues))
        Found = {S.Text.Range.begin(),
                 "is in a program that uses the device from several threads"};
    });
    if (Found)
      return Found;
  }
  for (const Site &At : Facts.Sites) {
    const Op &O = *At.Operation;
    const auto *Touched = O.as<Access>();
    const bool Polls =
        Touched && Touched->Order != Access::Plain &&
        Facts.Prog.Functions[At.In].Runs != Function::Host &&
        any_of(membersOf(Pointers.targets(Touched->Pointer)), [&](CellId Cell) {
          const Variable *V = Pointers.variableOf(Cell);
          return Touched->Order != Access::Atomic &&
                 (!V || V->Space == Memory::Pinned ||
                  V->Space == Memory::Managed);
        });
    if ((Polls || O.is(Event::SystemFence)) && O.Loc)
      return Cause{O.Loc, "is in a program whose kernels may wait for the "
                          "host, which then must not wait for them"};
    if (O.is(Event::HiddenJump) && O.Loc)
      return Cause{O.Loc,
                   "is in a program with a jump that cannot be followed"};
  }
  return std::nullopt;
}

/// Why the memory of a host buffer cannot come from the managed allocator.
static std::optional<Cause> whyNotReallocated(Analysis &Facts, BufferId Buffer,
                                              const BufferSet &Family) {
  const PointsTo &Pointers = Facts.Pointers;
  const Site &At = Facts.Allocations.at(Buffer);
  const Allocate &Made = allocationOf(Facts, Buffer);
  const Function &In = Facts.Prog.Functions[At.In];
  if (const Cause *Why = Pointers.escapeOf(Buffer))
    return Cause{Why->Loc, "has a twin that " + Why->Reason};
  if (!In.isEditable() || !Made.Text.Whole || Made.SizeText.empty() ||
      Made.Alignment > MaxAlignment)
    return Cause{Pointers.locate(At),
                 "has a twin whose allocation cannot be made a managed one"};
  // A file that does not use the runtime may be built with no path to it.
  if (!In.SeesRuntime)
    return Cause{
        Pointers.locate(At),
        "has a twin that is allocated in a file without the runtime's header"};

  std::optional<Cause> Found;
  Facts.forEach<Free>([&](const Site &Freeing, const Free &Freed) {
    if (Found || !Pointers.buffers(Freed.Pointer).test(Buffer))
      return;
    const bool IsShared = any_of(Facts.Sites, [&](const Site &Other) {
      const auto *Same = Other.Operation->as<Free>();
      if (!Same || (Same != &Freed &&
                    (!Freed.Call.Callee ||
                     Same->Call.Callee.Range != Freed.Call.Callee.Range)))
        return false;
      return any_of(membersOf(Pointers.targets(Same->Pointer)),
                    [&](CellId Cell) {
                      return Pointers.variableOf(Cell) &&
                             !Family.test(Pointers.objectOf(Cell));
                    }) ||
             Pointers.mayBeUnseen(Same->Pointer);
    });
    if (IsShared || !(Freed.Call.Callee || Freed.Call.Whole) ||
        !Facts.Prog.Functions[Freeing.In].isEditable() ||
        !Facts.Prog.Functions[Freeing.In].SeesRuntime)
      Found = {Pointers.locate(Freeing), "has a twin whose release here cannot "
                                         "be made that of managed memory"};
  });
  return Found;
}

std::optional<Cause> whyNotMerged(Analysis &Facts, const Twins &Pair) {
  const PointsTo &Pointers = Facts.Pointers;
  if (const Cause *Why = Pointers.escapeOf(Pair.Device))
    return *Why;
  const BufferSet Family = sharingText(Facts, Pair.Host);
  for (const BufferId Buffer : Family)
    if (std::optional<Cause> Why = whyNotReallocated(Facts, Buffer, Family))
      return Why;
  for (const Site &At : Facts.Sites) {
    if (Family.count() > 1 && At.Operation->is(Event::ResetDevice))
      return Cause{Pointers.locate(At),
                   "has a twin whose allocator serves other buffers, which a "
                   "reset would free"};
    if (const auto *Compared = At.Operation->as<Compare>();
        Compared && !Compared->isNullTest() && At.Operation->Loc) {
      const BufferSet Met =
          Pointers.buffers(Compared->Left) | Pointers.buffers(Compared->Right);
      if (Met.test(Pair.Host) && Met.test(Pair.Device))
        return Cause{At.Operation->Loc, "is compared with its twin"};
    }
    const auto *Freed = At.Operation->as<Free>();
    if (Freed && Pointers.buffers(Freed->Pointer).test(Pair.Device) &&
        !Freed->Call.Whole)
      return Cause{Pointers.locate(At),
                   "is freed by a call that cannot be edited"};
  }
  BufferSet Both = Family;
  Both.set(Pair.Device);
  for (const auto [Id, F] : enumerate(Facts.Prog.Functions))
    if (const Cause *Why =
            F.Runs == Function::Kernel ? nullptr : Pointers.outsideCallOf(Id))
      for (const Use &U : Facts.Uses.ofFunction(Id))
        if (U.Buffers.intersects(Both))
          return Cause{U.Source->Loc, "is used, or has a twin that is, by '" +
                                          Facts.Prog.nameOf(F).str() +
                                          "', which " + Why->Reason};
  return std::nullopt;
}

} // namespace memshift::to_managed
