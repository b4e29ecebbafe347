//===- TargetCommands.cpp - A target's compile commands -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Build/TargetCommands.h"
#include "Frontend/Commands/CompileCommands.h"
#include "Frontend/Commands/CompileJob.h"
#include "Frontend/Commands/CompilerFlags.h"
#include "Frontend/Commands/Toolchain.h"
#include "Support/Failure.h"
#include "Support/TextFile.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace memshift {

Error selectCommands(const StepFolder &Step, StringRef Database,
                     ArrayRef<StringRef> Objects) {
  auto Commands = readCompileCommands(Database);
  if (!Commands)
    return Commands.takeError();
  StringSet<> Wanted;
  for (StringRef Object : Objects)
    Wanted.insert(realPath(Object));
  json::Array Entries;
  for (CompileCommand &Command : *Commands) {
    if (!Wanted.contains(Command.output()))
      continue;
    Command.Arguments.insert(Command.Arguments.begin(), Command.Driver);
    Entries.push_back(json::Object{{"file", Command.File},
                                   {"directory", Command.Directory},
                                   {"arguments", Command.Arguments}});
  }
  if (Entries.empty())
    return failure("'" + Database + "' has no entry for this target; leave " +
                   "its property EXPORT_COMPILE_COMMANDS on");
  return writeBuildFile(
      Step.database(),
      formatv("{0:2}\n", json::Value(std::move(Entries))).str());
}

std::string findInstalledLibrary(const StepFolder &Step) {
  auto Read = [](StringRef Path) {
    return expectedToOptional(readText(Path, "")).value_or("");
  };
  const std::string List = Read(Step.libraries());
  const auto [TopScript, Libraries] = StringRef(List).split('\n');
  // Each folder's script includes those of its subfolders.
  for (std::vector<std::string> Scripts{TopScript.str()}; !Scripts.empty();) {
    const std::string Script = Read(Scripts.back());
    Scripts.pop_back();
    for (const StringRef Quoted : split(Script, '"'))
      if (Quoted.ends_with("/cmake_install.cmake"))
        Scripts.push_back(Quoted.str());
      else if (!Quoted.empty() && is_contained(split(Libraries, '\n'), Quoted))
        return sys::path::filename(Quoted).str();
  }
  return "";
}

/// The copy of the file that Word names, or "".
static std::string findCopy(const StepFolder &Step, StringRef Word) {
  if (!sys::fs::is_regular_file(Word))
    return "";
  std::string Copy = Step.copyOf(realFolderPath(Word));
  return sys::fs::is_regular_file(Copy) ? Copy : "";
}

static void addCopiedFolders(const StepFolder &Step, const CompilerFlags &Flags,
                             std::vector<std::string> &Command) {
  for (const auto &[Flag, Path] : Flags.Includes) {
    std::string Copy = Step.copyOf(realPath(Path));
    if (!sys::fs::is_directory(Copy))
      continue;
    // nvcc wants the value of this flag apart, and forwards others as one word.
    if (Flag == "-isystem")
      append_values(Command, Flag, Copy);
    else
      Command.push_back(Flag + Copy);
  }
}

/// A macro, a list of flags or CPATH may still lead to an original header.
static Error checkRedirected(const StepFolder &Step,
                             ArrayRef<std::string> Command) {
  Expected<std::string> List =
      readText(Step.rewritten(), "build the whole target");
  if (!List)
    return List.takeError();
  SmallVector<StringRef> Paths;
  SplitString(*List, Paths, "\n");
  return checkReadsCopies(Command, workingFolder(),
                          std::vector<std::string>(Paths.begin(), Paths.end()));
}

Expected<std::vector<std::string>>
redirectCommand(const StepFolder &Step, ArrayRef<std::string> Command) {
  if (any_of(Command, [](StringRef Word) { return isRuntimeFile(Word); }))
    return Command.vec();
  CompilerFlags Flags{classifyCompiler(Command.front())};
  if (Error Err = readFlags(Command.drop_front(), workingFolder(), Flags))
    return Err;
  std::vector<std::string> Result = Command.take_until(
      [](StringRef Word) { return Word.find_first_of("-@") == 0; });
  ArrayRef<std::string> Rest = Command.drop_front(Result.size());
  addCopiedFolders(Step, Flags, Result);

  bool ReadsCopy = false;
  while (!Rest.empty()) {
    // Clang's precompiled header holds the originals. The text is forced in
    // too.
    if (Rest.size() >= 4 && Rest[0] == "-Xclang" && Rest[1] == "-include-pch") {
      Rest = Rest.drop_front(4);
      continue;
    }
    const std::string &Word = Rest.consume_front();
    std::string Copy = findCopy(Step, Word);
    ReadsCopy |= !Copy.empty();
    Result.push_back(Copy.empty() ? Word : Copy);
  }
  if (!ReadsCopy)
    return failure("this source has no rewritten copy; delete '" +
                   Step.stamp() + "', and build the whole target");
  if (Error Err = checkRedirected(Step, Result))
    return Err;
  append_values(Result, "-include", Step.trigger());
  return Result;
}

} // namespace memshift
