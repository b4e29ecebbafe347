//===- Prefetch.cpp - Prefetches and advice -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Prefetch/Prefetch.h"
#include "Transform/Prefetch/HintWriter.h"
#include "Transform/Prefetch/Upgrade.h"
#include "Transform/Selection.h"
#include "Transform/Verifier.h"

using namespace llvm;

namespace memshift {
namespace {

using namespace prefetch;

class Prefetcher {
public:
  Prefetcher(const Program &Prog, const PrefetchOptions &Options)
      : Options(Options), Facts(Prog, Options.WholeProgram) {}

  Expected<Rewrite> run(SyntaxCheck Check, AllocationFilter IsWanted);

private:
  void write(EditSet &Edits);
  SmallVector<Advice, 2> adviceFor(BufferId Buffer) const;
  void report();

  const PrefetchOptions &Options;
  Analysis Facts;
  BufferSet Chosen;
  Migrations Placed;
  /// The buffers whose edits could not be made.
  BufferSet Dropped;
  std::map<BufferId, Cause> Failures;
  BufferSet Edited;
  std::vector<Diagnostic> NotUpgraded;
  Rewrite Out;
};

} // namespace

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
  HintWriter Writer(Facts, !Options.NoRuntime, Edits);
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
}

void Prefetcher::report() {
  for (const PageNeed &Need : Placed.Unserved)
    for (const BufferId Buffer : Need.What.Buffers)
      Failures.try_emplace(
          Buffer,
          Cause{Facts.Pointers.locate({Need.In, Need.At, Need.What.Source}),
                Options.NoRuntime && canWrite(Facts, Need, /*HasRuntime=*/true)
                    ? "has a size that cannot be named here, so it needs the "
                      "runtime"
                    : "cannot be named at any place before this use"});
  append_range(Out.Warnings, NotUpgraded);
  forEachReport(
      Facts, Facts.Pointers.buffers(), Out.Buffers,
      [&](BufferId Buffer, BufferReport &Entry) {
        if (!Chosen.test(Buffer)) {
          Entry.Reason = "it is left out by --only or --skip";
        } else if (const auto Failed = Failures.find(Buffer);
                   Failed != Failures.end()) {
          Entry.Result = Verdict::Refused;
          Entry.Reason = "it " + Failed->second.Reason;
          Out.Warnings.push_back(
              {Failed->second.Loc,
               "cannot-edit",
               '\'' + Entry.Name + "' is not prefetched: " + Entry.Reason,
               {{Entry.Loc, "allocated here"}}});
        } else if (Edited.test(Buffer)) {
          Entry.Result = Verdict::Converted;
        } else if (Placed.Small.test(Buffer)) {
          Entry.Reason = "the device uses less of it than --min-bytes=" +
                         std::to_string(Options.MinBytes);
          Out.Warnings.push_back(noteOn(Entry, Entry.Loc,
                                        {"small-buffer", "is not prefetched"},
                                        Entry.Reason));
        } else {
          Entry.Reason = Placed.UsedByDevice.test(Buffer)
                             ? "it is already where it is used"
                             : "no kernel or library call is seen to use it";
        }
      });
}

Expected<Rewrite> Prefetcher::run(SyntaxCheck Check,
                                  AllocationFilter IsWanted) {
  Expected<BufferSet> Selected =
      chooseBuffers(Facts, Options.Only, Options.Skip, Out.Warnings);
  if (!Selected)
    return Selected.takeError();
  for (const BufferId Buffer : *Selected)
    if (const Location Loc = Facts.Prog.Variables[Buffer].Loc;
        !IsWanted || (Loc && IsWanted(Loc)))
      Chosen.set(Buffer);
  Placed = placePrefetches(Facts, Options.MinBytes, [&](const PageNeed &Need) {
    return canWrite(Facts, Need, !Options.NoRuntime);
  });
  for (Verifier Checked(Facts, Check, check::Goal::Prefetch);;) {
    EditSet Edits = Checked.start();
    write(Edits);
    const auto Rejected = Checked.accept(Edits, Out);
    if (!Rejected)
      break;
    for (const auto &[For, Why] : *Rejected) {
      if (Dropped.contains(For))
        return createStringError("the hints cannot be upgraded: one " +
                                 Why.Reason);
      Dropped |= For;
      for (const BufferId Buffer : For)
        Failures.try_emplace(Buffer, Why);
    }
  }
  report();
  return std::move(Out);
}

Expected<Rewrite> insertPrefetches(const Program &Prog,
                                   const PrefetchOptions &Options,
                                   SyntaxCheck Check,
                                   AllocationFilter IsWanted) {
  return Prefetcher(Prog, Options).run(Check, IsWanted);
}

} // namespace memshift
