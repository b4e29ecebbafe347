//===- ParseContext.cpp - What the parses of a run share ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/ParseContext.h"
#include "llvm/Support/ThreadPool.h"

using namespace llvm;

namespace memshift {

void ParseContext::forEach(StringLiteral Phase, size_t Count,
                           function_ref<void(size_t)> Task) {
  Shown.begin(Phase, Count);
  // A thread's own heap grows more slowly than the first.
  if (Count == 1) {
    Task(0);
    return Shown.step();
  }
  DefaultThreadPool Pool(hardware_concurrency(Threads));
  for (size_t Index = 0; Index < Count; ++Index)
    Pool.async([&, Index] {
      Task(Index);
      Shown.step();
    });
  Pool.wait();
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
