//===- CompileJob.h - From the user's inputs to Clang commands --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_COMPILEJOB_H
#define MEMSHIFT_FRONTEND_COMPILEJOB_H

#include "llvm/Support/Error.h"
#include <cstdint>
#include <string>
#include <vector>

namespace memshift {

enum class Language : uint8_t { C, Cxx, Cuda, Hip };

/// How to parse one translation unit.
struct CompileJob {
  /// Absolute, with symbolic links resolved.
  std::string File;
  std::string Directory;
  Language Lang = Language::Cxx;
  /// Clang's arguments, less the file and the choice of a side.
  std::vector<std::string> Arguments;
};

/// The program, as the command line names it.
struct Inputs {
  /// Files and folders.
  std::vector<std::string> Paths;
  /// The folder that holds compile_commands.json, if any.
  std::string BuildDirectory;
  /// Flags for nvcc, hipcc or a host compiler.
  std::vector<std::string> Flags;
};

llvm::Expected<std::vector<CompileJob>> planJobs(const Inputs &Given);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_COMPILEJOB_H
