//===- Command.h - A subcommand and its command line ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Only the command that runs has flags. It declares them as local variables,
// and then calls CommandLine::parse.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TOOL_COMMAND_H
#define MEMSHIFT_TOOL_COMMAND_H

#include "Driver/ExitStatus.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include <vector>

namespace memshift {

class CommandLine;
class RewriteUser;

struct Command {
  llvm::StringLiteral Name;
  /// One line, with no full stop. Without one, the command is not listed.
  llvm::StringLiteral Summary;
  /// Follows the flags in --help.
  llvm::StringLiteral Details;
  llvm::Expected<ExitStatus> (*Run)(CommandLine &);
};

extern const Command CMakeCompileCommand;
extern const Command CMakeSelectCommand;
extern const Command ConfigCommand;
extern const Command ExplainCommand;
extern const Command LintCommand;
extern const Command PitchCommand;
extern const Command PrefetchCommand;
extern const Command RulesCommand;
extern const Command RuntimeCommand;
extern const Command HeadersCommand;
extern const Command ServerCommand;
extern const Command ToExplicitCommand;
extern const Command ToManagedCommand;
extern const Command VerifyCommand;

/// A heading of --help. As a modifier of a flag, it puts the flag under it.
struct FlagGroup {
  llvm::cl::SubCommand &Owner;
  llvm::cl::OptionCategory Heading;

  void apply(llvm::cl::Option &Flag) const {
    Flag.addSubCommand(Owner);
    // LLVM hands modifiers over as const.
    Flag.addCategory(const_cast<llvm::cl::OptionCategory &>(Heading));
  }
};

class CommandLine {
  llvm::cl::SubCommand Registered;
  llvm::cl::extrahelp Details;
  std::vector<const char *> Own;

public:
  /// Arguments start at the command's name.
  CommandLine(const Command &Chosen, llvm::ArrayRef<const char *> Arguments);

  /// Sets the flags that have been declared. Does not return after --help.
  llvm::Error parse();

  /// Takes out the word after the command's name, unless that is a flag.
  llvm::StringRef takeWord();

  /// What follows `--`.
  std::vector<std::string> CompilerFlags;
  /// Set by a command that runs a rewrite for its own ends.
  RewriteUser *User = nullptr;

  FlagGroup Input{Registered, {"Input options"}};
  FlagGroup Output{Registered, {"Output options"}};
  FlagGroup Behaviour{Registered, {"Options of this command"}};

  llvm::cl::opt<std::string> TimeTrace{
      "time-trace", llvm::cl::Hidden, llvm::cl::value_desc("FILE"),
      llvm::cl::desc("Write the time of each phase as a Chrome trace"), Output};
};

/// Fails if Flag is repeated, or is given an empty value. What is "folder" or
/// "file".
llvm::Error checkOnePath(const llvm::cl::opt<std::string> &Flag,
                         llvm::StringRef What);

} // namespace memshift

#endif // MEMSHIFT_TOOL_COMMAND_H
