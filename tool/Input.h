//===- Input.h - The flags that name a program ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TOOL_INPUT_H
#define MEMSHIFT_TOOL_INPUT_H

#include "Command.h"
#include "Frontend/Commands/CompileJob.h"
#include "Model/Program.h"
#include "Settings/Settings.h"
#include "Transform/Common/Rewrite.h"

namespace memshift {

/// A parsed program, with what it takes to parse it again.
struct Input : Workspace {
  std::vector<CompileJob> Jobs;
  Program Prog;
  Settings Chosen;
  std::shared_ptr<ParseContext> Context;

  /// Sets Prog from the files as they are now.
  llvm::Error parse();
  /// Call before printing anything.
  void eraseProgress() const;
  llvm::Expected<Program> load(llvm::ArrayRef<RewrittenFile> Changed,
                               View Wanted) const override;
};

class InputFlags {
  CommandLine &Line;
  llvm::cl::list<std::string> Paths;
  llvm::cl::opt<std::string> BuildDirectory;
  llvm::cl::opt<unsigned> Threads;
  llvm::cl::opt<std::string> SettingsPath;
  llvm::cl::opt<std::string> CacheFolder;
  llvm::cl::opt<std::string> LinkedWith;

public:
  explicit InputFlags(CommandLine &Line);
  virtual ~InputFlags() = default;

  /// Parses the command line, and checks these flags.
  virtual llvm::Error parse();
  /// Sources in OutputDirectory are not part of the program.
  llvm::Expected<Input> load(llvm::StringRef OutputDirectory = "");

  llvm::StringRef buildDirectory() const { return BuildDirectory; }

  llvm::cl::opt<bool> WholeProgram;
  TrackedMemory Tracks = TrackedMemory::Managed;
  /// Leave out -DNDEBUG, so that the result suits both builds.
  bool ReadsDebugBuild = true;
};

/// Reads the value of a flag as parseSize does.
struct SizeParser : llvm::cl::parser<long long> {
  using parser::parser;
  // LLVM finds a parser's function by this name, and it is not virtual.
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  bool parse(llvm::cl::Option &Flag, llvm::StringRef Name, llvm::StringRef Text,
             long long &Bytes);
};
using SizeFlag = llvm::cl::opt<long long, false, SizeParser>;

/// A flag that is given wins over the setting.
template <typename T> T valueOr(const auto &Flag, T Setting) {
  return Flag.getNumOccurrences() ? static_cast<T>(Flag.getValue()) : Setting;
}

} // namespace memshift

#endif // MEMSHIFT_TOOL_INPUT_H
