//===- Input.h - The flags that name a program ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TOOL_INPUT_H
#define MEMSHIFT_TOOL_INPUT_H

#include "Command.h"
#include "Driver/Session.h"

namespace memshift {

class InputFlags {
  CommandLine &Line;
  llvm::cl::list<std::string> Paths;
  llvm::cl::list<std::string> BuildDirectories;
  llvm::cl::list<std::string> Configurations;
  llvm::cl::opt<unsigned> Threads;
  llvm::cl::opt<std::string> SettingsPath;
  llvm::cl::opt<std::string> CacheFolder;
  llvm::cl::opt<std::string> LinkedWith;

public:
  explicit InputFlags(CommandLine &Line);
  virtual ~InputFlags() = default;

  /// Parses the command line, and checks these flags.
  virtual llvm::Error parse();
  SessionOptions session();

  /// That of the first configuration, or "".
  std::string buildDirectory() const {
    return BuildDirectories.empty() ? "" : BuildDirectories[0];
  }

  llvm::cl::opt<bool> WholeProgram;
  TrackedMemory Tracks = TrackedMemory::Managed;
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
