//===- Explain.cpp - memshift explain -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Explain/Explain.h"
#include "Edit/Writer.h"
#include "Input.h"
#include "Report/Html.h"
#include "Report/Text.h"
#include "Support/Paths.h"

using namespace llvm;

namespace memshift {

static Expected<ExitStatus> run(CommandLine &Line) {
  enum class Format : uint8_t { Text, Json };
  InputFlags Flags(Line);
  cl::opt<Format> Output(
      "format", cl::desc("What standard output holds"),
      cl::values(clEnumValN(Format::Text, "text", "Plain text (default)"),
                 clEnumValN(Format::Json, "json", "One JSON object")),
      Line.Output);
  cl::opt<std::string> Page(
      "html", cl::value_desc("FILE"),
      cl::desc("Also write a page with timelines and the source"), Line.Output);
  if (Error Err = Flags.parse())
    return Err;
  if (Error Err = checkOnePath(Page, "file"))
    return Err;

  Expected<Session> Loaded = Session::open(Flags.session());
  if (!Loaded)
    return Loaded.takeError();
  const Program &Prog = Loaded->Prog;
  Expected<std::vector<Explanation>> Buffers =
      explain(Prog, {Flags.WholeProgram, Loaded->Chosen.MinBytes}, *Loaded);
  Loaded->eraseProgress();
  if (!Buffers)
    return Buffers.takeError();

  const SourceMap Map(Prog.Files, workingFolder());
  if (Output == Format::Json)
    printExplanationsJson(*Buffers, Map, outs());
  else
    printExplanations(*Buffers, Map, outs());
  if (Error Err = flushOutput())
    return Err;
  if (!Page.empty())
    if (Error Err =
            writeReport(Page, makePage(*Buffers, Prog.Files, Map), PageMark))
      return Err;
  if (Buffers->empty())
    printNote("the program has no buffer that a device could use", errs());
  return ExitStatus::Done;
}

const Command ExplainCommand{
    "explain", "Show each buffer's uses, and what the rewrites would do",
    R"(
For each buffer: its size, who reads and writes it, where it crosses the bus,
and each rewrite's verdict. No source is changed.

EXAMPLES:
  memshift explain saxpy.cu
  memshift explain --html=buffers.html -p build
)",
    run};

} // namespace memshift
