//===- Runtime.cpp - The runtime command ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Command.h"
#include "Edit/Writer.h"
#include "Frontend/Commands/Toolchain.h"
#include "Report/Text.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "Support/TextFile.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace memshift {

static Expected<std::vector<SourceFile>> readRuntime() {
  if (Error Err = checkRuntime())
    return Err;
  constexpr StringLiteral HowToFix = "install memshift again";
  std::vector<SourceFile> Files;
  std::error_code Problem;
  for (sys::fs::recursive_directory_iterator It(runtimeFolder(), Problem), End;
       It != End && !Problem; It.increment(Problem)) {
    if (sys::fs::is_directory(It->path()))
      continue;
    Files.push_back({It->path()});
    if (Error Err = readText(It->path(), HowToFix).moveInto(Files.back().Text))
      return Err;
  }
  if (Problem)
    return failure("cannot list '" + runtimeFolder() +
                   "': " + Problem.message() + "; " + HowToFix);
  return Files;
}

/// A project may well have a src/runtime.cpp of its own.
static Error checkReplaceable(StringRef Path) {
  if (!sys::fs::exists(Path))
    return Error::success();
  Expected<std::string> Text = readText(Path, "name another folder");
  if (!Text)
    return Text.takeError();
  if (StringRef(*Text).starts_with("//===-") &&
      (StringRef(*Text).contains("MEMSHIFT_") ||
       StringRef(*Text).contains("SuspendMacros.h")))
    return Error::success();
  return failure("'" + Path + "' is not part of memshift's runtime; no file " +
                 "was changed. Name another folder");
}

static Expected<ExitStatus> run(CommandLine &Line) {
  cl::opt<std::string> Folder(cl::Positional, cl::desc("DIR"), Line.Input);
  if (Error Err = Line.parse())
    return Err;
  if (Folder.empty())
    return failure("no folder; name one, as in 'memshift runtime "
                   "third_party/memshift'");
  Expected<std::vector<SourceFile>> Files = readRuntime();
  if (!Files)
    return Files.takeError();
  if (realPath(Folder) == runtimeFolder())
    return failure("'" + Folder +
                   "' is the runtime itself; name another folder");
  for (const SourceFile &File : *Files)
    if (Error Err = checkReplaceable(
            joinPath(Folder, relativePath(File.Path, runtimeFolder()))))
      return Err;
  if (Error Err = writeTree(*Files, /*Changed=*/{}, /*Aliases=*/{}, Folder))
    return Err;
  printNote("compile with -I " + joinPath(Folder, "include"), errs());
  return ExitStatus::Done;
}

const Command RuntimeCommand{
    "runtime", "Copy the runtime that rewritten code calls into a folder", R"(
DIR gets include/, and src/ for programs whose C files call the runtime. An
earlier copy is updated, and other files stay.

EXAMPLES:
  memshift runtime third_party/memshift
)",
    run};

} // namespace memshift
