//===- Prefetch.cpp - Prefetches and advice -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Prefetch/Prefetch.h"
#include "Transform/Common/EditValidator.h"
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

/// The sources, as a SyntaxCheck loads them.
class Reloaded : public Workspace {
public:
  explicit Reloaded(SyntaxCheck Check) : Check(Check) {}
  Expected<Program> load(ArrayRef<RewrittenFile> Changed,
                         View Wanted) const override {
    return Check(Changed, Wanted);
  }

private:
  SyntaxCheck Check;
};

class Prefetcher {
public:
  Prefetcher(const Program &Prog, PrefetchOptions Options)
      : Options(std::move(Options)), Facts(Prog, this->Options.WholeProgram) {}
  /// For the next round, on the Result of Earlier.
  Prefetcher(const Program &Result, const Prefetcher &Earlier);

  Error choose(AllocationFilter IsWanted);
  Expected<Rewrite> run(SyntaxCheck Check, unsigned RoundsLeft);

private:
  /// The buffers of this program that are Theirs in that of another round.
  BufferSet counterparts(const Prefetcher &Other,
                         const BufferSet &Theirs) const;
  /// Gives whether there is a prefetch to write.
  bool place();
  Error runAgain(SyntaxCheck Check, unsigned RoundsLeft);
  bool isWanted(const PageNeed &Need) const {
    return Need.What.Buffers.intersects(Chosen) &&
           !Need.What.Buffers.intersects(Dropped);
  }
  StringRef whyUnserved(PageNeed Need);
  /// One of Among that has the same report as Buffer, or NoId.
  BufferId reportedWith(BufferId Buffer, const BufferSet &Among) const;
  void write(EditSet &Edits);
  SmallVector<Advice, 2> adviceFor(BufferId Buffer) const;
  void report();

  PrefetchOptions Options;
  Analysis Facts;
  HintContext Hints{Facts};
  BufferSet Chosen;
  Migrations Placed;
  /// The buffers whose edits could not be made.
  BufferSet Dropped;
  std::map<BufferId, Cause> Failures;
  BufferSet Edited;
  std::vector<Diagnostic> NotUpgraded;
  Rewrite Out;
  /// Another round would add a hint to Out.
  bool NeedsMore = false;
};

} // namespace

Prefetcher::Prefetcher(const Program &Result, const Prefetcher &Earlier)
    : Prefetcher(Result, Earlier.Options) {
  Options.Advise = Options.Upgrade = false;
  Chosen = counterparts(Earlier, Earlier.Chosen - Earlier.Dropped);
}

BufferSet Prefetcher::counterparts(const Prefetcher &Other,
                                   const BufferSet &Theirs) const {
  // Hints add no allocation, and leave those that there are in their order.
  BufferSet Ours;
  for (const auto [Own, Same] : zip(membersOf(Facts.Pointers.buffers()),
                                    membersOf(Other.Facts.Pointers.buffers())))
    if (Theirs.test(Same))
      Ours.set(Own);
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

void Prefetcher::write(EditSet &Edits) {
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
    if (isWanted(Need) && Writer.write(Need))
      Edited |= Need.What.Buffers;
  NotUpgraded.clear();
  if (Options.Upgrade)
    upgradeHints(Facts, Edits, NotUpgraded);
}

StringRef Prefetcher::whyUnserved(PageNeed Need) {
  if (canWrite(Hints, Need, !Options.NoRuntime))
    return "may be moved again between the last place for a prefetch and this "
           "use";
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

void Prefetcher::report() {
  for (const PageNeed &Need : Placed.Unserved)
    for (const BufferId Buffer : Need.What.Buffers)
      if (!Failures.contains(Buffer))
        Failures[Buffer] = {
            Facts.Pointers.locate({Need.In, Need.At, Need.What.Source}),
            whyUnserved(Need).str()};
  BufferSet Failed;
  for (const BufferId Buffer : make_first_range(Failures))
    Failed.set(Buffer);
  append_range(Out.Warnings, NotUpgraded);
  if (std::optional<Diagnostic> Limit = warnOfUnfollowedCalls(Facts))
    Out.Warnings.push_back(std::move(*Limit));
  forEachReport(
      Facts, Facts.Pointers.buffers(), Out.Buffers,
      [&](BufferId Buffer, BufferReport &Entry) {
        // All that a helper allocates under one name has one report.
        const bool IsEdited = reportedWith(Buffer, Edited) != NoId;
        if (!Chosen.test(Buffer)) {
          Entry.Reason = "it is left out by --only or --skip";
        } else if (const BufferId Stuck = reportedWith(Buffer, Failed);
                   Stuck != NoId) {
          const Cause &Why = Failures.at(Stuck);
          Entry.Result = IsEdited ? Verdict::Converted : Verdict::Refused;
          Entry.Reason = "it " + Why.Reason;
          Out.Warnings.push_back({Why.Loc,
                                  "cannot-edit",
                                  '\'' + Entry.Name + "' is not prefetched" +
                                      (IsEdited ? " for this use: " : ": ") +
                                      Entry.Reason,
                                  {{Entry.Loc, "allocated here"}}});
        } else if (IsEdited) {
          Entry.Result = Verdict::Converted;
        } else if (Placed.Small.test(Buffer)) {
          Entry.Reason = "the device uses less of it than --min-bytes=" +
                         std::to_string(Options.MinBytes);
          Out.Warnings.push_back(noteOn(Entry, Entry.Loc,
                                        {"small-buffer", "is not prefetched"},
                                        Entry.Reason));
        } else {
          Entry.Reason = reportedWith(Buffer, Placed.UsedByDevice) != NoId
                             ? "it is already where it is used"
                             : "no kernel or library call is seen to use it";
        }
      });
}

Error Prefetcher::choose(AllocationFilter IsWanted) {
  Expected<BufferSet> Selected =
      chooseBuffers(Facts, Options.Only, Options.Skip, Out.Warnings);
  if (!Selected)
    return Selected.takeError();
  for (const BufferId Buffer : *Selected)
    if (const Location Loc = Facts.Prog.Variables[Buffer].Loc;
        !IsWanted || (Loc && IsWanted(Loc)))
      Chosen.set(Buffer);
  return Error::success();
}

bool Prefetcher::place() {
  Placed = placePrefetches(Facts, Options.MinBytes, [&](const PageNeed &Need) {
    return canWrite(Hints, Need, !Options.NoRuntime);
  });
  return any_of(Placed.Needs, [&](const PageNeed &Need) {
    return isWanted(Need) && canWrite(Hints, Need, !Options.NoRuntime);
  });
}

Error Prefetcher::runAgain(SyntaxCheck Check, unsigned RoundsLeft) {
  Rewrite Extended = Out;
  auto Next = [&](const Program &Result, SyntaxCheck Again, AllocationFilter) {
    Prefetcher Later(Result, *this);
    Expected<Rewrite> More = Later.run(Again, RoundsLeft);
    NeedsMore = Later.NeedsMore;
    if (!NeedsMore)
      Edited |= counterparts(Later, Later.Edited);
    return More;
  };
  if (Error Failure = rewriteAgain(Facts.Prog, Extended, Reloaded(Check),
                                   Facts.Prog.Tracks, Next)
                          .takeError())
    return Failure;
  // Rounds that do not come to an end only repeat a hint.
  if (!NeedsMore)
    Out = std::move(Extended);
  return Error::success();
}

Expected<Rewrite> Prefetcher::run(SyntaxCheck Check, unsigned RoundsLeft) {
  const bool HasHints = place();
  // The verifier's parse of the result also shows whether it is complete.
  auto LoadResult = [&](ArrayRef<RewrittenFile> Files, View Wanted) {
    Expected<Program> Result = Check(Files, Wanted);
    NeedsMore = Result && HasHints && Prefetcher(*Result, *this).place();
    return Result;
  };
  for (EditValidator Checked(Facts, LoadResult, check::Goal::Prefetch);;) {
    EditSet Edits = Checked.start();
    write(Edits);
    const auto Rejected = Checked.accept(Edits, Out);
    if (!Rejected)
      break;
    const BufferSet DroppedEarlier = Dropped;
    for (const auto &[For, Why] : *Rejected) {
      if (DroppedEarlier.contains(For))
        return createStringError("the hints cannot be upgraded: one " +
                                 Why.Reason);
      Dropped |= For;
      for (const BufferId Buffer : For)
        Failures.try_emplace(Buffer, Why);
    }
  }
  NeedsMore &= !Out.Files.empty();
  if (NeedsMore && RoundsLeft > 0)
    if (Error Failure = runAgain(Check, RoundsLeft - 1))
      return Failure;
  report();
  return std::move(Out);
}

Expected<Rewrite> insertPrefetches(const Program &Prog,
                                   const PrefetchOptions &Options,
                                   SyntaxCheck Check,
                                   AllocationFilter IsWanted) {
  Prefetcher First(Prog, Options);
  if (Error Failure = First.choose(IsWanted))
    return Failure;
  return First.run(Check, MaxRounds - 1);
}

} // namespace memshift
