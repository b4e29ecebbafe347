//===- SpinLoops.h - Loops that wait for another thread's store -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_STREAMS_SPINLOOPS_H
#define MEMSHIFT_ANALYSIS_STREAMS_SPINLOOPS_H

#include "Analysis/Analysis.h"

namespace memshift {

/// The volatile and atomic accesses whose results decide when a loop of F ends.
/// An update whose operands change from turn to turn is left out: a loop that
/// retries a compare-and-swap ends with no help.
llvm::SmallVector<const Access *> findPolls(Analysis &Facts, const Function &F);

/// Whether F has a loop that may wait for a store of another thread. IsSignal
/// tells which accesses could see such a store. It is given null for a loop
/// that may wait by means that the model does not show.
bool maySpin(Analysis &Facts, const Function &F,
             llvm::function_ref<bool(const Access *)> IsSignal);

inline bool anyAccess(const Access *) { return true; }

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_STREAMS_SPINLOOPS_H
