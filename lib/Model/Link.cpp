//===- Link.cpp - Joins translation units into one program ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Model/Program.h"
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
  std::vector<TypeId> Types;

  static void map(unsigned &Id, const std::vector<unsigned> &Table) {
    if (Id != NoId)
      Id = Table[Id];
  }

  void apply(Location &Loc) const { map(Loc.File, Files); }
  void apply(Span &Range) const { map(Range.File, Files); }
  void apply(Spelling &Text) const { apply(Text.Range); }
  template <typename T> void apply(std::vector<T> &List) const {
    for (T &Item : List)
      apply(Item);
  }

  void apply(Call &C) const {
    map(C.Result, Variables);
    apply(C.Spelled);
  }

  void apply(Operand &Given) const {
    map(Given.Type, Types);
    apply(Given.Text);
  }

  void apply(DataType &T) const {
    map(T.Pointee, Types);
    apply(T.Body);
    for (DataType::Member &Part : T.Members)
      map(Part.Type, Types);
  }

  void apply(CallText &Text) const {
    apply(Text.Whole);
    apply(Text.Callee);
    apply(Text.Arguments);
  }

  void apply(Expr &E) const {
    map(E.Id, E.K == Expr::Function ? Symbols : Variables);
    apply(E.Where);
  }

  void apply(Op &O) const {
    apply(O.Loc);
    std::visit(
        [&](auto &What) {
          if constexpr (requires { What.Text; })
            apply(What.Text);
          if constexpr (requires { What.On; })
            apply(What.On.Text);
          if constexpr (requires { What.Operands; })
            apply(What.Operands);
        },
        O.What);
    std::visit(Overloaded{
                   [&](Access &A) { apply(A.Object); },
                   [&](Call &C) { apply(C); },
                   [&](Launch &L) {
                     apply(L.Kernel);
                     apply(L.Array);
                   },
                   [&](LibraryCall &Work) { apply(Work.Returning); },
                   [&](CaptureOp &L) {
                     apply(L.Value);
                     apply(L.Mentions);
                     map(L.Token, Variables);
                   },
                   [&](Allocate &A) { map(A.Object, Variables); },
                   [&](Free &F) { apply(F.Call); },
                   [](Assign &) {},
                   [](Transfer &) {},
                   [](Hint &) {},
                   [](Escape &) {},
                   [](Compare &) {},
                   [](Event &) {},
               },
               O.What);
  }

  void apply(Stmt &S) const {
    apply(S.Text);
    if (S.Counter)
      map(S.Counter->Var, Variables);
    apply(S.Ops);
    apply(S.Children);
  }

  void apply(Function &F) const {
    map(F.Symbol, Symbols);
    map(F.Result, Variables);
    for (VariableId &Parameter : F.Parameters)
      map(Parameter, Variables);
    apply(F.Text);
    apply(F.Body);
  }

  void apply(Variable &V) const {
    apply(V.Loc);
    apply(V.Scope);
    apply(V.Declaration);
    apply(V.Reads);
    apply(V.Initializers);
    map(V.Type, Types);
    for (Variable::Declared &One : V.Declarations) {
      apply(One.Keyword);
      apply(One.Whole);
    }
    for (Mention &One : V.Mentions) {
      apply(One.Loc);
      apply(One.Text);
    }
  }
};

class Linker {
public:
  void add(Program Unit);
  Program finish();

private:
  std::vector<FunctionId> addFunctions(Program &Unit, const Relocation &Moved);
  void addVariables(Program &Unit, const Relocation &Moved,
                    ArrayRef<FunctionId> Functions);
  void dropIdleHandlers();
  void dropIdleBodies();
  void assumeWritesIn(const InactiveBranch &Branch);
  void assumeOutputIn(const InactiveBranch &Branch);

  Program Linked;
  StringMap<FileId> FileIds;
  StringMap<SymbolId> SymbolIds;
  StringMap<VariableId> GlobalIds;
  /// How many units read each file, and how many of them skipped each branch.
  std::vector<unsigned> Readers;
  std::map<Span, std::pair<InactiveBranch, unsigned>> Skipped;
};

} // namespace

void Linker::add(Program Unit) {
  Relocation Moved;
  for (SourceFile &File : Unit.Files) {
    auto [Entry, IsNew] = FileIds.try_emplace(File.Path, Linked.Files.size());
    if (IsNew) {
      Linked.Files.push_back(std::move(File));
      Readers.push_back(0);
    }
    ++Readers[Entry->second];
    Moved.Files.push_back(Entry->second);
  }
  for (Symbol &S : Unit.Symbols) {
    auto [Entry, IsNew] = SymbolIds.try_emplace(S.Key, Linked.Symbols.size());
    const auto Declarations = std::exchange(S.Declarations, {});
    const bool IsAddressTaken = S.IsAddressTaken;
    if (IsNew)
      Linked.Symbols.push_back(std::move(S));
    Symbol &Kept = Linked.Symbols[Entry->second];
    Kept.IsAddressTaken |= IsAddressTaken;
    for (std::vector<Span> Parameters : Declarations) {
      Moved.apply(Parameters);
      Kept.Declarations.insert(std::move(Parameters));
    }
    Moved.Symbols.push_back(Entry->second);
  }
  for (const Variable &V : Unit.Variables) {
    VariableId Id = Linked.Variables.size();
    if (!V.Key.empty())
      Id = GlobalIds.try_emplace(V.Key, Id).first->second;
    if (Id == Linked.Variables.size())
      Linked.Variables.emplace_back();
    Moved.Variables.push_back(Id);
  }

  for (size_t Id = 0; Id < Unit.Types.size(); ++Id)
    Moved.Types.push_back(Linked.Types.size() + Id);
  Moved.apply(Unit.Types);
  append_range(Linked.Types, Unit.Types);
  Linked.Names.append(std::move(Unit.Names), Moved.Files);
  Linked.Switched.merge(Unit.Switched);

  addVariables(Unit, Moved, addFunctions(Unit, Moved));
  for (std::unique_ptr<ExprPool> &Pool : Unit.Pools) {
    for (Expr &E : Pool->nodes())
      Moved.apply(E);
    Linked.Pools.push_back(std::move(Pool));
  }
  for (InactiveBranch &Branch : Unit.InactiveBranches) {
    Moved.apply(Branch.Loc);
    Moved.apply(Branch.Text);
    ++Skipped.try_emplace(Branch.Text, Branch, 0).first->second.second;
  }
  for (const auto &[Name, IsRedefined] : Unit.Macros)
    Linked.Macros[Name] |= IsRedefined;
  Linked.Configurable.merge(Unit.Configurable);
  for (Span &Call : Unit.StringifyingCalls) {
    Moved.apply(Call);
    Linked.StringifyingCalls.push_back(Call);
  }
  Linked.HasPerThreadStreams |= Unit.HasPerThreadStreams;
  Linked.ForgesPointers |= Unit.ForgesPointers;
  Linked.Tracks = std::max(Linked.Tracks, Unit.Tracks);
  Linked.ApiVendor = std::max(Linked.ApiVendor, Unit.ApiVendor);
}

std::vector<FunctionId> Linker::addFunctions(Program &Unit,
                                             const Relocation &Moved) {
  std::vector<FunctionId> Ids;
  for (Function &F : Unit.Functions) {
    Moved.apply(F);
    std::vector<FunctionId> &Bodies = Linked.Symbols[F.Symbol].Bodies;
    // Every unit that includes an inline function brings a copy of it.
    const bool IsCopy = any_of(Bodies, [&](FunctionId Id) {
      const Function &Known = Linked.Functions[Id];
      return Known.Text == F.Text && Known.IsDevicePass == F.IsDevicePass &&
             Known.Architecture == F.Architecture;
    });
    Ids.push_back(IsCopy ? NoId : FunctionId(Linked.Functions.size()));
    if (IsCopy)
      continue;
    Bodies.push_back(Ids.back());
    Linked.Functions.push_back(std::move(F));
  }
  return Ids;
}

void Linker::addVariables(Program &Unit, const Relocation &Moved,
                          ArrayRef<FunctionId> Functions) {
  for (auto [V, Id] : zip_equal(Unit.Variables, Moved.Variables)) {
    Moved.apply(V);
    if (V.Owner != NoId)
      V.Owner = Functions[V.Owner];
    // The unit that defines a global knows most about it.
    Variable &Kept = Linked.Variables[Id];
    if (Kept.Key.empty() || (!Kept.Declaration && V.Declaration))
      std::swap(Kept, V);
    append_range(Kept.Reads, V.Reads);
    append_range(Kept.Initializers, V.Initializers);
    append_range(Kept.Declarations, V.Declarations);
    append_range(Kept.Mentions, V.Mentions);
    Kept.IsReassigned |= V.IsReassigned;
  }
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
      if (F.IsCopy && IsNamed[F.Symbol])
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

Program Linker::finish() {
  Linked.Names.finish();
  dropIdleHandlers();
  dropIdleBodies();
  for (auto &[Text, Entry] : Skipped)
    if (Entry.second >= Readers[Text.File])
      Linked.InactiveBranches.push_back(std::move(Entry.first));
  for (const InactiveBranch &Branch : Linked.InactiveBranches)
    if (!Branch.IsAssertion) {
      assumeWritesIn(Branch);
      assumeOutputIn(Branch);
    }

  std::map<Span, unsigned> Sharers;
  for (const Function &F : Linked.Functions)
    Sharers[F.Text] += !F.IsDevicePass;
  for (Function &F : Linked.Functions)
    F.SharesText = Sharers[F.Text] > 1;
  return std::move(Linked);
}

Program link(std::vector<Program> Units) {
  Linker Joined;
  for (Program &Unit : Units)
    Joined.add(std::move(Unit));
  return Joined.finish();
}

} // namespace memshift
