//===- Prefetch.cpp - Prefetches and advice -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Prefetch/Prefetch.h"
#include "Transform/Common/RewriteDriver.h"
#include "Transform/Common/Selection.h"
#include "Transform/Prefetch/HintWriter.h"
#include "Transform/Prefetch/Upgrade.h"

using namespace llvm;

namespace memshift {
namespace {

using namespace prefetch;

/// A hint changes where pages are on every path through it, not only on the one
/// that needed it. So the result may need more hints, and gets them at once.
constexpr unsigned MaxRounds = 4;

class Prefetcher : public RewriteDriver {
public:
  Prefetcher(const Program &Prog, const PrefetchOptions &Options)
      : RewriteDriver(Prog, Options, check::Goal::Prefetch,
                      FutureCalls::Ignored),
        Options(Options) {}

private:
  /// For the next round, on the Result of Earlier.
  Prefetcher(const Program &Result, const Prefetcher &Earlier)
      : Prefetcher(Result, Earlier.LaterOptions) {
    Round = Earlier.Round + 1;
    Candidates = counterparts(Earlier, Earlier.Chosen - Earlier.Dropped);
  }

  bool write(EditSet &Edits) override;
  Error demote(const Rejections &Faults) override;
  Error extend(const Program &Result, ProgramLoader Load) override;
  void warn() override;
  void describe(BufferId Buffer, BufferReport &Entry) override;

  /// The buffers of this round's program that are Theirs in that of Other.
  BufferSet counterparts(const Prefetcher &Other,
                         const BufferSet &Theirs) const;
  bool canSpell(const PageNeed &Need) {
    return canWrite(Hints, Need, !Options.NoRuntime);
  }
  bool hasPrefetchFor(const BufferSet &Buffers) {
    return any_of(Placed.Needs, [&](const PageNeed &Need) {
      return Need.What.Buffers.intersects(Buffers) && canSpell(Need);
    });
  }
  StringRef whyUnserved(PageNeed Need);
  /// One of Among that has the same report as Buffer, or NoId.
  BufferId reportedWith(BufferId Buffer, const BufferSet &Among) const;
  SmallVector<Advice, 2> adviceFor(BufferId Buffer) const;

  const PrefetchOptions &Options;
  /// The first round alone advises, upgrades, and reads --only and --skip.
  const PrefetchOptions LaterOptions{{Options.NoRuntime, Options.WholeProgram},
                                     Options.MinBytes};
  unsigned Round = 1;
  HintContext Hints{Facts};
  const Migrations Placed =
      placePrefetches(Facts, Options.MinBytes,
                      [this](const PageNeed &Need) { return canSpell(Need); });
  /// The buffers whose edits were rejected.
  BufferSet Dropped;
  /// The buffers that are Dropped, or have a use that no prefetch serves.
  BufferSet Failed;
  BufferSet Edited;
  std::vector<Diagnostic> NotUpgraded;
  /// Another round would add a hint to Out.
  bool NeedsMore = false;
};

} // namespace

static std::map<Location, BufferSet> byText(const Analysis &Facts) {
  std::map<Location, BufferSet> Groups;
  for (const BufferId Buffer : Facts.Pointers.buffers())
    Groups[Facts.Prog.Variables[Buffer].Loc].set(Buffer);
  return Groups;
}

BufferSet Prefetcher::counterparts(const Prefetcher &Other,
                                   const BufferSet &Theirs) const {
  // Hints keep the allocating calls and their order. They may change whether a
  // helper that allocates is lowered once for each call.
  BufferSet Ours;
  for (const auto &[Own, Same] : zip_equal(byText(Facts), byText(Other.Facts)))
    if (Theirs.intersects(Same.second))
      Ours |= Own.second;
  return Ours;
}

SmallVector<Advice, 2> Prefetcher::adviceFor(BufferId Buffer) const {
  bool IsAdvised = false;
  Facts.forEach<Hint>([&](const Site &, const Hint &H) {
    IsAdvised |=
        H.K != Hint::Prefetch && Facts.Pointers.buffers(H.Pointer).test(Buffer);
  });
  // A write to memory that is read mostly costs more than it would have.
  if (IsAdvised || !(Placed.UsedByDevice - Placed.Small).test(Buffer) ||
      Placed.Rewritten.test(Buffer))
    return {};
  if (!Facts.WrittenByDevice.test(Buffer))
    return {Advice::ReadMostly};
  if (Facts.SwitchesDevice)
    return {};
  if (Placed.Probed.test(Buffer))
    return {Advice::PreferDevice, Advice::AccessedByHost};
  return {Advice::PreferDevice};
}

bool Prefetcher::write(EditSet &Edits) {
  HintWriter Writer(Hints, !Options.NoRuntime, Edits);
  Edited.clear();
  if (Options.Advise)
    for (const BufferId Buffer : make_first_range(Facts.Allocations))
      if (all_of(membersOf(sharingText(Facts, Buffer)), [&](BufferId Other) {
            return (Chosen - Dropped).test(Other) &&
                   adviceFor(Other) == adviceFor(Buffer);
          }))
        for (const Advice Given : adviceFor(Buffer))
          if (Writer.advise(Buffer, Given))
            Edited.set(Buffer);
  for (const PageNeed &Need : Placed.Needs)
    if (Need.What.Buffers.intersects(Chosen) &&
        !Need.What.Buffers.intersects(Dropped) && Writer.write(Need))
      Edited |= Need.What.Buffers;
  NotUpgraded.clear();
  if (Options.Upgrade)
    upgradeHints(Facts, Edits, NotUpgraded);
  return true;
}

Error Prefetcher::demote(const Rejections &Faults) {
  const BufferSet DroppedEarlier = Dropped;
  for (const auto &[For, Why] : Faults) {
    // An upgrade's edits are made whatever buffers are dropped.
    if (DroppedEarlier.contains(For))
      return createStringError("the hints cannot be upgraded: one " +
                               Why.Reason);
    Dropped |= For;
    refuse(Refused, For, "cannot-edit", Why);
  }
  return Error::success();
}

Error Prefetcher::extend(const Program &Result, ProgramLoader Load) {
  if (!hasPrefetchFor(Chosen))
    return Error::success();
  Prefetcher Later(Result, *this);
  NeedsMore = Later.hasPrefetchFor(Later.Candidates);
  if (!NeedsMore || Round == MaxRounds)
    return Error::success();
  Rewrite Extended = Out;
  if (Error Failure = rewriteAgain(Prog, Extended, Result, Load,
                                   [&](ProgramLoader Again, AllocationFilter) {
                                     return Later.run(Again);
                                   })
                          .takeError())
    return Failure;
  // Rounds that do not come to an end only repeat a hint.
  NeedsMore = Later.NeedsMore;
  if (!NeedsMore) {
    Edited |= counterparts(Later, Later.Edited);
    Out = std::move(Extended);
  }
  return Error::success();
}

StringRef Prefetcher::whyUnserved(PageNeed Need) {
  if (canSpell(Need))
    return "may be moved again between the last place for a prefetch and this "
           "use";
  if (!Prog.Functions[Need.In].Unit.SeesRuntime)
    return "is used in a file that lacks the header of CUDA or HIP; include it "
           "there";
  if (Options.NoRuntime && canWrite(Hints, Need, /*HasRuntime=*/true))
    return "has a size that cannot be named here, so it needs the runtime";
  if (!std::exchange(Need.MayUseDefaultStream, true) &&
      canWrite(Hints, Need, /*HasRuntime=*/true))
    return "is used on a stream that cannot be named here, and a prefetch on "
           "another could wait for ever";
  return "cannot be named at any place before this use";
}

BufferId Prefetcher::reportedWith(BufferId Buffer,
                                  const BufferSet &Among) const {
  for (const BufferId Other : sharingText(Facts, Buffer) & Among)
    if (nameOf(Facts, Other) == nameOf(Facts, Buffer))
      return Other;
  return NoId;
}

void Prefetcher::warn() {
  for (const PageNeed &Need : Placed.Unserved)
    refuse(Refused, Need.What.Buffers, "cannot-edit",
           {Facts.Pointers.locate({Need.In, Need.At, Need.What.Source}),
            whyUnserved(Need).str()});
  for (const BufferId Buffer : make_first_range(Refused))
    Failed.set(Buffer);
  append_range(Out.Warnings, NotUpgraded);
  if (std::optional<Diagnostic> Limit = warnOfUnfollowedCalls(Facts))
    Out.Warnings.push_back(std::move(*Limit));
}

void Prefetcher::describe(BufferId Buffer, BufferReport &Entry) {
  // All that a helper allocates under one name has one report.
  const bool IsEdited = reportedWith(Buffer, Edited) != NoId;
  if (const BufferId Stuck = reportedWith(Buffer, Failed); Stuck != NoId) {
    const auto &[Rule, Why] = Refused.at(Stuck);
    Entry.Result = IsEdited ? Verdict::Converted : Verdict::Refused;
    Entry.Reason = "it " + Why.Reason;
    Out.Warnings.push_back({Why.Loc,
                            Rule.str(),
                            '\'' + Entry.Name + "' is not prefetched" +
                                (IsEdited ? " for this use: " : ": ") +
                                Entry.Reason,
                            {{Entry.Loc, "allocated here"}}});
  } else if (IsEdited) {
    Entry.Result = Verdict::Converted;
  } else if (Placed.Small.test(Buffer)) {
    Entry.Reason = "the device uses less of it than --min-bytes=" +
                   std::to_string(Options.MinBytes);
    Out.Warnings.push_back(noteOn(
        Entry, Entry.Loc, {"small-buffer", "is not prefetched"}, Entry.Reason));
  } else {
    Entry.Reason = reportedWith(Buffer, Placed.UsedByDevice) != NoId
                       ? "it is already where it is used"
                       : "no kernel or library call is seen to use it";
  }
}

Expected<Rewrite> insertPrefetches(const Program &Prog,
                                   const PrefetchOptions &Options,
                                   ProgramLoader Load,
                                   AllocationFilter IsWanted) {
  return Prefetcher(Prog, Options).run(Load, IsWanted);
}

} // namespace memshift
