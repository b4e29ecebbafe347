//===- CompilerFlags.cpp - nvcc, hipcc and host flags ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Commands/CompilerFlags.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "Support/TextFile.h"
#include "clang/Basic/OffloadArch.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/StringSaver.h"
#include <algorithm>

using namespace llvm;

namespace memshift {
namespace {

enum class Meaning : uint8_t {
  Macro,
  Folder,
  ForcedInclude,
  PassedPath,
  Standard,
  Language,
  Architecture,
  DefaultStream,
  Relocatable,
  CudaPath,
  HipPath,
  HostCompiler,
  HostFlags,
  OptionsFile,
  /// Listed because the value may itself look like a flag.
  Ignored,
};

/// An option with a value, given as the next word or after `=`.
struct ValueOption {
  StringLiteral Name;
  /// nvcc's other name for it.
  StringLiteral LongName;
  Meaning Means;
  /// The value may also follow with nothing between, as in -Ifolder.
  bool Glued = false;
};

constexpr ValueOption ValueOptions[] = {
    {"-D", "--define-macro", Meaning::Macro, true},
    {"-U", "--undefine-macro", Meaning::Macro, true},
    {"-I", "--include-path", Meaning::Folder, true},
    {"-isystem", "--system-include", Meaning::Folder, true},
    {"-iquote", "", Meaning::Folder, true},
    {"-idirafter", "", Meaning::Folder, true},
    {"-include", "--pre-include", Meaning::ForcedInclude},
    {"-imacros", "", Meaning::ForcedInclude},
    {"--sysroot", "", Meaning::PassedPath},
    {"--gcc-toolchain", "", Meaning::PassedPath},
    {"--gcc-install-dir", "", Meaning::PassedPath},
    {"-std", "--std", Meaning::Standard},
    {"-x", "--x", Meaning::Language, true},
    {"-arch", "--gpu-architecture", Meaning::Architecture},
    {"-gencode", "--generate-code", Meaning::Architecture},
    {"--offload-arch", "--cuda-gpu-arch", Meaning::Architecture},
    {"--amdgpu-target", "", Meaning::Architecture},
    {"-default-stream", "--default-stream", Meaning::DefaultStream},
    {"-fgpu-default-stream", "", Meaning::DefaultStream},
    {"-rdc", "--relocatable-device-code", Meaning::Relocatable},
    {"--cuda-path", "", Meaning::CudaPath},
    {"--rocm-path", "--hip-path", Meaning::HipPath},
    {"-ccbin", "--compiler-bindir", Meaning::HostCompiler},
    {"-Xcompiler", "--compiler-options", Meaning::HostFlags},
    {"-optf", "--options-file", Meaning::OptionsFile},
    {"-Xptxas", "--ptxas-options", Meaning::Ignored},
    {"-Xlinker", "--linker-options", Meaning::Ignored},
    {"-Xnvlink", "--nvlink-options", Meaning::Ignored},
    {"-Xarchive", "--archive-options", Meaning::Ignored},
    {"-Xcudafe", "-Xfatbin", Meaning::Ignored},
    {"-Xcicc", "-Xassembler", Meaning::Ignored},
    {"-mllvm", "-Xarch_device", Meaning::Ignored},
    {"-run-args", "--run-args", Meaning::Ignored},
};

/// Options without a value, and the macro that nvcc defines for each.
constexpr std::pair<StringLiteral, StringLiteral> ImpliedMacros[] = {
    {"extended-lambda", "-D__CUDACC_EXTENDED_LAMBDA__"},
    {"expt-extended-lambda", "-D__CUDACC_EXTENDED_LAMBDA__"},
    {"expt-relaxed-constexpr", "-D__CUDACC_RELAXED_CONSTEXPR__"},
    {"dc", "-D__CUDACC_RDC__"},
    {"device-c", "-D__CUDACC_RDC__"},
    {"G", "-D__CUDACC_DEBUG__"},
    {"device-debug", "-D__CUDACC_DEBUG__"},
};

/// Options files may name each other; a longer chain is a cycle.
constexpr unsigned MaxNesting = 16;

} // namespace

/// Whether Clang spells the flag the same way, and it changes what parses.
static bool isLanguageFlag(StringRef Flag) {
  static const Regex Pattern(
      "^-(ansi|pthread|nostdinc(\\+\\+)?|stdlib=.+|march=.+|"
      "m(avx|sse|ssse|fma|bmi|f16c|popcnt|lzcnt|aes|pclmul)[a-z0-9.]*|"
      "f(no-)?(exceptions|rtti|(un)?signed-char|short-(enums|wchar)|char8_t|"
      "ms-extensions|operator-names|gnu89-inline)|"
      "f(template|constexpr)-depth=[0-9]+)$");
  return Pattern.match(Flag);
}

/// Splits one of nvcc's lists. Commas in brackets or quotes do not count, nor
/// does one after a backslash.
static std::vector<std::string> splitList(StringRef List) {
  std::vector<std::string> Items(1);
  int Depth = 0;
  bool Quoted = false;
  while (!List.empty()) {
    if (List.consume_front("\\,")) {
      Items.back() += ',';
      continue;
    }
    char C = List.front();
    List = List.drop_front();
    Quoted ^= C == '"';
    Depth += (C == '(' || C == '[') - (C == ')' || C == ']');
    if (C == ',' && Depth == 0 && !Quoted)
      Items.emplace_back();
    else
      Items.back() += C;
  }
  llvm::erase(Items, "");
  return Items;
}

namespace {

class FlagReader {
public:
  FlagReader(StringRef Directory, CompilerFlags &Flags, bool CommaLists,
             unsigned Nesting)
      : Directory(Directory), Flags(Flags), CommaLists(CommaLists),
        Nesting(Nesting) {}

  Error read(ArrayRef<std::string> Arguments);

private:
  Error readOption(StringRef Flag, ArrayRef<std::string> &Rest);
  Error readSwitch(StringRef Flag);
  Error apply(const ValueOption &Option, StringRef Value);
  Error readHostFlags(StringRef List);
  Error readLeadingFlags(StringRef List);
  Error readOptionsFile(StringRef Name);
  void readArchitecture(StringRef Value);
  std::vector<std::string> macrosIn(StringRef Value) const;
  std::vector<std::string> pathsIn(StringRef Value) const;

  StringRef Directory;
  CompilerFlags &Flags;
  bool CommaLists;
  unsigned Nesting;
};

} // namespace

Error FlagReader::read(ArrayRef<std::string> Arguments) {
  while (!Arguments.empty()) {
    StringRef Flag = Arguments.consume_front();
    // CMake wraps its precompiled header's flags as -Xclang X -Xclang Y.
    if (Flag == "-Xclang" && !Arguments.empty()) {
      if (Arguments.consume_front() == "-include" && Arguments.size() >= 2)
        append_values(Flags.Passed, "-include", Arguments[1]);
      continue;
    }
    if (Error Err = readOption(Flag, Arguments))
      return Err;
  }
  return Error::success();
}

Error FlagReader::readOption(StringRef Flag, ArrayRef<std::string> &Rest) {
  auto [Name, Value] = Flag.split('=');
  for (const ValueOption &Option : ValueOptions) {
    if (Name.empty() || (Name != Option.Name && Name != Option.LongName)) {
      if (Option.Glued && Flag.consume_front(Option.Name))
        return apply(Option, Flag);
      continue;
    }
    if (Name.size() < Flag.size())
      return apply(Option, Value);
    if (Rest.empty())
      return failure("the compiler flag '" + Flag + "' needs a value");
    return apply(Option, Rest.consume_front());
  }
  return readSwitch(Flag);
}

Error FlagReader::readSwitch(StringRef Flag) {
  if (Flag.consume_front("@"))
    return readOptionsFile(Flag);
  if (Flag.consume_front("-Wp,"))
    return readHostFlags(Flag);
  if (isLanguageFlag(Flag))
    Flags.Passed.push_back(Flag.str());
  // With -fopenmp Clang would outline each region. The pragmas are read as
  // text instead, so only the macro is needed.
  if (is_contained({"-fopenmp", "-qopenmp"}, Flag.split('=').first))
    Flags.Passed.emplace_back("-D_OPENMP=201511");
  for (const auto &[Name, Macro] : ImpliedMacros)
    if (Flag.starts_with("-") && Flag.ltrim('-') == Name)
      Flags.Passed.push_back(Macro.str());
  return Error::success();
}

Error FlagReader::apply(const ValueOption &Option, StringRef Value) {
  switch (Option.Means) {
  case Meaning::Macro:
    for (const std::string &Macro : macrosIn(Value))
      Flags.Passed.push_back(Option.Name.str() + Macro);
    break;
  case Meaning::Folder:
    for (const std::string &Path : pathsIn(Value))
      Flags.Includes.push_back({Option.Name.str(), joinPath(Directory, Path)});
    break;
  case Meaning::ForcedInclude:
    for (const std::string &Path : pathsIn(Value))
      append_values(Flags.Passed, Option.Name.str(), Path);
    break;
  case Meaning::PassedPath:
    Flags.Passed.push_back(Option.Name.str() + "=" +
                           joinPath(Directory, Value));
    break;
  case Meaning::Standard:
    (Value.contains("++") ? Flags.CxxStandard : Flags.CStandard) = Value;
    break;
  case Meaning::Language:
    Flags.Lang = StringSwitch<std::optional<Language>>(Value)
                     .Case("c", Language::C)
                     .Case("c++", Language::Cxx)
                     .Cases({"cu", "cuda"}, Language::Cuda)
                     .Case("hip", Language::Hip)
                     .Default(std::nullopt);
    break;
  case Meaning::Architecture:
    readArchitecture(Value);
    break;
  case Meaning::DefaultStream:
    Flags.PerThreadStream = Value == "per-thread";
    break;
  case Meaning::Relocatable:
    if (Value == "true")
      Flags.Passed.emplace_back("-D__CUDACC_RDC__");
    break;
  case Meaning::CudaPath:
    Flags.CudaPath = joinPath(Directory, Value);
    break;
  case Meaning::HipPath:
    Flags.HipPath = joinPath(Directory, Value);
    break;
  case Meaning::HostCompiler:
    Flags.HostCompiler = Value;
    break;
  case Meaning::HostFlags:
    return readLeadingFlags(Value);
  case Meaning::OptionsFile:
    for (const std::string &Path : pathsIn(Value))
      if (Error Err = readOptionsFile(Path))
        return Err;
    break;
  case Meaning::Ignored:
    break;
  }
  return Error::success();
}

Error FlagReader::readHostFlags(StringRef List) {
  std::vector<std::string> Arguments;
  for (const std::string &Word : splitCommand(List))
    append_range(Arguments, splitList(Word));
  return FlagReader(Directory, Flags, /*CommaLists=*/false, Nesting)
      .read(Arguments);
}

/// Moves the items of List from First on behind its Leading ones.
static void moveForward(auto &List, size_t First, unsigned &Leading) {
  Leading =
      std::rotate(List.begin() + Leading, List.begin() + First, List.end()) -
      List.begin();
}

Error FlagReader::readLeadingFlags(StringRef List) {
  // Other drivers keep the order of the command.
  if (!CommaLists)
    return readHostFlags(List);
  const size_t Includes = Flags.Includes.size();
  const size_t Passed = Flags.Passed.size();
  if (Error Err = readHostFlags(List))
    return Err;
  moveForward(Flags.Includes, Includes, Flags.LeadingIncludes);
  moveForward(Flags.Passed, Passed, Flags.LeadingPassed);
  return Error::success();
}

Error FlagReader::readOptionsFile(StringRef Name) {
  std::string Path = joinPath(Directory, Name);
  if (Nesting == MaxNesting)
    return failure("the options file '" + Path +
                   "' includes itself; remove the cycle");
  Expected<std::string> Text =
      readText(Path, "if the build system writes this options file, configure "
                     "the build again");
  if (!Text)
    return Text.takeError();
  return FlagReader(Directory, Flags, CommaLists, Nesting + 1)
      .read(splitCommand(*Text));
}

/// `native`, and cards that Clang does not know, leave the default. Of
/// `arch=compute_75,code=sm_86`, the source sees only the first.
void FlagReader::readArchitecture(StringRef Value) {
  static const Regex Pattern("(sm|compute)_([0-9]+[af]?)|gfx[0-9a-f]+");
  if (Value == "all" || Value == "all-major")
    Value = "sm_75,sm_90,sm_100,sm_120,sm_80";
  if (const size_t Virtual = Value.find("arch="); Virtual != StringRef::npos)
    Value = Value.substr(Virtual).split(',').first;
  for (const StringRef Item : split(Value, ',')) {
    SmallVector<StringRef, 3> Parts;
    if (!Pattern.match(Item, &Parts))
      continue;
    const bool IsAmd = Parts[0].starts_with("gfx");
    const std::string Name = IsAmd ? Parts[0].str() : "sm_" + Parts[2].str();
    if (clang::StringToOffloadArch(Name) == clang::OffloadArch::UNKNOWN)
      continue;
    (IsAmd ? Flags.HipArch : Flags.CudaArch) = Name;
    Flags.Architectures.insert(Name);
  }
}

/// -DA,B=1 is a list, but -DSIZES=1,2 is one macro: 2 cannot be a name.
std::vector<std::string> FlagReader::macrosIn(StringRef Value) const {
  static const Regex Definition("^[A-Za-z_][A-Za-z0-9_]*($|[=(])");
  std::vector<std::string> Items = splitList(Value);
  auto IsDefinition = [](StringRef Item) { return Definition.match(Item); };
  if (CommaLists && all_of(Items, IsDefinition))
    return Items;
  return {Value.str()};
}

std::vector<std::string> FlagReader::pathsIn(StringRef Value) const {
  if (CommaLists && !sys::fs::exists(joinPath(Directory, Value)))
    return splitList(Value);
  return {Value.str()};
}

Compiler classifyCompiler(StringRef Path) {
  StringRef Name = sys::path::filename(Path);
  if (Name.contains("nvcc"))
    return Compiler::Nvcc;
  if (Name.contains("hipcc"))
    return Compiler::Hipcc;
  if (Name.contains("clang"))
    return Compiler::Clang;
  static const Regex Host("(^|-)(cc|gcc|[cg]\\+\\+)(-[0-9.]+)?$");
  return Host.match(Name) ? Compiler::Host : Compiler::Unknown;
}

Error readFlags(ArrayRef<std::string> Arguments, StringRef Directory,
                CompilerFlags &Flags) {
  bool CommaLists =
      Flags.Driver == Compiler::Nvcc || Flags.Driver == Compiler::Unknown;
  return FlagReader(Directory, Flags, CommaLists, /*Nesting=*/0)
      .read(Arguments);
}

Error readCommand(ArrayRef<std::string> Arguments, StringRef Directory,
                  CompilerFlags &Flags) {
  auto Variable = [&](Compiler Reader, StringRef Name) {
    const bool Reads =
        Flags.Driver == Reader || Flags.Driver == Compiler::Unknown;
    return Reads ? sys::Process::GetEnv(Name).value_or("") : "";
  };
  Flags.HostCompiler = Variable(Compiler::Nvcc, "NVCC_CCBIN");
  std::vector<std::string> All =
      splitCommand(Variable(Compiler::Nvcc, "NVCC_PREPEND_FLAGS"));
  append_range(All, Arguments);
  append_range(All,
               splitCommand(Variable(Compiler::Nvcc, "NVCC_APPEND_FLAGS")));
  append_range(All, splitCommand(Variable(Compiler::Hipcc,
                                          "HIPCC_COMPILE_FLAGS_APPEND")));
  return readFlags(All, Directory, Flags);
}

std::vector<std::string> splitCommand(StringRef Command) {
  BumpPtrAllocator Arena;
  StringSaver Saver(Arena);
  SmallVector<const char *> Words;
  cl::TokenizeGNUCommandLine(Command, Saver, Words);
  return {Words.begin(), Words.end()};
}

} // namespace memshift
