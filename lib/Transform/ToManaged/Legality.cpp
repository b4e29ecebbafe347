//===- Legality.cpp - What keeps memory as it is --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToManaged/Legality.h"
#include "Analysis/Streams/SpinLoops.h"
#include "Api/Effects.h"
#include "Transform/Common/Selection.h"
#include "Transform/Common/StatusUse.h"

using namespace llvm;

namespace memshift::to_managed {

/// Managed memory is aligned to this.
static constexpr int64_t MaxAlignment = 256;

std::optional<Cause> Legality::whyNotManaged(BufferId Buffer) const {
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
  if (Facts.Values.constant(Made.Bytes, {At}) == 0 && !isTracked(Facts, Buffer))
    return Cause{Loc, "has no bytes, which is an error for managed memory"};
  std::optional<Cause> Found;
  Facts.forEachOn<Escape>(setOf(Buffer),
                          [&](const Site &Use, const Escape &Given) {
                            if (!Found && Given.NeedsDeviceMemory &&
                                Pointers.buffers(Given.Pointer).test(Buffer))
                              Found = {Pointers.locate(Use), Given.Reason};
                          });
  if (Found)
    return Found;
  // An address that has escaped, as a CUdeviceptr for one, may reach any such
  // call, and other files may make their own.
  if (const Cause *Why = Pointers.escapeOf(Buffer);
      Why && (SomeCallNeedsDevice || Pointers.hasOtherFiles()))
    return *Why;
  return isTracked(Facts, Buffer) ? std::nullopt : findRecovery(Facts, Buffer);
}

/// Device work that cannot end until the host has gone on. A wait that is added
/// in between would never return.
static std::optional<Cause> findGate(Analysis &Facts) {
  bool HasStreams = Facts.HasUnorderedStreams;
  bool HasCallbacks = false;
  std::optional<Location> Found;
  for (const Site &At : Facts.Sites) {
    const api::SideEffect Does = api::sideEffectOf(*At.Operation);
    HasStreams |= At.Operation->is(Event::CreateStream);
    HasCallbacks |= Does == api::SideEffect::QueuesCallback;
    if (Does == api::SideEffect::GatesStream)
      Found = Facts.Pointers.locate(At);
  }
  // A lock or a condition variable shows as a call into a library.
  auto MayBlock = [&](const Op &O) {
    const auto *Called = O.as<Event>();
    return Called && !Called->Name.empty() &&
           api::sideEffectOf(O) != api::SideEffect::Prints;
  };
  for (const auto [Id, F] : enumerate(Facts.Prog.Functions)) {
    if (HasStreams && !Found && F.Runs != Function::Host &&
        maySpin(Facts, F, anyAccess))
      Found = F.Text.begin();
    if (HasCallbacks && F.Runs == Function::Host &&
        Facts.Pointers.outsideCallOf(Id) &&
        (Facts.mayRun(Id, MayBlock) ||
         any_of(membersOf(Facts.Pointers.closure(FunctionId(Id))),
                [&](FunctionId Callee) {
                  return maySpin(Facts, Facts.Prog.Functions[Callee],
                                 anyAccess);
                })))
      return Cause{F.Text.begin(),
                   "is in a program whose callbacks may wait for the host, "
                   "which then must not wait for them"};
  }
  if (!Found)
    return std::nullopt;
  return Cause{*Found, "is in a program whose streams may wait for the "
                       "host, which then must not wait for them"};
}

/// Whether the device is driven in a way that one thread's order does not show.
static std::optional<Cause> findConcurrency(Analysis &Facts) {
  const PointsTo &Pointers = Facts.Pointers;
  auto Queues = [](const Op &O) {
    return O.as<Launch>() || O.as<LibraryCall>() || O.as<Transfer>();
  };
  for (const auto [Id, F] : enumerate(Facts.Prog.Functions)) {
    if (F.Runs == Function::Host && Pointers.outsideCallOf(Id) &&
        (!Pointers.hasOtherFiles() || !Facts.Prog.UnreadFunctions.empty()) &&
        Facts.mayRun(Id, Queues))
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
  return findGate(Facts);
}

/// Why the memory of a host buffer cannot come from the managed allocator. The
/// frees of Borrower, which may be NoId, are to go.
std::optional<Cause> Legality::whyNotReallocated(BufferId Buffer,
                                                 const BufferSet &Family,
                                                 BufferId Borrower) const {
  const PointsTo &Pointers = Facts.Pointers;
  const Site &At = Facts.Allocations.at(Buffer);
  const Allocate &Made = allocationOf(Facts, Buffer);
  const Function &In = Facts.Prog.Functions[At.In];
  // A loan leaves the layout of each record as it is in a file.
  if (const Cause *Why = Pointers.escapeOf(Buffer);
      Why && (Borrower == NoId || !OnlyWrittenOut.test(Buffer)))
    return Cause{Why->Loc, "has a twin that " + Why->Reason};
  if (!In.isEditable() || !Made.Text.Whole || Made.SizeText.empty() ||
      Made.Alignment > MaxAlignment)
    return Cause{Pointers.locate(At),
                 "has a twin whose allocation cannot be made a managed one"};
  // A file that does not use the runtime may be built with no path to it.
  if (!In.Unit.SeesRuntime)
    return Cause{
        Pointers.locate(At),
        "has a twin that is allocated in a file without the runtime's header"};

  std::optional<Cause> Found;
  Facts.forEachOn<Free>(setOf(Buffer), [&](const Site &Freeing,
                                           const Free &Freed) {
    // After `card = table; cudaMalloc(&card.rows, n)`, one field has held both.
    const BufferSet &Held = Pointers.buffers(Freed.Pointer);
    if (Found || !Held.test(Buffer) ||
        (Freed.Takes == Memory::Device && Held.test(Borrower)))
      return;
    auto FreesOthers = [&](const Free *Same) {
      return any_of(membersOf(Pointers.targets(Same->Pointer)),
                    [&](CellId Cell) {
                      return Pointers.variableOf(Cell) &&
                             !Family.test(Pointers.objectOf(Cell));
                    }) ||
             Pointers.mayBeUnseen(Same->Pointer);
    };
    const bool IsShared =
        Freed.Call.Callee
            ? any_of(FreesByText.at(Freed.Call.Callee.Range), FreesOthers)
            : FreesOthers(&Freed);
    if (IsShared || !(Freed.Call.Callee || Freed.Call.Whole) ||
        !Facts.Prog.Functions[Freeing.In].isEditable() ||
        !Facts.Prog.Functions[Freeing.In].Unit.SeesRuntime)
      Found = {Pointers.locate(Freeing), "has a twin whose release here cannot "
                                         "be made that of managed memory"};
  });
  return Found;
}

void Legality::keepApart(const UseList &Uses,
                         function_ref<Cause(const BufferUse &)> Explain) {
  for (const BufferUse &U : Uses)
    for (const BufferId Buffer : U.Buffers)
      if (!UsedAnyTime.contains(Buffer))
        UsedAnyTime[Buffer] = Explain(U);
}

Legality::Legality(Analysis &Facts, SoundValueNumbering &Proven)
    : Facts(Facts), Concurrency(findConcurrency(Facts)),
      Independent(findIndependentMemory(Facts, Proven)),
      OnlyWrittenOut(findOnlyWrittenOut(Facts, Proven)) {
  const PointsTo &Pointers = Facts.Pointers;
  for (const Site &At : Facts.Sites) {
    const Op &O = *At.Operation;
    SomeCallNeedsDevice |= O.as<Escape>() && O.as<Escape>()->NeedsDeviceMemory;
    if (const auto *Freed = O.as<Free>())
      FreesByText[Freed->Call.Callee.Range].push_back(Freed);
    // That is after main, in no order that the flows know, and perhaps after
    // the runtime has released all managed memory.
    if (runsAtExit(Facts.Prog, O))
      keepApart(Facts.Uses.of(O), [&](const BufferUse &) {
        return Cause{Pointers.locate(At),
                     "is used, or has a twin that is, as the program exits"};
      });
    if (!AgainstSharing && O.is(Event::BeginCapture))
      AgainstSharing = {Pointers.locate(At),
                        "has a twin whose allocator serves other buffers, and "
                        "may be called during this capture"};
    if (!AgainstSharing && O.is(Event::ResetDevice))
      AgainstSharing = {Pointers.locate(At),
                        "has a twin whose allocator serves other buffers, "
                        "which a reset would free"};
  }
  for (const auto [Id, F] : enumerate(Facts.Prog.Functions))
    if (const Cause *Why =
            F.Runs == Function::Kernel ? nullptr : Pointers.outsideCallOf(Id))
      keepApart(Facts.Uses.ofFunction(Id), [&](const BufferUse &U) {
        return Cause{U.Source->Loc, "is used, or has a twin that is, by '" +
                                        Facts.Prog.nameOf(F).str() +
                                        "', which " + Why->Reason};
      });
}

std::optional<Cause> Legality::whyNotShared(const BufferSet &Hosts,
                                            BufferId Device, bool Lends) const {
  const PointsTo &Pointers = Facts.Pointers;
  const BufferSet Family = familyOf(Facts, Hosts);
  for (const BufferId Buffer : Family) {
    if (Independent.Always.contains(Buffer))
      return Independent.Always.at(Buffer);
    if (!Lends && Independent.BeforeOutput.contains(Buffer))
      return Independent.BeforeOutput.at(Buffer);
  }
  if (const Cause *Why = Pointers.escapeOf(Device))
    return *Why;
  for (const BufferId Buffer : Family)
    if (std::optional<Cause> Why =
            whyNotReallocated(Buffer, Family, Lends ? Device : NoId))
      return Why;
  if (Family != Hosts && AgainstSharing)
    return AgainstSharing;
  for (const Site &At : Facts.Index.sitesOn(setOf(Device))) {
    if (const auto *Compared = At.Operation->as<Compare>();
        Compared && !Compared->isNullTest()) {
      const BufferSet Met =
          Pointers.buffers(Compared->Left) | Pointers.buffers(Compared->Right);
      if (Met.intersects(Hosts) && Met.test(Device))
        return Cause{Pointers.locate(At), "is compared with its twin"};
    }
    const auto *Freed = At.Operation->as<Free>();
    if (Freed && Pointers.buffers(Freed->Pointer).test(Device) &&
        !Freed->Call.Whole)
      return Cause{Pointers.locate(At),
                   "is freed by a call that cannot be edited"};
  }
  for (const BufferId Buffer : Family | setOf(Device))
    if (const auto Found = UsedAnyTime.find(Buffer); Found != UsedAnyTime.end())
      return Found->second;
  return Concurrency;
}

std::optional<Cause> Legality::whyNotMerged(const Twins &Pair) const {
  if (std::optional<Cause> Why =
          whyNotShared(setOf(Pair.Host), Pair.Device, /*Lends=*/false))
    return Why;
  return findHostRecovery(Facts, Pair);
}

/// A status of the device's allocation that the program tests is still there to
/// test. Any other sign of its failure would be gone.
std::optional<Cause> Legality::whyFailureIsLost(const Borrow &B) const {
  auto IsIgnored = [&](const Site &At) {
    return formOf(Facts, At, *At.Operation->text()).K == StatusUse::Bare;
  };
  const Site &Made = Facts.Allocations.at(B.Device);
  const bool AsksForErrors =
      Facts.hasOp([](const Op &O) { return O.is(Event::GetLastError); });
  // An upload from a null pointer fails, and leaves a block that can be
  // written.
  const bool MayLendNull =
      B.IsWritten &&
      any_of(Facts.Pointers.contents(Facts.Pointers.targets(B.Lender->base())),
             [&](CellId Cell) { return !Facts.Pointers.variableOf(Cell); });
  if (isTestedForNull(Facts, setOf(B.Device)) ||
      (IsIgnored(Made) && (!IsIgnored(B.FirstCopy) ||
                           (B.TrustsUpload && (AsksForErrors || MayLendNull)))))
    return Cause{Facts.Pointers.locate(Made),
                 "has an allocation whose failure shows other than by its "
                 "status"};
  return std::nullopt;
}

std::optional<Cause> Legality::whyNotMerged(const Borrow &B) const {
  if (std::optional<Cause> Why =
          whyNotShared(B.Hosts, B.Device, /*Lends=*/true))
    return Why;
  return whyFailureIsLost(B);
}

BufferSet familyOf(const Analysis &Facts, const BufferSet &Hosts) {
  BufferSet Family;
  for (const BufferId Host : Hosts)
    Family |= sharingText(Facts, Host);
  return Family;
}

} // namespace memshift::to_managed
