//===- Options.cpp - nvcc's command line ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Options.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/StringSaver.h"

#include <array>
#include <deque>

using namespace llvm;

namespace memshift::sim {

namespace {
class Parser {
public:
  explicit Parser(ArrayRef<const char *> Words)
      : Pending(Words.begin(), Words.end()) {}
  Expected<Options> run();

private:
  bool is(std::initializer_list<StringRef> Names) const {
    return is_contained(Names, Word);
  }
  /// Matches `-name value`, `-name=value` and, for one letter, `-Nvalue`.
  bool takes(std::initializer_list<StringRef> Names);
  SmallVector<StringRef> list() const;
  bool parsePreprocessorFlag();
  bool parseLanguageFlag();
  bool parseLinkFlag();
  bool parseIgnoredFlag();
  void addHostFlag(StringRef Flag);
  void addInput();
  void readOptionsFile();

  Options Result;
  std::deque<std::string> Pending;
  /// nvcc puts these of the host compiler's flags before its own.
  Arguments Leading;
  std::string Word;
  std::string Value;
  std::string Problem;
};
} // namespace

bool Parser::takes(std::initializer_list<StringRef> Names) {
  for (StringRef Name : Names) {
    StringRef Rest = Word;
    if (!Rest.consume_front(Name))
      continue;
    if (Rest.empty() && Pending.empty()) {
      Problem = "'" + Word + "' needs a value";
      Value.clear();
    } else if (Rest.empty()) {
      Value = Pending.front();
      Pending.pop_front();
    } else if (Rest.consume_front("=") || Name.size() == 2) {
      Value = Rest;
    } else {
      continue;
    }
    return true;
  }
  return false;
}

SmallVector<StringRef> Parser::list() const {
  SmallVector<StringRef> Items;
  StringRef(Value).split(Items, ',', -1, false);
  return Items;
}

bool Parser::parsePreprocessorFlag() {
  Arguments &Flags = Result.CompileFlags;
  if (takes({"-I", "--include-path"})) {
    for (StringRef Folder : list()) {
      Result.IncludeFolders.emplace_back(Folder);
      Flags.push_back("-I" + Folder.str());
    }
  } else if (takes({"-isystem", "--system-include"})) {
    for (StringRef Folder : list())
      Flags.push_back("-isystem" + Folder.str());
  } else if (takes({"-include", "--pre-include"})) {
    for (StringRef File : list())
      append_values(Flags, "-include", File.str());
  } else if (takes({"--precompile"})) {
    for (StringRef Header : list())
      Result.LibraryHeaders.emplace_back(Header);
  } else if (takes({"-D", "--define-macro"})) {
    for (StringRef Macro : list()) {
      if (Macro.contains("_API_PER_THREAD_DEFAULT_STREAM"))
        Result.PerThreadStream = true;
      else if (Macro.starts_with("__HIP_PLATFORM_"))
        Result.ChosenDialect = Dialect::Hip;
      else
        Flags.push_back("-D" + Macro.str());
    }
  } else if (takes({"-U", "--undefine-macro"})) {
    for (StringRef Macro : list())
      Flags.push_back("-U" + Macro.str());
  } else {
    return false;
  }
  return true;
}

bool Parser::parseLanguageFlag() {
  if (takes({"-std", "--std"})) {
    (StringRef(Value).contains("++") ? Result.CxxStandard : Result.CStandard) =
        Value;
  } else if (takes({"-x", "--x"})) {
    Result.Language = Value;
    if (Value == "hip")
      Result.ChosenDialect = Dialect::Hip;
    else if (!is_contained({"c", "c++", "cu", "cuda"}, Value))
      Problem = "unknown language '" + Value + "'";
  } else if (takes({"--offload-arch", "--amdgpu-target"})) {
    Result.ChosenDialect = Dialect::Hip;
  } else if (takes({"-arch", "--gpu-architecture", "-gencode",
                    "--generate-code"})) {
    unsigned Number = 0;
    if (!StringRef(Value).drop_until(isDigit).consumeInteger(10, Number))
      Result.Architectures.insert(Number);
  } else if (takes({"-rdc", "--relocatable-device-code"})) {
    Result.Relocatable = Value == "true";
  } else if (is({"-dc", "--device-c", "-fgpu-rdc"})) {
    Result.Relocatable = true;
    Result.CompileOnly |= Word != "-fgpu-rdc";
  } else if (takes({"-default-stream", "--default-stream",
                    "-fgpu-default-stream"})) {
    Result.PerThreadStream = Value == "per-thread";
  } else if (is({"-extended-lambda", "--extended-lambda",
                 "-expt-extended-lambda", "--expt-extended-lambda"})) {
    Result.CompileFlags.emplace_back("-D__CUDACC_EXTENDED_LAMBDA__");
  } else if (is({"-expt-relaxed-constexpr", "--expt-relaxed-constexpr"})) {
    Result.CompileFlags.emplace_back("-D__CUDACC_RELAXED_CONSTEXPR__");
  } else {
    return false;
  }
  return true;
}

bool Parser::parseLinkFlag() {
  if (takes({"-L", "--library-path"})) {
    for (StringRef Folder : list())
      Result.LinkFlags.push_back("-L" + Folder.str());
  } else if (takes({"-l", "--library"})) {
    for (StringRef Name : list())
      if (!Name.starts_with("cuda") && Name != "amdhip64")
        Result.LinkFlags.push_back("-l" + Name.str());
  } else if (takes({"-Xlinker", "--linker-options"})) {
    Result.LinkFlags.push_back("-Wl," + Value);
  } else if (StringRef(Word).starts_with("-Wl,")) {
    Result.LinkFlags.push_back(Word);
  } else if (is({"-shared", "--shared"})) {
    Result.Shared = true;
  } else {
    return false;
  }
  return true;
}

/// Flags that only tune or place the real tools.
bool Parser::parseIgnoredFlag() {
  return is({"-G",
             "--device-debug",
             "-lineinfo",
             "--generate-line-info",
             "-use_fast_math",
             "--use_fast_math",
             "-m64",
             "-res-usage",
             "--resource-usage",
             "-forward-unknown-to-host-compiler",
             "-forward-unknown-to-host-linker",
             "-Wno-deprecated-gpu-targets",
             "-allow-unsupported-compiler",
             "--allow-unsupported-compiler",
             "-restrict",
             "--restrict",
             "-munsafe-fp-atomics",
             "-keep",
             "--keep",
             "-save-temps",
             "--save-temps",
             "-src-in-ptx",
             "--source-in-ptx",
             "-dlto",
             "--dlink-time-opt",
             "-extra-device-vectorization",
             "--extra-device-vectorization",
             "--use-local-env",
             "-forward-unknown-opts",
             "--forward-unknown-opts",
             "--forward-unknown-to-host-compiler",
             "--Wno-deprecated-gpu-targets",
             "--display-error-number"}) ||
         takes({"-ccbin",
                "--compiler-bindir",
                "-code",
                "--gpu-code",
                "-Xptxas",
                "--ptxas-options",
                "-Xcudafe",
                "-Xnvlink",
                "-Xfatbin",
                "-maxrregcount",
                "--maxrregcount",
                "-cudart",
                "--cudart",
                "-fmad",
                "--fmad",
                "-ftz",
                "--ftz",
                "-prec-div",
                "--prec-div",
                "-prec-sqrt",
                "--prec-sqrt",
                "--machine",
                "--threads",
                "-diag-suppress",
                "--diag-suppress",
                "--rocm-path",
                "-keep-dir",
                "--keep-dir",
                "--split-compile",
                "-split-compile",
                "--nvlink-options",
                "-Xarchive",
                "--compress-mode",
                "-dopt",
                "--dopt",
                "-static-global-template-stub",
                "--static-global-template-stub"});
}

void Parser::addHostFlag(StringRef Flag) {
  // The two sides must agree on macros, headers and the standard.
  if (Flag.starts_with("-I"))
    Result.IncludeFolders.emplace_back(Flag.drop_front(2));
  const bool IsOwnMacro = Flag.contains("_API_PER_THREAD_DEFAULT_STREAM") ||
                          Flag.starts_with("-D__HIP_PLATFORM_");
  if (!IsOwnMacro && (Flag.starts_with("-D") || Flag.starts_with("-U") ||
                      Flag.starts_with("-I")))
    Leading.emplace_back(Flag);
  else if (IsOwnMacro || Flag.starts_with("-std=") || Flag == "-shared")
    Pending.emplace_front(Flag);
  else
    Result.HostFlags.emplace_back(Flag);
}

void Parser::addInput() {
  StringRef Extension = sys::path::extension(Word);
  bool Linked = is_contained({".o", ".obj", ".a", ".so"}, Extension) ||
                StringRef(Word).contains(".so.");
  (Linked ? Result.LinkInputs : Result.Sources).push_back(Word);
}

void Parser::readOptionsFile() {
  auto File = MemoryBuffer::getFile(Value);
  if (!File) {
    Problem = "cannot read '" + Value + "': " + File.getError().message();
    return;
  }
  BumpPtrAllocator Storage;
  StringSaver Saver(Storage);
  SmallVector<const char *> Words;
  cl::TokenizeGNUCommandLine((*File)->getBuffer(), Saver, Words);
  Pending.insert(Pending.begin(), Words.begin(), Words.end());
}

Expected<Options> Parser::run() {
  while (!Pending.empty() && Problem.empty()) {
    Word = Pending.front();
    Pending.pop_front();
    if (!StringRef(Word).starts_with("-")) {
      addInput();
    } else if (is({"-c", "--compile"})) {
      Result.CompileOnly = true;
    } else if (is({"-v", "--verbose"})) {
      Result.Verbose = true;
    } else if (is({"-h", "--help"})) {
      Result.Help = true;
    } else if (is({"-w", "--disable-warnings"})) {
      Result.CompileFlags.emplace_back("-w");
    } else if (is({"-E", "-S", "-ptx", "--ptx", "-cubin", "--cubin", "-dlink",
                   "--device-link", "-lib", "--lib", "-run", "--run"})) {
      Problem = "the simulator lacks '" + Word + "'";
    } else if (is({"-Werror", "--Werror"}) && !Pending.empty() &&
               Regex("^[a-z]+(-[a-z]+)+(,|$)|^reorder")
                   .match(Pending.front())) {
      // The other kinds are warnings of nvcc's own.
      if (Pending.front() == "all-warnings")
        addHostFlag("-Werror");
      Pending.pop_front();
    } else if (takes({"-optf", "--options-file"})) {
      readOptionsFile();
    } else if (takes({"-o", "--output-file"})) {
      Result.Output = Value;
    } else if (takes({"-Xcompiler", "--compiler-options"})) {
      SmallVector<StringRef> Flags;
      SplitString(Value, Flags, " ,\"");
      for (StringRef Flag : Flags)
        addHostFlag(Flag);
    } else if (!parseIgnoredFlag() && !parsePreprocessorFlag() &&
               !parseLanguageFlag() && !parseLinkFlag()) {
      Result.HostFlags.push_back(Word);
    }
  }
  if (!Problem.empty())
    return createStringError(Problem);
  if (Result.Sources.empty() && Result.LinkInputs.empty() && !Result.Help)
    return createStringError("no input files");
  if (Result.CompileOnly && !Result.Output.empty() && Result.Sources.size() > 1)
    return createStringError("-c with -o takes a single source");
  Result.CompileFlags.insert(Result.CompileFlags.begin(), Leading.begin(),
                             Leading.end());
  return Result;
}

/// A device takes the newest code that is not newer than itself. If all is
/// newer, the simulator stands in for the oldest device that could run it.
unsigned Options::architecture() const {
  constexpr unsigned Capability = 80;
  if (Architectures.empty())
    return Capability;
  const auto Newer = Architectures.upper_bound(Capability);
  return Newer == Architectures.begin() ? *Newer : *std::prev(Newer);
}

Expected<Options> parseOptions(ArrayRef<const char *> Words) {
  BumpPtrAllocator Storage;
  StringSaver Saver(Storage);
  SmallVector<const char *> All;
  auto AddVariable = [&](StringRef Name) {
    cl::TokenizeGNUCommandLine(sys::Process::GetEnv(Name).value_or(""), Saver,
                               All);
  };
  AddVariable("NVCC_PREPEND_FLAGS");
  append_range(All, Words);
  AddVariable("NVCC_APPEND_FLAGS");
  return Parser(All).run();
}

} // namespace memshift::sim
