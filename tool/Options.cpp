//===- Options.cpp - The command line -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Options.h"
#include "Support/Failure.h"
#include "clang/Basic/Version.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace memshift {

static constexpr StringLiteral Overview =
    "rewrites the memory code of CUDA and HIP programs\n";

static const cl::extrahelp MoreHelp(R"(
The files together are one program. A folder stands for the sources in it.
Flags for nvcc, hipcc or a host compiler follow `--`.

Without -i or -o, the changes are printed as a diff for `git apply`. A buffer
that cannot be converted safely stays as it is, with a warning that says why.

EXAMPLES:
  memshift to-explicit saxpy.cu
  memshift to-explicit -i src -- -Iinclude -DUSE_MANAGED
  memshift to-explicit -o converted -p build

EXIT STATUS:
  0  done, even if buffers were refused
  1  a buffer was refused under --strict
  2  could not do the job; nothing was written
)");

static cl::SubCommand
    ToExplicit("to-explicit",
               "Turn managed memory into host and device memory with copies");

static cl::OptionCategory InputFlags("Input options");
static cl::OptionCategory OutputFlags("Output options");
static cl::OptionCategory RewriteFlags("Rewrite options");

static cl::SubCommandGroup Commands{&ToExplicit};
static cl::SubCommandGroup Rewrites{&ToExplicit};

static cl::list<std::string> Paths(cl::Positional,
                                   cl::desc("FILE... [-- COMPILER FLAGS]"),
                                   cl::sub(Commands), cl::cat(InputFlags));
static cl::opt<std::string> BuildDirectory(
    "p", cl::value_desc("BUILD"),
    cl::desc("Read BUILD/compile_commands.json; FILEs select from it"),
    cl::sub(Commands), cl::cat(InputFlags));
static cl::opt<unsigned>
    Threads("j", cl::value_desc("N"), cl::Prefix,
            cl::desc("Parse N files at once (default: one for each core)"),
            cl::sub(Commands), cl::cat(InputFlags));
static cl::opt<bool> WholeProgram(
    "whole-program",
    cl::desc("Promise that no code but these files uses the buffers"),
    cl::sub(Commands), cl::cat(InputFlags));

static cl::opt<bool> InPlace("i", cl::desc("Edit the files in place"),
                             cl::sub(Rewrites), cl::cat(OutputFlags));
static cl::opt<std::string>
    OutputDirectory("o", cl::value_desc("DIR"),
                    cl::desc("Write all the program's files into DIR"),
                    cl::sub(Rewrites), cl::cat(OutputFlags));
static cl::opt<Format> OutputFormat(
    "format", cl::desc("What standard output holds"),
    cl::values(clEnumValN(Format::Text, "text", "The diff (default)"),
               clEnumValN(Format::Json, "json", "One JSON object")),
    cl::sub(Commands), cl::cat(OutputFlags));
static cl::opt<bool> DumpModel("dump-model", cl::Hidden,
                               cl::desc("Print the program's model and stop"),
                               cl::sub(Commands), cl::cat(OutputFlags));

static cl::list<std::string>
    Only("only", cl::CommaSeparated, cl::value_desc("A,B"),
         cl::desc("Convert only these buffers, each a NAME or FILE:LINE"),
         cl::sub(Rewrites), cl::cat(RewriteFlags));
static cl::list<std::string> Skip("skip", cl::CommaSeparated,
                                  cl::value_desc("A,B"),
                                  cl::desc("Leave these buffers as they are"),
                                  cl::sub(Rewrites), cl::cat(RewriteFlags));
static cl::opt<bool> Strict(
    "strict",
    cl::desc("Refuse buffers that inactive #if branches use; exit 1 on any "
             "refusal"),
    cl::sub(Rewrites), cl::cat(RewriteFlags));
static cl::opt<bool>
    NoRuntime("no-runtime",
              cl::desc("Write only plain code that needs no memshift header"),
              cl::sub(ToExplicit), cl::cat(RewriteFlags));
static cl::opt<Style> Spelling(
    "style", cl::desc("How copies are written"),
    cl::values(clEnumValN(Style::Auto, "auto",
                          "Plain where provable, else tracked (default)"),
               clEnumValN(Style::Plain, "plain",
                          "cudaMalloc and cudaMemcpy, or refuse"),
               clEnumValN(Style::Tracked, "tracked",
                          "Calls to the runtime, which copies what is stale")),
    cl::sub(ToExplicit), cl::cat(RewriteFlags));

static void printVersion(raw_ostream &OS) {
  OS << "memshift " MEMSHIFT_VERSION " (Clang " CLANG_VERSION_STRING ")\n";
}

static Error checkConsistency() {
  for (const cl::opt<std::string> *Folder : {&OutputDirectory, &BuildDirectory})
    if (Folder->getNumOccurrences() > 1 ||
        (Folder->getNumOccurrences() == 1 && Folder->empty()))
      return failure("-" + Folder->ArgStr + " takes one folder");
  if (InPlace && !OutputDirectory.empty())
    return failure("-i and -o contradict each other; give one of them");
  if (NoRuntime && Spelling == Style::Tracked)
    return failure("--style=tracked needs the runtime; leave out --no-runtime");
  if (DumpModel &&
      (InPlace || !OutputDirectory.empty() || OutputFormat == Format::Json))
    return failure("--dump-model only prints; leave out -i, -o and --format");
  if (is_contained(Only, "") || is_contained(Skip, ""))
    return failure("--only and --skip take buffers, as in --only=x,main.cu:12");
  for (const std::string &Name : Only)
    if (is_contained(Skip, Name))
      return failure("--only and --skip both name '" + Name +
                     "'; take it out of one");
  return Error::success();
}

/// LLVM prints a complaint about a value itself. One about an unknown option is
/// in Complaints, with a guess that is of no use for a compiler's flag.
static Error usageError(StringRef Complaints) {
  StringRef Unknown = Complaints.split('\'').second.split('\'').first;
  StringRef Guess = Complaints.split("Did you mean ").second.split('?').first;
  if (Unknown.empty())
    return failure("wrong usage; see 'memshift to-explicit --help'");
  if (Unknown.starts_with("--") && !Guess.empty())
    return failure("unknown option '" + Unknown + "'; did you mean " + Guess +
                   "? Compiler flags go after '--'");
  return failure("unknown option '" + Unknown +
                 "'; compiler flags go after '--'");
}

Expected<Options> parseCommandLine(int Argc, const char *const *Argv) {
  std::vector<const char *> Own = {"memshift"};
  ArrayRef<const char *> Rest = ArrayRef(Argv, Argc).drop_front();
  while (!Rest.empty() && StringRef(Rest.front()) != "--")
    Own.push_back(Rest.consume_front());

  StringRef First = Own.size() > 1 ? Own[1] : "";
  if (First != ToExplicit.getName() &&
      !is_contained({"h", "help", "version"}, First.ltrim('-')))
    return failure((First.empty() ? "no command"
                                  : "'" + First.str() + "' is not a command") +
                   "; try 'memshift to-explicit FILE...' or 'memshift --help'");
  if (is_contained(Own, StringRef("--version"))) {
    printVersion(outs());
    std::exit(0);
  }
  if (First == "help")
    Own = {"memshift", "--help"};
  cl::SetVersionPrinter(printVersion);
  for (cl::SubCommand *Command : cl::getRegisteredSubcommands())
    cl::HideUnrelatedOptions({&InputFlags, &OutputFlags, &RewriteFlags},
                             *Command);
  std::string Complaints;
  raw_string_ostream Stream(Complaints);
  if (!cl::ParseCommandLineOptions(static_cast<int>(Own.size()), Own.data(),
                                   Overview, &Stream))
    return usageError(Complaints);
  if (Error Err = checkConsistency())
    return Err;

  Options Chosen;
  Chosen.Common = {.Given = {.Paths = Paths,
                             .BuildDirectory = BuildDirectory,
                             .OutputDirectory = OutputDirectory},
                   .InPlace = InPlace,
                   .Strict = Strict,
                   .DumpModel = DumpModel,
                   .Output = OutputFormat,
                   .Threads = Threads};
  if (!Rest.empty())
    append_range(Chosen.Common.Given.Flags, Rest.drop_front());
  Chosen.ToExplicit = {.Spelling = NoRuntime ? Style::Plain : Spelling,
                       .NoRuntime = NoRuntime,
                       .WholeProgram = WholeProgram,
                       .Strict = Strict,
                       .Only = Only,
                       .Skip = Skip};
  return Chosen;
}

} // namespace memshift
