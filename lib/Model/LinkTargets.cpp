//===- LinkTargets.cpp - Keeps the names of programs apart ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Model/Targets.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallBitVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace memshift {
namespace {

using TargetSet = SmallBitVector;

/// Disjoint sets of targets. A target that is in none is a set by itself.
class Partition {
public:
  void join(TargetSet Joined) {
    erase_if(Sets, [&](const TargetSet &Other) {
      if (!Other.anyCommon(Joined))
        return false;
      Joined |= Other;
      return true;
    });
    Sets.push_back(std::move(Joined));
  }

  /// Part is one target, or has been joined.
  TargetSet setOf(const TargetSet &Part) const {
    const auto *Found = find_if(
        Sets, [&](const TargetSet &Set) { return Set.anyCommon(Part); });
    return Found == Sets.end() ? Part : *Found;
  }

private:
  SmallVector<TargetSet, 1> Sets;
};

/// For each key, the targets that mean the same by it.
class Namespaces {
public:
  /// Call for all the units before the others.
  void add(Program &Unit, const TargetSet &Linkers);
  void weakenInitializer(Program &Unit, const TargetSet &Linkers) const;
  void rename(Program &Unit, const TargetSet &Linkers) const;

private:
  TargetSet sharers(StringRef Key, const TargetSet &Linkers) const {
    const auto Found = ByKey.find(Key);
    return Found == ByKey.end() ? Linkers : Found->second.setOf(Linkers);
  }

  StringMap<Partition> ByKey;
  Partition ByAnyKey;
  /// For each global, the targets of each unit that defines it.
  StringMap<SmallVector<const TargetSet *, 1>> Definers;
};

} // namespace

/// A Member stands for a field's text, which all programs share.
static void forEachKey(Program &Unit, function_ref<void(std::string &)> Visit) {
  for (Symbol &S : Unit.Symbols)
    if (!S.Key.empty())
      Visit(S.Key);
  for (Variable &V : Unit.Variables)
    if (!V.Key.empty() && V.Kind != Variable::Member)
      Visit(V.Key);
}

void Namespaces::add(Program &Unit, const TargetSet &Linkers) {
  for (const Variable &V : Unit.Variables)
    if (!V.Key.empty() && (V.IsStrong || !V.IsExternal) && V.Declaration &&
        V.Kind != Variable::Member && !Unit.Functions.empty() &&
        !Unit.Functions.front().Unit.IsDevicePass)
      Definers[V.Key].push_back(&Linkers);
  if (Linkers.count() == 1)
    return;
  ByAnyKey.join(Linkers);
  forEachKey(Unit, [&](std::string &Key) { ByKey[Key].join(Linkers); });
}

/// The analyses run all initializers before each `main`. But if a test sets a
/// library's global at its start, the application must not rely on that. Nor
/// may it on either of two definitions of one global.
void Namespaces::weakenInitializer(Program &Unit,
                                   const TargetSet &Linkers) const {
  const bool SharesObjects = ByAnyKey.setOf(Linkers).count() > 1;
  auto HasRival = [&](const Variable &V) {
    return count_if(Definers.lookup(V.Key), [&](const TargetSet *Other) {
             return Other->anyCommon(Linkers);
           }) > 1;
  };
  for (Function &F : Unit.Functions)
    if (F.isInitializer())
      for (Op &O : F.Body.Ops) {
        const Variable *V = initializedBy(O, Unit);
        O.IsConditional |=
            V ? HasRival(*V) || sharers(V->Key, Linkers) != Linkers
              : SharesObjects;
      }
}

void Namespaces::rename(Program &Unit, const TargetSet &Linkers) const {
  forEachKey(Unit, [&](std::string &Key) {
    Key += " in " + itostr(sharers(Key, Linkers).find_first());
  });
}

static void separate(MutableArrayRef<ObjectFile> Objects,
                     ArrayRef<Membership> Targets) {
  std::vector<TargetSet> Linkers(Objects.size(), TargetSet(Targets.size()));
  for (const auto [Id, Each] : enumerate(Targets))
    for (const unsigned Index : Each.Objects)
      Linkers[Index].set(Id);
  Namespaces Names;
  for (auto [Object, Own] : zip_equal(Objects, Linkers))
    for (Program &Unit : Object.Passes)
      Names.add(Unit, Own);
  for (auto [Object, Own] : zip_equal(Objects, Linkers))
    for (Program &Unit : Object.Passes) {
      Names.weakenInitializer(Unit, Own);
      Names.rename(Unit, Own);
    }
}

/// Gives whether any source is compiled twice in one configuration.
static bool numberVariants(MutableArrayRef<ObjectFile> Objects) {
  std::map<std::pair<unsigned, StringRef>, unsigned> Counts;
  for (ObjectFile &Object : Objects) {
    const unsigned Variant = Counts[{Object.Configuration, Object.Path}]++;
    for (Program &Unit : Object.Passes)
      for (Function &F : Unit.Functions)
        F.Unit.Variant = Variant;
  }
  return Counts.size() < Objects.size();
}

Program linkTargets(std::vector<ObjectFile> Objects) {
  const std::vector<Membership> Targets = findTargets(Objects);
  if (numberVariants(Objects) || Targets.size() > 1)
    separate(Objects, Targets);

  std::vector<Program> Units;
  std::vector<std::vector<std::string>> Paths(Objects.size());
  for (auto [Object, Read] : zip_equal(Objects, Paths))
    for (Program &Unit : Object.Passes) {
      for (const SourceFile &File : Unit.Files)
        Read.push_back(File.Path);
      Units.push_back(std::move(Unit));
    }
  Program Linked = link(std::move(Units));
  StringMap<FileId> Ids;
  for (const auto [Id, File] : enumerate(Linked.Files))
    Ids[File.Path] = Id;
  for (const Membership &Each : Targets) {
    Linked.Targets.push_back({.UnseenCallers = Each.UnseenCallers});
    for (const unsigned Index : Each.Objects)
      for (const std::string &Path : Paths[Index])
        Linked.Targets.back().Files.insert(Ids.at(Path));
  }
  return Linked;
}

} // namespace memshift
