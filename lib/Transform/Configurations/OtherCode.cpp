//===- OtherCode.cpp - What planners ask about other builds ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/OtherCode.h"
#include "Api/Effects.h"
#include "Edit/Layout.h"
#include "Frontend/Parse/Outline.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift {

/// Whether some definition of one of Macros leads to Name, as after `#define
/// REPORT() LOG("%d", n)`.
static bool mayExpandTo(const Program &Prog, SetVector<StringRef> Macros,
                        StringRef Name) {
  StringMap<Tokens> Bodies;
  for (const SourceFile &File : Prog.Files)
    if (File.Text.find("define") != std::string::npos)
      Outline(File.Text).addBodies(Bodies);
  for (size_t Next = 0; Next < Macros.size(); ++Next)
    Macros.insert_range(Bodies.lookup(Macros[Next]));
  return Macros.contains(Name);
}

bool isNamedByOtherBuild(const Program &Prog, const Variable &V) {
  if (any_of(Prog.InactiveBranches, [&](const InactiveBranch &Branch) {
        return Branch.mentions(V.Name);
      }))
    return true;
  if (!V.Scope ||
      none_of(Prog.Names.referencesIn(V.Scope), [&](const Reference &Use) {
        return Prog.isConfigurable(Prog.Names.Entities[Use.Target].Name);
      }))
    return false;
  const std::string Text = Prog.text(V.Scope).str();
  const Outline Parts(Text);
  SetVector<StringRef> Macros;
  for (const Outline::Branch &B : Parts.Branches) {
    // Where the arguments end of a macro that a build may define otherwise.
    size_t End = 0;
    for (const auto [At, Word] : enumerate(B.Code)) {
      if (At + 1 < B.Code.size() && B.Code[At + 1] == "(" &&
          Prog.isConfigurable(Word))
        End = std::max(End, closerOf(B.Code, At + 1));
      if (Prog.Macros.contains(Word) && (At < End || Prog.isConfigurable(Word)))
        Macros.insert(Word);
      if (At < End && Word == V.Name &&
          !is_contained(
              V.Reads,
              Location{V.Scope.File, V.Scope.Begin + Parts.offsetOf(Word)}))
        return true;
    }
  }
  return !Macros.empty() && mayExpandTo(Prog, std::move(Macros), V.Name);
}

bool hidesCodeUpTo(Analysis &Facts, const Stmt &Later) {
  const Program &Prog = Facts.Prog;
  auto HasBranch = [&](Span Text) {
    return any_of(Prog.InactiveBranches, [&](const InactiveBranch &Branch) {
      return Text.contains(Branch.Loc);
    });
  };
  const Span Before = std::prev(&Later)->Text.Range;
  const Span Own = Later.Text.Range;
  if (Before && Own && Before.File == Own.File && Before.End <= Own.Begin &&
      (HasBranch({Own.File, Before.End, Own.End}) ||
       any_of(Prog.Names.referencesIn({Own.File, Before.End, Own.Begin}),
              [&](const Reference &Use) {
                return Prog.isConfigurable(
                    Prog.Names.Entities[Use.Target].Name);
              })))
    return true;
  return !Prog.InactiveBranches.empty() &&
         Facts.mayRun(Later, [&](const Op &O) {
           return any_of(Facts.Pointers.callees(O), [&](FunctionId Callee) {
             return HasBranch(Prog.Functions[Callee].Text);
           });
         });
}

Span allocatorInDefinition(const Analysis &Facts, const CallText &Text,
                           const BufferSet &Buffers) {
  const Program &Prog = Facts.Prog;
  if (!Text.IsAlias || !Text.Callee)
    return {};
  const StringRef Macro = Prog.text(Text.Callee.Range);
  const ArrayRef<Entity> Named = Prog.Names.entitiesNamed(Macro);
  if (!Prog.isConfigurable(Macro) || Named.size() != 1 || !Named[0].Loc ||
      any_of(Prog.InactiveBranches, [&](const InactiveBranch &Branch) {
        return Branch.mentions(Macro) && !is_contained(Branch.Macros, Macro);
      }))
    return {};
  std::set<Location> Calls;
  Facts.forEachOn<Allocate>(Buffers, [&](const Site &, const Allocate &Made) {
    if (Buffers.test(Made.Object))
      Calls.insert(Made.Text.Callee.Range.begin());
  });
  const Location Loc = Named[0].Loc;
  const StringRef File = Prog.Files[Loc.File].Text;
  const StringRef Body = File.substr(Loc.Offset + Macro.size()).ltrim(" \t");
  const StringRef Name = Body.take_while(isAlpha);
  if (!is_contained({"cudaMallocManaged", "hipMallocManaged"}, Name) ||
      any_of(Prog.Names.References, [&](const Reference &Use) {
        return &Prog.Names.Entities[Use.Target] == Named.data() &&
               !Calls.contains(Use.Spelled);
      }))
    return {};
  const auto Begin = unsigned(Name.data() - File.data());
  return {Loc.File, Begin, unsigned(Begin + Name.size())};
}

bool looksAtEvents(const Op &O) {
  return O.is(Event::Query) ||
         api::sideEffectOf(O) == api::SideEffect::ReadsEvents;
}

bool otherBuildLooksAtEvents(const Analysis &Facts) {
  const Program &Prog = Facts.Prog;
  return any_of(Prog.InactiveBranches, [&](const InactiveBranch &Branch) {
    return any_of(Branch.Identifiers,
                  [](StringRef Word) {
                    return Word.contains("EventElapsedTime") ||
                           Word.ends_with("EventQuery");
                  }) ||
           any_of(Prog.Functions, [&](const Function &F) {
             return F.Text && Branch.mentions(unqualified(Prog.nameOf(F))) &&
                    Facts.mayRun(F.Body, looksAtEvents);
           });
  });
}

} // namespace memshift
