//===- CallGraph.h - Who calls whom, and where execution starts -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Calls through pointers are resolved by points-to analysis, so PointsTo builds
// this graph as it goes. Starting a thread is a call like any other.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_CORE_CALLGRAPH_H
#define MEMSHIFT_ANALYSIS_CORE_CALLGRAPH_H

#include "Model/Program.h"
#include "Support/IdSet.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

namespace memshift {

using FunctionSet = IdSet;

/// A host function that may run with no caller in the program.
struct Root {
  enum Kind : uint8_t {
    /// A unit's static constructors and destructors, and its functions that
    /// have one of those two attributes.
    Initializer,
    /// There is one for each program among the files.
    Main,
    /// Unseen code may call it at any time: a callback, an exit handler, or a
    /// library's entry point. It may have callers in the program too.
    External,
    /// No other root leads to it, but the next edit of the program may call it.
    Unreached,
  };

  FunctionId F = NoId;
  Kind K = Main;
};

class CallGraph {
public:
  /// A strongly connected component: one function, or a cycle of calls.
  struct Component {
    llvm::SmallVector<FunctionId, 1> Members;
    bool IsRecursive = false;
  };

  /// Callees come before their callers.
  llvm::ArrayRef<Component> components() const { return Components; }
  /// An index into `components`.
  unsigned componentOf(FunctionId F) const { return ComponentOf[F]; }
  const Program &program() const { return Prog; }
  /// All the operations, in the order of forEachSite.
  llvm::ArrayRef<Site> sites() const { return Sites; }
  llvm::ArrayRef<Site> sitesIn(FunctionId F) const {
    return sites().slice(FirstSite[F], FirstSite[F + 1] - FirstSite[F]);
  }

  /// Every host function of the user's is reached from one of these. They are
  /// in the order of their kinds.
  llvm::ArrayRef<Root> roots() const { return Roots; }
  /// Whether a root other than an Unreached one leads to F.
  bool isReached(FunctionId F) const { return Reached.test(F); }

  /// The bodies that a call or a launch may run.
  llvm::ArrayRef<FunctionId> callees(const Op &O) const;
  llvm::ArrayRef<Site> callers(FunctionId F) const { return Callers[F]; }
  /// Whether O may run host code that is not seen and that may use the GPU.
  /// Such code may queue work, wait, create a stream or set the device.
  bool isOpaque(const Op &O) const { return OpaqueCalls.contains(&O); }
  /// Whether that code is the user's. Unlike a library, it may fork, or leave a
  /// kernel's output pending.
  bool callsUnseenCode(const Op &O) const {
    const auto *Called = O.as<Call>();
    return Called && isOpaque(O) &&
           !(Called->Callee->K == Expr::Function &&
             Prog.Symbols[Called->Callee->Id].IsLibrary);
  }
  bool hasOpaqueCalls() const { return !OpaqueCalls.empty(); }
  /// Starts, and the functions that they call or launch in the end.
  FunctionSet closure(llvm::ArrayRef<FunctionId> Starts) const;
  /// Whether F has a `try`, or may be called under one.
  bool mayBeCaught(FunctionId F) const { return Caught.test(F); }
  /// The place of At or, if a library holds it, of the user's call to that.
  Location locate(const Site &At) const;

protected:
  explicit CallGraph(const Program &Prog);

  void addEdge(const Site &At, FunctionId Callee);
  /// Gives whether that is news.
  bool addUnseenCallee(const Site &At) {
    return OpaqueCalls.insert(At.Operation).second;
  }
  /// These read the edges that have been added so far.
  void findRoots(llvm::function_ref<bool(FunctionId)> IsExternal);
  void findCaught();
  void findComponents();

  const Program &Prog;

private:
  std::vector<Site> Sites;
  std::vector<unsigned> FirstSite;
  llvm::DenseMap<const Op *, llvm::SmallVector<FunctionId, 1>> Callees;
  llvm::DenseSet<const Op *> OpaqueCalls;
  std::vector<std::vector<Site>> Callers;
  std::vector<llvm::SmallSetVector<FunctionId, 2>> Called;
  std::vector<Component> Components;
  std::vector<unsigned> ComponentOf;
  std::vector<Root> Roots;
  FunctionSet Reached;
  FunctionSet Caught;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_CORE_CALLGRAPH_H
