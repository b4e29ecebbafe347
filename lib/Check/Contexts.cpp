//===- Contexts.cpp - Points-to sets for one call of a function -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Check/Contexts.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift::check {

/// All contexts together are at most this many times the program's size.
static constexpr size_t MaxGrowth = 32;
static constexpr size_t MinBudget = 1 << 18;

Contexts::Contexts(const Program &Prog, const PointsTo &Pointers,
                   ObjectSet Checked)
    : Prog(Prog), Pointers(Pointers), Checked(std::move(Checked)),
      Variables(Prog.Functions.size()), Definitions(Prog.Functions.size()),
      Sizes(Prog.Functions.size(), 1), Budget(MinBudget) {
  SmallVector<VariableId> Work;
  for (const VariableId Object : this->Checked)
    Work.push_back(Object);
  while (!Work.empty())
    if (const VariableId Object = Work.pop_back_val();
        Relevant.test_and_set(Object))
      append_range(Work, Pointers.holders(Object));
  findDefinitions();
}

/// Where O stores a pointer, unless that is the result of a call.
static const Expr *targetOf(const Op &O) {
  if (const auto *Made = O.as<Allocate>())
    return Made->Target;
  const auto *Assigned = O.as<Assign>();
  return Assigned && Assigned->Value ? Assigned->Target : nullptr;
}

void Contexts::findDefinitions() {
  for (const VariableId Id : Relevant)
    if (const Variable &V = Prog.Variables[Id];
        V.isAutomatic() && V.Owner != NoId &&
        !Pointers.isVolatile(Pointers.cell(Id)))
      Private.set(Id);
  forEachSite(Prog, [&](const Site &At) {
    const Op &O = *At.Operation;
    ++Sizes[At.In];
    Budget += MaxGrowth;
    if (O.call() && O.call()->Result != NoId && Private.test(O.call()->Result))
      Definitions[At.In].push_back(&O);
    const Expr *Target = targetOf(O);
    if (!Target || (O.as<Assign>() &&
                    relevant(Pointers.targets(O.as<Assign>()->Value)).empty()))
      return;
    if (all_of(basesOf(Target), [&](const Expr *Base) {
          return Base->K == Expr::Address &&
                 Prog.Variables[Base->Id].Owner == At.In;
        }))
      return Definitions[At.In].push_back(&O);
    for (const CellId Cell : Pointers.targets(Target))
      Private.reset(Pointers.objectOf(Cell));
  });
  for (const VariableId Id : Private)
    Variables[Prog.Variables[Id].Owner].push_back(Id);
}

CellSet Contexts::relevant(const CellSet &Cells) const {
  CellSet Found;
  for (const CellId Cell : Cells)
    if (Relevant.test(Pointers.objectOf(Cell)))
      Found.set(Cell);
  return Found;
}

ObjectSet Contexts::checkedIn(const CellSet &Cells) const {
  ObjectSet Found;
  for (const CellId Cell : Cells)
    if (Checked.test(Pointers.objectOf(Cell)))
      Found.set(Pointers.objectOf(Cell));
  return Found;
}

CellSet Contexts::contents(const Context &In, const CellSet &Cells) const {
  CellSet Found;
  CellSet Shared;
  for (const CellId Cell : Cells) {
    const auto Known = In.Store.find(Pointers.objectOf(Cell));
    if (Known == In.Store.end()) {
      Shared.set(Cell);
      continue;
    }
    const int64_t Wanted = Pointers.offsetOf(Cell);
    for (const auto &[Offset, Value] : Known->second)
      if (Offset == Wanted || Offset == Expr::AnyOffset ||
          Wanted == Expr::AnyOffset)
        Found |= Value;
  }
  if (!Shared.empty())
    Found |= relevant(Pointers.contents(Shared));
  return Found;
}

CellSet Contexts::targets(const Context &In, const Expr *Pointer) const {
  if (Pointer->K == Expr::Load && Pointer->has(Expr::IsPointer))
    return contents(In, targets(In, Pointer->base()));
  if (Pointer->K == Expr::Field)
    return Pointers.shift(targets(In, Pointer->base()), Pointer->Value);
  if (Pointer->has(Expr::IsNode))
    return targets(In, Pointer->base()) & Pointers.targets(Pointer);
  if (Pointer->isDerived())
    return targets(In, Pointer->base());
  if (Pointer->K != Expr::Select)
    return relevant(Pointers.targets(Pointer));
  CellSet Found;
  for (const Expr *Choice : Pointer->Operands)
    Found |= targets(In, Choice);
  return Found;
}

ObjectSet Contexts::objects(const Context &In, const Expr *Pointer) const {
  return checkedIn(targets(In, Pointer));
}

ObjectSet Contexts::reachable(const Context &In, const Expr *Pointer) const {
  CellSet Cells = targets(In, Pointer);
  for (bool Grew = true; Grew;)
    Grew = Cells |= contents(In, Pointers.widen(Cells));
  return checkedIn(Cells);
}

CellSet Contexts::returned(Context &In, const Op &O) {
  CellSet Found;
  for (const FunctionId F : Pointers.callees(O)) {
    const VariableId Result = Prog.Functions[F].Result;
    if (Result == NoId)
      continue;
    // A recursive call has no answer yet.
    const Context &Called = callee(In, O, F);
    Found |= contents(Called.IsSolved ? Called : Context(),
                      setOf(Pointers.cell(Result)));
  }
  return Found;
}

/// Gives whether the store grew.
bool Contexts::define(Context &In, const Op &O) {
  const CellSet Into = O.call() ? setOf(Pointers.cell(O.call()->Result))
                                : targets(In, targetOf(O));
  if (Into.empty())
    return false;
  CellSet Value;
  if (const auto *Made = O.as<Allocate>())
    Value = relevant(setOf(Pointers.cell(Made->Object)));
  else
    Value = O.call() ? returned(In, O) : targets(In, O.as<Assign>()->Value);
  bool Grew = false;
  for (const CellId Cell : Into)
    if (Private.test(Pointers.objectOf(Cell)))
      Grew |= In.Store[Pointers.objectOf(Cell)][Pointers.offsetOf(Cell)] |=
          Value;
  return Grew;
}

void Contexts::solve(Context &In) {
  for (const VariableId Id : Variables[In.F])
    In.Store.try_emplace(Id);
  for (bool Grew = true; Grew;) {
    Grew = false;
    In.Callees.clear();
    for (const Op *O : Definitions[In.F])
      Grew |= define(In, *O);
  }
  In.IsSolved = true;
}

Context &Contexts::find(FunctionId F, Store Entry) {
  std::vector<int64_t> Key{F};
  for (const auto &[Object, Fields] : Entry) {
    append_values(Key, Object, Fields.size());
    for (const auto &[Offset, Value] : Fields) {
      append_values(Key, Offset, Value.count());
      for (const CellId Cell : Value)
        Key.push_back(Cell);
    }
  }
  Context *&Known = ByEntry[std::move(Key)];
  if (!Known) {
    Known = &All.emplace_back(Context{F, std::move(Entry)});
    Budget -= std::min(Budget, Sizes[F]);
    solve(*Known);
  }
  return *Known;
}

Context &Contexts::merged(FunctionId F) {
  Store Entry;
  for (const VariableId Parameter : Prog.Functions[F].Parameters)
    if (Private.test(Parameter))
      Entry[Parameter][0] =
          relevant(Pointers.contents(setOf(Pointers.cell(Parameter))));
  return find(F, std::move(Entry));
}

Context &Contexts::external(FunctionId F) { return find(F, {}); }

Context &Contexts::callee(Context &Caller, const Op &O, FunctionId F) {
  if (Context *Known = Caller.Callees.lookup({&O, F}))
    return *Known;
  Store Entry;
  SmallVector<CellSet> Work;
  for (const auto [Parameter, Argument] :
       zip(Prog.Functions[F].Parameters, O.call()->Arguments))
    if (CellSet Value = targets(Caller, Argument); !Value.empty()) {
      if (Private.test(Parameter))
        Entry[Parameter][0] = Value;
      Work.push_back(std::move(Value));
    }
  for (ObjectSet Seen; !Work.empty();)
    for (const CellId Cell : Work.pop_back_val())
      if (const auto Held = Caller.Store.find(Pointers.objectOf(Cell));
          Held != Caller.Store.end() && Seen.test_and_set(Held->first)) {
        auto &Fields = Entry[Held->first];
        for (const auto &[Offset, Value] : Held->second) {
          Fields[Offset] |= Value;
          Work.push_back(Value);
        }
      }
  Context &Found = Budget == 0 ? merged(F) : find(F, std::move(Entry));
  Caller.Callees[{&O, F}] = &Found;
  return Found;
}

static void addOnce(std::vector<MemoryAccess> &List, MemoryAccess New) {
  if (!New.Objects.empty() && New.How != Mode::None && !is_contained(List, New))
    List.push_back(std::move(New));
}

std::vector<MemoryAccess> Contexts::ownAccesses(const Context &In,
                                                const Op &O) const {
  std::vector<MemoryAccess> Found;
  if (const auto *Touched = O.as<Access>())
    for (const Expr *Base : basesOf(Touched->Pointer))
      addOnce(Found, {objects(In, Base), Touched->How});
  return Found;
}

void Contexts::forEachOpFrom(Context &Start,
                             function_ref<void(Context &, const Op &)> Visit) {
  DenseSet<const Context *> Seen{&Start};
  for (SmallVector<Context *> Work{&Start}; !Work.empty();) {
    Context &In = *Work.pop_back_val();
    forEachOp(Prog.Functions[In.F].Body, [&](const Op &O) {
      Visit(In, O);
      for (const FunctionId F : Pointers.callees(O))
        if (Context &Called = callee(In, O, F); Seen.insert(&Called).second)
          Work.push_back(&Called);
    });
  }
}

const std::vector<MemoryAccess> &Contexts::footprint(Context &Kernel) {
  const auto [Entry, IsNew] = Footprints.try_emplace(&Kernel);
  std::vector<MemoryAccess> &Found = Entry->second;
  if (IsNew)
    forEachOpFrom(Kernel, [&](const Context &In, const Op &O) {
      // A kernel may run on any part of an array.
      for (const MemoryAccess &Own : ownAccesses(In, O))
        addOnce(Found, {Own.Objects, keepingOldBytes(Own.How)});
    });
  return Found;
}

std::vector<MemoryAccess> Contexts::deviceAccesses(Context &In, const Op &O) {
  std::vector<MemoryAccess> Found;
  if (O.as<Launch>()) {
    for (const FunctionId Kernel : Pointers.callees(O))
      append_range(Found, footprint(callee(In, O, Kernel)));
    return Found;
  }
  for (const Operand &Given : O.operands())
    for (const Expr *Base : basesOf(Given.Pointer)) {
      // A library follows the pointers in a table or an iterator.
      ObjectSet Held;
      if (O.as<LibraryCall>() && Given.Type != NoId)
        Held = checkedIn(contents(In, Pointers.widen(targets(In, Base))));
      addOnce(Found,
              {objects(In, Base),
               Held.empty() ? Given.How : std::min(Given.How, Mode::Read)});
      addOnce(Found, {std::move(Held), Given.How});
    }
  return Found;
}

} // namespace memshift::check
