//===- ErrorGuards.cpp - The #error in another build ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Common/Selection.h"
#include "Transform/Configurations/InactiveBranches.h"
#include "Transform/Configurations/Mixtures.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include <algorithm>

using namespace llvm;

namespace memshift {

Cause HiddenUse::cause() const {
  if (Build.K == OtherBuild::Mixture)
    return {Build.Directive, "depends on flags that another build may combine "
                             "otherwise than the given configurations"};
  if (Build.K == OtherBuild::Flag)
    return {Build.Directive, "depends on -D" + Build.Definition.str() +
                                 ", which another build may change"};
  return {Build.Directive,
          MustBuild
              ? "depends on a branch that the release build, another "
                "architecture or another compiler takes"
              : "depends on a branch that is not compiled with these flags"};
}

/// Whether each build that has the branch of Later also has that of Earlier.
static bool implies(const Program &Prog, const Outlines &Sources,
                    const OtherBuild &Later, const OtherBuild &Earlier) {
  const FileId File = Earlier.Start.File;
  if (Later.Start.File != File || Later.Branch == Outline::Whole ||
      Earlier.Branch == Outline::Whole)
    return false;
  if (Later.Start.Offset < Sources.Files[File].Branches[Earlier.Branch].End)
    return true;
  const auto Given = Sources.conditionsOf(File, Later.Branch);
  const auto Needed = Sources.conditionsOf(File, Earlier.Branch);
  const auto Changed = Sources.leadingTo(File, Earlier.Branch);
  // A macro that the program defines may change between the two.
  auto MayChange = [&](StringRef Condition) {
    return any_of(split(Condition, ' '),
                  [&](StringRef Word) { return Prog.Macros.contains(Word); });
  };
  return Given && Needed && Changed && std::ranges::includes(*Given, *Needed) &&
         none_of(make_first_range(*Changed), MayChange);
}

std::vector<HiddenUse> mergeGuards(const Program &Prog, const Outlines &Sources,
                                   std::vector<HiddenUse> Guards) {
  std::ranges::stable_sort(Guards, {},
                           [](const HiddenUse &G) { return G.Build.Start; });
  std::vector<HiddenUse> Kept;
  for (HiddenUse &Next : Guards) {
    const auto Same = find_if(Kept, [&](const HiddenUse &Earlier) {
      return (Earlier.OnlyIf.empty() || Earlier.OnlyIf == Next.OnlyIf) &&
             implies(Prog, Sources, Next.Build, Earlier.Build);
    });
    if (Same == Kept.end())
      Kept.push_back(std::move(Next));
    else
      Same->Buffers |= Next.Buffers;
  }
  return Kept;
}

/// What the user gives memshift to convert for that build.
static std::string remedyFor(const Outlines &Sources, const OtherBuild &Build) {
  const std::string Flags =
      Build.K == OtherBuild::Flag
          ? ("-D" + Build.Definition.split('=').first + "=...").str()
          : Sources.flagsFor(Build.Start.File, Build.Branch);
  if (Flags.empty())
    return "that build's flags as a --configuration";
  const char *Quote = StringRef(Flags).contains(' ') ? "'" : "";
  return "--configuration=" + (Quote + Flags) + Quote;
}

static std::string firstNames(const Analysis &Facts, const BufferSet &Buffers) {
  constexpr size_t MaxNames = 8;
  std::string All = quotedNames(Facts, Buffers);
  const SmallVector<StringRef> Names = to_vector(split(All, "', "));
  if (Names.size() <= MaxNames)
    return All;
  return join(ArrayRef(Names).take_front(MaxNames / 2), "', ") + "' and " +
         utostr(Names.size() - (MaxNames / 2)) + " more";
}

void stopOtherBuild(const Analysis &Facts, const Outlines &Sources,
                    const HiddenUse &Guard, EditSet &Edits) {
  std::string Stop = "#error \"memshift converted " +
                     firstNames(Facts, Guard.Buffers) +
                     " without this branch; run it on the original with " +
                     remedyFor(Sources, Guard.Build) + '"';
  if (!Guard.OnlyIf.empty())
    Stop = "#if " + Guard.OnlyIf + '\n' + Stop + "\n#endif";
  const auto [Name, Value] = Guard.Build.Definition.split('=');
  switch (Guard.Build.K) {
  case OtherBuild::Flag:
    Stop = ("#if defined(" + Name + ") && (" + Name + ") != " + Value + "\n" +
            Stop + "\n#endif")
               .str();
    break;
  case OtherBuild::Mixture:
    Stop = "#if !(" +
           testForGivenBuilds(Facts.Prog, Sources, Guard.Build.Start.File) +
           ")\n" + Stop + "\n#endif";
    break;
  case OtherBuild::Written:
    break;
  case OtherBuild::Implicit:
    Stop = "#else\n" + Stop;
    break;
  case OtherBuild::Assertion:
    Stop = "#ifndef NDEBUG\n" + Stop + "\n#endif";
    break;
  }
  Edits.insertLines(Guard.Build.Start, Stop, Guard.Buffers);
}

Diagnostic warningAbout(const Analysis &Facts, const Outlines &Sources,
                        const HiddenUse &Guard) {
  const std::string Names = quotedNames(Facts, Guard.Buffers);
  std::string Text;
  if (Guard.Build.K == OtherBuild::Flag)
    Text = "the rewrite of " + Names + " rests on -D" +
           Guard.Build.Definition.str() +
           ", so builds with another value get an #error";
  else if (Guard.Build.K == OtherBuild::Mixture)
    Text = "the rewrite of " + Names +
           " suits the given configurations, and a build that mixes their "
           "flags gets an #error";
  else if (Guard.Build.K == OtherBuild::Implicit)
    Text = "the rewrite of " + Names +
           " rests on this branch, so builds without it get an #error";
  else
    Text = "this code uses " + Names +
           " but is not compiled with these flags, so it gets an #error";
  return {Guard.Build.Directive, "inactive-branch",
          Text + "; to convert for it, run with " +
              remedyFor(Sources, Guard.Build)};
}

} // namespace memshift
