//===- Sources.cpp - What the text of a source reveals --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Sources.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <algorithm>

using namespace llvm;

namespace memshift::sim {

namespace {
/// What a source and the user's headers that it includes contain.
struct Survey {
  std::optional<Dialect> OwnDialect;
  std::optional<Dialect> HeaderDialect;
  bool OwnDeviceCode = false;
  bool AnyDeviceCode = false;
  bool AnyLaunch = false;
  std::map<std::string, std::string> Repairs;
  StringSet<> Seen;
  /// The real path of memshift/runtime.h, once an #include has named it.
  std::string RuntimeHeader;
  /// The code that the preprocessor reads before that #include.
  std::string BeforeRuntime;
};
} // namespace

static bool isWordCharacter(char C) { return isAlnum(C) || C == '_'; }

/// The text with comments turned to spaces, and literals to quotes.
static std::string codeOf(StringRef Text) {
  std::string Code = Text.str();
  for (size_t At = 0; At < Text.size(); ++At) {
    StringRef Rest = Text.substr(At);
    size_t Length = 0;
    if (Rest.starts_with("//")) {
      Length = Rest.find('\n');
    } else if (Rest.starts_with("/*")) {
      Length = std::min(Rest.find("*/", 2), Rest.size()) + 2;
    } else if (Rest[0] == '"' ||
               (Rest[0] == '\'' && (!At || !isAlnum(Text[At - 1])))) {
      Length = 1;
      while (Length < Rest.size() && Rest[Length] != Rest[0] &&
             Rest[Length] != '\n')
        Length += Rest[Length] == '\\' ? 2 : 1;
      ++Length;
    } else {
      continue;
    }
    Length = std::min(Length, Rest.size());
    Code.replace(At, Length, Length, Rest[0] == '/' ? ' ' : '"');
    At += Length - 1;
  }
  return Code;
}

/// The length of three \p Bracket with any space between them, or 0.
static size_t chevronLength(StringRef Code, char Bracket) {
  StringRef Rest = Code;
  for (int Count = 0; Count < 3; ++Count) {
    Rest = Count ? Rest.ltrim() : Rest;
    if (!Rest.consume_front({&Bracket, 1}))
      return 0;
  }
  return Code.size() - Rest.size();
}

/// Turns `<< <` and `>> >` into `<<< ` and `>>> `, so that columns stay.
static void joinChevrons(std::string &Text, std::string &Code) {
  bool Open = false;
  for (size_t At = 0; At < Code.size(); ++At) {
    char Bracket = Open ? '>' : '<';
    StringRef View = Code;
    size_t Length = chevronLength(View.substr(At), Bracket);
    if (!Length || (Open ? !View.substr(At + Length).ltrim().starts_with("(")
                         : View.take_front(At).rtrim().ends_with("operator"))) {
      Open &= Code[At] != ';';
      continue;
    }
    for (std::string *Target : {&Text, &Code}) {
      Target->replace(At, Length, Code, At, Length);
      std::stable_partition(&(*Target)[At], &(*Target)[At + Length],
                            [&](char C) { return C == Bracket; });
    }
    At += Length - 1;
    Open = !Open;
  }
}

/// The user's files must find nvcc and GCC where the system's find Clang, so
/// they get macros of their own: `_SGNUC__` for `__GNUC__`.
static void renameCompilerMacros(std::string &Text, StringRef Code) {
  for (StringRef Prefix : {"__NVCC__", "__CUDACC_VER_", "__GNUC_", "__GNUG__",
                           "__clang_", "__llvm__", "__CUDA__"})
    for (size_t At = 0; (At = Code.find(Prefix, At)) != StringRef::npos; ++At)
      if ((!At || !isWordCharacter(Code[At - 1])) &&
          Code.substr(At).take_while(isWordCharacter).ends_with("__"))
        Text[At + 1] = 'S';
}

/// nvcc takes `%laneid` in an asm statement, where Clang needs `%%laneid`. The
/// space before it makes room.
static void escapeRegisters(std::string &Text, StringRef Code) {
  for (size_t At = 0; (At = Code.find("asm", At)) != StringRef::npos; ++At) {
    const StringRef Name = Code.substr(At).take_while(isWordCharacter);
    if (Name.trim('_') != "asm" || (At && isAlnum(Code[At - 1])))
      continue;
    const size_t End = std::min(Code.find(';', At), Code.size());
    for (size_t Next = At; Next + 3 < End; ++Next)
      if (Code[Next] == '"' && Text[Next] == ' ' && Text[Next + 1] == '%' &&
          isAlpha(Text[Next + 2]) && isAlpha(Text[Next + 3]))
        Text[Next] = '%';
  }
}

Arguments compilerMacros(const Source &S) {
  auto Define = [](StringRef Name, const Twine &Value) {
    return ("-D_S" + Name + "__=" + Value).str();
  };
  Arguments Flags;
  if (S.Api == Dialect::Hip) {
    for (StringRef Name : {"GNUC", "GNUC_MINOR", "GNUG", "clang", "clang_major",
                           "clang_minor", "llvm"})
      Flags.push_back(Define(Name, "__" + Name + "__"));
    return Flags;
  }
  // The simulator's C++ library is that of the GCC that nvcc would run.
  append_values(Flags, Define("GNUC", Twine(_GLIBCXX_RELEASE)),
                Define("GNUC_MINOR", "1"), Define("GNUC_PATCHLEVEL", "0"));
  if (S.Kind != Language::C)
    Flags.push_back(Define("GNUG", Twine(_GLIBCXX_RELEASE)));
  if (S.Kind == Language::Gpu)
    append_values(Flags, Define("NVCC", "1"),
                  Define("CUDACC_VER_MAJOR", "(CUDART_VERSION/1000)"),
                  Define("CUDACC_VER_MINOR", "(CUDART_VERSION%1000/10)"),
                  Define("CUDACC_VER_BUILD", "0"));
  return Flags;
}

static bool isVendors(StringRef Path) {
  for (; !Path.empty(); Path = sys::path::parent_path(Path))
    if (sys::fs::exists(Path + "/vector_types.h"))
      return true;
  return false;
}

static bool callsApi(StringRef Code, StringRef Prefix) {
  for (size_t At = 0; (At = Code.find(Prefix, At)) != StringRef::npos; ++At) {
    StringRef After = Code.substr(At + Prefix.size());
    if ((!At || !isWordCharacter(Code[At - 1])) && !After.empty() &&
        isUpper(After[0]))
      return true;
  }
  return false;
}

/// Nothing for a file that serves both dialects, or neither.
static std::optional<Dialect> dialectOf(StringRef Code,
                                        ArrayRef<StringRef> Includes) {
  auto IncludesAny = [&](StringRef Prefix) {
    return any_of(Includes, [&](StringRef I) { return I.starts_with(Prefix); });
  };
  bool Hip = IncludesAny("hip/");
  bool Cuda = IncludesAny("cuda_runtime") || IncludesAny("cuda.h");
  if (Hip != Cuda && !Code.contains("__HIP"))
    return Hip ? Dialect::Hip : Dialect::Cuda;
  Hip |= callsApi(Code, "hip");
  Cuda |= callsApi(Code, "cuda");
  if (Hip == Cuda)
    return std::nullopt;
  return Hip ? Dialect::Hip : Dialect::Cuda;
}

static SmallVector<StringRef> includesOf(StringRef Text, StringRef Code) {
  SmallVector<StringRef> Names;
  for (size_t At = 0; (At = Code.find('#', At)) != StringRef::npos;) {
    StringRef Rest = Text.substr(++At).ltrim(" \t");
    if (Rest.consume_front("include"))
      Names.push_back(Rest.ltrim(" \t\"<").take_until(
          [](char C) { return C == '"' || C == '>' || C == '\n'; }));
  }
  return Names;
}

static Error survey(const std::string &Path, const Options &Opts,
                    Survey &Found) {
  SmallString<256> Real;
  if (std::error_code Code = sys::fs::real_path(Path, Real))
    return createFileError(Path, Code);
  if (!Found.Seen.insert(Real).second)
    return Error::success();
  auto File = MemoryBuffer::getFile(Real);
  if (!File)
    return createFileError(Path, File.getError());
  StringRef Text = (*File)->getBuffer();
  std::string Code = codeOf(Text);
  SmallVector<StringRef> Includes = includesOf(Text, Code);
  std::string Repaired = Text.str();
  joinChevrons(Repaired, Code);
  if (!isVendors(Real)) {
    renameCompilerMacros(Repaired, Code);
    escapeRegisters(Repaired, Code);
  }
  if (Repaired != Text)
    Found.Repairs[Path] = Repaired;

  StringRef View = Code;
  bool Launches = View.contains("<<<") || View.contains("LaunchKernelGGL");
  bool DeviceCode =
      Launches || View.contains("__global__") || View.contains("__managed__");
  Found.AnyLaunch |= Launches;
  Found.AnyDeviceCode |= DeviceCode || View.contains("__device__");
  if (Found.Seen.size() == 1) {
    Found.OwnDeviceCode = DeviceCode;
    Found.OwnDialect = dialectOf(Code, Includes);
  } else if (!Found.HeaderDialect) {
    Found.HeaderDialect = dialectOf(Code, Includes);
  }

  Arguments Folders{sys::path::parent_path(Path).str()};
  append_range(Folders, Opts.IncludeFolders);
  size_t Read = 0;
  auto ReadUpTo = [&](size_t End) {
    if (Found.RuntimeHeader.empty())
      Found.BeforeRuntime += (View.slice(Read, End) + "\n").str();
    Read = End;
  };
  for (StringRef Name : Includes) {
    ReadUpTo(Name.begin() - Text.begin());
    for (const std::string &Folder : Folders) {
      SmallString<256> Header(Folder);
      sys::path::append(Header, Name);
      if (!sys::fs::is_regular_file(Header))
        continue;
      if (Name == "memshift/runtime.h" && !sys::fs::real_path(Header, Real))
        Found.RuntimeHeader = Real.str();
      // A vendor's headers name every construct, whether or not it is used.
      if (!Name.starts_with("hip/") && !Name.starts_with("cuda_runtime"))
        consumeError(survey(Header.str().str(), Opts, Found));
      break;
    }
  }
  ReadUpTo(View.size());
  return Error::success();
}

/// Nothing if the #include is inside braces or a conditional, or follows a
/// pragma such as `#pragma pack(1)`.
static std::optional<RuntimeInclude> runtimeIncludeOf(const Survey &Found) {
  const StringRef Code = Found.BeforeRuntime;
  if (Found.RuntimeHeader.empty() || Code.count('{') != Code.count('}'))
    return std::nullopt;
  RuntimeInclude Include{Found.RuntimeHeader};
  int OpenConditionals = 0;
  for (StringRef Line : split(Code, '\n')) {
    if (Line = Line.ltrim(); !Line.consume_front("#"))
      continue;
    const auto [Directive, Rest] = getToken(Line);
    const StringRef Name = Rest.ltrim().take_while(isWordCharacter);
    if (Directive == "define" || Directive == "undef")
      Include.EarlierMacros.emplace_back(Name);
    else if (Directive == "pragma" && Name != "once")
      return std::nullopt;
    OpenConditionals += Directive.starts_with("if") - (Directive == "endif");
  }
  return OpenConditionals ? std::nullopt : std::optional(Include);
}

static Language languageOf(StringRef Path, const Survey &Found, Dialect Api,
                           const Options &Opts) {
  StringRef Name = Opts.Language.empty() ? sys::path::extension(Path).substr(1)
                                         : StringRef(Opts.Language);
  if (Name == "c")
    return Language::C;
  if (Name == "cu" || Name == "cuda" || Name == "hip")
    return Language::Gpu;
  bool NeedsDevice = Api == Dialect::Hip
                         ? Found.AnyDeviceCode
                         : Found.OwnDeviceCode || Found.AnyLaunch;
  return NeedsDevice && Opts.Language.empty() ? Language::Gpu : Language::Cxx;
}

Expected<std::vector<Source>> readSources(const Options &Opts) {
  std::vector<Survey> Surveys(Opts.Sources.size());
  for (auto [Path, Found] : zip(Opts.Sources, Surveys))
    if (Error Failure = survey(Path, Opts, Found))
      return Failure;

  std::optional<Dialect> Program = Opts.ChosenDialect;
  for (auto Evidence : {&Survey::OwnDialect, &Survey::HeaderDialect})
    for (const Survey &Found : Surveys)
      if (!Program)
        Program = Found.*Evidence;

  std::vector<Source> Sources;
  for (auto [Path, Found] : zip(Opts.Sources, Surveys)) {
    Dialect Api = Program.value_or(
        StringRef(Path).ends_with(".hip") ? Dialect::Hip : Dialect::Cuda);
    if (!Opts.ChosenDialect)
      Api = Found.OwnDialect.value_or(Api);
    Sources.push_back({Path, languageOf(Path, Found, Api, Opts), Api,
                       std::move(Found.Repairs), runtimeIncludeOf(Found)});
  }
  return Sources;
}

} // namespace memshift::sim
