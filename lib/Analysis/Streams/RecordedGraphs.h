//===- RecordedGraphs.h - The work that each graph holds --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_STREAMS_RECORDEDGRAPHS_H
#define MEMSHIFT_ANALYSIS_STREAMS_RECORDEDGRAPHS_H

#include "Analysis/Analysis.h"

namespace memshift {

/// Follows jobs from a capture to its graph, and on to the graph's instance.
/// It is given the operations in the order in which a flow visits them.
class RecordedGraphs {
public:
  explicit RecordedGraphs(Analysis &Facts) : Facts(Facts) {}

  /// Adds a job to the capture that is under way.
  void record(unsigned Job) { Latest.set(Job); }
  /// Gives the jobs that the operation at When starts, if it launches a graph.
  IdSet apply(const ContextPoint &When);

private:
  IdSet jobsOf(const Expr *Handle, const ContextPoint &When) const;

  Analysis &Facts;
  IdSet Latest;
  /// By the variable that holds a graph or an instance.
  std::map<CellId, IdSet> Held;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_STREAMS_RECORDEDGRAPHS_H
