//===- Explain.h - Gathers what is known about each buffer ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_EXPLAIN_EXPLAIN_H
#define MEMSHIFT_EXPLAIN_EXPLAIN_H

#include "Analysis/Analysis.h"
#include "Report/Explanation.h"
#include "Transform/Common/Rewrite.h"

namespace memshift {

struct ExplainOptions {
  bool WholeProgram = false;
  /// As for prefetch.
  int64_t MinBytes = 0;
};

/// All but the verdicts on each of Wanted that a device could use.
std::vector<Explanation> describeBuffers(Analysis &Facts,
                                         const BufferSet &Wanted);

/// Explains the managed buffers, the device's, and the host's that meet the
/// device. The program's TrackedMemory must be on managed memory.
llvm::Expected<std::vector<Explanation>>
explain(const Program &Prog, const ExplainOptions &Options, ProgramLoader Load);

} // namespace memshift

#endif // MEMSHIFT_EXPLAIN_EXPLAIN_H
