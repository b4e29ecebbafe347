//===- Streams.h - Work that runs as late as it may -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Submitted work joins a graph of tasks. A task runs only when something waits
/// for it, and of two unordered tasks the newer runs first. So a missing wait
/// or a missing dependency gives a wrong result every time.
///
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SIM_RUNTIME_STREAMS_H
#define MEMSHIFT_SIM_RUNTIME_STREAMS_H

#include "Api.h"

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <set>
#include <thread>
#include <vector>

namespace memshift::sim {

struct Work {
  /// Empty for work that only orders other work.
  std::function<void()> Run;
  bool IsKernel = false;
};

struct Task;
using TaskRef = std::shared_ptr<Task>;
struct Task {
  Work Job;
  /// Oldest first.
  std::vector<TaskRef> After;
  std::uint64_t Age = 0;
  bool Done = false;
  bool Queried = false;
};

struct Node {
  Work Job;
  std::vector<const Node *> After;
};

struct Graph {
  /// Each comes after the nodes that it depends on.
  std::deque<Node> Nodes;
};

struct Stream;

enum class CaptureMode : std::uint8_t { Global, ThreadLocal, Relaxed };

struct Capture {
  Stream *Origin;
  CaptureMode Mode;
  std::thread::id Thread;
  Graph *Recorded;
  std::vector<Stream *> Members;
  bool Spoiled = false;
  bool Ended = false;
};

inline constexpr unsigned NonBlockingFlag = 1;

struct Stream {
  int Device = 0;
  unsigned Flags = 0;
  int Priority = 0;
  bool IsLegacy = false;
  TaskRef Last;
  std::shared_ptr<Capture> Capturing;
  /// The nodes that the next captured work follows.
  std::vector<const Node *> Frontier;
};

/// The live objects of one type. None is ever freed, so a stale handle cannot
/// be mistaken for a new one.
template <typename T> class Handles {
public:
  static T &create() {
    T *New = &instance().All.emplace_back();
    instance().Live.insert(New);
    return *New;
  }
  static T &get(void *Handle, const char *Noun) {
    if (!instance().Live.contains(static_cast<T *>(Handle)))
      fatal("%s was given a destroyed or invalid %s", Call::current().Name,
            Noun);
    return *static_cast<T *>(Handle);
  }
  static std::set<T *> &live() { return instance().Live; }

private:
  static Handles &instance() {
    static auto *Instance = new Handles;
    return *Instance;
  }
  std::deque<T> All;
  std::set<T *> Live;
};

void lockRuntime();
void unlockRuntime();

Stream &legacyStream(int Device);
Stream &getStream(void *Handle);
/// Fails if the stream may not be used during a capture in progress.
Status checkUsable(Stream &S);
/// Fails, and spoils the capture, if one in progress bars calls such as
/// `cudaMalloc`.
Status checkNoStrictCapture();
bool conflictsWithCapture(const Stream &S);
std::vector<std::shared_ptr<Capture>> &activeCaptures();
CaptureMode &threadCaptureMode();

TaskRef makeTask(Work Job, std::vector<TaskRef> After);
/// Queues the work, or records it if the stream is being captured.
Status submit(Stream &S, Work Job, std::vector<TaskRef> AlsoAfter = {});
Work hostCallback(std::function<void()> Function);

void complete(const TaskRef &Goal);
/// Pending work is not ready when first asked about, and runs when asked again.
Status query(const TaskRef &Goal);
Status synchronize(Stream &S);
Status synchronizeDevice(int Device);
void synchronizeAllDevices();
/// Destroys the device's streams and events.
void resetDeviceStreams(int Device);

bool hasUnfinishedKernels();
bool isInHostCallback();

Status addNode(NodePlace Place, Work Job);

} // namespace memshift::sim

#endif // MEMSHIFT_SIM_RUNTIME_STREAMS_H
