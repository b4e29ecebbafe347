//===- Conditionals.cpp - What depends on the configuration ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/SourceMap.h"
#include "Frontend/Parse/Outline.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace memshift::lowering {

/// What the unit's files define, in any configuration.
struct SourceMap::Definitions {
  /// The macros that an inactive branch defines.
  StringSet<> Inactive;
  /// Those of them that there may leave out their work. The others declare a
  /// variable, as `type name[n]`, so no build is without that statement.
  StringSet<> Dispensable;
  /// Those of them that there govern the statement after them, each with its
  /// first token.
  StringMap<StringRef> Prefixes;
  /// For each name, the macros and constants that are defined in terms of it.
  StringMap<Tokens> Dependents;
  /// The names of the files that are included under a condition.
  StringSet<> Optional;
  StringSet<> Mentioned;
  StringMap<Tokens> Bodies;
};

/// Whether Code leaves an `if`, a loop or a pragma waiting for its statement.
static bool isPrefix(TokenRange Code) {
  return !Code.empty() && !is_contained({";", "{", "}"}, Code.back()) &&
         any_of(Code, [](StringRef Word) {
           return is_contained({"if", "else", "for", "while", "_Pragma"}, Word);
         });
}

static bool isOperator(TokenRange Body) {
  return Body.size() == 1 && StringRef("=<>!+-*/%&|^").contains(Body[0][0]);
}

static bool isNarrowType(StringRef Word) {
  return is_contained({"bool", "char", "short"}, Word) ||
         Word.ends_with("int8_t") || Word.ends_with("int16_t");
}

/// Whether the body starts with a type that it is given, and then a name.
static bool declaresArgument(const Outline::Macro &Macro) {
  return Macro.Body.size() > 1 &&
         is_contained(Macro.Parameters, Macro.Body[0]) &&
         isIdentifier(Macro.Body[1]);
}

/// Its Identifiers include all that its macros may expand to.
static InactiveBranch describe(FileId File, const Outline::Branch &B,
                               const StringMap<Tokens> &Bodies) {
  InactiveBranch Branch{{File, B.Directive}, {File, B.Begin, B.End}};
  SetVector<StringRef> Words;
  Words.insert_range(concat<const StringRef>(B.Code, B.Directives));
  for (size_t Next = 0; Next < Words.size(); ++Next)
    Words.insert_range(Bodies.lookup(Words[Next]));
  for (const StringRef Word : Words)
    if (isIdentifier(Word))
      Branch.Identifiers.push_back(Word.str());
  sort(Branch.Identifiers);
  for (const Outline::Macro &Macro : B.Macros)
    Branch.Macros.push_back(Macro.Name.str());
  return Branch;
}

bool SourceMap::isCompiled(Span Text) const {
  const size_t TimesSkipped = count_if(Skipped, [&](Span Range) {
    return Range.contains(Text.begin()) && Text.End <= Range.End;
  });
  return TimesSkipped < Inclusions[Text.File].size();
}

void SourceMap::readBranches(FileId File, const Outline &Parts,
                             Definitions &Found) {
  // The #ifs that no statement can be moved above, and those that give another
  // build a prefix.
  std::set<unsigned> Barriers;
  std::set<unsigned> WithPrefix;
  for (const auto [Index, B] : enumerate(Parts.Branches)) {
    for (const Outline::Macro &Macro : B.Macros)
      for (const StringRef Word : Macro.Body)
        Found.Dependents[Word].push_back(Macro.Name);
    for (const auto &[Name, Declaration] : constantsIn(B.Code))
      for (const StringRef Word : Declaration)
        Found.Dependents[Word].push_back(Name);
    if (Index == Outline::Whole || B.IsImplicit)
      continue;
    const bool IsActive = isCompiled({File, B.Directive, B.End});
    if (IsActive) {
      ActiveBranches.insert({File, B.Begin, B.End});
      for (unsigned Outer = Index; !B.Code.empty() && Outer != Outline::Whole;
           Outer = Parts.Branches[Outer].Parent)
        Barriers.insert(Parts.Branches[Outer].First);
    }
    if (B.IsDead || (IsActive && Parts.isIncludeGuard(B, Found.Mentioned)))
      continue;
    if (const Outline::Macro *Default = B.fallback();
        Default && (Default->IsFunctionLike || isOperator(Default->Body)))
      Open.insert(Default->Name);
    for (const Outline::Macro &Macro : B.Macros)
      Unit.Configurable.emplace(Macro.Name);
    for (const StringRef Header :
         concat<const StringRef>(B.Includes, B.AngledIncludes))
      Found.Optional.insert(sys::path::filename(Header));
    if (IsActive)
      continue;
    Unit.InactiveBranches.push_back(describe(File, B, Found.Bodies));
    for (const auto &[Name, Declaration] : constantsIn(B.Code)) {
      Unit.Configurable.emplace(Name);
      if (any_of(Declaration, isNarrowType))
        Narrow.insert(Name);
    }
    for (const Outline::Macro &Macro : B.Macros) {
      Found.Inactive.insert(Macro.Name);
      if (!Macro.Body.empty() && isNarrowType(Macro.Body.back()))
        Narrow.insert(Macro.Name);
      if (!declaresArgument(Macro))
        Found.Dispensable.insert(Macro.Name);
      if (isPrefix(Macro.Body))
        Found.Prefixes[Macro.Name] = Macro.Body[0];
    }
    for (unsigned Outer = Index; isPrefix(B.Code) && Outer != Outline::Whole;
         Outer = Parts.Branches[Outer].Parent) {
      const Outline::Branch &Around = Parts.Branches[Outer];
      WithPrefix.insert(Around.First);
      if (B.Code[0] == "else")
        Barriers.insert(Around.First);
      // Code that follows inside the outer branch is what the prefix governs.
      if (Around.Next < Parts.Branches[Around.Parent].End)
        break;
    }
  }
  for (const unsigned First : WithPrefix) {
    const Outline::Branch &B = Parts.Branches[First];
    HiddenPrefixes[{File, B.Next}] =
        Barriers.contains(First) ? std::nullopt : std::optional(B.Directive);
  }
}

void SourceMap::readMacroCalls(const Definitions &Found) {
  // A macro around such a call checks its status, and each build makes it.
  static const Regex Essential("(cuda|hip)(Malloc|Mem|Free|Host)|<<<");
  for (const auto &[Name, Text, IsEmpty] : MacroCalls) {
    if (Name != "assert" && !Found.Inactive.contains(Name))
      continue;
    const StringRef File = Unit.Files[Text.File].Text;
    const StringRef Call = Unit.text(Text);
    const StringRef Rest = File.substr(Text.End).ltrim();
    if (IsEmpty && Found.Prefixes.contains(Name))
      HiddenPrefixes[{Text.File, unsigned(Rest.data() - File.data())}] =
          Found.Prefixes.at(Name) == "else" ? std::nullopt
                                            : std::optional(Text.Begin);
    const bool IsStatement =
        Rest.starts_with(";") ||
        File.slice(Text.End, Rest.data() - File.data()).contains('\n');
    // What an assertion only reads, a build may as well lack.
    if (IsStatement && !Essential.match(Call) &&
        (Name == "assert" ? Call.count('(') > 1
                          : Found.Dispensable.contains(Name)))
      ActiveBranches.insert(Text);
  }
}

void SourceMap::readConditionals() {
  Definitions Found;
  std::vector<Outline> Outlines;
  for (const SourceFile &File : Unit.Files)
    Outlines.emplace_back(File.Text).addMentioned(Found.Mentioned);
  for (const Outline &Parts : Outlines)
    Parts.addBodies(Found.Bodies);
  for (const auto [File, Parts] : enumerate(Outlines))
    readBranches(File, Parts, Found);
  readMacroCalls(Found);

  for (const auto [File, Parts] : zip_equal(Unit.Files, Outlines))
    if (Found.Optional.contains(sys::path::filename(File.Path)))
      for (const Outline::Branch &B : Parts.Branches) {
        for (const Outline::Macro &Macro : B.Macros)
          Unit.Configurable.emplace(Macro.Name);
        for (const auto &[Name, Declaration] : constantsIn(B.Code))
          Unit.Configurable.emplace(Name);
      }
  // The build may name the file by another path.
  Unit.Configurable.emplace("__FILE__");
  Tokens Pending(Unit.Configurable.begin(), Unit.Configurable.end());
  while (!Pending.empty()) {
    const StringRef Name = Pending.back();
    Pending.pop_back();
    for (const StringRef Dependent : Found.Dependents.lookup(Name))
      if (Unit.Configurable.emplace(Dependent).second)
        Pending.push_back(Dependent);
  }
  for (const MacroCall &Call : MacroCalls)
    if (Unit.isConfigurable(Call.Name))
      Settings.insert(Call.Text.begin());
}

Span SourceMap::branchAround(Location Loc, Span Container) const {
  for (auto Branch =
           ActiveBranches.upper_bound({Container.File, Container.Begin, ~0U});
       Branch != ActiveBranches.end() && Branch->begin() <= Loc; ++Branch)
    if (Branch->contains(Loc) && Branch->End <= Container.End)
      return *Branch;
  return {};
}

} // namespace memshift::lowering
