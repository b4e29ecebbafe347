//===- Mixtures.cpp - Builds between the given ones -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/Mixtures.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift {
namespace {

/// Each mixture of this many macros may get a trial.
constexpr size_t MaxMixed = 3;

/// A macro that the configurations of a file define differently.
struct Difference {
  StringRef Name;
  /// One for each configuration. Unset where it is not defined.
  SmallVector<std::optional<StringRef>> Values;
  /// Some #if names it.
  bool IsTested = false;
  /// Its value counts, and not only whether it is defined.
  bool IsRead = false;

  /// Whether an #if can tell its values apart.
  bool isTestable() const {
    return all_of(Values, [](std::optional<StringRef> Value) {
      int64_t Number = 0;
      return !Value || !Value->getAsInteger(0, Number);
    });
  }
};

} // namespace

static std::vector<Difference>
differencesOf(const Program &Prog, const Outlines &Sources, FileId File) {
  const auto Found = Prog.Configurations.find(Prog.Files[File].Path);
  if (Found == Prog.Configurations.end() || all_equal(Found->second))
    return {};
  std::map<StringRef, Difference> ByName;
  for (const auto [Index, Definitions] : enumerate(Found->second))
    for (const auto &[Name, Value] : Definitions) {
      Difference &Macro = ByName[Name];
      Macro.Name = Name;
      Macro.Values.resize(Found->second.size());
      Macro.Values[Index] = Value;
    }
  std::vector<Difference> Differing;
  for (Difference &Macro : make_second_range(ByName)) {
    Macro.IsRead = Sources.Mentioned.contains(Macro.Name);
    for (const Outline &Parts : Sources.Files)
      for (const Outline::Branch &B : Parts.Branches)
        if (const auto Test = conditionOf(B);
            Test && is_contained(B.Condition, Macro.Name)) {
          Macro.IsTested = true;
          Macro.IsRead |= Test->first != ("defined " + Macro.Name).str();
        }
    // The rewrite suits the debug and the release build of each.
    if (!all_equal(Macro.Values) && (Macro.IsTested || Macro.IsRead) &&
        Macro.Name != "NDEBUG" && isIdentifier(Macro.Name))
      Differing.push_back(std::move(Macro));
  }
  return Differing;
}

std::string testForGivenBuilds(const Program &Prog, const Outlines &Sources,
                               FileId File) {
  const std::vector<Difference> Macros = differencesOf(Prog, Sources, File);
  std::set<std::string> Builds;
  for (size_t Index = 0; Index < Macros.front().Values.size(); ++Index) {
    std::vector<std::string> Tests;
    for (const Difference &Macro : Macros) {
      const std::optional<StringRef> Value = Macro.Values[Index];
      Tests.push_back(
          (Twine(Value ? "" : "!") + "defined(" + Macro.Name + ")").str());
      if (Value && Macro.IsRead && Macro.isTestable())
        Tests.push_back(("(" + Macro.Name + ") == " + *Value).str());
    }
    Builds.insert('(' + join(Tests, " && ") + ')');
  }
  return join(Builds, " || ");
}

std::optional<std::vector<Assignment>>
otherMixtures(const Program &Prog, const Outlines &Sources, FileId File) {
  std::vector<Difference> Macros = differencesOf(Prog, Sources, File);
  erase_if(Macros, [](const Difference &Macro) { return !Macro.IsTested; });
  if (Macros.size() < 2)
    return std::vector<Assignment>();
  if (Macros.size() > MaxMixed ||
      any_of(Macros, std::mem_fn(&Difference::IsRead)))
    return std::nullopt;
  auto Mix = [&](function_ref<bool(size_t)> IsDefined) {
    Assignment Values;
    for (const auto [At, Macro] : enumerate(Macros))
      Values[("defined " + Macro.Name).str()] = IsDefined(At);
    return Values;
  };
  std::vector<Assignment> Others;
  for (size_t Bits = 0; Bits >> Macros.size() == 0; ++Bits)
    Others.push_back(Mix([&](size_t At) { return (Bits >> At & 1) != 0; }));
  for (size_t Index = 0; Index < Macros.front().Values.size(); ++Index)
    erase(Others,
          Mix([&](size_t At) { return Macros[At].Values[Index].has_value(); }));
  return Others;
}

/// The macro among Macros that alone decides whether a build is one of Use's.
/// Null for a written branch, which is inactive only if no configuration has
/// it.
static const Difference *decidedBy(const HiddenUse &Use,
                                   const Outlines &Sources,
                                   ArrayRef<Difference> Macros) {
  const OtherBuild &Build = Use.Build;
  SetVector<StringRef> Names;
  if (Build.K == OtherBuild::Flag)
    Names.insert(Build.Definition.split('=').first);
  if (Build.K == OtherBuild::Implicit)
    for (const unsigned Arm : Sources.armsUpTo(Build.Start.File, Build.Branch))
      for (const StringRef Word :
           drop_begin(Sources.Files[Build.Start.File].Branches[Arm].Condition))
        if (isIdentifier(Word) && Word != "defined")
          Names.insert(Word);
  const auto *Found = find_if(Macros, [&](const Difference &Macro) {
    return Names.size() == 1 && Macro.Name == Names[0] &&
           (Macro.IsRead ? Macro.isTestable()
                         : is_contained(Macro.Values, std::nullopt));
  });
  return Found == Macros.end() ? nullptr : Found;
}

void addMixtures(const Analysis &Facts, const Outlines &Sources,
                 std::vector<HiddenUse> &Uses) {
  const Program &Prog = Facts.Prog;
  const std::vector<HiddenUse> Before = Uses;
  std::set<std::string> Tests;
  for (FileId File = 0; File < Prog.Files.size(); ++File) {
    // One file stands for all that have the same flags.
    const std::vector<Difference> Macros = differencesOf(Prog, Sources, File);
    if (Macros.empty() ||
        !Tests.insert(testForGivenBuilds(Prog, Sources, File)).second)
      continue;
    const Location Top = Sources.topOf(File);
    HiddenUse Guard{.Build = {Top, Top, OtherBuild::Mixture}, .WasTried = true};
    for (const HiddenUse &Use : Before)
      if (const Difference *Macro = decidedBy(Use, Sources, Macros);
          Macro && Macro->IsRead && !(Use.Buffers | Use.Doubted).empty()) {
        Guard.Build.Definition = Macro->Name;
        Guard.Buffers |= Use.Buffers | Use.Doubted;
      }
    erase_if(Uses, [&](const HiddenUse &Use) {
      return decidedBy(Use, Sources, Macros) != nullptr;
    });
    if (const auto Others = otherMixtures(Prog, Sources, File);
        !Others || !Others->empty())
      Guard.Buffers = Facts.Pointers.buffers();
    Uses.push_back(std::move(Guard));
  }
}

} // namespace memshift
