//===- ParseContext.cpp - What the parses of a run share ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/ParseContext.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ThreadPool.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace memshift {

void ParseContext::forEach(StringLiteral Phase, size_t Count,
                           function_ref<void(size_t)> Task) {
  Shown.begin(Phase, Count);
  auto Run = [&](size_t Index) {
    Task(Index);
    Shown.step();
  };
  // A worker's heap grows more slowly than the main thread's. And the time
  // trace records the main thread alone.
  if (Count == 1 || timeTraceProfilerEnabled()) {
    for_each(seq(Count), Run);
    return;
  }
  DefaultThreadPool Pool(hardware_concurrency(Threads));
  for (size_t Index = 0; Index < Count; ++Index)
    Pool.async(Run, Index);
  Pool.wait();
}

std::string ParseContext::nameFor(StringRef Kind, const CompileJob &Job) {
  std::vector<StringRef> Parts{Kind, Job.File, Job.Link, Job.Directory};
  append_range(Parts, Job.Arguments);
  append_range(Parts, Job.LastIncludes);
  return join(Parts, StringRef("\0", 1));
}

Cache::Key ParseContext::keyFor(StringLiteral Kind, const CompileJob &Job,
                                const Invocation &Command,
                                FileCache &Files) const {
  Cache::Key Name = Kept.key(Kind);
  // The records would tell these apart too, but one entry would then displace
  // another, as between two branches.
  Name.add(Files.look(Job.File).State).add(Files.hasOverlay() ? "edited" : "");
  Name.addMovable(inputOf(Job)).addMovable(Job.Directory);
  for (const std::vector<std::string> *List :
       {&Command.Arguments, &Job.Arguments, &Job.LastIncludes}) {
    Name.add(std::to_string(List->size()));
    for (const std::string &Argument : *List)
      Name.addMovable(Argument);
  }
  return Name;
}

} // namespace memshift
