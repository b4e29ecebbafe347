//===- BuildSteps.cpp - What the CMake functions run ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// These commands are not for users, and may change with any release.
//
//===----------------------------------------------------------------------===//

#include "Build/TargetCommands.h"
#include "Command.h"
#include "Support/Failure.h"
#include "Support/TextFile.h"
#include "llvm/Support/Errno.h"
#include <unistd.h>

using namespace llvm;

namespace memshift {

static Expected<ExitStatus> runSelect(CommandLine &Line) {
  cl::opt<std::string> Folder(cl::Positional, cl::Required, Line.Input);
  cl::opt<std::string> Database(cl::Positional, cl::Required, Line.Input);
  cl::opt<std::string> ObjectList(cl::Positional, cl::Required, Line.Input);
  if (Error Err = Line.parse())
    return Err;
  Expected<std::string> List = readText(ObjectList, "run CMake again");
  if (!List)
    return List.takeError();
  SmallVector<StringRef> Objects;
  StringRef(*List).split(Objects, ';', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  if (Error Err = selectCommands(StepFolder(Folder), Database, Objects))
    return Err;
  return ExitStatus::Done;
}

static Expected<ExitStatus> runCompile(CommandLine &Line) {
  cl::opt<std::string> Folder(cl::Positional, cl::Required, Line.Input);
  // The command may start with a launcher of the user's, such as ccache.
  cl::opt<unsigned> LauncherWords(cl::Positional, cl::Required, Line.Input);
  if (Error Err = Line.parse())
    return Err;
  ArrayRef<std::string> Given = Line.CompilerFlags;
  if (Given.size() <= LauncherWords)
    return failure("no compiler follows '--'");
  auto Redirected =
      redirectCommand(StepFolder(Folder), Given.drop_front(LauncherWords));
  if (!Redirected)
    return Redirected.takeError();

  std::vector<std::string> Words = Given.take_front(LauncherWords);
  append_range(Words, *Redirected);
  auto Arguments = to_vector(
      map_range(Words, [](std::string &Word) { return Word.data(); }));
  Arguments.push_back(nullptr);
  execvp(Arguments.front(), Arguments.data());
  return failure("cannot run '" + Words.front() + "': " + sys::StrError());
}

const Command CMakeSelectCommand{"cmake-select", "", "", runSelect};
const Command CMakeCompileCommand{"cmake-compile", "", "", runCompile};

} // namespace memshift
