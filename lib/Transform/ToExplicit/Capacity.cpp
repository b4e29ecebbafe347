//===- Capacity.cpp - Sizes that may exceed the device --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Capacity.h"
#include "Api/Api.h"
#include "Transform/Common/StatusUse.h"
#include "Transform/ToExplicit/Text.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift::to_explicit {

static constexpr int64_t SmallBytes = int64_t(1) << 20;
/// More than some devices have.
static constexpr int64_t HugeBytes = int64_t(4) << 30;
/// More than most hosts have. Only a sparse table can be this large.
static constexpr int64_t SparseBytes = int64_t(256) << 30;
/// More than an address space, so the allocation fails in any form.
static constexpr int64_t ImpossibleBytes = int64_t(1) << 47;

namespace {

/// A flow-insensitive taint analysis of the numbers that come from a device's
/// capacity. The model drops the arithmetic of `n = 0.9 * free`, so a statement
/// that reads such a number taints all that it assigns, passes or returns.
class CapacityTaint {
public:
  explicit CapacityTaint(Analysis &Facts) : Facts(Facts) {
    for (bool HasGrown = true; HasGrown;) {
      HasGrown = false;
      for (const auto [Id, F] : enumerate(Facts.Prog.Functions))
        if (F.isEditable())
          forEachStmt(F.Body,
                      [&](const Stmt &S) { HasGrown |= spread(Id, S); });
    }
  }

  bool isReadBy(const Stmt &S) const {
    auto IsTainted = [&](const Expr *Address) {
      // The other properties of a device are not tainted.
      if (Address->K == Expr::Field && Address->Text == "totalGlobalMem")
        return true;
      return !Cells.empty() &&
             Cells.intersects(Facts.Pointers.targets(Address));
    };
    auto Loads = [&](const Expr *E) {
      return E->K == Expr::Load && IsTainted(E->base());
    };
    auto ReturnsTainted = [&](const Op &O) {
      return O.as<Call>() &&
             any_of(Facts.Pointers.callees(O),
                    [&](FunctionId F) { return Results.test(F); });
    };
    return any_of(S.Inputs, Loads) ||
           any_of(S.DirectReads,
                  [&](const DirectRead &R) { return IsTainted(R.Address); }) ||
           (!Results.empty() && any_of(S.Ops, ReturnsTainted));
  }

private:
  bool spread(FunctionId In, const Stmt &S) {
    const PointsTo &Pointers = Facts.Pointers;
    bool HasGrown = false;
    auto Taint = [&](const CellSet &More) {
      HasGrown |= !Cells.contains(More);
      Cells |= More;
    };
    const bool IsQuery = any_of(S.Ops, [](const Op &O) {
      return O.is(Event::Other) && O.as<Event>()->Name.ends_with("MemGetInfo");
    });
    if (!IsQuery && !isReadBy(S))
      return false;
    for (const Op &O : S.Ops) {
      if (const auto *Assigned = O.as<Assign>())
        Taint(Pointers.targets(Assigned->Target));
      else if (const auto *Stored = O.as<Access>();
               Stored && IsQuery && writes(Stored->How))
        Taint(Pointers.targets(Stored->Pointer));
      else if (O.as<Call>())
        for (const FunctionId Callee : Pointers.callees(O))
          for (const VariableId Id : Facts.Prog.Functions[Callee].Parameters)
            if (Facts.Prog.Functions[Callee].isEditable())
              Taint(setOf(Pointers.cell(Id)));
    }
    return (S.K == Stmt::Return && Results.test_and_set(In)) || HasGrown;
  }

  Analysis &Facts;
  CellSet Cells;
  /// The functions that return a tainted number.
  FunctionSet Results;
};

} // namespace

std::map<BufferId, Cause> Capacity::findOversized(Refusals &Into) {
  const CapacityTaint Taint(Facts);
  std::map<BufferId, Cause> Found;
  for (const auto &[Buffer, At] : Facts.Allocations) {
    const Location Loc = Facts.Pointers.locate(At);
    const std::optional<int64_t> Bytes =
        Facts.Values.constant(At.Operation->as<Allocate>()->Bytes, {At});
    if (Bytes >= ImpossibleBytes)
      continue;
    if (Bytes >= SparseBytes)
      refuse(Into, setOf(Buffer), "not-modelled",
             {Loc, "is so large that it relies on demand paging"});
    else if (Bytes >= HugeBytes)
      Found[Buffer] = {Loc, "may be larger than the device"};
    else if (!Bytes && Taint.isReadBy(*At.Statement))
      Found[Buffer] = {Loc, "takes its size from the device's capacity"};
  }
  return Found;
}

bool Capacity::mayNotFit(const Site &Allocation) {
  const Expr *Bytes = Allocation.Operation->as<Allocate>()->Bytes;
  return !Bytes || Values.constant(Bytes, {Allocation}).value_or(SmallBytes) >=
                       SmallBytes;
}

void Capacity::writeOwnAllocations(const BufferSet &Tracked, EditSet &Edits) {
  const Program &Prog = Facts.Prog;
  // Another file may belong to a target that lacks the runtime.
  std::set<FileId> Files;
  for (const Site &At : Facts.Index.sitesOn(Tracked))
    if (!At.Operation->as<Call>() &&
        buffersOtherThan(Facts.Uses.of(*At.Operation), BufferUse::Touch)
            .intersects(Tracked))
      Files.insert(At.Operation->Loc.File);

  Facts.forEach<Allocate>([&](const Site &At, const Allocate &Made) {
    const Spelling &Callee = Made.Text.Callee;
    const Function &F = Prog.Functions[At.In];
    auto Prints = [&](Span Macro) {
      return Macro.contains(Callee.Range.begin()) &&
             showsArgument(Facts, Macro);
    };
    if (!Callee || Callee.In == Spelling::MacroBody ||
        !Files.contains(Callee.Range.File) || F.Runs != Function::Host ||
        Prog.text(Callee.Range) != api::spell(Made.Text.From, "Malloc") ||
        !mayNotFit(At) || any_of(Prog.StringifyingCalls, Prints))
      return;
    Edits.replace(Callee.Range, runtimeName(Prog, F, "mallocDevice"), Tracked);
    includeRuntime(Callee.Range.File, Tracked, Edits);
  });
}

} // namespace memshift::to_explicit
