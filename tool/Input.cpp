//===- Input.cpp - The flags that name a program --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Input.h"
#include "Frontend/Loader.h"
#include "Settings/Size.h"

using namespace llvm;

namespace memshift {

std::vector<ParseError>
Input::operator()(ArrayRef<RewrittenFile> Changed) const {
  return reparse(Jobs, Prog, Changed, Threads);
}

InputFlags::InputFlags(CommandLine &Line)
    : Line(Line), Paths(cl::Positional, cl::desc("FILE... [-- COMPILER FLAGS]"),
                        Line.Input),
      BuildDirectory(
          "p", cl::value_desc("BUILD"),
          cl::desc("Read BUILD/compile_commands.json; FILEs select from it"),
          Line.Input),
      Threads("j", cl::value_desc("N"), cl::Prefix,
              cl::desc("Parse N files at once (default: one for each core)"),
              Line.Input),
      WholeProgram(
          "whole-program",
          cl::desc("Promise that no code but these files uses the buffers"),
          Line.Input) {}

Error InputFlags::parse() {
  if (Error Err = Line.parse())
    return Err;
  return checkOnePath(BuildDirectory, "folder");
}

Expected<Input> InputFlags::load(StringRef OutputDirectory) {
  Expected<std::vector<CompileJob>> Jobs =
      planJobs({.Paths = Paths,
                .BuildDirectory = BuildDirectory,
                .Flags = Line.CompilerFlags,
                .OutputDirectory = OutputDirectory.str()});
  if (!Jobs)
    return Jobs.takeError();
  Expected<Program> Prog = loadProgram(*Jobs, Threads);
  if (!Prog)
    return Prog.takeError();
  return Input{std::move(*Jobs), std::move(*Prog), Threads};
}

bool SizeParser::parse(cl::Option &Flag, StringRef /*Name*/, StringRef Text,
                       long long &Bytes) {
  Expected<int64_t> Size = parseSize(Text);
  if (!Size)
    return Flag.error(toString(Size.takeError()));
  Bytes = *Size;
  return false;
}

} // namespace memshift
