//===- ModAnalysis.cpp - What a stretch of code may assign ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Core/ModAnalysis.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

void ModSet::add(const ModSet &Other) {
  Indirect |= Other.Indirect;
  for (const auto &[Var, Ops] : Other.Direct)
    Direct[Var].append(Ops);
}

bool ModSet::declares(VariableId Var) const {
  const auto Found = Direct.find(Var);
  return Found != Direct.end() && any_of(Found->second, [](const Op *O) {
           return O->call() ||
                  (O->as<Assign>() && O->as<Assign>()->IsDeclaration);
         });
}

ModAnalysis::ModAnalysis(const Program &Prog, const PointsTo &Pointers)
    : Prog(Prog), Pointers(Pointers) {
  for (const Site &At : Pointers.sites()) {
    const Function::Target Runs = Prog.Functions[At.In].Runs;
    if (const auto *Assigned = At.Operation->as<Assign>();
        Assigned && Runs != Function::Host)
      StoredByDevice |= Pointers.targets(Assigned->Target);
    if (At.Operation->as<Transfer>())
      for (const Operand &End : At.Operation->operands())
        if (writes(End.How))
          StoredByDevice |= Pointers.widen(Pointers.targets(End.Pointer));
    if (const auto *Called = At.Operation->as<Call>();
        Called && Called->IsSpawned)
      append_range(Threads, Pointers.callees(*At.Operation));
  }
  summarize();
  for (const Root &R : Pointers.roots())
    if (R.K == Root::External)
      for (const CellId Cell : byCalling(R.F))
        if (const Variable *V = Pointers.variableOf(Cell);
            V && V->Kind == Variable::Global)
          SetByCallbacks.set(Cell);
  if (!SetByCallbacks.empty())
    summarize();
}

/// A pointer in managed memory that only the host sets is like any other.
bool ModAnalysis::isVolatile(const Expr *Load, CellId Cell) const {
  const Variable *V = Pointers.variableOf(Cell);
  if (Load->has(Expr::IsPointer) && V && V->Space == Memory::Managed &&
      !Pointers.escapeOf(Pointers.objectOf(Cell)))
    return Pointers.overlaps(StoredByDevice, Cell);
  return Pointers.isVolatile(Cell);
}

/// Whether Size bytes at Address may be in other fields than the one that the
/// address is known by, as those of `(char *)&header` are. Size is 0 if
/// unknown.
static bool maySpanFields(const Expr *Address, int64_t Size) {
  if (Address->K == Expr::Cast)
    return true;
  while (Address->K == Expr::Index)
    Address = Address->base();
  return Address->K != Expr::Field && Size <= 1;
}

void ModAnalysis::addOwn(const Op &O, ModSet &Into) const {
  auto Store = [&](const Expr *Target) {
    if (Target->K == Expr::Address)
      Into.Direct[Target->Id].push_back(&O);
    else
      Into.Indirect |= Pointers.targets(Target);
  };
  auto Write = [&](ArrayRef<Operand> Operands) {
    for (const Operand &End : Operands)
      if (writes(End.How))
        Into.Indirect |= Pointers.widen(Pointers.targets(End.Pointer));
  };
  if (O.is(Event::Other) || Pointers.isOpaque(O))
    Into.Indirect |= SetByCallbacks;
  if (const auto *Assigned = O.as<Assign>()) {
    Store(Assigned->Target);
  } else if (const auto *Allocated = O.as<Allocate>()) {
    Store(Allocated->Target);
  } else if (O.call() && O.call()->Result != NoId) {
    Into.Direct[O.call()->Result].push_back(&O);
  } else if (const auto *Touched = O.as<Access>();
             Touched && writes(Touched->How)) {
    const int64_t Size =
        Touched->Bytes ? constantValue(Touched->Bytes).value_or(0) : 0;
    const CellSet &Cells = Pointers.targets(Touched->Pointer);
    // A record of two ints has the size of a pointer too.
    const bool MayBeOneValue = Touched->Holds == Access::Numbers
                                   ? !maySpanFields(Touched->Pointer, Size)
                                   : Size == sizeof(void *);
    Into.Indirect |= MayBeOneValue ? Cells : Pointers.widen(Cells);
    if (MayBeOneValue && Touched->Holds != Access::Numbers)
      for (const CellId Cell : Cells)
        if (Pointers.contents(setOf(Cell)).empty())
          Into.Indirect |= Pointers.widen(setOf(Cell));
  } else if (const auto *Moved = O.as<Transfer>()) {
    Write(Moved->Operands);
  } else if (const auto *Work = O.as<LibraryCall>()) {
    Write(Work->Operands);
  }
}

/// Whether Object is a temporary whose address only parameters ever hold.
static bool isOnlyPassed(const PointsTo &Pointers, VariableId Object) {
  const ArrayRef<Variable> Variables = Pointers.program().Variables;
  return Object < Variables.size() &&
         Variables[Object].Kind == Variable::Local &&
         Variables[Object].Name.empty() &&
         all_of(
             Pointers.holders(Object),
             [&](VariableId Holder) {
               return Variables[Holder].Kind == Variable::Parameter &&
                      Pointers.holders(Holder).empty();
             });
}

/// The summary of `dim3(n)` has the temporaries of all the program's launches,
/// but each call writes only the one that it is given.
void ModAnalysis::addCall(const Call &C, FunctionId Callee,
                          ModSet &Into) const {
  const CellSet &Summary = byCalling(Callee);
  // A virtual method gets its `this` from the table, and not from an argument.
  Into.Indirect |= C.Method.empty() ? Summary - OnlyPassed : Summary;
  for (const Expr *Argument : C.Arguments)
    for (const VariableId Object : Pointers.objects(Argument))
      Into.Indirect |= Summary & OnlyPassedIn.lookup(Object);
}

/// Finds what a call of each function may change, callees first.
void ModAnalysis::summarize() {
  CellSet Seen;
  ByComponent.assign(Pointers.components().size(), {});
  for (const auto [Cycle, Summary] :
       zip_equal(Pointers.components(), ByComponent)) {
    ModSet All;
    for (const FunctionId F : Cycle.Members)
      for (const Site &At : Pointers.sitesIn(F)) {
        addOwn(*At.Operation, All);
        for (const FunctionId Callee : Pointers.callees(*At.Operation))
          addCall(*At.Operation->call(), Callee, All);
      }
    for (const VariableId Var : make_first_range(All.Direct))
      if (!Prog.Variables[Var].isAutomatic())
        All.Indirect.set(Pointers.cell(Var));
    for (const CellId Cell : All.Indirect - Seen)
      if (isOnlyPassed(Pointers, Pointers.objectOf(Cell))) {
        OnlyPassed.set(Cell);
        OnlyPassedIn[Pointers.objectOf(Cell)].set(Cell);
      }
    Seen |= All.Indirect;
    Summary = std::move(All.Indirect);
  }
}

ModSet ModAnalysis::in(ArrayRef<Op> Ops) {
  ModSet Found;
  for (const Op &O : Ops) {
    addOwn(O, Found);
    if (O.as<Call>())
      for (const FunctionId Callee : Pointers.callees(O))
        addCall(*O.call(), Callee, Found);
    if (O.is(Event::JoinThread))
      for (const FunctionId Thread : Threads)
        Found.Indirect |= byCalling(Thread);
  }
  return Found;
}

const ModSet &ModAnalysis::in(const Stmt &S) {
  if (const auto Known = ByStmt.find(&S); Known != ByStmt.end())
    return Known->second;
  ModSet Found = in(S.Ops);
  for (const Stmt &Child : S.Children)
    Found.add(in(Child));
  return ByStmt[&S] = std::move(Found);
}

ModSet ModAnalysis::from(const Stmt &Start, const Stmt &Scope) {
  ModSet Found = in(Start);
  const auto Path = pathTo(Start, Scope);
  for (const auto [Outer, Inner] : zip(Path, drop_begin(Path))) {
    const ArrayRef<Stmt> Siblings = Outer->Children;
    const size_t Position = Inner - Siblings.data();
    const bool MayGoBack =
        Outer->isLoop() ||
        any_of(Siblings.take_front(Position), [](const Stmt &S) {
          return anyStmt(
              S, [](const Stmt &Part) { return Part.K == Stmt::Label; });
        });
    for (const Stmt &Later :
         MayGoBack ? Siblings : Siblings.drop_front(Position + 1))
      Found.add(in(Later));
  }
  return Found;
}

bool ModAnalysis::changesIndirectly(const ModSet &Region,
                                    VariableId Var) const {
  const CellId Cell = Pointers.cell(Var);
  return Pointers.isVolatile(Cell) || Pointers.overlaps(Region.Indirect, Cell);
}

bool ModAnalysis::changes(const ModSet &Region, const CellSet &Cells) const {
  return any_of(Cells, [&](CellId Cell) {
    return Pointers.overlaps(Region.Indirect, Cell) ||
           Region.Direct.contains(Pointers.objectOf(Cell));
  });
}

bool ModAnalysis::isInvariant(const Expr *E, const ModSet &Region) const {
  return !anyPart(E, [&](const Expr *Part) {
    if (Part->K == Expr::Address || Part->K == Expr::Named)
      return Region.declares(Part->Id);
    if (Part->K != Expr::Load)
      return Part->K == Expr::Unknown || Part->K == Expr::Outside ||
             Part->K == Expr::Select;
    CellSet Cells = Pointers.targets(Part->base());
    if (Part->Size == 1 && !Part->has(Expr::IsPointer) &&
        maySpanFields(Part->base(), 1))
      Cells = Pointers.widen(Cells);
    return changes(Region, Cells) ||
           any_of(Cells, [&](CellId Cell) { return isVolatile(Part, Cell); });
  });
}

SmallVector<const Stmt *, 8> pathTo(const Stmt &Target, const Stmt &Scope) {
  if (&Target == &Scope)
    return {&Scope};
  for (const Stmt &Child : Scope.Children)
    if (auto Path = pathTo(Target, Child); !Path.empty()) {
      Path.insert(Path.begin(), &Scope);
      return Path;
    }
  return {};
}

static bool mayLeave(const Stmt &S, bool ByBreak, bool ByContinue) {
  if (S.K == Stmt::Return || S.K == Stmt::Goto ||
      (S.K == Stmt::Break && ByBreak) || (S.K == Stmt::Continue && ByContinue))
    return true;
  ByBreak &= S.K != Stmt::Loop && S.K != Stmt::Switch;
  ByContinue &= S.K != Stmt::Loop;
  return any_of(S.Children, [&](const Stmt &Child) {
    return mayLeave(Child, ByBreak, ByContinue);
  });
}

bool mayLeave(const Stmt &S) { return mayLeave(S, true, true); }

static bool mayEnter(const Stmt &S, bool ByCase) {
  if (S.K == Stmt::Label ||
      (ByCase && (S.K == Stmt::Case || S.K == Stmt::Default)))
    return true;
  return any_of(S.Children, [&](const Stmt &Child) {
    return mayEnter(Child, ByCase && S.K != Stmt::Switch);
  });
}

bool mayEnter(const Stmt &S) { return mayEnter(S, true); }

bool endsProgram(const Stmt &S) {
  for (const Op &O : S.Ops)
    if (O.is(Event::Exit) && !O.IsConditional)
      return true;
  if (S.K == Stmt::Block)
    for (const Stmt &Child : S.Children) {
      if (endsProgram(Child))
        return true;
      if (mayLeave(Child))
        break;
    }
  return false;
}

bool mustRun(const Stmt &S, function_ref<bool(const Op &)> Predicate) {
  if (any_of(S.Ops,
             [&](const Op &O) { return !O.IsConditional && Predicate(O); }))
    return true;
  if (S.K != Stmt::Block && (S.K != Stmt::Loop || S.isLoop()))
    return false;
  for (const Stmt &Child : S.Children) {
    if (mustRun(Child, Predicate))
      return true;
    if (mayLeave(Child))
      break;
  }
  return false;
}

} // namespace memshift
