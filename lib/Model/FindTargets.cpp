//===- FindTargets.cpp - Which objects each program links -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// An object too many in a target costs precision, and one too few hides code.
// So in doubt an object is a member.
//
//===----------------------------------------------------------------------===//

#include "Model/Targets.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Path.h"
#include <functional>

using namespace llvm;

namespace memshift {
namespace {

using ObjectSet = std::set<unsigned>;

/// An object's use of a name that it has no strong definition of.
struct Import {
  StringRef Key;
  bool *MayBeUnseen = nullptr;
  bool HasWeakDefinition = false;
};

struct SymbolTable {
  std::vector<Import> Imports;
  std::vector<StringRef> StrongKeys;
  bool HasMain = false;
  /// Its initializer may have effects on a program that never names it.
  bool RunsAtStart = false;
  /// The text of each class that it defines, by the class's qualified name.
  StringMap<StringRef> Classes;
};

struct Definition {
  unsigned Object = 0;
  /// Its text is in another file, as after `#include "solver.cu"` in a test.
  bool IsIncluded = false;
};

/// What a linker pulls in for some objects.
struct Closure {
  ObjectSet Objects;
  /// The imports that only other programs define.
  std::vector<const Import *> Unresolved;
};

/// Works on the objects of one configuration.
class TargetFinder {
public:
  TargetFinder(MutableArrayRef<ObjectFile> Objects, const ObjectSet &Among);

  void find(std::vector<Membership> &Targets);

private:
  void read(unsigned Index, Program &Unit);
  bool isInSameTarget(unsigned First, unsigned Second) const;
  bool disagree(unsigned User, unsigned Definer) const;
  SmallVector<unsigned> choose(ArrayRef<Definition> Candidates, unsigned Main,
                               const ObjectSet *Stated) const;
  Closure close(ObjectSet Seeds, unsigned Main,
                const ObjectSet *Stated = nullptr) const;
  bool clashes(unsigned Object, const ObjectSet &With) const;
  /// Gives the members that it needs.
  ObjectSet addTarget(unsigned Main, const Membership *Stated);
  void addLoose(unsigned Object);

  struct Found {
    /// Or any member, if it has no `main`.
    unsigned Main = 0;
    ObjectSet Needed;
    Membership Members;
  };

  MutableArrayRef<ObjectFile> Objects;
  std::map<unsigned, SymbolTable> Tables;
  StringMap<SmallVector<Definition, 1>> Strong;
  StringMap<SmallVector<Definition, 1>> Weak;
  std::vector<Found> All;
};

} // namespace

const Variable *initializedBy(const Op &O, const Program &Unit) {
  const auto *Assigned = O.as<Assign>();
  const Expr *Base = Assigned ? basesOf(Assigned->Target).front() : nullptr;
  if (!Base || Base->K != Expr::Address)
    return nullptr;
  const Variable &V = Unit.Variables[Base->Id];
  return V.Declaration || V.Key.empty() ? &V : nullptr;
}

TargetFinder::TargetFinder(MutableArrayRef<ObjectFile> Objects,
                           const ObjectSet &Among)
    : Objects(Objects) {
  for (const unsigned Index : Among) {
    Tables[Index] = {};
    for (Program &Unit : Objects[Index].Passes)
      read(Index, Unit);
  }
}

/// The start of the definition, up to the end of the first class in it. Empty
/// if Named is first declared by `struct Part;`.
static StringRef classAt(const Program &Unit, const Entity &Named) {
  const StringRef Text = StringRef(Unit.Files[Named.Loc.File].Text)
                             .substr(Named.Loc.Offset + Named.Name.size())
                             .ltrim();
  return Text.starts_with("{") || Text.starts_with(":") ? Text.split("};").first
                                                        : "";
}

void TargetFinder::read(unsigned Index, Program &Unit) {
  SymbolTable &Table = Tables.at(Index);
  auto Define = [&](StringRef Key, bool IsStrong, FileId File) {
    (IsStrong ? Strong : Weak)[Key].push_back(
        {Index, File != NoId && Unit.Files[File].Path != Objects[Index].Path});
    if (IsStrong)
      Table.StrongKeys.push_back(Key);
  };
  std::vector<const Function *> Bodies(Unit.Symbols.size());
  for (const Function &F : Unit.Functions) {
    Bodies[F.Symbol] = &F;
    Table.HasMain |= F.isMain();
    if (F.Text)
      Define(Unit.Symbols[F.Symbol].Key, F.IsStrong, F.Text.File);
    if (F.isInitializer())
      forEachOp(F.Body, [&](const Op &O) {
        Table.RunsAtStart |= !initializedBy(O, Unit);
      });
  }
  for (const Entity &Named : Unit.Names.Entities)
    if (Named.K == Entity::Type && Named.Loc && !Named.QualifiedName.empty())
      if (const StringRef Text = classAt(Unit, Named); !Text.empty())
        Table.Classes[Named.QualifiedName] = Text;
  for (auto [S, Body] : zip_equal(Unit.Symbols, Bodies))
    if (!Body || !Body->IsStrong)
      Table.Imports.push_back({S.Key, &S.MayBeUnseen, Body != nullptr});
  for (Variable &V : Unit.Variables) {
    if (V.IsExternal && V.Declaration)
      Define(V.Key, V.IsStrong, V.Declaration.File);
    if (V.IsExternal && !(V.Declaration && V.IsStrong))
      Table.Imports.push_back({V.Key, &V.MayBeUnseen, bool(V.Declaration)});
  }
}

/// CMake and Meson put the objects of the target `app` under `app.dir` and
/// `app.p`. Any other folder says nothing about what is linked.
static StringRef targetFolderOf(StringRef Output) {
  while (!Output.empty() && !Output.ends_with(".dir") &&
         !Output.ends_with(".p"))
    Output = sys::path::parent_path(Output);
  return Output;
}

bool TargetFinder::isInSameTarget(unsigned First, unsigned Second) const {
  return any_of(Objects[First].Outputs, [&](StringRef One) {
    const StringRef Folder = targetFolderOf(One);
    return !Folder.empty() &&
           is_contained(map_range(Objects[Second].Outputs, targetFolderOf),
                        Folder);
  });
}

/// Whether Definer has a symbol that User needs, but for another class of that
/// name, as each program may have its own `Part::last`. None links both.
bool TargetFinder::disagree(unsigned User, unsigned Definer) const {
  const SymbolTable &Theirs = Tables.at(Definer);
  return any_of(Tables.at(User).Classes, [&](const auto &Own) {
    const StringRef Other = Theirs.Classes.lookup(Own.first());
    const StringRef Name =
        Own.first().substr(Own.first().find_last_of(':') + 1);
    return !Other.empty() && Other != Own.second &&
           any_of(Tables.at(User).Imports, [&](const Import &Used) {
             return Used.Key.contains(Name) &&
                    is_contained(Theirs.StrongKeys, Used.Key);
           });
  });
}

/// The Candidates that the program of Main may link.
SmallVector<unsigned> TargetFinder::choose(ArrayRef<Definition> Candidates,
                                           unsigned Main,
                                           const ObjectSet *Stated) const {
  SmallVector<unsigned> Chosen;
  for (const auto &[Object, IsIncluded] : Candidates) {
    if (Object == Main)
      return {Main};
    if (Stated ? !Stated->contains(Object)
               : Tables.at(Object).HasMain && !IsIncluded)
      continue;
    Chosen.push_back(Object);
  }
  auto IsOwn = [&](unsigned Object) { return isInSameTarget(Main, Object); };
  if (!Stated && any_of(Chosen, IsOwn))
    erase_if(Chosen, std::not_fn(IsOwn));
  return Chosen;
}

Closure TargetFinder::close(ObjectSet Seeds, unsigned Main,
                            const ObjectSet *Stated) const {
  SmallVector<unsigned> Work(Seeds.begin(), Seeds.end());
  Closure Pulled{std::move(Seeds)};
  while (!Work.empty()) {
    const unsigned User = Work.pop_back_val();
    for (const Import &Used : Tables.at(User).Imports) {
      SmallVector<unsigned> Chosen =
          choose(Strong.lookup(Used.Key), Main, Stated);
      if (Chosen.empty() && !Used.HasWeakDefinition) {
        Chosen = choose(Weak.lookup(Used.Key), Main, Stated);
        if (Chosen.empty() &&
            (Strong.contains(Used.Key) || Weak.contains(Used.Key)))
          Pulled.Unresolved.push_back(&Used);
      }
      auto IsForeign = [&](unsigned Object) {
        return disagree(User, Object) || disagree(Main, Object);
      };
      if (Chosen.size() > 1 && !all_of(Chosen, IsForeign))
        erase_if(Chosen, IsForeign);
      for (const unsigned Object : Chosen)
        if (Pulled.Objects.insert(Object).second)
          Work.push_back(Object);
    }
  }
  return Pulled;
}

bool TargetFinder::clashes(unsigned Object, const ObjectSet &With) const {
  return any_of(Tables.at(Object).StrongKeys, [&](StringRef Key) {
    return any_of(Strong.at(Key), [&](const Definition &Other) {
      return With.contains(Other.Object);
    });
  });
}

ObjectSet TargetFinder::addTarget(unsigned Main, const Membership *Stated) {
  Closure Needed = close(Stated && !Tables.at(Main).HasMain ? Stated->Objects
                                                            : ObjectSet{Main},
                         Main, Stated ? &Stated->Objects : nullptr);
  for (const Import *Missing : Needed.Unresolved)
    *Missing->MayBeUnseen = true;
  All.push_back(
      {Main, Needed.Objects, Stated ? *Stated : Membership{Needed.Objects}});
  return std::move(Needed.Objects);
}

/// Puts an object into each target that could link it, needed or not.
void TargetFinder::addLoose(unsigned Object) {
  bool IsPlaced = false;
  for (auto &[Main, Needed, Members] : All) {
    if (!Members.Objects.contains(Object) && !clashes(Object, Needed))
      if (Closure Pulled = close({Object}, Main); Pulled.Unresolved.empty())
        Members.Objects.merge(Pulled.Objects);
    IsPlaced |= Members.Objects.contains(Object);
  }
  if (!IsPlaced)
    addTarget(Object, nullptr);
}

void TargetFinder::find(std::vector<Membership> &Targets) {
  std::map<std::string, Membership> Stated;
  ObjectSet Unstated;
  for (const unsigned Index : make_first_range(Tables)) {
    if (Objects[Index].Targets.empty())
      Unstated.insert(Index);
    for (const auto &[Name, UnseenCallers] : Objects[Index].Targets) {
      Stated[Name].Objects.insert(Index);
      Stated[Name].UnseenCallers = UnseenCallers;
    }
  }
  auto HasMain = [&](unsigned Index) { return Tables.at(Index).HasMain; };
  ObjectSet Needed;
  for (Membership &Each : make_second_range(Stated)) {
    const auto Main = find_if(Each.Objects, HasMain);
    if (Main != Each.Objects.end())
      Each.UnseenCallers.clear();
    addTarget(Main != Each.Objects.end() ? *Main : *Each.Objects.begin(),
              &Each);
  }
  for (const unsigned Main : make_filter_range(Unstated, HasMain))
    Needed.merge(addTarget(Main, nullptr));
  for (const unsigned Index : Unstated)
    if (!HasMain(Index) &&
        (!Needed.contains(Index) || Tables.at(Index).RunsAtStart))
      addLoose(Index);
  for (Found &Each : All)
    Targets.push_back(std::move(Each.Members));
}

static bool hasMain(const ObjectFile &Object) {
  return any_of(Object.Passes, [](const Program &Unit) {
    return any_of(Unit.Functions, [](const Function &F) { return F.isMain(); });
  });
}

std::vector<Membership> findTargets(MutableArrayRef<ObjectFile> Objects) {
  std::map<unsigned, ObjectSet> ByConfiguration;
  for (const auto [Index, Object] : enumerate(Objects))
    ByConfiguration[Object.Configuration].insert(Index);
  std::vector<Membership> Targets;
  for (const ObjectSet &Among : make_second_range(ByConfiguration))
    if (count_if(Among, [&](unsigned I) { return hasMain(Objects[I]); }) < 2 &&
        all_of(Among, [&](unsigned I) { return Objects[I].Targets.empty(); }))
      Targets.push_back({Among});
    else
      TargetFinder(Objects, Among).find(Targets);
  return Targets;
}

} // namespace memshift
