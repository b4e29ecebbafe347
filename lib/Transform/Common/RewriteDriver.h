//===- RewriteDriver.h - The loop that every rewrite runs -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A rewrite has a ladder of forms for each buffer, whose last rung is to leave
// it alone. Every buffer starts at the top. Whatever fails, from an analysis to
// the check of the result, demotes the buffers at fault, and all the edits are
// then made afresh. So no buffer is ever half converted.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_COMMON_REWRITEDRIVER_H
#define MEMSHIFT_TRANSFORM_COMMON_REWRITEDRIVER_H

#include "Check/Check.h"
#include "Transform/Common/Refusals.h"
#include "Transform/Common/Rewrite.h"
#include "Transform/Configurations/TrialBuilds.h"
#include "llvm/Support/ErrorHandling.h"

namespace memshift {

class RewriteDriver {
public:
  virtual ~RewriteDriver() = default;

  /// Fails if an entry of --only or --skip names no buffer.
  llvm::Expected<Rewrite> run(ProgramLoader Load,
                              AllocationFilter IsWanted = nullptr);

protected:
  RewriteDriver(const Program &Prog, const RewriteOptions &Options,
                check::Goal Wanted, FutureCalls Future = FutureCalls::Assumed)
      : Prog(Prog), Facts(Prog, Options.WholeProgram, Future), Common(Options),
        Wanted(Wanted) {}

  // The steps, in the order in which they run.

  /// Demotes the buffers that the analyses already rule out.
  virtual void checkLegality() {}
  /// Makes one attempt's edits, and sets Converted. Gives false if it has had
  /// to demote a buffer, so that the edits are of no use.
  virtual bool write(EditSet &Edits) = 0;
  /// The same rewrite of another build's program. A rewrite that calls
  /// judgeInactiveBranches must give one.
  virtual std::unique_ptr<RewriteDriver>
  forBuild(const Program & /*Other*/) const {
    llvm_unreachable("this rewrite stops no build");
  }
  /// The Converted buffers for which Use's branch needs an #error.
  virtual BufferSet guardedIn(const HiddenUse &Use) const {
    return Use.Buffers & Converted;
  }
  /// Demotes those of the buffers that are Trackable to Tracked.
  virtual void track(const BufferSet &, const Cause &) {}
  /// Demotes the buffers of a Guard that may not be written.
  virtual void spare(const HiddenUse &Guard) {
    llvm::cantFail(demote({{Guard.Buffers, Guard.cause()}}));
  }
  /// Demotes the owners of edits that the EditValidator has rejected, so that
  /// the next attempt differs.
  virtual llvm::Error demote(const Rejections &Faults) = 0;
  /// May add a second rewrite to Out, whose files were lowered to Result.
  virtual llvm::Error extend(const Program & /*Result*/, ProgramLoader) {
    return llvm::Error::success();
  }
  /// Adds the warnings that are about no single buffer's verdict.
  virtual void warn() {}
  /// Fills in the verdict on a Chosen buffer.
  virtual void describe(BufferId Buffer, BufferReport &Entry) = 0;

  /// Sets Sources and Hidden. Each other build is then either shown to suit the
  /// edits, or stopped.
  void judgeInactiveBranches();
  /// Spreads each refusal to the buffers that the same text allocates.
  void refuseSharedText();
  /// Fills in Entry and gives true if Buffer is Refused. Stays follows the
  /// buffer's name in the warning, as in "stays managed".
  bool describeRefusal(BufferId Buffer, BufferReport &Entry,
                       llvm::StringRef Stays);

  const Program &Prog;
  Analysis Facts;
  /// The buffers that get a verdict. A constructor may change them.
  BufferSet Candidates = Facts.Pointers.buffers();
  /// The Candidates that --only and --skip leave.
  BufferSet Chosen;
  BufferSet Converted;
  /// These two are as in PlannedBuild.
  BufferSet Tracked;
  BufferSet Trackable;
  Refusals Refused;
  std::optional<Outlines> Sources;
  std::vector<HiddenUse> Hidden;
  Rewrite Out;

private:
  llvm::Error choose(AllocationFilter IsWanted);
  /// The first edits that need no demotion, unchecked.
  EditSet plan(const EditSet &Empty);
  PlannedBuild planned(const EditSet &Edits);
  TrialResults runTrials(const EditSet &Edits, ProgramLoader Load);
  /// Adds the Guards to Edits. Gives false if a new attempt is needed. Tried
  /// keeps what trials have shown of the earlier ones.
  bool settleOtherBuilds(EditSet &Edits, ProgramLoader Load,
                         std::optional<TrialResults> &Tried);
  /// Blames the edits that may break code which this build's parse lacks.
  std::optional<Rejections> rejectForUnreadCode(const EditSet &Edits,
                                                ProgramLoader Load);
  llvm::Error writeUntilAccepted(ProgramLoader Load);
  void report();

  const RewriteOptions &Common;
  const check::Goal Wanted;
  /// The branches that get an #error, each with its Converted buffers.
  std::vector<HiddenUse> Guards;
};

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_COMMON_REWRITEDRIVER_H
