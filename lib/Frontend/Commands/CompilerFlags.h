//===- CompilerFlags.h - nvcc, hipcc and host flags -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_COMMANDS_COMPILERFLAGS_H
#define MEMSHIFT_FRONTEND_COMMANDS_COMPILERFLAGS_H

#include "Frontend/Commands/CompileJob.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace memshift {

/// Whose flags they are. Those after `--` are of an unknown compiler.
enum class Compiler : uint8_t { Unknown, Nvcc, Hipcc, Clang, Host };

Compiler classifyCompiler(llvm::StringRef Path);

struct IncludeFolder {
  /// -I, -isystem, -iquote or -idirafter.
  std::string Flag;
  /// Absolute.
  std::string Path;

  bool operator==(const IncludeFolder &) const = default;
};

/// The part of a command line that bears on what the source means.
struct CompilerFlags {
  Compiler Driver = Compiler::Unknown;
  /// The compiler, if the command names one.
  std::string DriverPath;
  /// Given by -x.
  std::optional<Language> Lang;
  std::string CStandard;
  std::string CxxStandard;
  std::string CudaPath;
  std::string HipPath;
  /// The last that are named, such as sm_80 and gfx90a.
  std::string CudaArch;
  std::string HipArch;
  /// All that are named, for either vendor.
  std::set<std::string> Architectures;
  /// Given by -ccbin.
  std::string HostCompiler;
  bool PerThreadStream = false;
  std::vector<IncludeFolder> Includes;
  /// Macros, forced includes and language options, in Clang's spelling.
  std::vector<std::string> Passed;
  /// How many of the above two came by -Xcompiler. nvcc puts those first.
  unsigned LeadingIncludes = 0;
  unsigned LeadingPassed = 0;
};

/// Adds Arguments to Flags. Relative paths start at Directory. Options for code
/// generation, linking and warnings are dropped, and so are file names.
llvm::Error readFlags(llvm::ArrayRef<std::string> Arguments,
                      llvm::StringRef Directory, CompilerFlags &Flags);

/// As readFlags, with what Flags' driver takes from the environment.
llvm::Error readCommand(llvm::ArrayRef<std::string> Arguments,
                        llvm::StringRef Directory, CompilerFlags &Flags);

/// Splits a command line as a shell does.
std::vector<std::string> splitCommand(llvm::StringRef Command);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_COMMANDS_COMPILERFLAGS_H
