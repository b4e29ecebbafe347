//===- StepFolder.cpp - The files of a build step -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Build/StepFolder.h"
#include "Support/Failure.h"
#include "clang/Basic/MakeSupport.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace memshift {

Error StepFolder::writeDepfile(ArrayRef<std::string> Inputs) const {
  SmallString<1024> Rule;
  clang::quoteMakeTarget(stamp(), Rule);
  Rule += ":";
  for (const std::string &Input : Inputs) {
    if (Input.empty())
      continue;
    Rule += " \\\n  ";
    clang::quoteMakeTarget(realPath(Input), Rule);
  }
  Rule += "\n";
  return writeBuildFile(stamp() + ".d", Rule);
}

Error writeBuildFile(StringRef Path, StringRef Text) {
  std::error_code Problem =
      sys::fs::create_directories(sys::path::parent_path(Path));
  if (!Problem) {
    // Written through, a link could lead to an original.
    std::ignore = sys::fs::remove(Path);
    raw_fd_ostream OS(Path, Problem, sys::fs::CD_CreateNew);
    if (!Problem) {
      OS << Text;
      OS.close();
      Problem = OS.error();
      OS.clear_error();
    }
  }
  if (Problem)
    return failure("cannot write '" + Path + "': " + Problem.message() +
                   "; check the build folder's permissions and free space");
  return Error::success();
}

} // namespace memshift
