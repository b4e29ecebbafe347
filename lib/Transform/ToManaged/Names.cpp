//===- Names.cpp - One name for two twins ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The second allocation of two twins can always become `second = first`. Where
// the first can be named at each use of the second, the second goes altogether.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Symbolic/ExprMaterializer.h"
#include "Edit/Layout.h"
#include "Transform/Common/Signatures.h"
#include "Transform/Common/StatusUse.h"
#include "Transform/ToManaged/Plan.h"

using namespace llvm;

namespace memshift::to_managed {
namespace {

class NameWriter {
public:
  explicit NameWriter(RewriteContext &Out)
      : Out(Out), Facts(Out.Facts), Prog(Facts.Prog), Edits(Out.Edits) {}

  void run();

private:
  struct Renaming {
    std::string To;
    BufferSet For;
  };

  const Expr *valueOf(VariableId Var) const {
    return Facts.Uses.pool().loadPointer(Facts.Uses.pool().address(Var));
  }
  bool holdsOnly(VariableId Var, BufferId Buffer) const;
  bool isSetOnlyBy(VariableId Var, const Op *Allocation) const;
  bool isNeverNull(VariableId Parameter, unsigned Depth = 0) const;
  bool movesAlone(VariableId First, VariableId Second) const;
  bool mayShowNull(const BufferSet &Targets,
                   function_ref<bool(const Expr *)> IsLoad) const;
  bool canRename(VariableId Old, VariableId New) const;

  std::optional<std::string> firstAt(const Merge &M, const Expr *&First) const;
  void dropAllocation(const Merge &M);
  void writeAlias(const Merge &M, const Expr *First, StringRef Text);
  bool unify(const Merge &M, VariableId First);
  bool unifyMembers(const Merge &M);
  void unifyParameters();
  void removeDeadParameters();

  RewriteContext &Out;
  Analysis &Facts;
  const Program &Prog;
  EditSet &Edits;
  std::map<VariableId, Renaming> Renamed;
  /// The variables whose declarations go.
  std::map<VariableId, BufferSet> Undeclared;
  /// The variables that others have been renamed to.
  std::set<VariableId> Needed;
};

} // namespace

bool NameWriter::holdsOnly(VariableId Var, BufferId Buffer) const {
  const Expr *Value = valueOf(Var);
  return !Facts.Pointers.mayBeUnseen(Value) && Out.Proven.isAtStart(Value) &&
         Facts.Pointers.buffers(Value).test(Buffer) &&
         all_of(membersOf(Facts.Pointers.targets(Value)), [&](CellId Cell) {
           return !Facts.Pointers.variableOf(Cell) ||
                  Facts.Pointers.objectOf(Cell) == Buffer;
         });
}

/// Whether O may write any of Cells as bytes, as `memset(&p, 0, sizeof p)`
/// does.
static bool writesAsBytes(const PointsTo &Pointers, const Op &O,
                          const CellSet &Cells) {
  const auto *Touched = O.as<Access>();
  return Touched && Touched->Holds != Access::Numbers &&
         Touched->How == Mode::Overwrite && !Touched->Object &&
         Pointers.targets(Touched->Pointer).intersects(Cells);
}

/// Whether the variable has no value but that of one allocation, or of its
/// caller.
bool NameWriter::isSetOnlyBy(VariableId Var, const Op *Allocation) const {
  const CellId Cell = Facts.Pointers.cell(Var);
  const IdSet Objects = Facts.Pointers.buffers(valueOf(Var)) | setOf(Var);
  return none_of(Facts.Index.sitesOn(Objects), [&](const Site &At) {
    const Op &O = *At.Operation;
    if (const auto *Compared = O.as<Compare>())
      return Allocation && Compared->Left->loadedVariable() == Var &&
             O.Loc < Allocation->Loc;
    const auto *Assigned = O.as<Assign>();
    const bool Sets =
        Assigned || O.as<Allocate>()
            ? Facts.Pointers.targets(O.pointers().front()).test(Cell)
            : writesAsBytes(Facts.Pointers, O, setOf(Cell));
    if (!Sets || &O == Allocation)
      return false;
    const bool IsAllocations =
        Allocation && any_of(At.Statement->Ops, [&](const Op &Other) {
          return &Other == Allocation;
        });
    return !IsAllocations &&
           !(Assigned && Assigned->IsDeclaration &&
             (!Assigned->Value || Assigned->Value->K == Expr::Null));
  });
}

/// Whether each caller passes a block, and not null, for a parameter that is
/// never assigned.
bool NameWriter::isNeverNull(VariableId Parameter, unsigned Depth) const {
  static constexpr unsigned MaxDepth = 4;
  if (!Facts.Pointers.mayBeNull(valueOf(Parameter)))
    return true;
  const Variable &V = Prog.Variables[Parameter];
  if (V.Kind != Variable::Parameter || V.IsReassigned || Depth == MaxDepth ||
      Facts.Pointers.outsideCallOf(V.Owner))
    return false;
  const std::vector<VariableId> &All = Prog.Functions[V.Owner].Parameters;
  const size_t Index = find(All, Parameter) - All.begin();
  return all_of(Facts.Pointers.callers(V.Owner), [&](const Site &At) {
    if (Index >= At.Operation->call()->Arguments.size())
      return false;
    const Expr *Given = At.Operation->call()->Arguments[Index]->withoutCasts();
    return Out.Proven.allocationOf(Out.Proven.of(Given, {At})) ||
           (Given->loadedVariable() != NoId &&
            isNeverNull(Given->loadedVariable(), Depth + 1));
  });
}

/// Whether one of two fields may be set without the other, by name or through a
/// pointer. Twin allocations, a constructor's nulls and copies of the whole
/// object keep them in step.
bool NameWriter::movesAlone(VariableId First, VariableId Second) const {
  std::array<CellSet, 2> Cells;
  std::set<const Stmt *> Allocating;
  for (const Merge &M : Out.Planned.Merges) {
    const Expr *Holders[] = {holderOf(Facts, M.Pair->Host),
                             holderOf(Facts, M.Pair->Device)};
    if (Prog.memberOf(Holders[0]) != First ||
        Prog.memberOf(Holders[1]) != Second)
      continue;
    Cells[0] |= Facts.Pointers.targets(Holders[0]);
    Cells[1] |= Facts.Pointers.targets(Holders[1]);
    for (const BufferId Buffer : M.buffers())
      Allocating.insert(Facts.Allocations.at(Buffer).Statement);
  }
  auto Sets = [&](const Op &O, bool IsSecond) {
    if (!O.as<Assign>() && !O.as<Allocate>())
      return false;
    const Expr *Target = O.pointers().front();
    return Prog.memberOf(Target) == (IsSecond ? Second : First) ||
           Facts.Pointers.targets(Target).intersects(Cells[IsSecond]);
  };
  return any_of(Facts.Sites, [&](const Site &At) {
    const Op &O = *At.Operation;
    // A fill of more than a pointer is one of the whole object.
    if (writesAsBytes(Facts.Pointers, O, Cells[0] | Cells[1]) &&
        !Allocating.contains(At.Statement)) {
      const Expr *Bytes = O.as<Access>()->Bytes;
      return !Bytes ||
             constantValue(Bytes).value_or(0) <= int64_t(sizeof(void *));
    }
    const bool IsSecond = Sets(O, true);
    if ((!IsSecond && !Sets(O, false)) || Allocating.contains(At.Statement))
      return false;
    const auto *Assigned = O.as<Assign>();
    if (!Assigned)
      return true;
    if (!Assigned->Value ||
        (Assigned->Value->K == Expr::Null && !At.Statement->Text))
      return false;
    // The parts of a copy of the whole have no names.
    return (Prog.memberOf(Assigned->Target) != NoId &&
            Prog.Functions[At.In].Text) ||
           none_of(At.Statement->Ops, [&](const Op &Other) {
             return &Other != &O && Sets(Other, !IsSecond);
           });
  });
}

/// Whether the program could see that a pointer is still null, which its twin
/// is not. IsLoad knows the loads of the pointer, which point into Targets.
bool NameWriter::mayShowNull(const BufferSet &Targets,
                             function_ref<bool(const Expr *)> IsLoad) const {
  return any_of(Facts.Index.sitesOn(Targets), [&](const Site &At) {
    const Op &O = *At.Operation;
    const Stmt &S = *At.Statement;
    const UseList &Uses = Facts.Uses.all(S);
    const bool GuardsFree =
        S.K == Stmt::If && S.Children.size() == 1 && S.Ops.size() <= 2 &&
        !anyStmt(S.Children.front(),
                 [](const Stmt &Part) {
                   return any_of(Part.Ops, [](const Op &Inner) {
                     return Inner.as<Assign>() || Inner.call() ||
                            Inner.as<Event>();
                   });
                 }) &&
        !mayLeave(S) && !Uses.empty() &&
        buffersOtherThan(Uses, BufferUse::Free).empty();
    // To use the memory is no way to find out.
    if (GuardsFree || O.as<Free>() || O.as<Transfer>() || O.as<Access>())
      return false;
    return any_of(O.pointers(), [&](const Expr *Pointer) {
      return any_of(basesOf(Pointer), [&](const Expr *Base) {
        return IsLoad(Base) && Facts.Pointers.mayBeNull(Base) &&
               !Out.Proven.allocationOf(Out.Proven.of(Base, {At})) &&
               any_of(Facts.Index.sitesOn(Facts.Pointers.buffers(Base)),
                      [&](const Site &Test) {
                        const auto *Compared = Test.Operation->as<Compare>();
                        return Compared &&
                               (Test.Operation == &O ||
                                !IsLoad(Compared->Left)) &&
                               Facts.Pointers.buffers(Compared->Left)
                                   .intersects(Facts.Pointers.buffers(Base));
                      });
      });
    });
  });
}

bool NameWriter::canRename(VariableId Old, VariableId New) const {
  const Variable &V = Prog.Variables[Old];
  const std::string Name = unqualified(V.Name).str();
  // After `#define IP int *`, the star in `IP d, k;` would pass to k.
  const bool HidesStar =
      V.Declaration && !V.IsDeclaredAlone &&
      any_of(Prog.Names.referencesIn(
                 {V.Loc.File, V.Declaration.Begin, V.Loc.Offset}),
             [&](const Reference &Use) {
               return Prog.Names.Entities[Use.Target].K == Entity::Macro &&
                      !Prog.text({V.Loc.File, Use.Loc.Offset, V.Loc.Offset})
                           .contains('*');
             });
  return !V.Declarator.empty() && !HidesStar &&
         V.Declarator == Prog.Variables[New].Declarator &&
         none_of(Prog.InactiveBranches,
                 [&](const InactiveBranch &Branch) {
                   return Branch.mentions(Name);
                 }) &&
         all_of(V.Reads, [&](Location Read) {
           return Read && StringRef(Prog.Files[Read.File].Text)
                              .substr(Read.Offset)
                              .starts_with(Name);
         });
}

/// The first twin's pointer, as it can be named where the second is allocated.
std::optional<std::string> NameWriter::firstAt(const Merge &M,
                                               const Expr *&First) const {
  const Site &At = Facts.Allocations.at(M.dropped());
  ExprMaterializer Names(Facts, At.In, At.Operation->Loc);
  auto IsFirst = [&](const Expr *Pointer) {
    const Expr *Value = Out.Proven.of(Pointer, {At});
    return Out.Proven.allocationOf(Value) && Value->Id == M.Allocated;
  };
  for (const VariableId Id : Facts.Pointers.holders(M.Allocated))
    if (Names.canName(Id) && !Prog.Variables[Id].Declarator.empty() &&
        (IsFirst(valueOf(Id)) ||
         (Prog.Variables[Id].Kind == Variable::Parameter &&
          holdsOnly(Id, M.Allocated) && isSetOnlyBy(Id, nullptr) &&
          isNeverNull(Id)))) {
      First = valueOf(Id);
      return Prog.Variables[Id].Name;
    }
  // Else a field, as that allocation or a copy beside this one names it.
  SmallVector<const Expr *> Candidates;
  if (const Expr *Holder = holderOf(Facts, M.Allocated))
    Candidates.push_back(Facts.Uses.pool().loadPointer(Holder));
  for (const Site &Copy : M.Pair->Copies)
    for (const Expr *End : Copy.Operation->pointers())
      Candidates.push_back(basesOf(End).front());
  for (const Expr *Pointer : Candidates)
    if (std::optional<std::string> Text = Names.pointer(Pointer);
        Text && IsFirst(Pointer)) {
      First = Pointer;
      return Text;
    }
  return std::nullopt;
}

void NameWriter::dropAllocation(const Merge &M) {
  const Site &At = Facts.Allocations.at(M.dropped());
  const Allocate &Made = allocationOf(Facts, M.dropped());
  if (!Made.ReturnsPointer)
    Out.Remover.remove(At, Made.Text, M.buffers());
  else if (At.Statement->Ops.back().as<Assign>() &&
           !At.Statement->Ops.back().as<Assign>()->IsDeclaration)
    Out.Remover.remove(At.In, *At.Statement, M.buffers());
}

void NameWriter::writeAlias(const Merge &M, const Expr *First, StringRef Text) {
  const Site &At = Facts.Allocations.at(M.dropped());
  const Allocate &Made = allocationOf(Facts, M.dropped());
  const BufferSet For = M.buffers();
  Edits.noteDropped(Made.Text.Whole.Range, For);
  if (Made.ReturnsPointer)
    return Edits.replace(Made.Text.Whole.Range,
                         Made.TypeText.empty()
                             ? Text.str()
                             : ("(" + Made.TypeText + " *)" + Text).str(),
                         For);

  const StatusUse Form = formOf(Facts, At, Made.Text);
  const std::optional<std::string> Alias = aliasFor(Facts, At, First, Text);
  if (!Alias || !Form.isWholeStatement())
    return Out.fail(For, At,
                    "is allocated by a statement that cannot be made to take "
                    "its twin's pointer");
  Edits.replace(Form.Statement->Text.Range, *Alias, For);
}

/// Whether to drop the allocation at At loses nothing else of its statement.
static bool hasOwnStatement(const Site &At) {
  if (!At.Operation->as<Allocate>()->ReturnsPointer)
    return true;
  const Stmt &S = *At.Statement;
  const auto *Last = S.Ops.back().as<Assign>();
  return S.K == Stmt::Simple && S.Text && !S.IsMacro && Last &&
         (Last->IsDeclaration || all_of(S.Ops, [&](const Op &O) {
            return &O == At.Operation || &O == &S.Ops.back() || O.as<Access>();
          }));
}

bool NameWriter::unify(const Merge &M, VariableId First) {
  const Site &At = Facts.Allocations.at(M.dropped());
  const Expr *Holder = holderOf(Facts, M.dropped());
  if (First == NoId || !Holder || Holder->K != Expr::Address)
    return false;
  const VariableId Second = Holder->Id;
  const Variable &V = Prog.Variables[Second];
  const bool IsOwnStatement = hasOwnStatement(At);
  const Op *Setter = Prog.Variables[First].Kind == Variable::Parameter
                         ? nullptr
                         : Facts.Allocations.at(M.Allocated).Operation;
  if (!V.Declaration || V.IsExternal || !IsOwnStatement ||
      !holdsOnly(Second, M.dropped()) || !canRename(Second, First) ||
      mayShowNull(
          setOf(M.dropped()),
          [&](const Expr *Load) { return Load->loadedVariable() == Second; }) ||
      !isSetOnlyBy(Second, At.Operation) || !isSetOnlyBy(First, Setter))
    return false;
  auto CanName = [&](VariableId Id, VariableId InPlaceOf) {
    return all_of(Prog.Variables[InPlaceOf].Reads, [&](Location Read) {
      const auto Around = Facts.Index.functionsAt(Read);
      const FunctionId Owner = Prog.Variables[Id].Owner;
      return !Around.empty() &&
             ExprMaterializer(Facts, Owner == NoId ? Around.front() : Owner,
                              Read)
                 .canName(Id);
    });
  };
  if (!CanName(First, Second))
    return false;
  Renamed[Second] = {Prog.Variables[First].Name, M.buffers()};
  Undeclared[Second] = M.buffers();
  Needed.insert(First);
  // The host's name is the better one, if nothing else has it.
  const Variable &Kept = Prog.Variables[First];
  if (M.Allocated == M.Pair->Device && Kept.Kind == Variable::Local &&
      V.Kind == Variable::Local && !Kept.IsReassigned &&
      canRename(First, Second) && canTakeName(Prog, First, Second)) {
    Renamed.erase(Second);
    Renamed[First] = {V.Name, M.buffers()};
    Edits.replace({Kept.Loc.File, Kept.Loc.Offset,
                   unsigned(Kept.Loc.Offset + Kept.Name.size())},
                  V.Name, M.buffers());
  }
  return true;
}

/// Two fields become one if they are twins in every object of their class.
bool NameWriter::unifyMembers(const Merge &M) {
  const Expr *Holders[] = {holderOf(Facts, M.Allocated),
                           holderOf(Facts, M.dropped())};
  const VariableId First = Prog.memberOf(Holders[0]);
  const VariableId Second = Prog.memberOf(Holders[1]);
  if (First == NoId || Second == NoId || M.Allocated != M.Pair->Host ||
      Prog.Variables[Second].IsReassigned || movesAlone(First, Second) ||
      !Prog.Variables[Second].Declaration || !canRename(Second, First) ||
      Prog.Names.LayoutUses.contains(Prog.Variables[Second].Loc) ||
      mayShowNull(Facts.Pointers.buffers(), [&](const Expr *Load) {
        return Load->K == Expr::Load && Prog.memberOf(Load->base()) == Second;
      }))
    return false;
  for (const Site &At : Facts.Sites) {
    const Op &O = *At.Operation;
    if (const auto *Made = O.as<Allocate>();
        Made && Prog.memberOf(Made->Target) == Second) {
      const Merge *Own = Out.Planned.mergeOf(Made->Object);
      const Expr *Twin = Own ? holderOf(Facts, Own->Pair->Host) : nullptr;
      if (Prog.memberOf(Twin) != First ||
          keyOf(Twin->base()) != keyOf(Made->Target->base()))
        return false;
    }
  }
  Renamed[Second] = {Prog.Variables[First].Name, M.buffers()};
  Undeclared[Second] = M.buffers();
  return true;
}

/// A function that takes both twins needs only one.
void NameWriter::unifyParameters() {
  for (const Merge &M : Out.Planned.Merges)
    for (const VariableId Second :
         M.KeepsAlias ? ArrayRef<VariableId>()
                      : Facts.Pointers.holders(M.Pair->Device)) {
      const Variable &V = Prog.Variables[Second];
      if (V.Kind != Variable::Parameter || V.Owner == NoId ||
          !Prog.Functions[V.Owner].isEditable() ||
          Prog.Functions[V.Owner].SharesText ||
          !holdsOnly(Second, M.Pair->Device) ||
          Facts.Pointers.mayBeNull(valueOf(Second)))
        continue;
      for (const VariableId First : Prog.Functions[V.Owner].Parameters)
        if (holdsOnly(First, M.Pair->Host) && canRename(Second, First) &&
            isNeverNull(First) && isSetOnlyBy(First, nullptr) &&
            isSetOnlyBy(Second, nullptr) &&
            canChangeSignature(Facts, V.Owner) &&
            !mayCollideWithOverload(Prog, V.Owner, -1) &&
            !Needed.contains(Second) && all_of(V.Reads, [&](Location Read) {
              return ExprMaterializer(Facts, V.Owner, Read).canName(First);
            })) {
          Renamed[Second] = {Prog.Variables[First].Name, M.buffers()};
          if (any_of(V.Reads,
                     [&](Location Read) { return !Edits.droppedFor(Read); }))
            Needed.insert(First);
        }
    }
}

void NameWriter::removeDeadParameters() {
  // A parameter that goes may leave one of the caller's unused, so callees come
  // first.
  std::set<FunctionId> Done;
  auto Visit = [&](auto &Self, FunctionId Id) -> void {
    const Function &F = Prog.Functions[Id];
    if (!F.isEditable() || !Done.insert(Id).second)
      return;
    forEachOp(F.Body, [&](const Op &O) {
      for (const FunctionId Callee : Facts.Pointers.callees(O))
        Self(Self, Callee);
    });
    SmallVector<unsigned> Dead;
    BufferSet For;
    for (const auto [Index, Parameter] : enumerate(F.Parameters)) {
      const Variable &V = Prog.Variables[Parameter];
      const bool IsUnused =
          !V.Reads.empty() && !V.IsReassigned && !Needed.contains(Parameter) &&
          all_of(V.Reads,
                 [&](Location Read) { return Edits.droppedFor(Read); });
      if ((IsUnused || Renamed.contains(Parameter)) && V.Name != "this" &&
          all_of(Facts.Pointers.callers(Id), [&](const Site &At) {
            return At.Operation->call()->IsPure;
          })) {
        Dead.push_back(Index);
        For |= IsUnused ? BufferSet(*Edits.droppedFor(V.Reads.front()))
                        : Renamed.at(Parameter).For;
      }
    }
    if (!Dead.empty() && !F.SharesText && canChangeSignature(Facts, Id))
      removeParameters(Facts, Id, Dead, For, Edits);
  };
  for (FunctionId Id = 0; Id < Prog.Functions.size(); ++Id)
    Visit(Visit, Id);
}

void NameWriter::run() {
  for (const Merge &M : Out.Planned.Merges) {
    const Site &At = Facts.Allocations.at(M.dropped());
    const CallText &Text = *At.Operation->text();
    const Expr *Pointer = nullptr;
    const std::optional<std::string> First = firstAt(M, Pointer);
    const VariableId Var = First ? Pointer->loadedVariable() : NoId;
    if (!First || !Text.Whole || !Text.IsPure ||
        Text.Whole.In == Spelling::MacroBody)
      Out.fail(
          M.buffers(), At,
          "and its twin have no name in common where the second is allocated");
    else if (!M.KeepsAlias && (unify(M, Var) || unifyMembers(M)))
      dropAllocation(M);
    else
      writeAlias(M, Pointer, *First);
    if (Var != NoId)
      Needed.insert(Var);
  }
  Out.Remover.finish(/*DropsComments=*/true);
  removeDeclarations(Prog, Undeclared, Edits);
  unifyParameters();
  removeDeadParameters();
  for (const auto &[Id, New] : Renamed) {
    const Variable &V = Prog.Variables[Id];
    for (const Span Initializer : V.Field.Initializers) {
      Edits.replace(Initializer, "", New.For);
      Edits.noteDropped(Initializer, New.For);
    }
    for (const Location Read : V.Reads)
      if (!Edits.droppedFor(Read))
        Edits.replace({Read.File, Read.Offset,
                       unsigned(Read.Offset + unqualified(V.Name).size())},
                      V.Kind == Variable::Member
                          ? fieldInPlaceOf(Facts, Read, New.To)
                          : New.To,
                      New.For);
  }
  removeUnusedVariables(Facts, Edits, Needed);
}

void writeNames(RewriteContext &Out) { NameWriter(Out).run(); }

} // namespace memshift::to_managed
