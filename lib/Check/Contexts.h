//===- Contexts.h - Points-to sets for one call of a function ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// PointsTo merges all the calls of a function. After `add(a, b); add(b, a);` it
// would seem that each call writes both arrays. A context tells them apart by
// their arguments. Calls with equal arguments share one, whatever their path.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_CHECK_CONTEXTS_H
#define MEMSHIFT_CHECK_CONTEXTS_H

#include "Analysis/Core/PointsTo.h"
#include "llvm/ADT/DenseMap.h"
#include <deque>
#include <map>
#include <vector>

namespace memshift::check {

/// Variables and allocations of the rewritten program.
using ObjectSet = IdSet;

/// A function, with what its variables hold for one tuple of arguments.
struct Context {
  FunctionId F = NoId;
  /// By object and offset. It also has the callers' variables that the
  /// arguments lead to, such as the copy of a record.
  std::map<VariableId, std::map<int64_t, CellSet>> Store;
  bool IsSolved = false;
  llvm::DenseMap<std::pair<const Op *, FunctionId>, Context *> Callees{0};
};

/// An access through one pointer, which reaches one of the Objects.
struct MemoryAccess {
  ObjectSet Objects;
  Mode How = Mode::Read;

  bool operator==(const MemoryAccess &) const = default;
};

class Contexts {
public:
  /// Only the pointers that can lead to the Checked objects are followed.
  Contexts(const Program &Prog, const PointsTo &Pointers, ObjectSet Checked);

  /// For all calls of F at once.
  Context &merged(FunctionId F);
  /// For a call of F by unseen code, which has none of the checked objects.
  Context &external(FunctionId F);
  Context &callee(Context &Caller, const Op &O, FunctionId F);
  /// Visits the operations of Start and of all that it calls, once a context.
  void forEachOpFrom(Context &Start,
                     llvm::function_ref<void(Context &, const Op &)> Visit);

  /// The checked objects that Pointer may point into.
  ObjectSet objects(const Context &In, const Expr *Pointer) const;
  /// Those, and the ones that the pointers in them lead to.
  ObjectSet reachable(const Context &In, const Expr *Pointer) const;
  /// What O does to the checked objects on the side that runs it.
  std::vector<MemoryAccess> ownAccesses(const Context &In, const Op &O) const;
  /// What a launch, a library or a transfer does to them.
  std::vector<MemoryAccess> deviceAccesses(Context &In, const Op &O);

  const Program &Prog;
  const PointsTo &Pointers;

private:
  using Store = decltype(Context::Store);

  void findDefinitions();
  Context &find(FunctionId F, Store Entry);
  void solve(Context &In);
  bool define(Context &In, const Op &O);
  CellSet returned(Context &In, const Op &O);
  CellSet targets(const Context &In, const Expr *Pointer) const;
  CellSet contents(const Context &In, const CellSet &Cells) const;
  CellSet relevant(const CellSet &Cells) const;
  ObjectSet checkedIn(const CellSet &Cells) const;
  const std::vector<MemoryAccess> &footprint(Context &Kernel);

  const ObjectSet Checked;
  /// The checked objects, and all that may hold their addresses.
  ObjectSet Relevant;
  /// The relevant variables that only their own function assigns, by name.
  ObjectSet Private;
  /// By function: those variables, the operations that assign them, its size.
  std::vector<std::vector<VariableId>> Variables;
  std::vector<std::vector<const Op *>> Definitions;
  std::vector<size_t> Sizes;
  /// The operations that new contexts may still add. Then calls are merged.
  size_t Budget = 0;

  std::deque<Context> All;
  std::map<std::vector<int64_t>, Context *> ByEntry;
  std::map<const Context *, std::vector<MemoryAccess>> Footprints;
};

} // namespace memshift::check

#endif // MEMSHIFT_CHECK_CONTEXTS_H
