//===- Worker.h - The thread that does the work -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The thread that reads messages only queues them, so it can cancel work that a
// later message makes stale. The worker takes them in order, and owns all
// state.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SERVER_WORKER_H
#define MEMSHIFT_SERVER_WORKER_H

#include "llvm/Support/LSP/Transport.h"
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace memshift {

class Worker {
public:
  using Answer = llvm::Expected<llvm::json::Value>;
  using Replier = llvm::lsp::Callback<llvm::json::Value>;

  /// Refresh runs before each request, and when the messages pause. The worker
  /// sets IsCancelled while what runs is stale.
  Worker(std::function<void()> Refresh, std::atomic<bool> &IsCancelled);
  /// Answers the requests that are left.
  ~Worker();

  void post(llvm::unique_function<void()> Task);
  /// Like post, for a Task that changes a text. It cancels all earlier
  /// requests, and a refresh.
  void postChange(llvm::unique_function<void()> Task);
  /// Gives Reply the result of Compute, or an error if that is cancelled.
  void postRequest(llvm::json::Value Id,
                   llvm::unique_function<Answer()> Compute, Replier Reply);
  void cancel(const llvm::json::Value &Id);
  /// From now on, only a request is worth a refresh.
  void windDown();

private:
  /// Has a Task, or else is a request.
  struct Job {
    llvm::unique_function<void()> Task;
    llvm::json::Value Id = nullptr;
    llvm::unique_function<Answer()> Compute;
    /// Null once it has been used.
    Replier Reply;
  };

  void push(Job Added);
  void drop(Job &Request, llvm::lsp::ErrorCode Why);
  void runFirst(std::unique_lock<std::mutex> &Guard);
  void loop();

  const std::function<void()> Refresh;
  std::atomic<bool> &IsCancelled;
  std::mutex Lock;
  std::condition_variable Wake;
  /// A job stays in front while it runs.
  std::deque<Job> Queue;
  bool IsComputing = false;
  bool IsWindingDown = false;
  bool IsEnding = false;
  std::thread Thread;
};

} // namespace memshift

#endif // MEMSHIFT_SERVER_WORKER_H
