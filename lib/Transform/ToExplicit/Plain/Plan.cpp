//===- Plan.cpp - Proves that a buffer can be plain -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Symbolic/ExprMaterializer.h"
#include "Edit/Layout.h"
#include "Transform/ToExplicit/Plain/Plain.h"
#include "Transform/ToExplicit/Text.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace memshift::to_explicit {
namespace {

class Planner {
public:
  Planner(Analysis &Facts, Slicer &Slices, const StreamActivity &Activities,
          const BufferSet &Candidates)
      : Facts(Facts), Prog(Facts.Prog), Pointers(Facts.Pointers),
        Slices(Slices), Activities(Activities), Candidates(Candidates) {}

  PlainPlan run(BufferId Buffer);

private:
  bool findOwner(const Site &Allocation);
  bool findSoleRoot();
  bool checkHolders();
  bool checkUses();
  bool checkStreams();
  void checkMovements();
  void findSize();
  bool findDeviceNames();
  bool giveToDevice(const Expr *Pointer, const Site &At);
  bool isOurs(const Expr *Pointer) const {
    return Pointers.buffers(Pointer).intersects(Owned.Buffers);
  }
  std::vector<Site> ourSites() const {
    return Facts.Index.sitesOn(Owned.Buffers);
  }
  UseList ourUsesIn(FunctionId F) const {
    return Slices.usesOf(Facts.Uses.ofFunction(F), Owned.Buffers);
  }
  bool fail(Location Loc, const Twine &Reason) {
    Plan.Copies.Failure = {Loc, Reason.str()};
    return false;
  }
  bool fail(const Site &At, const Twine &Reason) {
    return fail(Pointers.locate(At), Reason);
  }

  Analysis &Facts;
  const Program &Prog;
  const PointsTo &Pointers;
  Slicer &Slices;
  const StreamActivity &Activities;
  const BufferSet &Candidates;
  PlainPlan Plan;
  OwnedBuffer &Owned = Plan.Owned;
  /// The other variables that will hold the device's pointer, and their uses.
  IdSet DeviceVariables;
  DenseSet<const Expr *> DeviceValues;
};

} // namespace

static bool isNull(const Expr *Value, const ModSet &Statement) {
  while (Value && Value->K == Expr::Cast)
    Value = Value->base();
  if (!Value || Value->K == Expr::Null)
    return true;
  // `a = b = NULL`
  const auto Earlier = Statement.Direct.find(Value->loadedVariable());
  return Earlier != Statement.Direct.end() &&
         all_of(Earlier->second, [&](const Op *O) {
           ModSet Rest = Statement;
           Rest.Direct.erase(Earlier->first);
           return O->as<Assign>() && !O->IsConditional &&
                  isNull(O->as<Assign>()->Value, Rest);
         });
}

bool Planner::findOwner(const Site &Allocation) {
  const Expr *Target = Allocation.Operation->as<Allocate>()->Target;
  if (Target->K != Expr::Address ||
      Prog.Variables[Target->Id].Kind == Variable::Parameter)
    return fail(Allocation,
                "is not allocated straight into a variable of its own");
  const VariableId Var = Target->Id;
  const Variable &V = Prog.Variables[Var];
  if (V.Owner != NoId && V.isAutomatic() &&
      Prog.Functions[V.Owner].SharesText && !V.Declaration)
    return fail(Allocation, "is allocated by a helper");
  if (!V.Declaration || V.Declarator.empty() || !V.Scope)
    return fail(
        V.Loc,
        "is held by a variable beside which no second one can be declared");

  Plan.Allocations.clear();
  for (const Site &At : Facts.Index.sitesOn(setOf(Var))) {
    const auto *Allocated = At.Operation->as<Allocate>();
    if (At.Operation->call())
      continue;
    const ModSet Own = Facts.Mods.in(*At.Operation);
    const bool IsDirect = Own.Direct.contains(Var);
    if (!IsDirect && !Pointers.overlaps(Own.Indirect, Pointers.cell(Var)))
      continue;
    if (IsDirect && Allocated && Candidates.test(Allocated->Object)) {
      Plan.Allocations.push_back(At);
      continue;
    }
    const auto *Assigned = At.Operation->as<Assign>();
    if (!IsDirect || !Assigned ||
        !isNull(Assigned->Value, Facts.Mods.in(At.Statement->Ops)))
      return fail(At, "shares the variable '" + V.Name + "' with other memory");
    if (Assigned->IsDeclaration)
      continue;
    if (At.Statement->K != Stmt::Simple || At.Operation->IsConditional ||
        !At.Statement->Text || At.Statement->Text.In != Spelling::File)
      return fail(At,
                  "has its pointer cleared inside an expression or a macro");
    Plan.Resets.push_back(At);
  }
  Owned.Var = Var;
  for (const Site &At : Plan.Allocations)
    Owned.Buffers.set(At.Operation->as<Allocate>()->Object);
  Owned.Start = V.Owner;
  return V.isAutomatic() || findSoleRoot();
}

/// The copies of a global are placed along the one flow that uses it.
bool Planner::findSoleRoot() {
  Owned.Start = NoId;
  for (const Root &R : Pointers.roots())
    for (const BufferUse &U : ourUsesIn(R.F)) {
      if (R.F == Owned.Start)
        continue;
      const Function &F = Prog.Functions[R.F];
      if (R.K == Root::Initializer)
        return fail(U.Source->Loc, "is used by a destructor, or before 'main'");
      if (R.K != Root::Main || Owned.Start != NoId)
        return fail(U.Source->Loc ? U.Source->Loc : F.Text.begin(),
                    "is held by a global, and used from '" + Prog.nameOf(F) +
                        "' as well as, or instead of, one 'main'");
      Owned.Start = R.F;
    }
  return Owned.Start != NoId ||
         fail(Prog.Variables[Owned.Var].Loc,
              "is held by a global, and there is no 'main'");
}

/// No pointer to the buffer may outlive the call that the flow is followed in.
bool Planner::checkHolders() {
  const bool IsLocal = Prog.Variables[Owned.Var].isAutomatic();
  const FunctionSet &Inside = Slices.closure(Owned.Start);
  const Function &Start = Prog.Functions[Owned.Start];
  for (const BufferId Buffer : Owned.Buffers)
    for (const VariableId Id : Pointers.holders(Buffer)) {
      const Variable &Holder = Prog.Variables[Id];
      if (Id == Owned.Var || (Holder.isAutomatic() && Holder.Owner == NoId))
        continue;
      if (Holder.Kind == Variable::Parameter &&
          !(IsLocal && Inside.test(Holder.Owner)) &&
          !Pointers.isReached(Holder.Owner))
        return fail(Holder.Loc, "may be passed to '" +
                                    Prog.nameOf(Prog.Functions[Holder.Owner]) +
                                    "', which no code reaches yet");
      if (IsLocal && (!Holder.isAutomatic() || !Inside.test(Holder.Owner) ||
                      Id == Start.Result))
        return fail(Holder.Loc ? Holder.Loc : Start.Text.begin(),
                    "may outlive the call to '" + Prog.nameOf(Start) + "'");
      // A callee's variables are gone before the caller can allocate again.
      Owned.HasAliases |=
          !Holder.isAutomatic() ||
          (!Holder.Name.empty() &&
           buffersOf(ourUsesIn(Holder.Owner), BufferUse::Allocate)
               .intersects(Owned.Buffers));
    }
  return true;
}

bool Planner::checkUses() {
  for (const Site &At : ourSites()) {
    const auto *Freed = At.Operation->as<Free>();
    if (Freed && isOurs(Freed->Pointer) &&
        (basesOf(Freed->Pointer).front()->loadedVariable() != Owned.Var ||
         basesOf(Freed->Pointer).size() != 1 || !Freed->Text.Callee))
      return fail(At, "is freed through another pointer");
  }
  for (const BufferUse &U : ourUsesIn(Owned.Start))
    if (U.IsInDestructor)
      return fail(U.Source->Loc, "is used by a destructor, or before 'main'");
  return true;
}

/// An ordinary copy is ordered with the default stream and the blocking ones.
bool Planner::checkStreams() {
  for (const Site &At : ourSites()) {
    if (At.Operation->operands().empty())
      continue;
    const bool IsDefault = At.Operation->stream()->IsDefault;
    if (!buffersOf(Facts.Uses.of(*At.Operation), BufferUse::Device)
             .intersects(Owned.Buffers))
      continue;
    Plan.IsOnStream |= !IsDefault;
    if (Prog.HasPerThreadStreams || (!IsDefault && Facts.HasUnorderedStreams))
      return fail(
          At,
          "is used on a stream that an ordinary copy may not be ordered with");
  }
  return true;
}

/// An ordinary copy or fill uses the default stream, which spoils a capture.
void Planner::checkMovements() {
  for (const PlacedCopy &Move : Plan.Copies.Placed)
    if (const Stmt &S = *Move.Where.At;
        !Plan.Copies.Failure &&
        (Move.Where.IsAfter ? Activities.after(S) : Activities.before(S))
            .forbidsBlocking())
      fail(S.Text.Range.begin(),
           "would be copied while a stream may be captured or held up, or a "
           "kernel's output is pending");
  // Memory for the device alone can then be filled at its allocation instead.
  for (const PlacedCopy &Move : Plan.Copies.Placed)
    if (const Location Loc = Move.Where.location();
        !Plan.Copies.Failure && !Plan.HasTwin &&
        !ExprMaterializer(Facts, Move.Where.In, Loc).canName(Owned.Var))
      fail(Loc, "is used where its variable cannot be named");
}

void Planner::findSize() {
  const Site &First = Plan.Allocations.front();
  const Allocate &Allocated = *First.Operation->as<Allocate>();
  const Variable &V = Prog.Variables[Owned.Var];
  const Stmt *Scope = First.Statement;
  while (
      Facts.Values.parentOf(*Scope) &&
      (Scope->K != Stmt::Block || !Facts.Mods.in(*Scope).declares(Owned.Var)))
    Scope = Facts.Values.parentOf(*Scope);

  for (const Site &At : Plan.Allocations) {
    const Expr *Bytes = At.Operation->as<Allocate>()->Bytes;
    // The first test implies the second, and is quicker.
    const bool IsSettled =
        V.isAutomatic()
            ? Facts.Mods.isInvariant(Bytes, Facts.Mods.in(*Scope)) ||
                  Facts.Mods.isInvariant(Bytes,
                                         Facts.Mods.from(*At.Statement, *Scope))
            : constantValue(Bytes).has_value();
    if (!IsSettled || keyOf(Bytes) != keyOf(Allocated.Bytes))
      return;
  }
  // Another build may change what the size is made of.
  for (const InactiveBranch &Branch : Prog.InactiveBranches)
    if (V.Scope.contains(Branch.Loc) && First.Operation->Loc < Branch.Loc &&
        anyPart(
            Allocated.Bytes,
            [&](const Expr *Part) {
              return Part->K == Expr::Address &&
                     Branch.mentions(Prog.Variables[Part->Id].Name);
            }))
      return;
  Owned.Bytes = Allocated.Bytes;
}

/// Traces a pointer that the device gets back to the places that name the
/// variable. The variables on the way hold the device's pointer from then on.
bool Planner::giveToDevice(const Expr *Pointer, const Site &At) {
  for (const Expr *Base : basesOf(Pointer)) {
    if (!isOurs(Base))
      continue;
    DeviceValues.insert(Base);
    const VariableId Var = Base->loadedVariable();
    if (Var == Owned.Var) {
      const bool CanRename =
          Base->Where && Base->Where.In != Spelling::MacroBody &&
          unqualified(Prog.text(Base->Where.Range)) ==
              unqualified(Prog.Variables[Var].Name) &&
          (!Prog.Functions[At.In].SharesText || At.In == Owned.Start) &&
          servesOnlyDevice(Facts, Base);
      if (!CanRename)
        return fail(At, "goes to the device through a macro or a template");
      Plan.DeviceNames.push_back(Base->Where.Range);
      continue;
    }
    if (Var == NoId || !Prog.Variables[Var].isAutomatic() ||
        Prog.Variables[Var].Name.empty())
      return fail(
          At,
          "goes to the device through a pointer that is not a simple variable");
    if (!DeviceVariables.test_and_set(Var))
      continue;

    const Variable &V = Prog.Variables[Var];
    const Function &F = Prog.Functions[V.Owner];
    bool IsTraced = true;
    for (const Site &Other : Facts.Index.sitesOn(setOf(Var))) {
      const auto *Assigned = Other.Operation->as<Assign>();
      for (const Expr *Operand : Other.Operation->pointers())
        if (Assigned && Operand == Assigned->Target &&
            Operand->K == Expr::Address && Operand->Id == Var)
          IsTraced = IsTraced &&
                     (!Assigned->Value || giveToDevice(Assigned->Value, Other));
        else if (any_of(basesOf(Operand), [&](const Expr *E) {
                   return E->K == Expr::Address && E->Id == Var;
                 }))
          return fail(Other, "goes to the device through '" + V.Name +
                                 "', whose address is taken");
    }
    const size_t Index = find(F.Parameters, Var) - F.Parameters.begin();
    for (const Site &Caller : Pointers.callers(V.Owner)) {
      const std::vector<const Expr *> &Arguments =
          Caller.Operation->call()->Arguments;
      if (Index >= F.Parameters.size() || Index >= Arguments.size())
        continue;
      if (Pointers.callees(*Caller.Operation).size() > 1 &&
          isOurs(Arguments[Index]))
        return fail(Caller,
                    "is passed to a function that is chosen at run time");
      IsTraced = IsTraced && giveToDevice(Arguments[Index], Caller);
    }
    if (!IsTraced)
      return false;
  }
  return true;
}

bool Planner::findDeviceNames() {
  for (const Site &At : ourSites()) {
    const auto *Launched = At.Operation->as<Launch>();
    const auto *Work = At.Operation->as<LibraryCall>();
    for (const Operand &Given : At.Operation->operands()) {
      if (!isOurs(Given.Pointer))
        continue;
      if (Launched && Launched->IsByArray)
        return fail(At, "reaches a kernel through an array of arguments");
      if (Work && (Work->Returning || Given.Way == Operand::Kept))
        return fail(At, "has its address kept or returned by a library");
      if (!giveToDevice(Given.Pointer, At))
        return false;
    }
  }

  for (const Site &At : ourSites()) {
    const Op &O = *At.Operation;
    auto IsDevices = [&](const Expr *Base) {
      return Base->K == Expr::Null ||
             DeviceVariables.test(Base->loadedVariable());
    };
    // Two device pointers compare as the host's would.
    if (O.as<Hint>() || O.as<Escape>() ||
        (O.as<Compare>() && all_of(O.pointers(), [&](const Expr *E) {
           return all_of(basesOf(E), IsDevices);
         })))
      continue;
    for (const Expr *Pointer : O.pointers())
      for (const Expr *Base : basesOf(Pointer))
        if (IsDevices(Base) && isOurs(Base) && !DeviceValues.contains(Base))
          return fail(At, "is used on both sides through '" +
                              Prog.Variables[Base->loadedVariable()].Name +
                              "'");
  }
  return true;
}

PlainPlan Planner::run(BufferId Buffer) {
  const Site &Allocation = Facts.Allocations.at(Buffer);
  Owned.Buffers.set(Buffer);
  if (findOwner(Allocation) && checkHolders() && checkUses() &&
      checkStreams()) {
    Plan.HasTwin = Owned.Buffers.intersects(Facts.TouchedByHost);
    findSize();
    if (!Plan.HasTwin || findDeviceNames())
      Plan.Copies = placeCopies(Facts, Slices, Owned);
    checkMovements();
  }
  if (!Plan.Copies.Failure || Facts.TouchedByHost.test(Buffer) ||
      Facts.SwitchesDevice || Facts.HasOpaqueCalls)
    return std::move(Plan);

  // Memory that only the device uses needs no proof of where it is valid.
  const CopyPlacement Failed = Plan.Copies;
  Plan = {.Allocations = {Allocation}};
  Owned.Buffers.set(Buffer);
  if (!checkStreams() ||
      Activities.before(*Allocation.Operation).forbidsBlocking())
    Plan.Copies = Failed;
  return std::move(Plan);
}

PlainPlan planPlain(Analysis &Facts, Slicer &Slices,
                    const StreamActivity &Activities, BufferId Buffer,
                    const BufferSet &Candidates) {
  return Planner(Facts, Slices, Activities, Candidates).run(Buffer);
}

} // namespace memshift::to_explicit
