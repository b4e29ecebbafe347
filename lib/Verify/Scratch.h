//===- Scratch.h - Files and processes in a temporary folder ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_VERIFY_SCRATCH_H
#define MEMSHIFT_VERIFY_SCRATCH_H

#include "Verify/Overlay.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Chrono.h"
#include "llvm/Support/Error.h"
#include <string>
#include <vector>

namespace memshift {

/// When every file here was made, and every program built.
inline constexpr llvm::sys::TimePoint<std::chrono::seconds> BuildTime{
    std::chrono::seconds(1'000'000'000)};

/// The failure to do something to Path, unless Problem is none.
llvm::Error checkFileAction(std::error_code Problem, llvm::StringRef Action,
                            llvm::StringRef Path);

/// Each makes the folders that lead to its target.
llvm::Error makeFolder(llvm::StringRef Path);
llvm::Error makeFile(llvm::StringRef Path, llvm::StringRef Text);
/// Copies a file or a folder, with what its links lead to, less Excluded.
llvm::Error copyAll(llvm::StringRef From, llvm::StringRef To,
                    llvm::StringRef Excluded);

struct Process {
  /// Absolute.
  std::string Program;
  /// The first is the name that the program sees.
  std::vector<std::string> Arguments;
  std::string Folder;
  /// Files for the standard streams. An empty name stands for /dev/null.
  std::string Input;
  std::string Output;
  std::string Errors;
  /// 0 for no limit.
  unsigned MaxSeconds = 0;
  /// Each NAME=VALUE takes the place of this process's own.
  std::vector<std::string> Environment;
  /// If set, the program sees the file system through it.
  Overlay *Files = nullptr;
};

struct Ending {
  bool Succeeded = false;
  /// "exit status 1", or what stopped it.
  std::string Status;
  double Seconds = 0;
};

/// Changes the working folder while it waits, so no other thread may run.
llvm::Expected<Ending> execute(const Process &Wanted);

} // namespace memshift

#endif // MEMSHIFT_VERIFY_SCRATCH_H
