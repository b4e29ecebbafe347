//===- ManagedAllocationInLoop.cpp - A buffer made each turn --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Wording.h"

using namespace llvm;

namespace memshift::lint {
namespace {

/// The managed allocations and frees that each turn of a loop makes.
class Turn {
public:
  Turn(Analysis &Facts, FunctionId In, const Stmt &Loop)
      : Facts(Facts), Region(Facts.Mods.in(Loop)),
        Callees(Facts.Pointers.closure(In)) {
    Callees.reset(In);
    walk({{In, &Loop.Children[Stmt::Body]}}, /*OnlyFrees=*/false);
  }

  /// The free of what Made gives, among the frees from First on, or null.
  const ContextPoint *freeOf(const ContextPoint &Made, size_t First = 0) const;
  /// Whether E has one value on all turns.
  bool isSteady(const Expr *E, const ContextPoint &When) const;

  std::vector<const ContextPoint *> Allocations;

private:
  void walk(const ContextPoint &Start, bool OnlyFrees);
  void apply(const ContextPoint &When, bool OnlyFrees);

  Analysis &Facts;
  const ModSet &Region;
  IdSet Callees;
  std::vector<const ContextPoint *> Frees;
};

} // namespace

/// A shorter loop has too little to gain.
static constexpr int64_t MinTurns = 3;

static bool managesMemory(const UseList &Uses) {
  return any_of(Uses, [](const BufferUse &U) {
    return U.K == BufferUse::Allocate || U.K == BufferUse::Free;
  });
}

bool Turn::isSteady(const Expr *E, const ContextPoint &When) const {
  const Expr *Value = Facts.Values.of(E, When);
  // Region leaves out the variables of callees.
  return Facts.Mods.isInvariant(Value, Region) &&
         !anyPart(Value, [&](const Expr *Part) {
           if (Part->K != Expr::Address)
             return false;
           const Variable &V = Facts.Prog.Variables[Part->Id];
           return V.isAutomatic() && V.Owner != NoId && Callees.test(V.Owner);
         });
}

const ContextPoint *Turn::freeOf(const ContextPoint &Made, size_t First) const {
  for (const ContextPoint *When : drop_begin(Frees, First)) {
    const Expr *Pointer = When->At.Operation->as<Free>()->Pointer;
    const Expr *Value = Facts.Values.of(Pointer, *When);
    if (const ContextPoint *Source = Facts.Values.allocationOf(Value);
        Source ? Source == &Made
               : Facts.Pointers.buffers(Value).test(
                     Made.At.Operation->as<Allocate>()->Object))
      return When;
  }
  return nullptr;
}

void Turn::apply(const ContextPoint &When, bool OnlyFrees) {
  const Op &O = *When.At.Operation;
  if (!managesMemory(Facts.Uses.of(O)))
    return;
  // A container's allocator asks only whether the size is 0.
  OnlyFrees |= O.IsConditional && Facts.Prog.Functions[When.At.In].Text;
  const ContextPoint *Kept = Facts.Values.keep(When);
  if (O.as<Free>())
    Frees.push_back(Kept);
  else if (O.as<Allocate>() && !OnlyFrees)
    Allocations.push_back(Kept);
  for (const FunctionId F : Facts.Pointers.callees(O))
    if (!When.isIn(F))
      walk({{F, &Facts.Prog.Functions[F].Body}, Kept}, OnlyFrees);
}

void Turn::walk(const ContextPoint &Start, bool OnlyFrees) {
  const FunctionId In = Start.At.In;
  const Stmt &S = *Start.At.Statement;
  if (!managesMemory(Facts.Uses.all(S)))
    return;
  for (const Op &O : S.Ops)
    apply({{In, &S, &O}, Start.Caller}, OnlyFrees);

  const bool Chooses = S.K == Stmt::If || S.K == Stmt::Switch;
  if (Chooses) {
    const bool HasSteadyInputs = all_of(
        S.Inputs, [&](const Expr *Input) { return isSteady(Input, Start); });
    const bool TestsPointer =
        any_of(S.Ops, [](const Op &O) { return O.as<Compare>(); });
    // What grows on demand, or fails, does not do so on each turn.
    if (!HasSteadyInputs ||
        (!TestsPointer && (S.Inputs.empty() || !S.Ops.empty())))
      return;
    OnlyFrees |= TestsPointer;
  }
  const size_t EarlierAllocations = Allocations.size();
  const size_t EarlierFrees = Frees.size();
  for (const Stmt &Child : S.Children) {
    const bool IsErrorPath = Chooses && OnlyFrees && mayLeave(Child);
    if (!IsErrorPath)
      walk({{In, &Child}, Start.Caller}, OnlyFrees);
    // `if (n <= capacity) return;` guards the rest as an `else` would.
    if (Child.K == Stmt::If && mayLeave(Child) &&
        any_of(Child.IfTrue, [&](const Inequality &Known) {
          return !constantValue(Known.Less) && !constantValue(Known.Greater) &&
                 !(isSteady(Known.Less, Start) &&
                   isSteady(Known.Greater, Start));
        }))
      break;
  }
  // An inner loop answers for its own turns.
  if (S.isLoop())
    Allocations.erase(std::remove_if(Allocations.begin() + EarlierAllocations,
                                     Allocations.end(),
                                     [&](const ContextPoint *Made) {
                                       return freeOf(*Made, EarlierFrees);
                                     }),
                      Allocations.end());
}

static void checkLoop(Analysis &Facts, FunctionId In, const Stmt &Loop,
                      std::vector<Finding> &Findings) {
  const UseList &Uses = Facts.Uses.all(Loop);
  if (!buffersOf(Uses, BufferUse::Allocate)
           .intersects(buffersOf(Uses, BufferUse::Free)))
    return;
  // A loop over devices has one turn for each.
  if (Facts.mayRun(Loop, [](const Op &O) {
        return O.is(Event::ResetDevice) ||
               (O.is(Event::SetDevice) && !constantValue(O.as<Event>()->Value));
      }))
    return;
  if (const auto &Counter = Loop.Counter) {
    const auto First = Facts.Values.constant(Counter->First, {{In, &Loop}});
    const auto Limit = Facts.Values.constant(Counter->Limit, {{In, &Loop}});
    if (First && Limit && *Limit < *First + MinTurns)
      return;
  }

  const Turn Each(Facts, In, Loop);
  for (const ContextPoint *Made : Each.Allocations) {
    const Allocate &Allocated = *Made->At.Operation->as<Allocate>();
    const ContextPoint *Freed = Each.freeOf(*Made);
    // `new` does not say its size, which is that of its type.
    const Expr *Bytes = Allocated.Bytes;
    const bool IsNew =
        Facts.Prog.nameOf(Facts.Prog.Functions[Made->At.In]) == "operator new";
    if (!Freed || !(IsNew || Each.isSteady(Bytes, *Made)))
      continue;
    const ContextPoint *InLoop = Made;
    while (InLoop->Caller)
      InLoop = InLoop->Caller;
    const BufferSet Buffer = setOf(Allocated.Object);
    Finding &Found = Findings.emplace_back();
    Found.Loc = Facts.Pointers.locate(InLoop->At);
    Found.Message = eitherName(Facts, Buffer) +
                    " is allocated and freed on each turn of a loop";
    if (InLoop != Made)
      noteAllocations(Facts, Buffer, Found);
    Found.Notes.push_back({Facts.Pointers.locate(Freed->At), "freed here"});
  }
}

static std::vector<Finding> check(Context &Shared) {
  std::vector<Finding> Findings;
  for (FunctionId In = 0; In < Shared.Facts.Prog.Functions.size(); ++In)
    if (const Function &F = Shared.Facts.Prog.Functions[In]; F.isEditable())
      forEachStmt(F.Body, [&](const Stmt &S) {
        if (S.isLoop())
          checkLoop(Shared.Facts, In, S, Findings);
      });
  return Findings;
}

extern const Rule ManagedAllocationInLoop{
    "managed-allocation-in-loop",
    "Managed memory is allocated and freed on each turn of a loop",
    "Each turn pays for the allocation, faults all its pages in again, and "
    "waits for the device at the free. Allocate once, before the loop.",
    check};

} // namespace memshift::lint
