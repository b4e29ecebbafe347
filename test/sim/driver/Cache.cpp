//===- Cache.cpp - Compiler outputs that all programs share ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A command's hash names its list of inputs, and the inputs' sizes and times
/// name its output. Both appear by renaming, so concurrent runs need no lock.
///
//===----------------------------------------------------------------------===//

#include "Cache.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace memshift::sim {

/// The prerequisites in a rule for make.
static Arguments readInputs(const Twine &Rule) {
  auto File = MemoryBuffer::getFile(Rule);
  if (!File)
    return {};
  Arguments Inputs(1);
  bool IsEscaped = false;
  for (char C : (*File)->getBuffer().split(": ").second) {
    if (C == '\n' || (C == ' ' && !IsEscaped))
      Inputs.emplace_back();
    else if (C != '\\')
      Inputs.back() += C;
    IsEscaped = C == '\\';
  }
  erase(Inputs, "");
  return Inputs;
}

static std::optional<CachedFile> describe(const std::string &Stem,
                                          const Twine &Rule) {
  Arguments Inputs = readInputs(Rule);
  if (Inputs.empty())
    return std::nullopt;
  std::string Stamps;
  for (const std::string &Input : Inputs) {
    sys::fs::file_status Status;
    if (!sys::path::is_absolute(Input) || sys::fs::status(Input, Status))
      return std::nullopt;
    Stamps +=
        utostr(Status.getSize()) + " " +
        itostr(Status.getLastModificationTime().time_since_epoch().count());
  }
  return CachedFile{Stem + "-" + utohexstr(xxh3_64bits(Stamps)),
                    std::move(Inputs)};
}

static std::string keyOf(const Arguments &Words) {
  std::string Key = join(Words, "\n");
  for (StringRef Variable : {"CPATH", "CPLUS_INCLUDE_PATH"})
    Key += "\n" + sys::Process::GetEnv(Variable).value_or("");
  if (sys::fs::file_status Clang; !sys::fs::status(Words[0], Clang))
    Key += itostr(sys::toTimeT(Clang.getLastModificationTime()));
  return utohexstr(xxh3_64bits(Key));
}

std::optional<CachedFile> compileOnce(const Toolchain &Tools, Arguments Words) {
  Words.insert(Words.begin(), Tools.clang());
  std::string Folder = Tools.cacheFolder();
  std::string Stem = Folder + "/" + keyOf(Words);
  std::optional<CachedFile> Found = describe(Stem, Stem + ".d");
  if (Found && sys::fs::exists(Found->Path))
    return Found;

  SmallString<256> Output;
  if (sys::fs::create_directories(Folder) ||
      sys::fs::createUniqueFile(Stem + "-%%%%%%%%.tmp", Output))
    return std::nullopt;
  std::string Rule = (Output + ".d").str();
  FileRemover RemoveOutput(Output);
  FileRemover RemoveRule(Rule);
  append_values(Words, "-MD", "-MF", Rule, "-MT", "output", "-o",
                Output.str().str());
  if (sys::ExecuteAndWait(Words[0], to_vector_of<StringRef>(Words),
                          std::nullopt, {"", "", ""}) != 0)
    return std::nullopt;
  Found = describe(Stem, Rule);
  if (!Found || sys::fs::rename(Output, Found->Path) ||
      sys::fs::rename(Rule, Stem + ".d"))
    return std::nullopt;
  return Found;
}

static bool isWordCharacter(char C) { return isAlnum(C) || C == '_'; }

static bool hasWord(StringRef Text, StringRef Word) {
  for (size_t At = 0; (At = Text.find(Word, At)) != StringRef::npos; ++At)
    if ((!At || !isWordCharacter(Text[At - 1])) &&
        Text.substr(At).take_while(isWordCharacter) == Word)
      return true;
  return false;
}

/// Whether Folder has a file that an #include could find in place of Header.
static bool hides(StringRef Folder, StringRef Header) {
  for (size_t At = 0; (At = Header.find('/', At + 1)) != StringRef::npos;)
    if (sys::fs::exists(Folder + Header.substr(At)))
      return true;
  return false;
}

Arguments macrosOf(const Options &Opts) {
  Arguments Macros;
  for (StringRef Flag : Opts.CompileFlags)
    if (Flag.consume_front("-D") || Flag.consume_front("-U"))
      Macros.emplace_back(Flag.take_while(isWordCharacter));
  return Macros;
}

bool CachedFile::names(const Arguments &Macros, StringRef Folder) const {
  return !Macros.empty() && any_of(Inputs, [&](StringRef Input) {
    if (!Input.starts_with(Folder))
      return false;
    auto File = MemoryBuffer::getFile(Input);
    return !File || any_of(Macros, [&](StringRef Macro) {
      return hasWord((*File)->getBuffer(), Macro);
    });
  });
}

bool CachedFile::isAffectedBy(const Options &Opts) const {
  for (StringRef Flag : Opts.CompileFlags)
    if ((Flag.consume_front("-I") || Flag.consume_front("-isystem")) &&
        any_of(Inputs, [&](StringRef Input) { return hides(Flag, Input); }))
      return true;
  return names(macrosOf(Opts));
}

} // namespace memshift::sim
