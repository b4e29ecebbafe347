//===- Mutate.cpp - Runs a rewrite whose planner has bugs -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
//   memshift-mutate REWRITE BUGS FILE MUTANT RESULT
//
// Each line `OLD => NEW` of BUGS is a bug: wherever the planner writes
// OLD, the validator gets NEW. MUTANT is the first text that the validator
// gets, which a user would get if nothing checked it. RESULT is the text that
// it accepts. The verdict on each buffer is printed.
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/ParseContext.h"
#include "Support/Failure.h"
#include "Transform/Pitch/Pitch.h"
#include "Transform/Prefetch/Prefetch.h"
#include "Transform/ToExplicit/ToExplicit.h"
#include "Transform/ToManaged/ToManaged.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace memshift;

/// Spaces make up the length, so that the edits' offsets still hold.
static std::string plant(StringRef Bugs, StringRef Planned) {
  std::string Text = Planned.str();
  for (const StringRef Line : split(Bugs.trim(), '\n')) {
    const auto [Old, Rest] = Line.split(" =>");
    std::string New = Rest.trim().str();
    if (Old.empty() || New.size() > Old.size())
      reportFatalUsageError("a bug must be no longer than its text: " + Line);
    New.resize(Old.size(), ' ');
    for (size_t At = Planned.find(Old); At != StringRef::npos;
         At = Planned.find(Old, At + 1))
      Text.replace(At, Old.size(), New);
  }
  return Text;
}

namespace {

/// The sources of one file.
struct BuggySources {
  Expected<Program> operator()(ArrayRef<RewrittenFile> Changed,
                               View Wanted) const {
    StringMap<std::string> Overlay;
    for (const RewrittenFile &File : Changed) {
      const std::string &Text = Overlay[Jobs.front().File] =
          plant(Bugs, File.Text);
      if (Mutant.empty())
        Mutant = Text;
    }
    return loadProgram(Jobs, Context, Wanted, {}, Overlay);
  }

  mutable ParseContext Context{
      1, sys::Process::GetEnv("MEMSHIFT_CACHE").value_or("")};
  std::vector<CompileJob> Jobs;
  std::string Bugs;
  mutable std::string Mutant;
};

} // namespace

static Expected<Rewrite> rewrite(StringRef Name, const Program &Prog,
                                 ProgramLoader Sources) {
  if (Name == "plain")
    return toExplicit(Prog, {.PrefersPlain = true}, Sources);
  if (Name == "tracked")
    return toExplicit(Prog, {.Spelling = Style::Tracked}, Sources);
  if (Name == "managed")
    return toManaged(Prog, {.NoPrefetch = true}, Sources);
  if (Name == "pitch")
    return pitchArrays(Prog, {}, Sources);
  if (Name == "prefetch")
    return insertPrefetches(Prog, {}, Sources);
  return failure("'" + Name + "' is not a rewrite");
}

static Error save(StringRef Path, StringRef Text) {
  return writeToOutput(Path, [&](raw_ostream &OS) {
    OS << Text;
    return Error::success();
  });
}

int main(int Argc, const char **Argv) {
  const InitLLVM Init(Argc, Argv);
  const ExitOnError Must("memshift-mutate: ");
  if (Argc != 6)
    Must(failure("give a rewrite, two files to read, and two files to write"));
  const StringRef Name = Argv[1];
  BuggySources Sources;
  Sources.Bugs =
      Must(errorOrToExpected(MemoryBuffer::getFile(Argv[2])))->getBuffer();
  Sources.Jobs = Must(planJobs({.Paths = {Argv[3]}}, Sources.Context));
  const Program Prog = Must(Sources({}, {Name == "managed" || Name == "pitch"
                                             ? TrackedMemory::Explicit
                                             : TrackedMemory::Managed}));
  const Rewrite Out = Must(rewrite(Name, Prog, Sources));
  for (const BufferReport &Buffer : Out.Buffers)
    outs() << Buffer.Name << ": "
           << (Buffer.Style.empty() ? "left alone" : Buffer.Style) << ": "
           << Buffer.Reason << '\n';
  Must(save(Argv[4], Sources.Mutant));
  Must(save(Argv[5], Out.Files.empty()
                         ? Prog.Files.front().Text
                         : plant(Sources.Bugs, Out.Files.front().Text)));
}
