//===- GenKill.h - Interprocedural gen/kill dataflow ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A fact is a hazard, such as "the host's copy of `a` is stale". It holds at a
// place if it holds on some path there. A function is summarised for each of
// its contexts by the facts that it generates, kills and forbids on entry.
//
// The planners have an engine of their own, so that no bug is in both.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_CHECK_GENKILL_H
#define MEMSHIFT_CHECK_GENKILL_H

#include "Check/Result.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

namespace memshift::check {

using FactSet = IdSet;

/// Each object has up to this many kinds of fact.
inline constexpr unsigned FactsPerObject = 4;

FactSet factsOf(const ObjectSet &Objects,
                std::initializer_list<unsigned> Kinds);

/// One effect of an operation.
struct Step {
  enum Kind : uint8_t {
    /// It is a violation if all the facts hold. They are those of the objects
    /// that one pointer may reach, and which of them it does is not known.
    Forbid,
    Gen,
    Kill,
    /// The facts hold again once the statement has run.
    KillForStatement,
    /// The facts are also killed on the path that skips a loop around it, as
    /// a loop of no turns overwrites all of an array of no elements.
    KillForLoop,
    /// The same, and on the path that skips a branch around it, as with
    /// `if (useGraph) cudaStreamEndCapture(...)`.
    KillForBranch,
  };

  Kind K = Forbid;
  FactSet Facts;
  /// For a Forbid. Completes "it ...".
  llvm::StringRef Reason;
};

using Steps = llvm::SmallVector<Step, 0>;

struct Violation {
  /// In the rewritten program.
  Location Loc;
  llvm::StringRef Reason;
  ObjectSet Objects;
};

struct Problem {
  /// The steps of an operation of the host. A callee's are not among them.
  llvm::function_ref<Steps(Context &, const Site &)> StepsOf;
  /// The facts that hold before anything has run.
  FactSet AtStart;
  /// The facts that may hold on entry to code that can run at any time, if
  /// something generates them.
  FactSet AtAnyTime;
};

std::vector<Violation> findViolations(const Result &Checked, Contexts &Calls,
                                      const Problem &Posed);

} // namespace memshift::check

#endif // MEMSHIFT_CHECK_GENKILL_H
