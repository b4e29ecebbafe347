//===- StreamOrder.h - What running work is ordered with --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_STREAMS_STREAMORDER_H
#define MEMSHIFT_ANALYSIS_STREAMS_STREAMORDER_H

#include "Analysis/Dataflow/PathConditions.h"
#include "Analysis/Streams/StreamIdentity.h"
#include "Analysis/Streams/SyncEffect.h"

namespace memshift {

/// What is known of a job that may be running. Where paths meet, it gets the
/// benefit of the doubt.
struct JobState {
  /// To wait for any of these is to wait for the job. A message of MPI's has
  /// none.
  IdSet Streams;
  IdSet Events;
  /// What holds wherever the job is still running.
  PathFacts Path;
  /// As in MissingWait.
  const Stmt *Bypass = nullptr;
  /// Set if only a wait on that device covers the job.
  std::optional<int64_t> Device;
  /// A loop has started it on one device after another, and the last of these
  /// is still current.
  bool SpansDevices = false;
  /// An earlier turn of the loop started it, on other memory than this turn's.
  bool IsOfEarlierTurn = false;
  /// A bit for each MissingWait::Kind that has been reported against it.
  unsigned Met = 0;

  /// Bypass is for a note alone, and is worth no further visit of a loop.
  auto key() const {
    return std::tie(Streams, Events, Path, Device, SpansDevices,
                    IsOfEarlierTurn, Met);
  }
  bool operator==(const JobState &Other) const { return key() == Other.key(); }
};

/// The state of MissingSync's flow.
struct Running {
  std::map<unsigned, JobState> Jobs;
  PathFacts Path;
  /// The current device, if its number is known.
  std::optional<int64_t> Device;
  /// Where a loop has set it, if that sets another on each turn.
  const Op *DeviceOfTurn = nullptr;
  bool IsCapturing = false;
  /// A callback has been queued, which may tell the host how far work has come.
  bool HasCallback = false;
  /// cuBLAS has been told that its scalars are on the device.
  bool HasDeviceScalars = false;
  const ContextPoint *Call = nullptr;

  bool isElsewhere(const JobState &P) const {
    return P.SpansDevices || (P.Device && Device && P.Device != Device);
  }
  /// Path, and that of each job.
  llvm::SmallVector<PathFacts *> paths();
  /// Applies Narrow to each of those, and drops the jobs for which it fails.
  void keepIf(llvm::function_ref<bool(PathFacts &)> Narrow);
  void join(const Running &Other);
  bool operator==(const Running &) const = default;
};

/// Applies what calls do to the order of running work. Where two streams or
/// events cannot be told apart, they are taken to be the same.
class StreamOrder {
public:
  explicit StreamOrder(Analysis &Facts);

  /// Whether O itself may wait for work, in some context.
  bool mayWait(const Op &O) const;
  /// Whether O itself sets what Running holds besides its jobs.
  bool setsMode(const Op &O) const;
  /// Whether a cudaFree of Pointer does not wait, as for cudaMallocAsync's.
  bool isFromPool(const Expr *Pointer) const;
  /// Whether O returns before its work is done.
  bool isAsynchronous(const Op &O, const Running &Now) const;
  /// Whether O copies to the device from pageable memory. It then waits for
  /// earlier work, and returns once it has staged its source.
  bool isStaged(const Op &O) const;

  HandleId streamOf(const ContextPoint &When);
  /// Whether new work on Stream comes after the job.
  bool precedes(const JobState &P, HandleId Stream, const Running &Now) const;
  void apply(const ContextPoint &When, Running &Now);

private:
  const Expr *returnedStream(const ContextPoint &When, ContextPoint &Inside);
  bool isWithinDevice(const Transfer &Copy) const;
  bool unseenCallWaits(const ContextPoint &When);
  SyncEffect::Scope awaitedBy(const ContextPoint &When, const Running &Now);
  bool isBehind(const JobState &P, HandleId Stream, const Running &Now) const;
  bool isBeforeEvent(const JobState &P, HandleId Event) const;
  void setMode(const ContextPoint &When, Running &Now);

  Analysis &Facts;
  StreamIdentity Named{Facts};
  IdSet Pooled;
  /// The offsets of the fields that are assigned to.
  llvm::DenseSet<int64_t> SetFields;
  bool RegistersHostMemory = false;
};

/// The function that an Event calls, if that is known.
llvm::StringRef calleeOf(const Op &O);
/// Whether O is a call of MPI's.
bool isMessage(const Op &O);

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_STREAMS_STREAMORDER_H
