//===- Crew.h - Page work on several cores ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// One core zeroes pages more slowly than the bus moves them. The threads end
// before the call returns, so forks, exits and resets never meet one.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_CREW_H
#define MEMSHIFT_DETAIL_CREW_H

#include "Support.h"

#include <sched.h>
#include <signal.h>

namespace memshift {
namespace detail {

inline size_t usableCores() {
  cpu_set_t Allowed;
  if (sched_getaffinity(0, sizeof(Allowed), &Allowed) != 0)
    return 1;
  return static_cast<size_t>(CPU_COUNT(&Allowed));
}

using PageJob = void (*)(char *Memory, size_t Bytes);

struct PageTask {
  PageJob Job;
  char *Memory;
  size_t Bytes;
  pthread_t Thread;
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
inline void shareOut(char *Memory, size_t Bytes, PageJob Job) {
  // More would only contend for the system's locks.
  const size_t TaskLimit = 4;
  if (Bytes < 4 * TaskBytes)
    return Job(Memory, Bytes);
  const size_t Cores = lesser(usableCores(), TaskLimit);
  const size_t Each = roundUp((Bytes + Cores - 1) / Cores, TaskBytes);

  // The program's signals are for its own threads.
  sigset_t All;
  sigset_t Before;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, &Before);
  PageTask Tasks[TaskLimit];
  size_t Used = 0;
  for (size_t Begin = Each; Begin < Bytes; Begin += Each) {
    PageTask &Task = Tasks[Used++];
    Task = PageTask{Job, Memory + Begin, lesser(Each, Bytes - Begin),
                    pthread_t(), false};
    Task.IsStarted =
        pthread_create(&Task.Thread, nullptr, PageTask::perform, &Task) == 0;
  }
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);

  Job(Memory, lesser(Each, Bytes));
  while (Used != 0) {
    PageTask &Task = Tasks[--Used];
    if (Task.IsStarted)
      pthread_join(Task.Thread, nullptr);
    else
      PageTask::perform(&Task);
  }
}

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_CREW_H
