//===- Worker.cpp - The thread that does the work -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Server/Worker.h"
#include "Support/Crash.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

/// Lets a burst of messages end, as when an editor saves several files.
static constexpr std::chrono::milliseconds Pause(20);

Worker::Worker(std::function<void()> Refresh, std::atomic<bool> &IsCancelled)
    : Refresh(std::move(Refresh)), IsCancelled(IsCancelled),
      Thread([this] { loop(); }) {}

Worker::~Worker() {
  windDown();
  {
    const std::scoped_lock Guard(Lock);
    IsEnding = true;
  }
  Wake.notify_one();
  Thread.join();
}

/// Needs the lock.
void Worker::push(Job Added) {
  Queue.push_back(std::move(Added));
  Wake.notify_one();
}

/// Needs the lock.
void Worker::drop(Job &Request, lsp::ErrorCode Why) {
  if (Replier Reply = std::exchange(Request.Reply, nullptr))
    Reply(make_error<lsp::LSPError>("the request is out of date", Why));
}

void Worker::post(unique_function<void()> Task) {
  const std::scoped_lock Guard(Lock);
  push({.Task = std::move(Task)});
}

void Worker::postChange(unique_function<void()> Task) {
  const std::scoped_lock Guard(Lock);
  for (Job &Each : Queue)
    drop(Each, lsp::ErrorCode::ContentModified);
  IsCancelled = true;
  push({.Task = std::move(Task)});
}

void Worker::postRequest(json::Value Id, unique_function<Answer()> Compute,
                         Replier Reply) {
  const std::scoped_lock Guard(Lock);
  push({.Id = std::move(Id),
        .Compute = std::move(Compute),
        .Reply = std::move(Reply)});
}

void Worker::cancel(const json::Value &Id) {
  const std::scoped_lock Guard(Lock);
  for (Job &Each : Queue)
    if (Each.Reply && Each.Id == Id) {
      drop(Each, lsp::ErrorCode::RequestCancelled);
      // A refresh that comes before the request is wanted all the same.
      if (IsComputing && &Each == &Queue.front())
        IsCancelled = true;
    }
}

void Worker::windDown() {
  const std::scoped_lock Guard(Lock);
  IsWindingDown = true;
  if (none_of(Queue, [](const Job &Each) { return bool(Each.Reply); }))
    IsCancelled = true;
}

void Worker::runFirst(std::unique_lock<std::mutex> &Guard) {
  Job &First = Queue.front();
  if (First.Task) {
    Guard.unlock();
    First.Task();
    Guard.lock();
  } else if (First.Reply) {
    IsComputing = true;
    Guard.unlock();
    Answer Result = First.Compute();
    Guard.lock();
    IsComputing = false;
    if (First.Reply)
      First.Reply(std::move(Result));
    else
      consumeError(Result.takeError());
  }
  Queue.pop_front();
}

void Worker::loop() {
  const CrashContext Doing("serving an editor");
  std::unique_lock Guard(Lock);
  auto HasWork = [&] { return !Queue.empty() || IsEnding; };
  for (bool IsRefreshDue = false;;) {
    if (IsRefreshDue && !IsWindingDown)
      Wake.wait_for(Guard, Pause, HasWork);
    else
      Wake.wait(Guard, HasWork);
    if (Queue.empty() && IsEnding)
      return;
    IsCancelled = false;
    if (Queue.empty() ? !IsWindingDown : bool(Queue.front().Reply)) {
      const bool IsForRequest = !Queue.empty();
      Guard.unlock();
      Refresh();
      Guard.lock();
      IsRefreshDue = IsCancelled;
      if (!IsForRequest)
        continue;
    }
    if (!Queue.empty()) {
      IsRefreshDue |= bool(Queue.front().Task);
      runFirst(Guard);
    }
  }
}

} // namespace memshift
