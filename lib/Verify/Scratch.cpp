//===- Scratch.cpp - Files and processes in a temporary folder ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Verify/Scratch.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "Verify/FileGuard.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include <chrono>
#include <unistd.h>

using namespace llvm;

namespace memshift {

namespace fs = sys::fs;

Error checkFileAction(std::error_code Problem, StringRef Action,
                      StringRef Path) {
  if (Problem)
    return failure("cannot " + Action + " '" + Path +
                   "': " + Problem.message());
  return Error::success();
}

Error makeFolder(StringRef Path) {
  return checkFileAction(fs::create_directories(Path), "create", Path);
}

Error makeFile(StringRef Path, StringRef Text) {
  if (Error Err = makeFolder(sys::path::parent_path(Path)))
    return Err;
  // A new file cannot be a link to one of the user's.
  int Descriptor = -1;
  std::error_code Problem =
      fs::openFileForWrite(Path, Descriptor, fs::CD_CreateNew);
  if (!Problem) {
    raw_fd_ostream OS(Descriptor, /*shouldClose=*/true);
    OS << Text;
    OS.flush();
    // GCC's __TIMESTAMP__ is the time of the file.
    std::ignore = fs::setLastAccessAndModificationTime(Descriptor, BuildTime);
    OS.close();
    Problem = OS.error();
    OS.clear_error();
  }
  return checkFileAction(Problem, "write", Path);
}

Error copyAll(StringRef From, StringRef To, StringRef Excluded) {
  fs::file_status Status;
  if (Error Err = checkFileAction(fs::status(From, Status), "read", From))
    return Err;
  if (is_regular_file(Status)) {
    if (Error Err = makeFolder(sys::path::parent_path(To)))
      return Err;
    std::error_code Problem = fs::copy_file(From, To);
    if (!Problem)
      Problem = fs::setPermissions(To, Status.permissions() | fs::owner_write);
    return checkFileAction(Problem, "copy", From);
  }
  if (!is_directory(Status))
    return failure("cannot copy '" + From + "': it is not a file or a folder");
  if (realPath(From) == Excluded)
    return Error::success();
  if (Error Err = makeFolder(To))
    return Err;
  std::error_code Problem;
  for (fs::directory_iterator It(From, Problem), End; It != End && !Problem;
       It.increment(Problem))
    if (Error Err =
            copyAll(It->path(), joinPath(To, sys::path::filename(It->path())),
                    Excluded))
      return Err;
  return checkFileAction(Problem, "list", From);
}

static SmallVector<StringRef> environmentWith(ArrayRef<std::string> Added) {
  SmallVector<StringRef> All(Added.begin(), Added.end());
  for (char **Entry = environ; *Entry; ++Entry)
    if (none_of(Added, [&](StringRef Other) {
          return Other.split('=').first == StringRef(*Entry).split('=').first;
        }))
      All.push_back(*Entry);
  return All;
}

Expected<Ending> execute(const Process &Wanted) {
  const std::string Home = workingFolder();
  if (Error Err = checkFileAction(fs::set_current_path(Wanted.Folder), "enter",
                                  Wanted.Folder))
    return Err;
  const SmallVector<StringRef> Arguments(Wanted.Arguments.begin(),
                                         Wanted.Arguments.end());
  std::string Message;
  bool DidNotStart = false;
  int Status = 0;
  auto Run = [&] {
    Status = sys::ExecuteAndWait(
        Wanted.Program, Arguments, environmentWith(Wanted.Environment),
        {Wanted.Input, Wanted.Output, Wanted.Errors}, Wanted.MaxSeconds,
        /*MemoryLimit=*/0, &Message, &DidNotStart);
  };
  const auto Start = std::chrono::steady_clock::now();
  Error Guarded =
      Wanted.Files ? runGuarded(*Wanted.Files, Run) : (Run(), Error::success());
  const std::chrono::duration<double> Taken =
      std::chrono::steady_clock::now() - Start;
  if (Error Err = joinErrors(
          std::move(Guarded),
          checkFileAction(fs::set_current_path(Home), "enter", Home)))
    return Err;
  if (DidNotStart)
    return failure("cannot run '" + Wanted.Program + "': " + Message);
  return Ending{Status == 0,
                Status < 0 ? Message : "exit status " + itostr(Status),
                Taken.count()};
}

} // namespace memshift
