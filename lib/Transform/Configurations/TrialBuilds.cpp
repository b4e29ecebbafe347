//===- TrialBuilds.cpp - Other builds that can be parsed too --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/TrialBuilds.h"
#include "Api/Origin.h"
#include "Transform/Configurations/Forcing.h"
#include "Transform/Configurations/Mixtures.h"
#include "Transform/Configurations/NameIndex.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include <algorithm>

using namespace llvm;

namespace memshift {
namespace {

/// The trials of suspects together parse each unit about this often, and so do
/// those of other branches. A small program gets at least MinParses.
constexpr size_t ParsesPerUnit = 8;
constexpr size_t MinParses = 12;
/// A parse that fails is made twice, and is not cached.
constexpr size_t ParsesPerFailure = 3;
/// To analyse this many units costs about as much as to parse one.
constexpr size_t UnitsPerParse = 8;

/// The inactive branches that the same conditions lead to.
struct Group {
  Assignment Values;
  OtherBuild First;
  /// Indices into the Remaining uses.
  SmallVector<size_t> Uses;
  bool IsSuspect = false;
  bool IsDoubted = false;
  bool HasCode = false;
  bool HasIncludes = false;
  bool IsRelevant = false;
};

enum class Outcome : uint8_t {
  NotParsed,
  Unsuited,
  Suited,
  /// No converted buffer is left, so no further branch can do harm.
  WithoutBuffers,
};

class Trials {
public:
  Trials(const PlannedBuild &Ours, ProgramLoader Load, TrialPlanner Plan);
  TrialResults run();

private:
  std::vector<Group> findGroups() const;
  bool isInBody(Location Loc) const {
    return !Ours.Facts.Index.functionsAt(Loc).empty();
  }
  bool isSuspect(const HiddenUse &Use) const {
    return !Ours.GuardedIn(Use).empty();
  }
  bool compiles(const Forcing &Forced) const;
  bool pay(const Forcing &Forced);
  bool callsStubs(const PlannedBuild &Theirs, const Assignment &Values) const;
  bool isKnown(const HiddenUse &Use, const PlannedBuild &Theirs,
               const Forcing &Forced) const;
  void plan(const Forcing &Forced,
            function_ref<void(const PlannedBuild &)> Compare);
  Outcome attempt(const Forcing &Forced, BufferSet &ToTrack);
  Outcome attemptWithCleared(const Forcing &Own, BufferSet &ToTrack);
  bool clear(const Group &G);
  void clearMixtures(HiddenUse &Use);
  void noteCleared(const BufferSet &ToTrack, Location Loc);
  void examine(const Group &G);
  void applyDoubts(HiddenUse &Use);
  void exemptBuildsWithoutBuffers();

  const PlannedBuild &Ours;
  const Program &Prog = Ours.Facts.Prog;
  const Outlines &Sources = Ours.Sources;
  ProgramLoader Load;
  TrialPlanner Plan;
  size_t Units = 1;
  /// How many more units may be parsed.
  size_t Budget = 0;
  /// Each combination of the suspects that were cleared.
  std::set<Forcing> Cleared;
  /// What did not parse. More conditions will not mend that.
  std::vector<Assignment> Unparsed;
  /// The conditions of the cleared builds that have no converted buffer.
  Assignment Emptying;
  TrialResults Out;
};

} // namespace

Trials::Trials(const PlannedBuild &Ours, ProgramLoader Load, TrialPlanner Plan)
    : Ours(Ours), Load(Load), Plan(Plan) {
  for (const Function &F : Prog.Functions)
    Units = std::max<size_t>(Units, F.Unit.Index + 1);
  append_range(Out.Remaining, Ours.Hidden);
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

std::vector<Group> Trials::findGroups() const {
  std::map<std::pair<FileId, unsigned>, size_t> UseOf;
  for (const auto [Index, Use] : enumerate(Out.Remaining))
    UseOf[{Use.Build.Start.File, Use.Build.Branch}] = Index;
  StringSet<> Mentioned = Sources.Mentioned;
  for (const Outline &Parts : Sources.Files)
    for (const Outline::Branch &B : Parts.Branches)
      Mentioned.insert_range(B.Condition);
  const auto IsRelevant = relevanceTest(Ours.Facts);

  std::vector<Group> Groups;
  for (FileId File = 0; File < Sources.Files.size(); ++File)
    for (const auto [Index, B] : enumerate(Sources.Files[File].Branches)) {
      const auto Values = Sources.leadingTo(File, Index);
      const auto Use = UseOf.find({File, Index});
      if (Sources.isActive(File, Index) || B.IsDead || !Values ||
          !canForce(Sources, File, Index, *Values) ||
          (Use == UseOf.end() ? isIdle(B, Mentioned)
                              : Out.Remaining[Use->second].MustBuild))
        continue;
      auto G = std::ranges::find(Groups, *Values, &Group::Values);
      if (G == Groups.end())
        G = Groups.insert(G, {*Values});
      if (!B.IsImplicit && !G->First.Start)
        G->First = {.Directive = {File, B.Directive},
                    .Start = {File, B.Begin},
                    .Branch = unsigned(Index)};
      G->HasCode |= !B.Code.empty();
      G->HasIncludes |= !B.Includes.empty();
      G->IsRelevant |=
          !B.IsImplicit &&
          IsRelevant(
              {File, Sources.Files[File].Branches[B.First].Directive, B.Endif});
      if (Use == UseOf.end())
        continue;
      const HiddenUse &Found = Out.Remaining[Use->second];
      if (!G->First.Start)
        G->First = Found.Build;
      G->Uses.push_back(Use->second);
      G->IsSuspect |= isSuspect(Found);
      G->IsDoubted |= !Found.Doubted.empty() || Found.CallsUnknownLibrary;
    }
  // Most branches without code only choose a constant, and most with headers
  // of their own bring another back end, which does not parse.
  std::ranges::stable_sort(Groups, {}, [](const Group &G) {
    return std::tuple(G.HasIncludes, !G.IsDoubted || G.IsSuspect, !G.HasCode);
  });
  return Groups;
}

/// Takes the cost of a trial from the Budget. Only the units that include a
/// changed file are parsed again, and each is taken to include every header.
bool Trials::pay(const Forcing &Forced) {
  size_t Cost = 0;
  for (const RewrittenFile &Changed : force(Ours.Facts, Sources, Forced))
    Cost += is_contained({".c", ".cc", ".cpp", ".cxx", ".cu", ".hip"},
                         sys::path::extension(Prog.Files[Changed.File].Path))
                ? 1
                : Units;
  Cost = std::clamp<size_t>(Cost, 1, Units) + (Units / UnitsPerParse);
  if (Cost > Budget)
    return false;
  Budget -= Cost;
  return true;
}

/// Whether it matters that a library may give the function another body. That
/// of `MPI_Barrier` leaves the GPU and the buffers alone.
static bool isStub(const Analysis &Facts, FunctionId Id) {
  const PointsTo &Pointers = Facts.Pointers;
  const Function &F = Facts.Prog.Functions[Id];
  return !Pointers.callers(Id).empty() &&
         (api::effectsOf(Facts.Prog.nameOf(F)).MayQueue ||
          any_of(F.Parameters, [&](VariableId Var) {
            return !Pointers
                        .buffersIn(
                            Pointers.reachable(setOf(Pointers.cell(Var))))
                        .empty();
          }));
}

/// Whether Theirs may use a function or a macro that this build defines in the
/// place of what a missing header would give it.
bool Trials::callsStubs(const PlannedBuild &Theirs,
                        const Assignment &Values) const {
  auto HasStubs = [&](FileId File, const Outline::Branch &B) {
    const FileId Same = counterpart(File, Prog, Theirs.Facts.Prog);
    const Span Text{Same, B.Begin, B.Condition.empty() ? ~0U : B.End};
    return any_of(B.Macros, std::mem_fn(&Outline::Macro::IsFunctionLike)) ||
           (Same != NoId &&
            any_of(Theirs.Facts.Index.functionsIn(Same), [&](FunctionId Id) {
              return Text.contains(
                         Theirs.Facts.Prog.Functions[Id].Text.begin()) &&
                     isStub(Theirs.Facts, Id);
            }));
  };
  StringSet<> Headers;
  for (FileId File = 0; File < Sources.Files.size(); ++File)
    for (const auto [Index, B] : enumerate(Sources.Files[File].Branches))
      if (const auto Given = Sources.conditionsOf(File, Index);
          Given && Sources.isActive(File, Index) &&
          !isInBody({File, B.Directive}) &&
          any_of(*Given, [&](const auto &Entry) {
            return Values.contains(Entry.first);
          })) {
        if (HasStubs(File, B))
          return true;
        for (const StringRef Name : B.Includes)
          Headers.insert(sys::path::filename(Name));
      }
  for (FileId File = 0; File < Sources.Files.size(); ++File)
    if (Headers.contains(sys::path::filename(Prog.Files[File].Path)) &&
        any_of(Sources.Files[File].Branches,
               [&](const Outline::Branch &B) { return HasStubs(File, B); }))
      return true;
  return false;
}

/// Whether a suspect of Theirs is dealt with: it is one of Ours too, or it only
/// leads back from what was Forced.
bool Trials::isKnown(const HiddenUse &Use, const PlannedBuild &Theirs,
                     const Forcing &Forced) const {
  const FileId File =
      counterpart(Use.Build.Start.File, Theirs.Facts.Prog, Prog);
  if (File == NoId)
    return false;
  if (any_of(Ours.Hidden, [&](const HiddenUse &Own) {
        return Own.Build.Start == Location{File, Use.Build.Start.Offset} &&
               Own.Build.Definition == Use.Build.Definition && isSuspect(Own);
      }))
    return true;
  // A trial leaves fewer mixtures, all of which Ours has too.
  if (Use.Build.Branch == Outline::Whole)
    return Use.Build.K == OtherBuild::Mixture && Use.Build.Definition.empty();
  const auto Given = Sources.conditionsOf(File, Use.Build.Branch);
  return !Given || Sources.isActive(File, Use.Build.Branch) ||
         any_of(concat<const Assignment::value_type>(Forced.Everywhere,
                                                     Forced.InBodies),
                [&](const auto &Entry) {
                  const auto Other = Given->find(Entry.first);
                  return Other != Given->end() && Other->second != Entry.second;
                });
}

void Trials::plan(const Forcing &Forced,
                  function_ref<void(const PlannedBuild &)> Compare) {
  if (any_of(Unparsed, [&](const Assignment &Values) {
        return std::ranges::includes(Forced.Everywhere, Values);
      }))
    return;
  // The branch may need a header or a flag that this build lacks.
  if (const std::optional<Program> Other =
          loadOtherBuild(Prog, Load, force(Ours.Facts, Sources, Forced)))
    return Plan(*Other, Compare);
  Budget -= std::min(Budget, ParsesPerFailure);
  if (Forced.InBodies.empty())
    Unparsed.push_back(Forced.Everywhere);
}

bool Trials::compiles(const Forcing &Forced) const {
  return loadOtherBuild(
             Prog, Load,
             withEdits(Prog, force(Ours.Facts, Sources, Forced), Ours.Edits))
      .has_value();
}

Outcome Trials::attempt(const Forcing &Forced, BufferSet &ToTrack) {
  Outcome Found = Outcome::NotParsed;
  plan(Forced, [&](const PlannedBuild &Theirs) {
    const std::optional<BufferSet> Provided = proveSuitable(Ours, Theirs);
    // With `#ifdef A p = x; #endif`, a branch that writes `*p` becomes a
    // suspect. Edits that are yet to become tracked get another trial.
    if (!Provided || callsStubs(Theirs, Forced.InBodies) ||
        any_of(Theirs.Hidden,
               [&](const HiddenUse &Use) {
                 return !Theirs.GuardedIn(Use).empty() &&
                        !isKnown(Use, Theirs, Forced);
               }) ||
        (Provided->empty() && !compiles(Forced))) {
      Found = Outcome::Unsuited;
      return;
    }
    ToTrack |= *Provided;
    Found =
        Theirs.Converted.empty() ? Outcome::WithoutBuffers : Outcome::Suited;
  });
  return Found;
}

/// Unset if the two give a condition different values.
static std::optional<Forcing> combine(Forcing Left, const Forcing &Right) {
  Assignment All;
  Left.Everywhere.insert(Right.Everywhere.begin(), Right.Everywhere.end());
  Left.InBodies.insert(Right.InBodies.begin(), Right.InBodies.end());
  for (const auto &[Condition, Value] : concat<const Assignment::value_type>(
           std::as_const(Left.Everywhere), std::as_const(Left.InBodies),
           Right.Everywhere, Right.InBodies))
    if (All.try_emplace(Condition, Value).first->second != Value)
      return std::nullopt;
  return Left;
}

Outcome Trials::attemptWithCleared(const Forcing &Own, BufferSet &ToTrack) {
  if (!pay(Own))
    return Outcome::Unsuited;
  if (const Outcome Alone = attempt(Own, ToTrack); Alone != Outcome::Suited)
    return Alone;
  std::set<Forcing> Added{Own};
  for (const Forcing &Earlier : Cleared) {
    const std::optional<Forcing> Both = combine(Earlier, Own);
    if (!Both || Added.contains(*Both) || Cleared.contains(*Both))
      continue;
    const Outcome Found =
        pay(Own) ? attempt(*Both, ToTrack) : Outcome::Unsuited;
    if (Found == Outcome::Suited)
      Added.insert(*Both);
    else if (Found != Outcome::WithoutBuffers)
      return Outcome::Unsuited;
  }
  Cleared.merge(Added);
  return Outcome::Suited;
}

void Trials::noteCleared(const BufferSet &ToTrack, Location Loc) {
  Out.RestsOnPlan = true;
  if (!ToTrack.empty())
    Out.ToTrack.push_back({ToTrack, {Loc, "is other memory in another build"}});
}

bool Trials::clear(const Group &G) {
  BufferSet ToTrack;
  Outcome Found = attemptWithCleared({.Everywhere = G.Values}, ToTrack);
  const bool OnlyBodies =
      Found == Outcome::NotParsed && all_of(G.Uses, [&](size_t Index) {
        const HiddenUse &Use = Out.Remaining[Index];
        return !isSuspect(Use) || isInBody(Use.Build.Directive);
      });
  if (OnlyBodies)
    Found = attemptWithCleared({.InBodies = G.Values}, ToTrack);
  if (Found == Outcome::NotParsed || Found == Outcome::Unsuited)
    return false;
  for (const size_t Index : G.Uses)
    if (HiddenUse &Use = Out.Remaining[Index];
        !OnlyBodies || isInBody(Use.Build.Directive))
      Use = {Use.Build};
  if (Found == Outcome::WithoutBuffers && !OnlyBodies)
    Emptying.insert(G.Values.begin(), G.Values.end());
  noteCleared(ToTrack, G.First.Directive);
  return true;
}

void Trials::clearMixtures(HiddenUse &Use) {
  const auto Others = otherMixtures(Prog, Sources, Use.Build.Start.File);
  BufferSet ToTrack;
  if (!Others || !all_of(*Others, [&](const Assignment &Values) {
        return is_contained({Outcome::Suited, Outcome::WithoutBuffers},
                            attemptWithCleared({Values}, ToTrack));
      }))
    return;
  Use.Buffers.clear();
  noteCleared(ToTrack, Use.Build.Directive);
}

void Trials::examine(const Group &G) {
  const Forcing Forced{G.Values};
  if (!pay(Forced))
    return;
  plan(Forced, [&](const PlannedBuild &Theirs) {
    for (const size_t Index : G.Uses) {
      Out.Remaining[Index].Doubted.clear();
      Out.Remaining[Index].CallsUnknownLibrary = false;
    }
    BufferSet Found = plannedOtherwise(Ours, Theirs);
    if (const BufferSet Extra = withSpareEdits(Ours, Theirs);
        !Found.contains(Extra) && !compiles(Forced))
      Found |= Extra;
    Out.Remaining.push_back(
        {.Build = G.First, .Buffers = Found, .WasTried = true});
  });
}

/// A library that is given no buffer can only change the device or queue work,
/// and the runtime sees to both.
void Trials::applyDoubts(HiddenUse &Use) {
  const bool IsStopped = isSuspect(Use);
  Use.Buffers |= Use.Doubted;
  if (!Use.CallsUnknownLibrary)
    return;
  Out.RestsOnPlan |= !Ours.Tracked.empty();
  Use.Buffers |= Ours.Converted - Ours.Tracked - Ours.Trackable;
  if (!IsStopped && !Ours.Trackable.empty())
    Out.ToTrack.push_back({Ours.Trackable,
                           {Use.Build.Directive,
                            "may meet an unknown library in another build"}});
}

/// Whether the flags alone define the macro or not, and alike for all units.
static bool isUniform(const Program &Prog, StringRef Name, bool IsDefined) {
  return isIdentifier(Name) && !Prog.Macros.contains(Name) &&
         all_of(make_second_range(Prog.Configurations), [&](const auto &All) {
           return all_of(All, [&](const auto &Macros) {
             return Macros.contains(Name.str()) == IsDefined;
           });
         });
}

/// If all converted allocations are under `#ifdef MANAGED`, the edits do
/// nothing without that flag, whatever other branches a build takes.
void Trials::exemptBuildsWithoutBuffers() {
  for (const auto &[Condition, Value] : Emptying) {
    auto IsLeftOut = [&](BufferId Buffer) {
      const auto Made = Ours.Facts.Allocations.find(Buffer);
      if (Made == Ours.Facts.Allocations.end() ||
          !Made->second.Operation->text()->Callee)
        return false;
      const Location Loc = Made->second.Operation->text()->Callee.Range.begin();
      const Assignment Given =
          Sources.conditionsOf(Loc.File, Sources.branchAt(Loc))
              .value_or(Assignment());
      return Given.contains(Condition) && Given.at(Condition) != Value;
    };
    StringRef Name = Condition;
    if (!Name.consume_front("defined ") || !isUniform(Prog, Name, !Value) ||
        !all_of(Ours.Converted, IsLeftOut))
      continue;
    for (HiddenUse &Use : Out.Remaining)
      if (!is_contained(
              Sources.macrosFor(Use.Build.Start.File, Use.Build.Branch), Name))
        Use.OnlyIf = (Twine(Value ? "!" : "") + "defined(" + Name + ")").str();
    return;
  }
}

TrialResults Trials::run() {
  const std::vector<Group> Groups = findGroups();
  std::vector<const Assignment *> Stopped;
  auto IsStopped = [&](const Group &G) {
    return any_of(Stopped, [&](const Assignment *Values) {
      return std::ranges::includes(G.Values, *Values);
    });
  };
  const size_t Allowed = sys::Process::GetEnv("MEMSHIFT_NO_TRIALS")
                             ? 0
                             : std::max(MinParses, ParsesPerUnit * Units);
  Budget = Allowed;
  for (HiddenUse &Use : Out.Remaining)
    if (Use.Build.K == OtherBuild::Mixture && Use.Build.Definition.empty() &&
        isSuspect(Use))
      clearMixtures(Use);
  for (const Group &G : Groups)
    if (G.IsSuspect && (IsStopped(G) || !clear(G)))
      Stopped.push_back(&G.Values);
  Budget = Allowed;
  for (const Group &G : Groups)
    if (!G.IsSuspect && (G.IsDoubted || G.IsRelevant) && !IsStopped(G))
      examine(G);
  // No doubt matters in a build that is stopped anyway.
  for (const Group &G : make_filter_range(Groups, IsStopped))
    for (const size_t Index : G.Uses)
      Out.Remaining[Index].CallsUnknownLibrary = false;
  for (HiddenUse &Use : Out.Remaining)
    applyDoubts(Use);
  exemptBuildsWithoutBuffers();
  Out.Stopped = count_if(Out.Remaining,
                         [&](const HiddenUse &Use) { return isSuspect(Use); });
  return std::move(Out);
}

TrialResults tryOtherBuilds(const PlannedBuild &Ours, ProgramLoader Load,
                            TrialPlanner Plan) {
  if (Ours.Facts.Prog.InactiveBranches.empty() && Ours.Hidden.empty())
    return {};
  return Trials(Ours, Load, Plan).run();
}

} // namespace memshift
