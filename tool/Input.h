//===- Input.h - The flags that name a program ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TOOL_INPUT_H
#define MEMSHIFT_TOOL_INPUT_H

#include "Command.h"
#include "Frontend/CompileJob.h"
#include "Model/Program.h"
#include "Transform/Rewrite.h"

namespace memshift {

/// A parsed program, with what it takes to parse it again.
struct Input {
  std::vector<CompileJob> Jobs;
  Program Prog;
  unsigned Threads = 0;

  /// A SyntaxCheck.
  std::vector<ParseError>
  operator()(llvm::ArrayRef<RewrittenFile> Changed) const;
};

class InputFlags {
  CommandLine &Line;
  llvm::cl::list<std::string> Paths;
  llvm::cl::opt<std::string> BuildDirectory;
  llvm::cl::opt<unsigned> Threads;

public:
  explicit InputFlags(CommandLine &Line);

  /// Parses the command line, and checks these flags.
  llvm::Error parse();
  /// Sources in OutputDirectory are not part of the program.
  llvm::Expected<Input> load(llvm::StringRef OutputDirectory = "");

  llvm::cl::opt<bool> WholeProgram;
};

/// Reads the value of a flag as parseSize does.
struct SizeParser : llvm::cl::parser<long long> {
  using parser::parser;
  bool parse(llvm::cl::Option &Flag, llvm::StringRef Name, llvm::StringRef Text,
             long long &Bytes);
};
using SizeFlag = llvm::cl::opt<long long, false, SizeParser>;

} // namespace memshift

#endif // MEMSHIFT_TOOL_INPUT_H
