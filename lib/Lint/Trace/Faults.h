//===- Faults.h - From faulty uses to findings ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_LINT_TRACE_FAULTS_H
#define MEMSHIFT_LINT_TRACE_FAULTS_H

#include "Lint/Rule.h"
#include "Lint/Trace/Trace.h"

namespace memshift::lint {

/// `'d_x'`, as the use's own text or the allocation has it, or `the memory`.
std::string nameOf(const Program &Prog, const Use &U);
/// The innermost of the user's places on the way to When.
Location locate(const ContextPoint *When);

/// Collects the faults of one rule. Each is reported at the innermost of its
/// calls that is wrong whenever it runs, so a helper that is right for other
/// callers gets only a note.
class Faults {
public:
  Faults(const Program &Prog, const Trace &Run) : Prog(Prog), Run(Run) {}

  /// Gives the finding, with notes on the block, for the rule to add to. A
  /// fault is left out if it follows another of the same Cause on every path.
  Finding &add(const Use &At, std::string Message, const void *Cause = nullptr);
  /// For a finding about speed, which carries the bytes of At.
  Finding &addCost(const Use &At, std::string Message);
  /// Later uses a block that has ended. Problem completes "'x' ...". If a
  /// destructor does so, the statement to change is the one that ended it.
  void addAfterEnd(const Use &Later, llvm::StringRef Problem);

  std::vector<Finding> take();

private:
  struct Fault {
    const ContextPoint *When = nullptr;
    /// Stands in for the place of When, which a DirectRead lacks.
    Location Loc;
    bool IsEcho = false;
    Finding Found;
  };

  const Program &Prog;
  const Trace &Run;
  std::deque<Fault> All;
  llvm::DenseMap<const void *, llvm::SmallVector<const Use *, 1>> ByCause;
};

} // namespace memshift::lint

#endif // MEMSHIFT_LINT_TRACE_FAULTS_H
