//===- Rewriting.h - What the commands that rewrite share -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TOOL_REWRITING_H
#define MEMSHIFT_TOOL_REWRITING_H

#include "Input.h"
#include "Report/Text.h"
#include "Transform/Common/Rewrite.h"

namespace memshift {

struct RewriteFlags : InputFlags {
  enum class Format : uint8_t { Text, Json };

  explicit RewriteFlags(CommandLine &Line);

  llvm::Error parse() override;
  RewriteOptions options(bool NoRuntime) {
    return {NoRuntime, WholeProgram, Strict, Only, Skip};
  }

  llvm::cl::opt<bool> InPlace;
  llvm::cl::opt<std::string> OutputDirectory;
  llvm::cl::opt<bool> LineDirectives;
  llvm::cl::opt<std::string> BuildStep;
  llvm::cl::opt<Format> Output;
  llvm::cl::opt<bool> DumpModel;
  llvm::cl::opt<std::string> DumpAnalysis;
  llvm::cl::list<std::string> Only;
  llvm::cl::list<std::string> Skip;
  llvm::cl::opt<bool> Strict;
  RewriteUser *User;
};

/// Takes a rewrite's result, which is then neither printed nor written.
class RewriteUser {
public:
  virtual ~RewriteUser() = default;

  /// Checks its own flags, before the program is read.
  virtual llvm::Error checkFlags() = 0;
  virtual llvm::Expected<ExitStatus> use(const RewriteFlags &Flags,
                                         const Session &Loaded,
                                         const Rewrite &Result) = 0;
};

using Transform = llvm::function_ref<llvm::Expected<Rewrite>(const Session &)>;

/// Loads the program, transforms it, and writes and reports the result.
llvm::Expected<ExitStatus> runRewrite(RewriteFlags &Flags, Verb Action,
                                      Transform Apply);

} // namespace memshift

#endif // MEMSHIFT_TOOL_REWRITING_H
