//===- CompileJob.h - From the user's inputs to Clang commands --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_COMMANDS_COMPILEJOB_H
#define MEMSHIFT_FRONTEND_COMMANDS_COMPILEJOB_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace memshift {

struct ParseContext;

enum class Language : uint8_t { C, Cxx, Cuda, Hip };

/// How to parse one translation unit.
struct CompileJob {
  /// Absolute, with symbolic links resolved.
  std::string File;
  std::string Directory;
  Language Lang = Language::Cxx;
  /// Clang's arguments, less the file and the choice of a side.
  std::vector<std::string> Arguments;
  /// The symbolic link by which the user named File, if any. Quoted includes
  /// start from its folder.
  std::string Link;
  /// Folders of the user's that are searched after the system's.
  std::vector<std::string> LastIncludes;
  /// Every name, other than its real one, by which a user's file is reached.
  std::vector<std::string> Aliases;
  /// What the command compiles for besides the architecture in Arguments.
  std::vector<std::string> OtherArchitectures;
  /// The object files that the database's commands write, if it says.
  std::vector<std::string> Outputs;
  /// Jobs of different configurations are never linked together.
  unsigned Configuration = 0;
  /// The targets that link it, if the build names them. With each name is its
  /// LinkTarget::UnseenCallers, which holds unless one of its files has a
  /// `main`.
  std::map<std::string, std::string> Targets;
};

/// Job for each architecture of its command, starting with its own.
std::vector<CompileJob> forEachArchitecture(const CompileJob &Job);

/// Jobs without NDEBUG, or nothing if none has it. A debug build has the code
/// of a release build and its checks, so a rewrite of it suits both.
std::vector<CompileJob> debugBuildOf(llvm::ArrayRef<CompileJob> Jobs);

/// The program, as the command line names it.
struct Inputs {
  /// Files and folders.
  std::vector<std::string> Paths;
  /// The folder that holds compile_commands.json, if any.
  std::string BuildDirectory;
  /// Flags for nvcc, hipcc or a host compiler.
  std::vector<std::string> Flags;
  /// Where results go, if anywhere. Sources there are not part of the program.
  std::string OutputDirectory;
};

llvm::Expected<std::vector<CompileJob>> planJobs(const Inputs &Given,
                                                 ParseContext &Context);

/// Fails if a compiler's Command, run in Folder, would include one of Replaced,
/// which are the real paths of files whose copies it is meant to read.
llvm::Error checkReadsCopies(llvm::ArrayRef<std::string> Command,
                             llvm::StringRef Folder,
                             llvm::ArrayRef<std::string> Replaced);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_COMMANDS_COMPILEJOB_H
