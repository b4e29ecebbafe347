//===- Result.h - A rewritten program, as the checks see it -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_CHECK_RESULT_H
#define MEMSHIFT_CHECK_RESULT_H

#include "Check/Change.h"
#include "Check/Contexts.h"
#include <optional>

namespace memshift::check {

/// What the checks share, and the faults that they have found.
class Result {
public:
  Result(const Change &Made, bool IsWhole)
      : Made(Made), Prog(Made.After), IsWhole(IsWhole) {}

  /// Solved on first use, as most results of `prefetch` need none.
  const PointsTo &pointers();

  /// The edit that wrote the name of the call O, or else O's first character.
  const EditSet::Placed *editThatWrote(const Op &O) const;
  /// Whether O was added, and takes the place of nothing.
  bool isInserted(const Op &O) const;
  /// Whether an edit wrote all of F, as with the helpers of --no-runtime.
  bool isInserted(const Function &F) const;

  /// Records that O, which an edit wrote, makes Object. A fault of that object
  /// is then one of the buffers that own the edit.
  void addObject(VariableId Object, const Op &O);
  const ObjectSet &objects() const { return Objects; }
  /// Loc and the objects are those of the rewritten program.
  void addFault(Location Loc, const ObjectSet &AtFault, llvm::StringRef Reason);

  const Change &Made;
  const Program &Prog;
  std::vector<Fault> Faults;

private:
  const bool IsWhole;
  std::optional<PointsTo> Pointers;
  ObjectSet Objects;
  llvm::DenseMap<VariableId, Owners> OwnersOf;
};

} // namespace memshift::check

#endif // MEMSHIFT_CHECK_RESULT_H
