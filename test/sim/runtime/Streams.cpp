//===- Streams.cpp - Work that runs as late as it may ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Streams.h"
#include "Memory.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <mutex>
#include <utility>

namespace memshift::sim {

namespace {
struct Scheduler {
  std::mutex Lock;
  std::array<Stream, MaxDevices> Legacy;
  /// The streams that may have unfinished work, destroyed ones included.
  std::vector<Stream *> Busy;
  std::vector<std::shared_ptr<Capture>> Captures;
  std::uint64_t Tasks = 0;
  /// Tasks made or run, which tells the watchdog that the host is not stuck.
  std::uint64_t Progress = 0;
  std::atomic<std::size_t> UnfinishedKernels = 0;
  bool HasWatchdog = false;
};
} // namespace

static Scheduler &scheduler() {
  static auto *Instance = new Scheduler;
  return *Instance;
}

static thread_local bool InHostCallback = false;

void lockRuntime() { scheduler().Lock.lock(); }
void unlockRuntime() { scheduler().Lock.unlock(); }
bool hasUnfinishedKernels() { return scheduler().UnfinishedKernels != 0; }
bool isInHostCallback() { return InHostCallback; }

std::vector<std::shared_ptr<Capture>> &activeCaptures() {
  return scheduler().Captures;
}

CaptureMode &threadCaptureMode() {
  static thread_local CaptureMode Mode = CaptureMode::Global;
  return Mode;
}

Stream &legacyStream(int Device) {
  Stream &S = scheduler().Legacy[Device];
  S.Device = Device;
  S.IsLegacy = true;
  return S;
}

Stream &getStream(void *Handle) {
  constexpr std::uintptr_t LegacyHandle = 1;
  constexpr std::uintptr_t PerThreadHandle = 2;
  auto Value = reinterpret_cast<std::uintptr_t>(Handle);
  if (!Value)
    Value = Call::current().Default == DefaultStream::Legacy ? LegacyHandle
                                                             : PerThreadHandle;
  int Device = currentDevice();
  if (Value == LegacyHandle)
    return legacyStream(Device);
  if (Value != PerThreadHandle)
    return Handles<Stream>::get(Handle, "stream");
  static thread_local std::array<Stream *, MaxDevices> Own;
  if (!Handles<Stream>::live().contains(Own[Device])) {
    Own[Device] = &Handles<Stream>::create();
    Own[Device]->Device = Device;
  }
  return *Own[Device];
}

static bool isImplicitlyOrdered(const Stream &A, const Stream &B) {
  return A.Device == B.Device && (A.IsLegacy || B.IsLegacy) &&
         !((A.Flags | B.Flags) & NonBlockingFlag);
}

static bool conflicts(const Stream &S, const Capture &C) {
  return S.IsLegacy && std::ranges::any_of(C.Members, [&](const Stream *Other) {
           return isImplicitlyOrdered(S, *Other);
         });
}

bool conflictsWithCapture(const Stream &S) {
  return std::ranges::any_of(activeCaptures(),
                             [&](const auto &C) { return conflicts(S, *C); });
}

Status checkUsable(Stream &S) {
  for (const auto &C : activeCaptures())
    if (conflicts(S, *C)) {
      C->Spoiled = true;
      return StreamCaptureImplicit;
    }
  return S.Capturing && S.Capturing->Spoiled ? StreamCaptureInvalidated
                                             : Success;
}

Status checkNoStrictCapture() {
  CaptureMode Own = threadCaptureMode();
  for (const auto &C : activeCaptures()) {
    bool Barred = C->Thread == std::this_thread::get_id()
                      ? C->Mode != CaptureMode::Relaxed
                      : C->Mode == CaptureMode::Global && Own == C->Mode;
    if (Barred && Own != CaptureMode::Relaxed) {
      C->Spoiled = true;
      return StreamCaptureUnsupported;
    }
  }
  return Success;
}

TaskRef makeTask(Work Job, std::vector<TaskRef> After) {
  Scheduler &State = scheduler();
  std::erase_if(After, [](const TaskRef &T) { return !T || T->Done; });
  std::ranges::sort(After, {}, &Task::Age);
  if (Job.IsKernel) {
    if (!settings().ConcurrentManaged)
      lockManagedMemory();
    ++State.UnfinishedKernels;
  }
  ++State.Progress;
  return std::make_shared<Task>(
      Task{std::move(Job), std::move(After), ++State.Tasks});
}

void complete(const TaskRef &Goal) {
  std::vector<TaskRef> Path{Goal};
  while (!Path.empty()) {
    TaskRef T = Path.back();
    if (!T || T->Done) {
      Path.pop_back();
    } else if (!T->After.empty()) {
      Path.push_back(std::move(T->After.back()));
      T->After.pop_back();
    } else {
      Work Job = std::exchange(T->Job, {});
      if (Job.IsKernel && !stickyError() && isPlannedToFail("kernel"))
        setStickyError(IllegalAddress);
      if (Job.Run && !stickyError())
        Job.Run();
      scheduler().UnfinishedKernels -= Job.IsKernel;
      ++scheduler().Progress;
      T->Done = true;
    }
  }
}

Status query(const TaskRef &Goal) {
  if (Goal && !Goal->Done && !std::exchange(Goal->Queried, true))
    return NotReady;
  complete(Goal);
  return Success;
}

template <typename Predicate>
static std::vector<TaskRef> lastTasksOf(Predicate Chosen) {
  std::vector<Stream *> &Busy = scheduler().Busy;
  std::erase_if(Busy, [](const Stream *S) { return S->Last->Done; });
  std::vector<TaskRef> Tasks;
  for (const Stream *S : Busy)
    if (Chosen(*S))
      Tasks.push_back(S->Last);
  return Tasks;
}

void synchronizeAllDevices() {
  complete(makeTask({}, lastTasksOf([](const Stream &) { return true; })));
}

/// A host that polls memory never waits, so its work is run from here once
/// nothing has happened for a while. Each rescue shortens the next delay.
static void watchForPolling() {
  using namespace std::chrono_literals;
  Scheduler &State = scheduler();
  std::chrono::milliseconds Delay = 2s;
  for (std::uint64_t Seen = 0;;) {
    std::this_thread::sleep_for(Delay);
    std::scoped_lock Guard(State.Lock);
    if (Seen == State.Progress &&
        !lastTasksOf([](const Stream &) { return true; }).empty()) {
      synchronizeAllDevices();
      Delay = std::max(Delay / 2, 10ms);
    }
    Seen = State.Progress;
  }
}

Status submit(Stream &S, Work Job, std::vector<TaskRef> AlsoAfter) {
  if (Status Error = checkUsable(S))
    return Error;
  if (S.Capturing) {
    S.Frontier = {&S.Capturing->Recorded->Nodes.emplace_back(
        Node{std::move(Job), S.Frontier})};
    return Success;
  }
  Scheduler &State = scheduler();
  std::vector<TaskRef> After = lastTasksOf([&](const Stream &Other) {
    return &Other == &S || isImplicitlyOrdered(S, Other);
  });
  After.insert(After.end(), AlsoAfter.begin(), AlsoAfter.end());
  if (!S.Last || S.Last->Done)
    State.Busy.push_back(&S);
  S.Last = makeTask(std::move(Job), std::move(After));
  if (!std::exchange(State.HasWatchdog, true))
    std::thread(watchForPolling).detach();
  return Success;
}

Work hostCallback(std::function<void()> Function) {
  return {[Function = std::move(Function)] {
    InHostCallback = true;
    Function();
    InHostCallback = false;
  }};
}

Status synchronize(Stream &S) {
  if (S.Capturing) {
    S.Capturing->Spoiled = true;
    return StreamCaptureUnsupported;
  }
  if (Status Error = S.IsLegacy ? submit(S, {}) : Success)
    return Error;
  complete(S.Last);
  return Success;
}

Status synchronizeDevice(int Device) {
  for (const auto &C : activeCaptures())
    if (C->Origin->Device == Device) {
      C->Spoiled = true;
      return StreamCaptureUnsupported;
    }
  complete(makeTask(
      {}, lastTasksOf([&](const Stream &S) { return S.Device == Device; })));
  return Success;
}

} // namespace memshift::sim
