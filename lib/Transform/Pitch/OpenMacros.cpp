//===- OpenMacros.cpp - Statements that a build may replace ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Pitch/OpenMacros.h"
#include "Transform/Configurations/NameIndex.h"
#include "Transform/Configurations/Syntax.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift::pitch {
namespace {

struct OpenStatement {
  OtherBuild Build;
  Location Loc;
  /// The names in its arguments, less those in a call. A check, as in
  /// `CHECK(cudaFree(a))`, cannot get at those.
  std::vector<std::string> Names;
  bool IsBare = false;
};

} // namespace

/// The builds that define each open macro for themselves.
static StringMap<OtherBuild> findOpenMacros(const Program &Prog,
                                            const Outlines &Sources) {
  StringMap<OtherBuild> Found;
  for (const StringRef Definition : Prog.Configurable)
    if (const StringRef Name = Definition.split('=').first.split('(').first;
        Name != Definition && !Prog.Macros.contains(Name))
      Found[Name] = {
          .K = OtherBuild::Flag, .MustBuild = true, .Definition = Definition};
  for (const auto [Id, Parts] : enumerate(Sources.Files)) {
    for (const Outline::Branch &B : Parts.Branches) {
      const Outline::Branch &First = Parts.Branches[B.First];
      if (!B.IsImplicit || B.IsDead || !First.fallback())
        continue;
      const OtherBuild Build{
          {FileId(Id), First.Directive},
          {FileId(Id), unsigned(Parts.Text.rfind('\n', B.Begin) + 1)},
          OtherBuild::Implicit};
      Found.try_emplace(First.fallback()->Name, Build);
    }
  }
  return Found;
}

/// The statement that the macro's call at Loc is, unless it is an operand.
static std::optional<OpenStatement> readCall(const Program &Prog, Location Loc,
                                             const Outline &Parts) {
  for (const Outline::Branch &B : Parts.Branches) {
    const TokenRange Code = B.Code;
    const size_t At =
        std::ranges::lower_bound(Code, Parts.Text.data() + Loc.Offset, {},
                                 &StringRef::data) -
        Code.begin();
    if (At == Code.size() || Parts.offsetOf(Code[At]) != Loc.Offset)
      continue;
    if ((At > 0 && !is_contained({";", "{", "}", ")", ":", "else", "do"},
                                 Code[At - 1])) ||
        none_of(Prog.Functions,
                [&](const Function &F) { return F.Text.contains(Loc); }))
      break;
    OpenStatement Found{.Loc = Loc, .IsBare = !isCalled(Code, At)};
    const size_t End = Found.IsBare ? At : closerOf(Code, At + 1);
    // A constant may follow a cast or a `?:` too, and a type may begin a
    // declaration.
    if (End + 1 >= Code.size() ||
        (Found.IsBare && (Code[End + 1] != ";" || At == 0 ||
                          Code[At - 1] == ")" || Code[At - 1] == ":")))
      break;
    if (!Found.IsBare)
      for (const TokenRange Argument :
           splitArguments(Code.slice(At + 2, End - (At + 2))))
        if (!isCall(Argument))
          for (const StringRef Word : make_filter_range(Argument, isIdentifier))
            Found.Names.push_back(Word.str());
    return Found;
  }
  return std::nullopt;
}

static std::vector<OpenStatement> findOpenStatements(const Program &Prog,
                                                     const Outlines &Sources) {
  const StringMap<OtherBuild> Open = findOpenMacros(Prog, Sources);
  std::vector<OpenStatement> Found;
  for (const Reference &Use : Prog.Names.References) {
    const Entity &Named = Prog.Names.Entities[Use.Target];
    if (Named.K != Entity::Macro || !Open.contains(Named.Name))
      continue;
    std::optional<OpenStatement> Call =
        readCall(Prog, Use.Loc, Sources.Files[Use.Loc.File]);
    // A constant may also be named in the body of the macro that is called.
    const StringRef Rest = Use.Spelled
                               ? StringRef(Prog.Files[Use.Spelled.File].Text)
                                     .substr(Use.Spelled.Offset)
                                     .drop_front(Named.Name.size())
                               : "";
    if (!Call || (Use.Spelled != Use.Loc && !Rest.ltrim().starts_with("(")))
      continue;
    Call->Build = Open.lookup(Named.Name);
    if (!Call->Build.Directive)
      Call->Build.Directive = Call->Build.Start = Use.Loc;
    Found.push_back(std::move(*Call));
  }
  return Found;
}

bool hasOpenStatement(const Program &Prog) {
  return any_of(
      findOpenStatements(Prog, Outlines(Prog)), [&](const OpenStatement &S) {
        return S.IsBare || any_of(S.Names, [&](const std::string &Name) {
                 return any_of(Prog.Variables, [&](const Variable &V) {
                   return V.Name == Name && V.Declarator.empty() &&
                          V.Kind != Variable::Allocated &&
                          (!V.isAutomatic() || V.Scope.contains(S.Loc));
                 });
               });
      });
}

void addOpenMacroUses(Analysis &Facts, const Outlines &Sources,
                      std::vector<HiddenUse> &Uses) {
  const std::vector<OpenStatement> Statements =
      findOpenStatements(Facts.Prog, Sources);
  if (Statements.empty())
    return;
  const NameIndex Names(Facts, Sources);
  for (const OpenStatement &S : Statements) {
    BufferSet Reached;
    for (const std::string &Name : S.Names)
      Reached |= Names.reach(Name, S.Loc);
    const auto Same = find_if(Uses, [&](const HiddenUse &Use) {
      return Use.Build.Start == S.Build.Start &&
             Use.Build.Definition == S.Build.Definition;
    });
    if (Same != Uses.end())
      Same->Buffers |= Reached;
    else if (!Reached.empty())
      Uses.push_back({S.Build, Reached, S.Build.MustBuild});
  }
}

} // namespace memshift::pitch
