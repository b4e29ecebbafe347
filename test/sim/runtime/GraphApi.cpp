//===- GraphApi.cpp - Stream capture and graphs ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Streams.h"

#include <algorithm>
#include <map>
#include <utility>

namespace memshift::sim {

namespace {
/// A snapshot of a graph, which may outlive it.
struct Executable {
  struct Step {
    Work Job;
    std::vector<std::size_t> After;
  };
  std::vector<Step> Steps;
  /// Launches of one executable do not overlap.
  TaskRef LastLaunch;
};

struct HostNodeParameters {
  void (*Function)(void *);
  void *Data;
};
} // namespace

static Graph &getGraph(void *Handle) {
  return Handles<Graph>::get(Handle, "graph");
}

static Executable &getExecutable(void *Handle) {
  return Handles<Executable>::get(Handle, "executable graph");
}

SIM_STREAM_API(StreamBeginCapture, (void *Handle, int Mode), (Handle, Mode)) {
  Stream &S = getStream(Handle);
  if (S.IsLegacy)
    return StreamCaptureUnsupported;
  if (S.Capturing)
    return IllegalState;
  S.Capturing = std::make_shared<Capture>(Capture{&S,
                                                  CaptureMode(Mode),
                                                  std::this_thread::get_id(),
                                                  &Handles<Graph>::create(),
                                                  {&S}});
  activeCaptures().push_back(S.Capturing);
  return Success;
}

static bool isJoined(const Capture &C) {
  std::set<const Node *> Reached(C.Origin->Frontier.begin(),
                                 C.Origin->Frontier.end());
  const std::deque<Node> &Nodes = C.Recorded->Nodes;
  for (std::size_t I = Nodes.size(); I-- > 0;) {
    if (!Reached.contains(&Nodes[I]))
      return false;
    Reached.insert(Nodes[I].After.begin(), Nodes[I].After.end());
  }
  return true;
}

SIM_STREAM_API(StreamEndCapture, (void *Handle, void **Result),
               (Handle, Result)) {
  Stream &S = getStream(Handle);
  std::shared_ptr<Capture> C = S.Capturing;
  if (!C)
    return IllegalState;
  if (C->Origin != &S)
    return StreamCaptureUnmatched;
  Status Outcome = C->Spoiled     ? StreamCaptureInvalidated
                   : isJoined(*C) ? Success
                                  : StreamCaptureUnjoined;
  for (Stream *Member : C->Members) {
    Member->Capturing = nullptr;
    Member->Frontier.clear();
  }
  C->Ended = true;
  std::erase(activeCaptures(), C);
  *Result = Outcome ? nullptr : C->Recorded;
  return Outcome;
}

SIM_STREAM_API(StreamIsCapturing, (void *Handle, int *State), (Handle, State)) {
  Stream &S = getStream(Handle);
  if (conflictsWithCapture(S))
    return StreamCaptureImplicit;
  *State = !S.Capturing ? 0 : S.Capturing->Spoiled ? 2 : 1;
  return Success;
}

static Status getCaptureInfo(void *Handle, int *State, unsigned long long *Id,
                             void **Recorded) {
  if (const auto &C = getStream(Handle).Capturing) {
    if (Id)
      *Id = reinterpret_cast<std::uintptr_t>(C->Recorded);
    if (Recorded)
      *Recorded = C->Recorded;
  }
  return doStreamIsCapturing(Handle, State);
}

// NOLINTBEGIN(readability-identifier-naming): the vendors' names.
#define CAPTURE_INFO(Symbol, Name, Default)                                    \
  SIM_ENTRY(                                                                   \
      Symbol, Name, Default, getCaptureInfo,                                   \
      (void *Handle, int *State, unsigned long long *Id, void **Recorded),     \
      (Handle, State, Id, Recorded))
CAPTURE_INFO(cudaStreamGetCaptureInfo, "cudaStreamGetCaptureInfo", Legacy)
CAPTURE_INFO(cudaStreamGetCaptureInfo_v2, "cudaStreamGetCaptureInfo", Legacy)
CAPTURE_INFO(cudaStreamGetCaptureInfo_ptsz, "cudaStreamGetCaptureInfo",
             PerThread)
CAPTURE_INFO(cudaStreamGetCaptureInfo_v2_ptsz, "cudaStreamGetCaptureInfo",
             PerThread)
CAPTURE_INFO(hipStreamGetCaptureInfo_v2, "hipStreamGetCaptureInfo", Legacy)
CAPTURE_INFO(hipStreamGetCaptureInfo_v2_spt, "hipStreamGetCaptureInfo",
             PerThread)
SIM_ENTRY(hipStreamGetCaptureInfo, "hipStreamGetCaptureInfo", Legacy,
          getCaptureInfo, (void *Handle, int *State, unsigned long long *Id),
          (Handle, State, Id, nullptr))
SIM_ENTRY(hipStreamGetCaptureInfo_spt, "hipStreamGetCaptureInfo", PerThread,
          getCaptureInfo, (void *Handle, int *State, unsigned long long *Id),
          (Handle, State, Id, nullptr))
// NOLINTEND(readability-identifier-naming)

SIM_API(ThreadExchangeStreamCaptureMode, (int *Mode), (Mode)) {
  *Mode = int(std::exchange(threadCaptureMode(), CaptureMode(*Mode)));
  return Success;
}

SIM_API(GraphCreate, (void **Handle), (Handle)) {
  *Handle = &Handles<Graph>::create();
  return Success;
}

SIM_API(GraphDestroy, (void *Handle), (Handle)) {
  Handles<Graph>::live().erase(&getGraph(Handle));
  return Success;
}

Status addNode(NodePlace Place, Work Job) {
  std::deque<Node> &Nodes = getGraph(Place.Graph).Nodes;
  const auto *First = static_cast<const Node *const *>(Place.Dependencies);
  Nodes.push_back({std::move(Job), {First, First + Place.DependencyCount}});
  *static_cast<Node **>(Place.Handle) = &Nodes.back();
  return Success;
}

SIM_API(GraphAddEmptyNode,
        (void *Handle, void *Owner, const void *After, std::size_t Count),
        (Handle, Owner, After, Count)) {
  return addNode({Handle, Owner, After, Count}, {});
}

SIM_API(GraphAddHostNode,
        (void *Handle, void *Owner, const void *After, std::size_t Count,
         const void *Parameters),
        (Handle, Owner, After, Count, Parameters)) {
  auto Host = *static_cast<const HostNodeParameters *>(Parameters);
  return addNode({Handle, Owner, After, Count},
                 hostCallback([Host] { Host.Function(Host.Data); }));
}

SIM_API(GraphAddChildGraphNode,
        (void *Handle, void *Owner, const void *After, std::size_t Count,
         void *Child),
        (Handle, Owner, After, Count, Child)) {
  auto RunInOrder = [Nodes = getGraph(Child).Nodes] {
    for (const Node &N : Nodes)
      if (N.Job.Run)
        N.Job.Run();
  };
  return addNode({Handle, Owner, After, Count}, {RunInOrder, true});
}

SIM_API(GraphGetNodes, (void *Handle, void **Result, std::size_t *Count),
        (Handle, Result, Count)) {
  std::deque<Node> &Nodes = getGraph(Handle).Nodes;
  *Count = Result ? std::min(*Count, Nodes.size()) : Nodes.size();
  for (std::size_t I = 0; Result && I < *Count; ++I)
    Result[I] = &Nodes[I];
  return Success;
}

// The arguments that follow differ between versions, and change nothing here.
SIM_API(GraphInstantiate, (void **Result, void *Handle), (Result, Handle)) {
  Executable &Instance = Handles<Executable>::create();
  std::map<const Node *, std::size_t> Indices;
  for (const Node &N : getGraph(Handle).Nodes) {
    Indices[&N] = Instance.Steps.size();
    Instance.Steps.push_back({N.Job});
    for (const Node *Earlier : N.After) {
      if (!Indices.contains(Earlier))
        return InvalidValue;
      Instance.Steps.back().After.push_back(Indices[Earlier]);
    }
  }
  *Result = &Instance;
  return Success;
}

SIM_API(GraphInstantiateWithFlags, (void **Result, void *Handle),
        (Result, Handle)) {
  return doGraphInstantiate(Result, Handle);
}

SIM_API(GraphExecDestroy, (void *Handle), (Handle)) {
  Handles<Executable>::live().erase(&getExecutable(Handle));
  return Success;
}

SIM_STREAM_API(GraphLaunch, (void *Handle, void *StreamHandle),
               (Handle, StreamHandle)) {
  Executable &Instance = getExecutable(Handle);
  Stream &S = getStream(StreamHandle);
  if (S.Capturing)
    return synchronize(S);
  if (Status Error = submit(S, {}, {Instance.LastLaunch}))
    return Error;
  std::vector<TaskRef> Tasks;
  for (const Executable::Step &Step : Instance.Steps) {
    std::vector<TaskRef> After{S.Last};
    for (std::size_t Earlier : Step.After)
      After.push_back(Tasks[Earlier]);
    Tasks.push_back(makeTask(Step.Job, std::move(After)));
  }
  Status Result = submit(S, {}, std::move(Tasks));
  Instance.LastLaunch = S.Last;
  return Result;
}

} // namespace memshift::sim
