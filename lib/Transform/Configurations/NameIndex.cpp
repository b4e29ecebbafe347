//===- NameIndex.cpp - The buffers that depend on a name ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/NameIndex.h"
#include "Analysis/Core/MayExecute.h"
#include "Edit/Layout.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include <algorithm>

using namespace llvm;

namespace memshift {

NameIndex::NameIndex(Analysis &Facts, const Outlines &Sources) : Facts(Facts) {
  const Program &Prog = Facts.Prog;
  for (const auto [Id, V] : enumerate(Prog.Variables)) {
    if (!V.Loc || V.Name.empty() || (!V.Scope && V.isAutomatic()))
      continue;
    const bool IsOwned = V.Owner != NoId;
    add(V.Name, {.Buffers = heldBy(Id),
                 .Scope = IsOwned ? V.Scope : Span(),
                 .IsDevices = IsOwned &&
                              Prog.Functions[V.Owner].Runs != Function::Host});
    if (V.Kind != Variable::Allocated)
      Variables[unqualified(V.Name)].emplace_back(Id);
  }
  for (const auto [Id, F] : enumerate(Prog.Functions))
    if (F.Text)
      addFunction(Id);
  addMembers();
  for (const Outline &File : Sources.Files)
    addParts(File);
  findInfluences();
}

BufferSet NameIndex::heldBy(VariableId Var) const {
  const PointsTo &Pointers = Facts.Pointers;
  return Pointers.buffersIn(Pointers.reachable(setOf(Pointers.cell(Var))));
}

BufferSet NameIndex::usedBy(ArrayRef<FunctionId> Bodies) const {
  BufferSet Found;
  for (const FunctionId Id : Bodies) {
    Found |= allBuffersOf(Facts.Uses.ofFunction(Id));
    for (const VariableId Var : concat<const VariableId>(
             Facts.localsOf(Id), Facts.Prog.Functions[Id].Parameters))
      Found |= heldBy(Var);
  }
  return Found;
}

void NameIndex::add(StringRef Name, Entry New) {
  if (!Name.empty() && !New.Buffers.empty())
    Entries[unqualified(Name)].push_back(std::move(New));
}

void NameIndex::addFunction(FunctionId Id) {
  const Function &F = Facts.Prog.Functions[Id];
  const StringRef Name = Facts.Prog.nameOf(F);
  Functions[unqualified(Name)].push_back(Id);
  // A key is Clang's USR, as in `c:@S@Outer@S@Inner>#I@F@method`.
  const StringRef Scopes =
      StringRef(Facts.Prog.Symbols[F.Symbol].Key).split("@F@").first;
  for (const StringRef Class : drop_begin(split(Scopes, "@S@")))
    Methods[Class.take_front(Class.find_first_of("@>#"))].push_back(Id);
  if (unqualified(Name).starts_with("~") || Facts.Pointers.outsideCallOf(Id))
    TouchedAtExit |= buffersOf(Facts.Uses.ofFunction(Id), BufferUse::Touch);
  BufferSet Passed;
  for (const VariableId Parameter : F.Parameters)
    Passed |= heldBy(Parameter);
  add(Name, {.Buffers = Passed, .IsDefinition = true});
  // A function that finds a buffer by itself, through a global or `this`.
  BufferSet Found;
  for (const BufferUse &U : Facts.Uses.ofFunction(Id))
    if (!U.Root || !is_contained(F.Parameters, U.Root->loadedVariable()))
      Found |= U.Buffers;
  Found = Found - buffersOf(Facts.Uses.ofFunction(Id), BufferUse::Allocate);
  if (F.Result != NoId)
    Found |= heldBy(F.Result);
  add(Name, {Found});
}

/// A method names its members alone.
void NameIndex::addMembers() {
  const Program &Prog = Facts.Prog;
  const PointsTo &Pointers = Facts.Pointers;
  for (const Site &At : Facts.Sites)
    if (Prog.Functions[At.In].Text)
      for (const Expr *Operand : At.Operation->pointers())
        anyPart(Operand, [&](const Expr *Part) {
          if (Part->K == Expr::Field && !Part->Text.empty())
            Members[Part->Text] |=
                Pointers.buffersIn(Pointers.contents(Pointers.targets(Part)));
          return false;
        });
  for (const Function &F : Prog.Functions)
    if (F.Text && !F.Parameters.empty() &&
        Prog.Variables[F.Parameters.back()].Name == "this") {
      const BufferSet Held = heldBy(F.Parameters.back());
      for (const auto &[Member, Buffers] : Members)
        add(Member, {Buffers & Held, F.Text});
    }
}

void NameIndex::addParts(const Outline &File) {
  for (const Outline::Branch &B : File.Branches) {
    const TokenRange Code = B.Code;
    for (const auto &[Name, Declaration] : constantsIn(Code))
      if (Declaration[0] == "using" || Declaration[0] == "typedef")
        append_range(Parts[Name], Declaration);
    for (const auto [Key, Word] : enumerate(Code)) {
      if ((Word != "struct" && Word != "class") || Key + 2 >= Code.size() ||
          !is_contained({":", "{", "final"}, Code[Key + 2]))
        continue;
      const size_t Open = find(Code.drop_front(Key), "{") - Code.begin();
      const size_t End = Open < Code.size() ? closerOf(Code, Open) : Open;
      // Parameters, bodies and what is only pointed to are no parts.
      for (size_t At = Key + 2; At < End && At + 1 < Code.size();
           At = (At == Open ? At : closerOf(Code, At)) + 1)
        if (Code[At + 1] != "*" && Code[At + 1] != "&")
          Parts[Code[Key + 1]].push_back(Code[At]);
    }
  }
}

static void forEachValue(
    const Expr *E,
    function_ref<void(const std::pair<VariableId, std::string> &)> Visit) {
  if (!E)
    return;
  if (E->K == Expr::Address || (E->K == Expr::Named && E->Id != NoId))
    Visit({E->Id, ""});
  else if (E->K == Expr::Named || E->K == Expr::Field)
    Visit({NoId, E->Text});
  for (const Expr *Operand : E->Operands)
    forEachValue(Operand, Visit);
}

bool isExplicitWait(const Op &O) {
  return O.is(Event::WaitForDevice) || O.is(Event::WaitForStream) ||
         O.is(Event::WaitForEvent);
}

/// A copy on the default stream waits by itself. A deleted one does not.
BufferSet restingOnWaits(const Analysis &Facts) {
  return Facts.Prog.Tracks == TrackedMemory::Explicit ||
                 Facts.HasUnorderedStreams
             ? Facts.Pointers.buffers()
             : BufferSet();
}

BufferSet allBuffersOf(const UseList &Uses) {
  BufferSet All;
  for (const BufferUse &U : Uses)
    All |= U.Buffers;
  return All;
}

SmallVector<Location> usesOfBuffers(Analysis &Facts) {
  SmallVector<Location> Places;
  for (const Site &At : Facts.Sites)
    if (At.Operation->Loc && !At.Operation->as<Call>() &&
        !Facts.Uses.of(*At.Operation).empty())
      Places.push_back(At.Operation->Loc);
  return Places;
}

/// Another function may do anything with the arguments, and may not wait.
NameIndex::Influence NameIndex::influenceOfCallee(const Op &Called) const {
  const PointsTo &Pointers = Facts.Pointers;
  Influence Found{allBuffersOf(Facts.Uses.of(Called))};
  for (const Expr *Argument : Called.call()->Arguments)
    if (Argument)
      Found.Buffers |=
          Pointers.buffersIn(Pointers.reachable(Pointers.targets(Argument)));
  Found.Steers = any_of(Pointers.callees(Called),
                        [&](FunctionId Id) { return mayWait(Id); });
  return Found;
}

/// A backward slice from the uses of buffers, by assignments and arguments.
void NameIndex::findInfluences() {
  const Program &Prog = Facts.Prog;
  UseAnalysis &Uses = Facts.Uses;
  std::multimap<Value, const Expr *> Sources;
  std::vector<Value> Pending;
  auto Mark = [&](const Expr *E, const Influence &New) {
    forEachValue(E, [&](const Value &Part) {
      Influence &Known = Influences[Part];
      const bool Grows = Known.Buffers |= New.Buffers;
      if (Grows || (New.Steers && !Known.Steers))
        Pending.push_back(Part);
      Known.Steers |= New.Steers;
    });
  };
  auto Follow = [&](const Op &O) {
    if (const auto *Stored = O.as<Assign>(); Stored && Stored->Value) {
      const Expr *Target = Stored->Target;
      Sources.emplace(Target->K == Expr::Address ? Value(Target->Id, "")
                                                 : Value(NoId, Target->Text),
                      Stored->Value);
    }
    if (const Stream *On = O.stream())
      Mark(On->Value, {.Steers = true});
    if (O.is(Event::CreateStream) || O.is(Event::SetDevice))
      Mark(O.as<Event>()->Value, {.Steers = true});
    // A copy may have gone because the wait for this event does its waiting.
    if ((O.is(Event::WaitForEvent) || O.is(Event::StreamWaitsForEvent)) &&
        Prog.Tracks == TrackedMemory::Explicit)
      Mark(O.as<Event>()->Value, {Facts.Pointers.buffers()});
    if (const auto *Launched = O.as<Launch>();
        Launched && Prog.Tracks == TrackedMemory::Explicit)
      for (const Expr *Extent :
           concat<const Expr *const>(Launched->Grid, Launched->Block))
        Mark(Extent, {allBuffersOf(Uses.of(O))});
    if (const Call *C = O.call()) {
      if (C->Callee && C->Callee->K == Expr::Load && C->Method.empty())
        Mark(C->Callee, influenceOfCallee(O));
      for (const FunctionId Callee : Facts.Pointers.callees(O))
        for (const auto [Parameter, Argument] :
             zip(Prog.Functions[Callee].Parameters, C->Arguments))
          Sources.emplace(Value(Parameter, ""), Argument);
      return;
    }
    const Influence Used{allBuffersOf(Uses.of(O))};
    if (Used.Buffers.empty())
      return;
    for (const Expr *Pointer : O.pointers())
      Mark(Pointer, Used);
    std::visit(
        [&](const auto &What) {
          if constexpr (requires { What.Bytes; })
            Mark(What.Bytes, Used);
        },
        O.What);
  };
  for (const auto [Id, F] : enumerate(Prog.Functions)) {
    if (!F.Text && !F.isInitializer())
      continue;
    forEachStmt(F.Body, [&](const Stmt &S) {
      if (S.K == Stmt::Loop)
        for (const Op &O : S.Children[Stmt::Init].Ops)
          if (const auto *Set = O.as<Assign>();
              Set && Set->Value && Set->Target->K == Expr::Address &&
              !anyPart(Set->Value, [&](const Expr *Part) {
                return Part->loadedVariable() == Set->Target->Id;
              }))
            Counted.emplace(Set->Target->Id, S.Text.Range);
      for_each(S.Ops, Follow);
      // Only the rewrites of explicit memory follow which way a test goes.
      if (!S.isLoop() && ((S.K != Stmt::If && S.K != Stmt::Switch) ||
                          Prog.Tracks == TrackedMemory::Managed))
        return;
      Influence Governed{
          allBuffersOf(mayLeave(S) ? Uses.ofFunction(Id) : Uses.all(S))};
      if (Waits.in(S) || (mayLeave(S) && Waits.in(F.Body)))
        Governed.Buffers |= restingOnWaits(Facts);
      for (const Expr *Input : (S.isLoop() ? S.Children[Stmt::Test] : S).Inputs)
        Mark(Input, Governed);
      // A constant is no input.
      for (const Inequality &Test :
           concat<const Inequality>(S.IfTrue, S.IfFalse)) {
        Mark(Test.Less, Governed);
        Mark(Test.Greater, Governed);
      }
      if (S.Counter) {
        Mark(S.Counter->First, Governed);
        Mark(S.Counter->Limit, Governed);
      }
    });
  }
  while (!Pending.empty()) {
    const Value Next = std::move(Pending.back());
    Pending.pop_back();
    const Influence Passed = Influences[Next];
    // A parameter holds other buffers in other calls, and an argument bears on
    // none of those.
    const BufferSet Held =
        Next.first == NoId ? BufferSet()
                           : Facts.Pointers.buffersIn(Facts.Pointers.contents(
                                 setOf(Facts.Pointers.cell(Next.first))));
    for (const Expr *Source :
         make_second_range(make_range(Sources.equal_range(Next)))) {
      const BufferSet Own =
          Source ? Facts.Pointers.buffers(Source) : BufferSet();
      Mark(Source, Own.empty() ? Passed
                               : Influence{Passed.Buffers - (Held - Own),
                                           Passed.Steers});
    }
  }
}

std::vector<FunctionId> NameIndex::functionsAt(Location Loc) const {
  std::vector<FunctionId> Found;
  append_range(Found, Facts.Index.functionsAt(Loc));
  std::ranges::sort(Found, {}, [&](FunctionId Id) {
    return Facts.Prog.Functions[Id].Text.Begin;
  });
  return Found;
}

ArrayRef<FunctionId> NameIndex::functions(StringRef Name) const {
  const auto Found = Functions.find(Name);
  if (Found == Functions.end())
    return {};
  return Found->second;
}

bool NameIndex::mayGiveAddress(StringRef Name, Location Loc) const {
  const PointsTo &Pointers = Facts.Pointers;
  return any_of(variables(Name, Loc), [&](VariableId Var) {
    return Facts.Prog.Variables[Var].IsArray ||
           !Pointers.contents(Pointers.widen(setOf(Pointers.cell(Var))))
                .empty();
  });
}

bool NameIndex::isUnseenFunction(StringRef Name) const {
  return functions(Name).empty() &&
         any_of(Facts.Prog.Names.entitiesNamed(Name), [](const Entity &Known) {
           return Known.K == Entity::Function && Known.Loc &&
                  !Known.HasLibraryName;
         });
}

bool NameIndex::takesByValue(StringRef Name, size_t Index) const {
  const Program &Prog = Facts.Prog;
  return !functions(Name).empty() &&
         all_of(functions(Name), [&](FunctionId Id) {
           const ArrayRef<VariableId> Parameters =
               Prog.Functions[Id].Parameters;
           return Index < Parameters.size() &&
                  Prog.Variables[Parameters[Index]].PointeeType == 0;
         });
}

bool NameIndex::mayAssignArguments(StringRef Name) const {
  return any_of(functions(Name), [&](FunctionId Id) {
    // What it returns may be an alias of an argument.
    if (Facts.Prog.Functions[Id].Result != NoId)
      return true;
    return Facts.mayRun(Id, [](const Op &O) {
      if (const auto *Stored = O.as<Assign>())
        return Stored->Target->K != Expr::Address;
      if (O.as<Escape>() || O.as<Transfer>() || O.as<Allocate>())
        return true;
      const auto *Touched = O.as<Access>();
      return Touched && writes(Touched->How) &&
             basesOf(Touched->Pointer).front()->K == Expr::Load;
    });
  });
}

std::vector<FunctionId> NameIndex::methods(StringRef Class) const {
  std::vector<FunctionId> Found;
  SetVector<StringRef> Classes;
  Classes.insert(Class);
  for (size_t Next = 0; Next < Classes.size(); ++Next) {
    append_range(Found, Methods.lookup(Classes[Next]));
    Classes.insert_range(Parts.lookup(Classes[Next]));
  }
  return Found;
}

BufferSet NameIndex::reachOfObject(StringRef Class, Location Loc) const {
  BufferSet Found;
  for (const FunctionId Id : methods(Class))
    if (const StringRef Name =
            unqualified(Facts.Prog.nameOf(Facts.Prog.Functions[Id]));
        Name.starts_with("~") || Methods.contains(Name))
      Found |= reach(Name, Loc);
  return Found;
}

BufferSet NameIndex::reach(StringRef Name, Location Loc,
                           bool WithDevices) const {
  BufferSet Found;
  if (const auto Known = Entries.find(Name); Known != Entries.end())
    for (const Entry &E : Known->second)
      if ((!E.Scope || E.Scope.contains(Loc)) &&
          (WithDevices || !E.IsDevices) &&
          (!E.IsDefinition || functionsAt(Loc).empty()))
        Found |= E.Buffers;
  return Found;
}

/// A local counts in all of its function: the branch may declare it instead.
std::vector<VariableId> NameIndex::variables(StringRef Name,
                                             Location Loc) const {
  std::vector<VariableId> Found;
  if (const auto Known = Variables.find(Name); Known != Variables.end())
    for (const VariableId Id : Known->second)
      if (const FunctionId Owner = Facts.Prog.Variables[Id].Owner;
          Owner == NoId || Facts.Prog.Functions[Owner].Text.contains(Loc))
        Found.push_back(Id);
  return Found;
}

void NameIndex::addInfluenceOf(const Value &Named, Influence &Into) const {
  if (const auto Found = Influences.find(Named); Found != Influences.end()) {
    Into.Buffers |= Found->second.Buffers;
    Into.Steers |= Found->second.Steers;
  }
}

NameIndex::Influence NameIndex::influenceOf(StringRef Name,
                                            Location Loc) const {
  Influence All;
  addInfluenceOf({NoId, Name.str()}, All);
  for (const VariableId Var : variables(Name, Loc)) {
    // Each loop sets its counter afresh, so if nothing else reads it, others
    // may borrow it in between.
    const auto Loops = make_second_range(make_range(Counted.equal_range(Var)));
    auto IsInLoop = [&](Location At) {
      return any_of(Loops, [&](Span Loop) { return Loop.contains(At); });
    };
    if (Loops.begin() == Loops.end() || IsInLoop(Loc) ||
        !all_of(Facts.Prog.Variables[Var].Reads, IsInLoop))
      addInfluenceOf({Var, ""}, All);
    const PointsTo &Pointers = Facts.Pointers;
    for (const CellId Cell : Pointers.reachable(setOf(Pointers.cell(Var))))
      if (Pointers.objectOf(Cell) != Var)
        addInfluenceOf({Pointers.objectOf(Cell), ""}, All);
  }
  return All;
}

BufferSet NameIndex::restingOn(StringRef Name, Location Loc) const {
  return buffersUnder(influenceOf(Name, Loc));
}

NameIndex::Influence NameIndex::influenceOfChanges(const Stmt &S,
                                                   bool WithLocals) const {
  const ModSet &Changes = Facts.Mods.in(S);
  Influence All;
  for (const VariableId Var : make_first_range(Changes.Direct))
    if (WithLocals || !Facts.Prog.Variables[Var].isAutomatic())
      addInfluenceOf({Var, ""}, All);
  for (const CellId Cell : Changes.Indirect)
    addInfluenceOf({Facts.Pointers.objectOf(Cell), ""}, All);
  // Fields count by name: a method that this build never calls has no object.
  auto AddField = [&](const Op &O) {
    const auto *Stored = O.as<Assign>();
    for (const Expr *Place = Stored ? Stored->Target : nullptr;
         Place && Place->isDerived(); Place = Place->base())
      if (Place->K == Expr::Field && !Place->Text.empty()) {
        addInfluenceOf({NoId, Place->Text}, All);
        break;
      }
  };
  FunctionSet Callees;
  forEachOp(S, [&](const Op &O) {
    AddField(O);
    Callees |= Facts.Pointers.closure(Facts.Pointers.callees(O));
  });
  for (const FunctionId Id : Callees)
    if (Facts.Prog.Functions[Id].Text)
      forEachOp(Facts.Prog.Functions[Id].Body, AddField);
  return All;
}

BufferSet NameIndex::restingOnCall(FunctionId Callee) const {
  return buffersUnder(influenceOfChanges(Facts.Prog.Functions[Callee].Body,
                                         /*WithLocals=*/false));
}

BufferSet NameIndex::restingOnChangesIn(const Stmt &S) const {
  return buffersUnder(influenceOfChanges(S, /*WithLocals=*/true));
}

bool NameIndex::steers(StringRef Name, Location Loc) const {
  return influenceOf(Name, Loc).Steers;
}

} // namespace memshift
