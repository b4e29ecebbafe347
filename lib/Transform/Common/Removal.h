//===- Removal.h - Calls and variables that go ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_COMMON_REMOVAL_H
#define MEMSHIFT_TRANSFORM_COMMON_REMOVAL_H

#include "Analysis/Analysis.h"
#include "Edit/Edit.h"

namespace memshift {

/// Takes calls to the CUDA or HIP runtime out, as if they had succeeded.
class CallRemover {
public:
  CallRemover(const Analysis &Facts, EditSet &Edits)
      : Facts(Facts), Edits(Edits) {}

  /// Fails if the call is not spelled, or its arguments have effects.
  bool remove(const Site &At, const CallText &Text, const BufferSet &For);
  void remove(FunctionId In, const Stmt &S, const BufferSet &For);
  /// Makes the edits. An `if` or a loop that is left empty goes too. With
  /// DropsComments, so do the comments that have lost all their statements.
  void finish(bool DropsComments);

private:
  bool becomesEmpty(const Stmt &S) const;
  void removeWithComments(std::map<Span, BufferSet> Statements);

  const Analysis &Facts;
  EditSet &Edits;
  std::map<const Stmt *, std::pair<FunctionId, BufferSet>> Gone;
};

/// The `if (status != cudaSuccess)` that follows `status = call;`, or null.
const Stmt *testAfter(const Analysis &Facts, const Site &At,
                      const CallText &Text);

/// Removes these variables from their declarations, all of which are spelled.
void removeDeclarations(const Program &Prog,
                        const std::map<VariableId, BufferSet> &Variables,
                        EditSet &Edits);

/// Removes or marks the variables whose every read the edits drop.
void removeUnusedVariables(const Analysis &Facts, EditSet &Edits,
                           const std::set<VariableId> &Spared = {});

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_COMMON_REMOVAL_H
