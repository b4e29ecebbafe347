//===- CallGraph.cpp - Who calls whom, and where execution starts ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Core/CallGraph.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace {
struct CallNode {
  SmallVector<const CallNode *, 0> Callees;
};
} // namespace

// NOLINTBEGIN(readability-identifier-naming)
template <> struct llvm::GraphTraits<const CallNode *> {
  using NodeRef = const CallNode *;
  using ChildIteratorType = const NodeRef *;

  static NodeRef getEntryNode(NodeRef Entry) { return Entry; }
  static ChildIteratorType child_begin(NodeRef N) { return N->Callees.begin(); }
  static ChildIteratorType child_end(NodeRef N) { return N->Callees.end(); }
};
// NOLINTEND(readability-identifier-naming)

namespace memshift {

CallGraph::CallGraph(const Program &Prog)
    : Prog(Prog), Callers(Prog.Functions.size()),
      Called(Prog.Functions.size()) {
  forEachSite(Prog, [&](const Site &At) {
    FirstSite.resize(At.In + 1, Sites.size());
    Sites.push_back(At);
  });
  FirstSite.resize(Prog.Functions.size() + 1, Sites.size());
}

ArrayRef<FunctionId> CallGraph::callees(const Op &O) const {
  if (!O.call())
    return {};
  const auto Found = Callees.find(&O);
  return Found == Callees.end() ? ArrayRef<FunctionId>() : Found->second;
}

FunctionSet CallGraph::closure(ArrayRef<FunctionId> Starts) const {
  FunctionSet Seen;
  for (SmallVector<FunctionId> Work(Starts); !Work.empty();)
    if (const FunctionId F = Work.pop_back_val(); Seen.test_and_set(F))
      append_range(Work, Called[F]);
  return Seen;
}

Location CallGraph::locate(const Site &At) const {
  FunctionSet Seen;
  for (std::deque<Site> Work{At}; !Work.empty(); Work.pop_front()) {
    const Site Next = Work.front();
    if (Next.Operation->Loc)
      return Next.Operation->Loc;
    if (Seen.test_and_set(Next.In))
      append_range(Work, Callers[Next.In]);
  }
  return {};
}

void CallGraph::addEdge(const Site &At, FunctionId Callee) {
  auto &Known = Callees[At.Operation];
  if (is_contained(Known, Callee))
    return;
  Known.push_back(Callee);
  Callers[Callee].push_back(At);
  Called[At.In].insert(Callee);
}

void CallGraph::findRoots(function_ref<bool(FunctionId)> IsExternal) {
  Roots.clear();
  SmallVector<FunctionId> Starts;
  for (const auto [Id, F] : enumerate(Prog.Functions)) {
    if (!F.isInitializer() && !F.isMain() && !IsExternal(Id))
      continue;
    Starts.push_back(Id);
    if (F.isInitializer() || F.isMain())
      Roots.push_back(
          {FunctionId(Id), F.isMain() ? Root::Main : Root::Initializer});
    else if (!F.Unit.IsDevicePass &&
             (F.Runs == Function::Host || F.Runs == Function::HostAndDevice))
      Roots.push_back({FunctionId(Id), Root::External});
  }
  stable_sort(Roots, [](const Root &A, const Root &B) { return A.K < B.K; });
  Reached = closure(Starts);

  // Uncalled functions come first. What is then left is in cycles of calls.
  FunctionSet Covered = Reached;
  for (const bool MayHaveCallers : {false, true})
    for (const auto [Id, F] : enumerate(Prog.Functions))
      if (F.isEditable() && !Covered.test(Id) &&
          (MayHaveCallers || Callers[Id].empty())) {
        Roots.push_back({FunctionId(Id), Root::Unreached});
        Covered |= closure(FunctionId(Id));
      }
}

void CallGraph::findComponents() {
  std::vector<CallNode> Nodes(Called.size());
  CallNode Entry;
  for (const auto [Node, Targets] : zip_equal(Nodes, Called)) {
    Entry.Callees.push_back(&Node);
    for (const FunctionId Callee : Targets)
      Node.Callees.push_back(&Nodes[Callee]);
  }
  Components.clear();
  ComponentOf.resize(Nodes.size());
  for (auto Next = scc_begin(&std::as_const(Entry)); (*Next).front() != &Entry;
       ++Next) {
    Components.push_back({.IsRecursive = Next.hasCycle()});
    for (const CallNode *Node : *Next) {
      Components.back().Members.push_back(Node - Nodes.data());
      ComponentOf[Node - Nodes.data()] = Components.size() - 1;
    }
  }
}

void CallGraph::findCaught() {
  SmallVector<FunctionId> Tried;
  for (const auto [Id, F] : enumerate(Prog.Functions))
    forEachStmt(F.Body, [&](const Stmt &S) {
      if (S.K != Stmt::Try)
        return;
      Caught.set(Id);
      forEachOp(S, [&](const Op &O) { append_range(Tried, callees(O)); });
    });
  Caught |= closure(Tried);
}

} // namespace memshift
