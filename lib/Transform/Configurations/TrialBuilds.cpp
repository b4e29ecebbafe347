//===- TrialBuilds.cpp - Other builds that can be parsed too --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/TrialBuilds.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift {
namespace {

/// All trials of one rewrite together parse no more units than this.
constexpr size_t MaxParses = 8;

/// The value that each condition is to have.
using Assignment = std::map<std::string, bool>;

/// A line of an edit, or with no Text the removal of old text. Files go by
/// their paths, because each build numbers them in its own way.
struct Piece {
  std::string_view Path;
  unsigned Begin = 0;
  unsigned End = 0;
  std::string Text;

  auto operator<=>(const Piece &) const = default;
};

} // namespace

/// Gives `#ifndef X` and `#if !defined(X)` as "defined X" and false.
static std::pair<std::string, bool> normalize(TokenRange Condition) {
  const StringRef Directive = Condition.consume_front();
  if (Directive.ends_with("def"))
    return {"defined " + join(Condition, " "), !Directive.ends_with("ndef")};
  Tokens Words(Condition.begin(), Condition.end());
  erase_if(Words, [](StringRef Word) { return Word == "(" || Word == ")"; });
  const bool IsNegated = !Words.empty() && Words[0] == "!";
  const TokenRange Rest = TokenRange(Words).drop_front(IsNegated);
  if (all_of(Rest, isIdentifier))
    return {join(Rest, " "), !IsNegated};
  return {join(Condition, " "), true};
}

static bool hasCondition(const Outline::Branch &B) {
  return !B.Condition.empty() && !B.IsImplicit && B.Condition[0] != "else";
}

/// What makes the branch at Index the first of its #if to hold. Empty if the
/// compiler has a say in that, as for `_WIN32`.
static Assignment leadingTo(const Outline &Parts, unsigned Index) {
  Assignment Values;
  const unsigned First = Parts.Branches[Index].First;
  for (unsigned At = First; At <= Index; ++At) {
    const Outline::Branch &B = Parts.Branches[At];
    if (B.First != First || !hasCondition(B))
      continue;
    if (any_of(B.Condition, [](StringRef Word) {
          return Word.starts_with("_") || Word == "NDEBUG";
        }))
      return {};
    const auto [Condition, IsPlain] = normalize(B.Condition);
    Values[Condition] = IsPlain == (At == Index);
  }
  return Values;
}

/// Forces each directive that tests one of Values, since one flag often rules a
/// declaration in one place and its use in another.
static std::vector<RewrittenFile> force(ArrayRef<Outline> Outlines,
                                        const Assignment &Values) {
  std::vector<RewrittenFile> Files;
  for (const auto [File, Parts] : enumerate(Outlines)) {
    std::string Text = Parts.Text.str();
    for (const Outline::Branch &B :
         make_filter_range(Parts.Branches, hasCondition)) {
      const auto [Condition, IsPlain] = normalize(B.Condition);
      const auto Forced = Values.find(Condition);
      if (Forced == Values.end())
        continue;
      for (char &Letter :
           MutableArrayRef(Text.data(), B.Begin).drop_front(B.Directive))
        Letter = Letter == '\n' ? Letter : ' ';
      // This fits in any directive. After `#if 1`, no build has the rest.
      const std::string Directive =
          std::string(B.Condition[0].starts_with("el") ? "#elif" : "#if") +
          (Forced->second == IsPlain ? " 2" : "!2");
      Text.replace(B.Directive, Directive.size(), Directive);
    }
    if (Text != Parts.Text)
      Files.push_back({FileId(File), std::move(Text)});
  }
  return Files;
}

static SmallVector<Location> usesOfBuffers(Analysis &Facts) {
  SmallVector<Location> Places;
  for (const Site &At : Facts.Sites)
    if (At.Operation->Loc && !At.Operation->as<Call>() &&
        !Facts.Uses.of(*At.Operation).empty())
      Places.push_back(At.Operation->Loc);
  return Places;
}

/// Tells the #ifs that are worth a parse: those in a file that uses a buffer,
/// in a function that runs, or around a declaration that such a file names.
static auto relevanceTest(Analysis &Facts) {
  const Bindings &Names = Facts.Prog.Names;
  std::set<FileId> Users;
  for (const Location Loc : usesOfBuffers(Facts))
    Users.insert(Loc.File);
  std::set<Location> Named;
  for (const Reference &Use : Names.References)
    if (Users.contains(Use.Loc.File))
      Named.insert(Names.Entities[Use.Target].Loc);
  return [&Facts, Users, Named](Span If) {
    const auto Next = Named.lower_bound(If.begin());
    return Users.contains(If.File) ||
           (Next != Named.end() && If.contains(*Next)) ||
           any_of(Facts.Index.functionsAt(If.begin()),
                  [&](FunctionId Id) { return Facts.Pointers.isReached(Id); });
  };
}

/// Whether B is empty, or only defines macros that nothing uses or tests.
static bool isIdle(const Outline::Branch &B, const StringSet<> &Mentioned) {
  return B.Code.empty() && B.Includes.empty() &&
         (B.Directives.empty() || !B.Macros.empty()) &&
         none_of(B.Macros, [&](const Outline::Macro &Defined) {
           return Mentioned.contains(Defined.Name);
         });
}

std::vector<TrialBuild> findTrialBuilds(Analysis &Facts,
                                        const std::set<Location> &Settled) {
  const Program &Prog = Facts.Prog;
  size_t Units = 1;
  for (const Function &F : Prog.Functions)
    Units = std::max<size_t>(Units, F.Unit.Index + 1);
  if (Units > MaxParses || Prog.InactiveBranches.empty())
    return {};
  std::set<Location> Skipped;
  for (const InactiveBranch &Branch : Prog.InactiveBranches)
    Skipped.insert(Branch.Loc);

  const auto IsRelevant = relevanceTest(Facts);
  struct Candidate {
    OtherBuild Build;
    Assignment Values;
    bool HasCode;
  };
  std::vector<Outline> Outlines;
  StringSet<> Mentioned;
  for (const SourceFile &Source : Prog.Files) {
    Outlines.emplace_back(Source.Text).addMentioned(Mentioned);
    for (const Outline::Branch &B : Outlines.back().Branches)
      Mentioned.insert_range(B.Condition);
  }
  std::vector<Candidate> Candidates;
  std::set<Assignment> Done{{}};
  for (const auto [Id, Parts] : enumerate(Outlines)) {
    const auto File = FileId(Id);
    for (const auto [Index, B] : drop_begin(enumerate(Parts.Branches))) {
      if (B.IsImplicit || !Skipped.contains({File, B.Directive}) ||
          (B.Parent != Outline::Whole &&
           Skipped.contains({File, Parts.Branches[B.Parent].Directive})))
        continue;
      if (Settled.contains({File, B.Begin}))
        Done.insert(leadingTo(Parts, Index));
      // Without its default, a macro has a value that only the user knows.
      else if (!B.fallback() && !isIdle(B, Mentioned) &&
               IsRelevant({File, Parts.Branches[B.First].Directive, B.Endif}))
        Candidates.push_back({{{File, B.Directive}, {File, B.Begin}},
                              leadingTo(Parts, Index),
                              !B.Code.empty()});
    }
  }
  // Most branches without code only choose a constant.
  std::ranges::stable_partition(Candidates, &Candidate::HasCode);
  std::vector<TrialBuild> Trials;
  for (const Candidate &Next : Candidates)
    if (Trials.size() < MaxParses / Units && Done.insert(Next.Values).second)
      Trials.push_back({Next.Build, force(Outlines, Next.Values)});
  return Trials;
}

static Piece pieceAt(const Program &Prog, Location Loc) {
  return {Loc ? Prog.Files[Loc.File].Path : std::string_view(), Loc.Offset};
}

static std::map<Piece, BufferSet> piecesOf(const PlannedBuild &Build) {
  std::map<Piece, BufferSet> Pieces;
  for (const EditSet::Placed &Edit : Build.Edits.Edits) {
    Piece Part = pieceAt(Build.Facts.Prog, Edit.Old);
    Part.End = Edit.OldEnd;
    if (Part.Begin != Part.End)
      Pieces[Part] |= Edit.For;
    const StringRef Text = std::ranges::find(Build.Edits.Files, Edit.Old.File,
                                             &RewrittenFile::File)
                               ->Text;
    for (const StringRef Line : split(Text.slice(Edit.Begin, Edit.End), '\n'))
      if (Part.Text = Line.trim(); !Part.Text.empty())
        Pieces[Part] |= Edit.For;
  }
  return Pieces;
}

static std::set<Piece> usesOf(Analysis &Facts) {
  std::set<Piece> Places;
  for (const Location Loc : usesOfBuffers(Facts))
    Places.insert(pieceAt(Facts.Prog, Loc));
  return Places;
}

static bool isInactive(const Program &Prog, const Piece &Part) {
  return any_of(Prog.InactiveBranches, [&](const InactiveBranch &Gone) {
    return Prog.Files[Gone.Text.File].Path == Part.Path &&
           Gone.Text.contains({Gone.Text.File, Part.Begin});
  });
}

/// Where Facts stores to buffers, in text that Other compiles too.
static std::set<Piece> sharedStoresOf(Analysis &Facts, const Program &Other) {
  std::set<Piece> Places;
  Facts.forEach<Access>([&](const Site &At, const Access &A) {
    if (const Piece Place = pieceAt(Facts.Prog, At.Operation->Loc);
        writes(A.How) && !Facts.Uses.of(*At.Operation).empty() &&
        !isInactive(Other, Place))
      Places.insert(Place);
  });
  return Places;
}

/// Whether Theirs merely lacks uses. It does more if the same text has other
/// uses and other stores, as when a parameter becomes a reference.
static bool isLeaner(Analysis &Theirs, Analysis &Ours) {
  const std::set<Piece> Before = usesOf(Ours);
  const std::set<Piece> After = usesOf(Theirs);
  auto IsNew = [&](const Piece &Use) {
    return !Before.contains(Use) && !isInactive(Ours.Prog, Use);
  };
  return !std::ranges::includes(After, Before) &&
         (none_of(After, IsNew) || sharedStoresOf(Theirs, Ours.Prog) ==
                                       sharedStoresOf(Ours, Theirs.Prog));
}

BufferSet plannedOtherwise(const PlannedBuild &Ours,
                           const PlannedBuild &Theirs) {
  if (isLeaner(Theirs.Facts, Ours.Facts))
    return {};
  const std::map<Piece, BufferSet> Made = piecesOf(Ours);
  const std::map<Piece, BufferSet> Needed = piecesOf(Theirs);
  std::set<Piece> Allocations;
  for (const auto &[Part, For] : Needed)
    if (!Made.contains(Part))
      for (const BufferId Buffer : For)
        Allocations.insert(pieceAt(Theirs.Facts.Prog,
                                   Theirs.Facts.Prog.Variables[Buffer].Loc));

  const Program &Prog = Ours.Facts.Prog;
  BufferSet Found;
  for (const BufferId Buffer : Ours.Facts.Pointers.buffers())
    if (Allocations.contains(pieceAt(Prog, Prog.Variables[Buffer].Loc)))
      Found.set(Buffer);
  // A statement more, such as a wait, does no harm. A removal may.
  for (const auto &[Part, For] : Made)
    if (Part.Text.empty() && !Needed.contains(Part) &&
        !isInactive(Theirs.Facts.Prog, Part))
      Found |= For;
  return Found;
}

} // namespace memshift
