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

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_STREAMS_SPINLOOPS_H
