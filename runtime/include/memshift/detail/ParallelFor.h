//===- ParallelFor.h - Page work on several cores ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Large blocks are faulted in and zeroed on several threads, since one core is
// slower than the bus. The threads end before the call returns, so none is
// running at a fork, an exit or a device reset.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_PARALLELFOR_H
#define MEMSHIFT_DETAIL_PARALLELFOR_H

#include "Support.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

using PageJob = void (*)(char *Memory, size_t Bytes);

struct PageTask {
  PageJob Job;
  char *Memory;
  size_t Bytes;
  os::Thread Thread;
  bool IsStarted;

  static void *perform(void *Self) {
    const PageTask &Task = *static_cast<PageTask *>(Self);
    Task.Job(Task.Memory, Task.Bytes);
    return nullptr;
  }
};

/// A thread is worth starting for this much, which is whole huge pages.
constexpr size_t TaskBytes = size_t(4) << 20;

/// Does Job on all of the memory, in shares that begin at multiples of
/// TaskBytes.
inline void parallelFor(char *Memory, size_t Bytes, PageJob Job) {
  // More would only contend for the system's locks.
  const size_t TaskLimit = 4;
  if (Bytes < 4 * TaskBytes)
    return Job(Memory, Bytes);
  const size_t Cores = lesser(os::usableCores(), TaskLimit);
  const size_t Each = roundUp((Bytes + Cores - 1) / Cores, TaskBytes);

  PageTask Tasks[TaskLimit];
  size_t Used = 0;
  for (size_t Begin = Each; Begin < Bytes; Begin += Each) {
    PageTask &Task = Tasks[Used++];
    Task = PageTask{Job, Memory + Begin, lesser(Each, Bytes - Begin),
                    os::Thread(), false};
    Task.IsStarted = os::startThread(Task.Thread, PageTask::perform, &Task);
  }

  Job(Memory, lesser(Each, Bytes));
  while (Used != 0) {
    PageTask &Task = Tasks[--Used];
    if (Task.IsStarted)
      os::joinThread(Task.Thread);
    else
      PageTask::perform(&Task);
  }
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_PARALLELFOR_H
