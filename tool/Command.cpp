//===- Command.cpp - A subcommand and its command line --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Command.h"
#include "Support/Failure.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace memshift {

CommandLine::CommandLine(const Command &Chosen,
                         ArrayRef<const char *> Arguments)
    : Registered(Chosen.Name, Chosen.Summary), Details(Chosen.Details),
      Own{"memshift"} {
  while (!Arguments.empty() && StringRef(Arguments.front()) != "--")
    Own.push_back(Arguments.consume_front());
  if (!Arguments.empty())
    append_range(CompilerFlags, Arguments.drop_front());
}

StringRef CommandLine::takeWord() {
  if (Own.size() < 3 || Own[2][0] == '-')
    return "";
  const StringRef Word = Own[2];
  Own.erase(Own.begin() + 2);
  return Word;
}

/// LLVM prints a complaint about a value itself. One about an unknown option is
/// in Complaints, with a guess that is of no use for a compiler's flag.
static Error usageError(StringRef Name, StringRef Complaints) {
  StringRef Unknown = Complaints.split("Unknown command line argument '")
                          .second.split('\'')
                          .first;
  StringRef Guess = Complaints.split("Did you mean ").second.split('?').first;
  if (Unknown.empty())
    return failure("wrong usage; see 'memshift " + Name + " --help'");
  if (Unknown.starts_with("--") && !Guess.empty())
    return failure("unknown option '" + Unknown + "'; did you mean " + Guess +
                   "? Compiler flags go after '--'");
  return failure("unknown option '" + Unknown +
                 "'; compiler flags go after '--'");
}

Error CommandLine::parse() {
  cl::HideUnrelatedOptions(
      {&Input.Heading, &Output.Heading, &Behaviour.Heading}, Registered);
  std::string Complaints;
  raw_string_ostream Stream(Complaints);
  if (!cl::ParseCommandLineOptions(static_cast<int>(Own.size()), Own.data(),
                                   /*Overview=*/"", &Stream))
    return usageError(Registered.getName(), Complaints);
  // As in Clang, a shorter event shows only in the total of its name.
  static constexpr unsigned LeastMicroseconds = 500;
  if (!TimeTrace.empty())
    timeTraceProfilerInitialize(LeastMicroseconds, "memshift");
  return Error::success();
}

Error checkOnePath(const cl::opt<std::string> &Flag, StringRef What) {
  int Times = Flag.getNumOccurrences();
  if (Times > 1 || (Times == 1 && Flag.empty()))
    return failure((Flag.ArgStr.size() == 1 ? "-" : "--") + Flag.ArgStr +
                   " takes one " + What);
  return Error::success();
}

} // namespace memshift
