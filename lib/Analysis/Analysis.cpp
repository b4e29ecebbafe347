//===- Analysis.cpp - The analyses that all commands share ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Analysis.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace memshift {

/// A copy of this much takes about as long as one of a single byte.
static constexpr int64_t SmallBytes = 1024;

/// Constructs a T under that Name in the time trace.
template <typename T> static T timed(StringRef Name, auto &&...Arguments) {
  const TimeTraceScope Timed(Name);
  return T(Arguments...);
}

Analysis::Analysis(const Program &Prog, bool IsWhole, FutureCalls Future,
                   std::optional<TrackedMemory> View)
    : Prog(Prog),
      Pointers(timed<PointsTo>("PointsTo", Prog, IsWhole, Future, View)),
      Mods(timed<ModAnalysis>("ModAnalysis", Prog, Pointers)),
      Uses(timed<UseAnalysis>("UseAnalysis", Prog, Pointers, Mods)),
      Values(timed<ValueNumbering>("ValueNumbering", Prog, Pointers, Mods)),
      Sites(Pointers.sites()),
      Index(timed<ProgramIndex>("ProgramIndex", Prog, Sites, Pointers, Uses)),
      Locals(Prog.Functions.size()) {
  for (const auto [Id, V] : enumerate(Prog.Variables)) {
    if (V.Owner != NoId && !V.Name.empty())
      Locals[V.Owner].emplace_back(Id);
    HasPinnedMemory |= V.Space == Memory::Pinned;
  }
  forEach<Allocate>([&](const Site &At, const Allocate &A) {
    if (Pointers.buffers().test(A.Object))
      Allocations[A.Object] = At;
  });
  // A __managed__ variable has its first value on the device.
  for (const BufferId Buffer : Pointers.buffers())
    if (!Allocations.contains(Buffer))
      WrittenByDevice.set(Buffer);
  HasOpaqueCalls = Pointers.hasOpaqueCalls();
  HasUnorderedStreams = Pointers.hasOtherFiles() || HasOpaqueCalls;
  forEach<Event>([&](const Site &, const Event &E) {
    const bool IsZero = E.Value && constantValue(E.Value) == 0;
    SwitchesDevice |= E.K == Event::SetDevice && !IsZero;
    HasUnorderedStreams |= E.K == Event::CreateStream && E.Value && !IsZero;
  });
  for (const auto [Id, F] : enumerate(Prog.Functions))
    if (F.isEditable() || F.isInitializer())
      for (const BufferUse &U : Uses.ofFunction(Id)) {
        if (U.K == BufferUse::Touch)
          TouchedByHost |= U.Buffers;
        if (U.K == BufferUse::Device && writes(U.How))
          WrittenByDevice |= U.Buffers;
        ClaimsWrites |= writes(U.Claimed);
      }
}

bool Analysis::areSmall(const BufferSet &Buffers) const {
  for (const BufferId Buffer : Buffers) {
    const auto Found = Allocations.find(Buffer);
    std::optional<int64_t> Bytes = Prog.Variables[Buffer].Bytes;
    if (Found != Allocations.end()) {
      const Expr *Size = Found->second.Operation->as<Allocate>()->Bytes;
      Bytes = Size ? constantValue(Size) : std::nullopt;
    }
    if (!Bytes || *Bytes > SmallBytes)
      return false;
  }
  return true;
}

bool Analysis::isOneAllocation(BufferId Buffer) const {
  const auto Found = Allocations.find(Buffer);
  if (Found == Allocations.end())
    return true;
  const Site &At = Found->second;
  const Expr *Target = At.Operation->as<Allocate>()->Target;
  if (Target->K != Expr::Address)
    return !anyPart(Target, [](const Expr *Part) {
      return Part->K == Expr::Load || Part->K == Expr::Unknown;
    });
  const Variable &V = Prog.Variables[Target->Id];
  if (!V.isAutomatic())
    return true;
  const IdSet Inside = Pointers.closure(At.In);
  return all_of(Pointers.holders(Buffer), [&](VariableId Id) {
    const Variable &Holder = Prog.Variables[Id];
    return Holder.isAutomatic() &&
           (Holder.Owner == NoId || Inside.test(Holder.Owner));
  });
}

bool Analysis::mayRun(const Stmt &S,
                      function_ref<bool(const Op &)> Predicate) const {
  const MayExecute Runs(Pointers, Predicate);
  return anyStmt(S, [&](const Stmt &Part) {
    return any_of(Part.Ops, [&](const Op &O) { return Runs.in(O); });
  });
}

bool Analysis::mayRun(FunctionId F,
                      function_ref<bool(const Op &)> Predicate) const {
  return MayExecute(Pointers, Predicate).in(F);
}

} // namespace memshift
