//===- SyncEffect.h - What a call waits for and queues ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_STREAMS_SYNCEFFECT_H
#define MEMSHIFT_ANALYSIS_STREAMS_SYNCEFFECT_H

#include "Analysis/Core/CallGraph.h"

namespace memshift {

/// The device work that has ended when an operation returns. Bodies that the
/// operation calls are no part of this.
struct SyncEffect {
  enum Scope : uint8_t {
    Nothing,
    /// What came before the last record of the operation's event.
    OfEvent,
    /// What was queued on the operation's stream.
    OfStream,
    OfDevice,
  };

  /// On every run. Only this can show that a wait is not needed.
  Scope Must = Nothing;
  /// On some runs: `cudaStreamQuery` may succeed, and `cudaFree` may block.
  Scope May = Must;
};

SyncEffect syncEffectOf(const Op &O);

inline bool mustWait(const Op &O) {
  return syncEffectOf(O).Must != SyncEffect::Nothing;
}

/// Whether the program itself asks for O to order something: the host waits or
/// polls, or one stream waits for another.
bool isOrdering(const Op &O);

/// Whether O is known to put work on its stream.
bool queuesWork(const Op &O);
/// Whether O runs unseen code that may put work on any stream.
bool mayQueueUnseenWork(const CallGraph &Calls, const Op &O);

/// What to assume of device code that is unseen, or in a library's header.
enum class ForeignCode : uint8_t { IsSilent, MayPrint };
/// Whether O, in a kernel, leaves output that appears at the host's next wait.
bool printsOnDevice(const CallGraph &Calls, const Op &O, ForeignCode Assumed);

/// The most captures that may be under way after O, if Before were before it.
uint8_t capturesAfter(const Op &O, uint8_t Before);

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_STREAMS_SYNCEFFECT_H
