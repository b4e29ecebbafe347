//===- Link.cpp - Joins translation units into one program ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Model/Fields.h"
#include "Model/Helpers.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Regex.h"
#include <map>

using namespace llvm;

namespace memshift {
namespace {

/// Turns one unit's indices into the program's.
struct Relocation {
  std::vector<FileId> Files;
  std::vector<VariableId> Variables;
  std::vector<SymbolId> Symbols;
  /// NoId for a body that another unit has brought.
  std::vector<FunctionId> Functions;
  size_t FirstType = 0;
  size_t FirstEntity = 0;

  template <typename T> void operator()(IdOf<T> &Id) const {
    if (Id != NoId)
      Id = moved(Id);
  }
  void operator()(Expr &E) const {
    if (E.K == Expr::Function)
      E.Id = Symbols[E.Id];
    else if (E.Id != NoId)
      E.Id = Variables[E.Id];
    forEachPart(E, [&](auto &Member) { forEachField(Member, *this); });
  }

  FileId moved(FileId Id) const { return Files[Id]; }
  VariableId moved(VariableId Id) const { return Variables[Id]; }
  SymbolId moved(SymbolId Id) const { return Symbols[Id]; }
  FunctionId moved(FunctionId Id) const { return Functions[Id]; }
  TypeId moved(TypeId Id) const { return FirstType + Id; }
  EntityId moved(EntityId Id) const { return FirstEntity + Id; }
};

class Linker {
public:
  void add(Program Unit);
  Program finish();

private:
  Relocation assignIds(const Program &Unit);
  void addVariable(Variable V, VariableId Id);
  void dropIdleHandlers();
  void dropIdleBodies();
  void assumeWritesIn(const InactiveBranch &Branch);
  void assumeOutputIn(const InactiveBranch &Branch);

  Program Linked;
  StringMap<FileId> FileIds;
  StringMap<SymbolId> SymbolIds;
  StringMap<VariableId> GlobalIds;
  /// The symbol, the text, the variant, the pass and the architecture of each
  /// body.
  std::set<std::tuple<SymbolId, Span, unsigned, bool, std::string>> Bodies;
  /// How many units read each file, and how many of them skipped each branch.
  std::vector<unsigned> Readers;
  std::map<Span, std::pair<InactiveBranch, unsigned>> Skipped;
  /// The functions that some unit compiles without the vendor's header.
  std::set<Span> HostOnly;
};

} // namespace

/// What is new gets the next free ids, in the order of the unit.
Relocation Linker::assignIds(const Program &Unit) {
  Relocation Moved{.FirstType = Linked.Types.size(),
                   .FirstEntity = Linked.Names.Entities.size()};
  for (const SourceFile &File : Unit.Files)
    Moved.Files.push_back(
        FileIds.try_emplace(File.Path, FileIds.size()).first->second);
  for (const Symbol &S : Unit.Symbols)
    Moved.Symbols.push_back(
        SymbolIds.try_emplace(S.Key, SymbolIds.size()).first->second);
  for (const Variable &V : Unit.Variables) {
    VariableId Id = Linked.Variables.size();
    if (!V.Key.empty())
      Id = GlobalIds.try_emplace(V.Key, Id).first->second;
    if (Id == Linked.Variables.size())
      Linked.Variables.emplace_back();
    Moved.Variables.push_back(Id);
  }
  // Every unit that includes an inline function brings a copy of it.
  for (const Function &F : Unit.Functions) {
    Span Text = F.Text;
    Moved(Text.File);
    const bool IsNew =
        Bodies
            .emplace(Moved.Symbols[F.Symbol], Text, F.Unit.Variant,
                     F.Unit.IsDevicePass, F.Unit.Architecture)
            .second;
    Moved.Functions.push_back(IsNew ? FunctionId(Bodies.size() - 1) : NoId);
  }
  return Moved;
}

void Linker::add(Program Unit) {
  const Relocation Moved = assignIds(Unit);
  forEachField(Unit, Moved);

  Readers.resize(FileIds.size());
  for (auto [File, Id] : zip_equal(Unit.Files, Moved.Files))
    if (Readers[Id]++ == 0)
      Linked.Files.push_back(std::move(File));
  for (auto [S, Id] : zip_equal(Unit.Symbols, Moved.Symbols)) {
    if (Id == Linked.Symbols.size()) {
      Linked.Symbols.push_back(std::move(S));
      continue;
    }
    Linked.Symbols[Id].IsAddressTaken |= S.IsAddressTaken;
    Linked.Symbols[Id].MayBeUnseen |= S.MayBeUnseen;
    Linked.Symbols[Id].IsUnread |= S.IsUnread;
    Linked.Symbols[Id].Declarations.merge(S.Declarations);
  }
  for (const Function &F : Unit.Functions)
    if (F.Text && !F.Unit.SeesRuntime)
      HostOnly.insert(F.Text);
  for (auto [F, Id] : zip_equal(Unit.Functions, Moved.Functions))
    if (Id != NoId) {
      Linked.Symbols[F.Symbol].Bodies.push_back(Id);
      Linked.Functions.push_back(std::move(F));
    }
  for (auto [V, Id] : zip_equal(Unit.Variables, Moved.Variables))
    addVariable(std::move(V), Id);
  for (InactiveBranch &Branch : Unit.InactiveBranches)
    ++Skipped.try_emplace(Branch.Text, Branch, 0).first->second.second;
  for (const auto &[Name, IsRedefined] : Unit.Macros)
    Linked.Macros[Name] |= IsRedefined;

  append_range(Linked.Types, Unit.Types);
  append_range(Linked.Tolerated, Unit.Tolerated);
  append_range(Linked.UnreadFunctions, Unit.UnreadFunctions);
  append_range(Linked.StringifyingCalls, Unit.StringifyingCalls);
  std::ranges::move(Unit.Pools, std::back_inserter(Linked.Pools));
  Linked.Names.append(std::move(Unit.Names));
  Linked.Switched.merge(Unit.Switched);
  Linked.Configurable.merge(Unit.Configurable);
  Linked.HasPerThreadStreams |= Unit.HasPerThreadStreams;
  Linked.ForgesPointers |= Unit.ForgesPointers;
  Linked.Tracks = Unit.Tracks;
  Linked.ApiVendor = std::max(Linked.ApiVendor, Unit.ApiVendor);
}

void Linker::addVariable(Variable V, VariableId Id) {
  // The unit that defines a global knows most about it.
  Variable &Kept = Linked.Variables[Id];
  if (Kept.Key.empty() || (!Kept.Declaration && V.Declaration))
    std::swap(Kept, V);
  append_range(Kept.Reads, V.Reads);
  append_range(Kept.Field.Initializers, V.Field.Initializers);
  append_range(Kept.Managed.Declarations, V.Managed.Declarations);
  append_range(Kept.Managed.Mentions, V.Managed.Mentions);
  Kept.IsReassigned |= V.IsReassigned;
  Kept.MayBeUnseen |= V.MayBeUnseen;
}

/// No parse sees the device code for another architecture, so it is taken to
/// write through every pointer that it names, and through those that it finds
/// there.
void Linker::assumeWritesIn(const InactiveBranch &Branch) {
  ExprPool &Pool = *Linked.Pools.front();
  for (VariableId Id = 0; Id < Linked.Variables.size(); ++Id) {
    const Variable &V = Linked.Variables[Id];
    if (V.Owner == NoId || !Branch.mentions(V.Name))
      continue;
    Function &F = Linked.Functions[V.Owner];
    if (F.Runs == Function::Host || !F.Text.contains(Branch.Loc))
      continue;
    const Expr *Own = Pool.loadPointer(Pool.address(Id));
    for (const Expr *Pointer :
         {Own, Pool.loadPointer(Pool.field(Own, Expr::AnyOffset))})
      F.Body.Ops.push_back(
          {Access{Pointer, Mode::Write, nullptr, Access::Objects}, Branch.Loc,
           /*IsConditional=*/true});
  }
}

/// A wait that is added flushes a kernel's output. So device code is taken to
/// print if it holds a branch with a `printf`, or calls what that branch
/// defines.
void Linker::assumeOutputIn(const InactiveBranch &Branch) {
  if (!Branch.mentions("printf"))
    return;
  auto CallsItsMacro = [&](const Reference &Use) {
    const Entity &Named = Linked.Names.Entities[Use.Target];
    return Named.K == Entity::Macro &&
           is_contained(Branch.Macros, Named.Name) && Use.Spelled &&
           StringRef(Linked.Files[Use.Spelled.File].Text)
               .substr(Use.Spelled.Offset + Named.Name.size())
               .ltrim()
               .starts_with("(");
  };
  auto HasOtherBody = [&](const Function &F) {
    const StringRef Name = Linked.nameOf(F);
    return F.Runs == Function::Device &&
           Branch.mentions(Name.substr(Name.rfind(':') + 1));
  };
  for (Function &F : Linked.Functions)
    if (F.Runs != Function::Host && F.Text &&
        (F.Text.contains(Branch.Loc) || HasOtherBody(F) ||
         any_of(Linked.Names.referencesIn(F.Text), CallsItsMacro)))
      F.Body.Ops.push_back(
          {Event{.Name = "printf"}, Branch.Loc, /*IsConditional=*/true});
}

/// A constructor gets a handler, with no text, that destroys its members. But
/// an exception that nothing catches unwinds nothing.
void Linker::dropIdleHandlers() {
  static const Regex Catches("(^|[^A-Za-z0-9_])catch[^A-Za-z0-9_]");
  if (any_of(Linked.Files, [](const SourceFile &File) {
        return StringRef(File.Text).contains("catch") &&
               Catches.match(File.Text);
      }))
    return;
  for (Function &F : Linked.Functions) {
    std::vector<Stmt> &List = F.Body.Children;
    const auto Guarded = find_if(List, [](const Stmt &S) {
      return S.K == Stmt::Try && !S.Text && S.Children.size() == 2 &&
             !S.Children.back().Children.empty() &&
             S.Children.back().Children.back().IsCleanup;
    });
    if (!F.Text || Guarded == List.end())
      continue;
    std::vector<Stmt> Parts = std::move(Guarded->Children.front().Children);
    List.insert(List.erase(Guarded), std::make_move_iterator(Parts.begin()),
                std::make_move_iterator(Parts.end()));
  }
}

/// An allocation helper has a copy for each call, which leaves its first body
/// idle.
void Linker::dropIdleBodies() {
  for (bool Again = true; std::exchange(Again, false);) {
    std::vector<bool> IsNamed(Linked.Symbols.size());
    for (const Function &F : Linked.Functions)
      forEachSymbolIn(F.Body, [&](SymbolId Id) { IsNamed[Id] = true; });
    std::set<Span> Copied;
    for (const Function &F : Linked.Functions)
      if (F.K == Function::Copy && IsNamed[F.Symbol])
        Copied.insert(F.Text);
    for (Function &F : Linked.Functions)
      if (F.Text && !IsNamed[F.Symbol] && Copied.contains(F.Text)) {
        forEachOp(F.Body, [&](const Op &O) {
          if (const auto *Made = O.as<Allocate>())
            Linked.Variables[Made->Object].Owner = NoId;
        });
        F = {F.Symbol};
        Again = true;
      }
  }
}

/// Gives each pointer to a class that its unit only declares the definition of
/// another unit, unless two definitions have that name.
static void completePointees(std::vector<DataType> &Types) {
  StringMap<TypeId> Defined;
  for (const auto [Id, T] : enumerate(Types))
    if (T.K == DataType::Record && T.Body)
      if (TypeId &First = Defined.try_emplace(T.Name, Id).first->second;
          First != NoId && Types[First].Body != T.Body)
        First = NoId;
  for (DataType &T : Types)
    if (const auto Found = Defined.find(T.IncompletePointee);
        Found != Defined.end())
      T.Pointee = Found->second;
}

Program Linker::finish() {
  Linked.Names.finish();
  dropIdleHandlers();
  if (Linked.Tracks == TrackedMemory::Managed)
    copyHelpers(Linked);
  dropIdleBodies();
  completePointees(Linked.Types);
  for (auto &[Text, Entry] : Skipped)
    if (Entry.second >= Readers[Text.File])
      Linked.InactiveBranches.push_back(std::move(Entry.first));
    else
      Linked.SkippedBySome.insert(Entry.first.Loc);
  for (const InactiveBranch &Branch : Linked.InactiveBranches)
    if (!Branch.IsAssertion) {
      assumeWritesIn(Branch);
      assumeOutputIn(Branch);
    }

  for (const UnreadFunction &Unread : Linked.UnreadFunctions)
    for (Variable &V : Linked.Variables)
      if (Unread.reaches(V)) {
        V.Reads.push_back(Unread.Loc);
        V.IsReassigned = true;
      }

  std::map<Span, unsigned> Sharers;
  for (const Function &F : Linked.Functions)
    Sharers[F.Text] += !F.Unit.IsDevicePass;
  for (Function &F : Linked.Functions) {
    F.SharesText = Sharers[F.Text] > 1;
    F.Unit.SeesRuntime &= !HostOnly.contains(F.Text);
  }
  return std::move(Linked);
}

Program link(std::vector<Program> Units) {
  Linker Joined;
  for (Program &Unit : Units)
    Joined.add(std::move(Unit));
  Program Linked = Joined.finish();
#ifndef NDEBUG
  assertWellFormed(Linked);
#endif
  return Linked;
}

} // namespace memshift
