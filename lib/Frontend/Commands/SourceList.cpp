//===- SourceList.cpp - Which files make up the program -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Commands/SourceList.h"
#include "Edit/Layout.h"
#include "Frontend/Commands/CompileCommands.h"
#include "Frontend/Commands/Toolchain.h"
#include "Frontend/Parse/Limits.h"
#include "Frontend/Parse/Outline.h"
#include "Frontend/Parse/ParseContext.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace memshift {

std::optional<Language> languageOfName(StringRef Path) {
  return StringSwitch<std::optional<Language>>(sys::path::extension(Path))
      .Case(".c", Language::C)
      .Cases({".cpp", ".cc", ".cxx", ".c++", ".C", ".CPP"}, Language::Cxx)
      .Cases({".cu", ".CU"}, Language::Cuda)
      .Case(".hip", Language::Hip)
      .Default(std::nullopt);
}

static bool isHeaderName(StringRef Path) {
  return is_contained({".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl"},
                      sys::path::extension(Path));
}

static Error checkReadable(StringRef Path, const Twine &HowToFix) {
  sys::fs::file_status Status;
  std::error_code Problem = sys::fs::status(Path, Status);
  if (!Problem && !is_regular_file(Status) && !is_directory(Status))
    return failure("cannot read '" + Path + "': it is not a file or a folder");
  if (!Problem && Status.getSize() > limits::FileMiB << 20)
    return failure("'" + Path + "' is larger than " + Twine(limits::FileMiB) +
                   " MiB" + IsOverLimit + "; leave it out");
  if (!Problem) {
    Expected<sys::fs::file_t> File = sys::fs::openNativeFileForRead(Path);
    Problem =
        File ? sys::fs::closeFile(*File) : errorToErrorCode(File.takeError());
  }
  if (Problem)
    return failure("cannot read '" + Path + "': " + Problem.message() + "; " +
                   HowToFix);
  return Error::success();
}

/// Hidden folders and build trees hold probes and generated copies.
static bool holdsNoSources(StringRef Folder) {
  StringRef Name = sys::path::filename(Folder);
  return Name.starts_with(".") || Name == "build" || Name == "CMakeFiles" ||
         Name.starts_with("build-") || Name.starts_with("cmake-build-") ||
         sys::fs::exists(joinPath(Folder, "CMakeCache.txt"));
}

static Error addFolder(StringRef Folder, const Inputs &Given,
                       const SourceEntry &Common,
                       std::vector<SourceEntry> &Entries) {
  std::string Root = realPath(Folder);
  std::string Output = realPath(Given.OutputDirectory);
  std::vector<std::string> Files;
  std::vector<std::string> Includes = {Root};
  std::error_code Problem;
  for (sys::fs::recursive_directory_iterator It(Root, Problem, false), End;
       It != End && !Problem; It.increment(Problem)) {
    StringRef Path = It->path();
    StringRef Name = sys::path::filename(Path);
    if (!sys::fs::is_directory(Path)) {
      if (languageOfName(Path) && !Name.starts_with(".") &&
          !isRuntimeFile(Path))
        Files.push_back(Path.str());
    } else if (Path == Output || holdsNoSources(Path)) {
      It.no_push();
    } else if (Name == "include" || Name == "inc") {
      Includes.push_back(Path.str());
    }
  }
  if (Problem)
    return failure("cannot list '" + Folder + "': " + Problem.message() +
                   "; name the source files instead");
  if (Files.empty())
    return failure("'" + Folder + "' holds no .cu, .hip, .cpp or .c file; " +
                   "name the program's source files or their folder");
  sort(Files);
  sort(Includes);
  for (const std::string &File : Files) {
    if (Error Err = checkReadable(File, "name the source files instead"))
      return Err;
    Entries.push_back({File, Common.Directory, Common.Flags, Includes, true});
  }
  return Error::success();
}

static Error addPaths(const Inputs &Given, std::vector<SourceEntry> &Entries) {
  SourceEntry Common;
  Common.Directory = workingFolder();
  if (Error Err = readCommand(Given.Flags, Common.Directory, Common.Flags))
    return Err;
  for (const std::string &Path : Given.Paths) {
    if (sys::fs::is_directory(Path)) {
      if (Error Err = addFolder(Path, Given, Common, Entries))
        return Err;
      continue;
    }
    if (!languageOfName(Path) && !isHeaderName(Path) && !Common.Flags.Lang)
      return failure("'" + Path + "' is not named like a source file; " +
                     (StringRef(Path).ends_with(".json")
                          ? "give compile_commands.json with -p"
                          : "if it is one, add '-- -x cu' or '-- -x hip'"));
    Entries.push_back(Common);
    Entries.back().Path = realFolderPath(Path);
    // As in `memshift *.cu *.cuh`: a header is parsed where it is included.
    Entries.back().Discovered = isHeaderName(Path);
  }
  return Error::success();
}

static Error addCommand(const CompileCommand &Command, const Inputs &Given,
                        std::vector<SourceEntry> &Entries) {
  SourceEntry Entry{realFolderPath(Command.File), Command.Directory};
  Entry.Flags.Driver = classifyCompiler(Command.Driver);
  Entry.Flags.DriverPath = Command.Driver;
  if (std::string Output = Command.output(); !Output.empty())
    Entry.Outputs.push_back(std::move(Output));
  if (Error Err =
          readCommand(Command.Arguments, Command.Directory, Entry.Flags))
    return Err;
  // Fortran, assembly and precompiled headers share the database.
  if (!languageOfName(Entry.Path) && !Entry.Flags.Lang)
    return Error::success();
  if (Error Err = readFlags(Given.Flags, workingFolder(), Entry.Flags))
    return Err;
  if (Error Err = checkReadable(
          Entry.Path, "compile_commands.json lists it, so configure or build "
                      "the project again"))
    return Err;
  Entries.push_back(std::move(Entry));
  return Error::success();
}

static Error addDatabase(const Inputs &Given,
                         std::vector<SourceEntry> &Entries) {
  auto Commands = readCompileCommands(Given.BuildDirectory);
  if (!Commands)
    return Commands.takeError();
  auto Selects = [](StringRef Path, const CompileCommand &Command) {
    return isUnder(realPath(Command.File), realPath(Path)) ||
           isUnder(realFolderPath(Command.File), realPath(Path));
  };
  for (const std::string &Path : Given.Paths)
    if (none_of(*Commands, [&](const auto &C) { return Selects(Path, C); }))
      return failure("compile_commands.json has no entry for '" + Path +
                     "'; name a file that the build compiles, or leave out -p "
                     "and give the flags after '--'");
  for (const CompileCommand &Command : *Commands) {
    if (isRuntimeFile(realPath(Command.File)))
      continue;
    if (Given.Paths.empty() ||
        any_of(Given.Paths, [&](StringRef P) { return Selects(P, Command); }))
      if (Error Err = addCommand(Command, Given, Entries))
        return Err;
  }
  if (Entries.empty())
    return failure("compile_commands.json lists no C, C++, CUDA or HIP file; "
                   "configure the build again");
  return Error::success();
}

/// The -D and -U of the macros that the entry's own file names. The others may
/// be anything, as the `core_EXPORTS` of a library's shared form.
static std::vector<StringRef> macroFlagsOf(const SourceEntry &Entry) {
  const auto File = MemoryBuffer::getFile(Entry.Path);
  std::vector<StringRef> Found;
  for (const StringRef Flag : Entry.Flags.Passed)
    if (File && (Flag.starts_with("-D") || Flag.starts_with("-U")) &&
        findWord((*File)->getBuffer(),
                 Flag.drop_front(2).take_until([](char C) {
                   return C == '=' || C == '(';
                 })) != StringRef::npos)
      Found.push_back(Flag);
  return Found;
}

/// Adds Path, and what it includes in any branch from its own folder or from
/// those that Flags name.
static void addHeaders(const std::string &Path, const CompilerFlags &Flags,
                       std::set<std::string> &Found) {
  const auto File = MemoryBuffer::getFile(Path);
  if (!File || !Found.insert(realPath(Path)).second)
    return;
  SmallVector<StringRef> Folders{sys::path::parent_path(Path)};
  for (const IncludeFolder &Folder : Flags.Includes)
    if (Folder.Flag != "-isystem")
      Folders.push_back(Folder.Path);
  auto Add = [&](StringRef Name, ArrayRef<StringRef> Among) {
    for (const StringRef Folder : Among)
      if (const std::string Header = joinPath(Folder, Name);
          sys::fs::is_regular_file(Header))
        return addHeaders(Header, Flags, Found);
  };
  const std::string Text = (*File)->getBuffer().str();
  const Outline Parts(Text);
  for (const Outline::Branch &B : Parts.Branches) {
    for (const StringRef Name : B.Includes)
      Add(Name, Folders);
    for (const StringRef Name : B.AngledIncludes)
      Add(Name, ArrayRef(Folders).drop_front());
  }
}

static bool findSameHeaders(const SourceEntry &One, const SourceEntry &Other) {
  if (One.Flags.Includes == Other.Flags.Includes)
    return true;
  std::set<std::string> First;
  std::set<std::string> Second;
  addHeaders(One.Path, One.Flags, First);
  addHeaders(Other.Path, Other.Flags, Second);
  return First == Second;
}

static std::vector<SourceEntry>
withoutRepeats(std::vector<SourceEntry> Entries) {
  StringMap<SmallVector<size_t, 1>> Seen;
  std::vector<SourceEntry> Unique;
  for (SourceEntry &Entry : Entries) {
    SmallVector<size_t, 1> &Earlier = Seen[realPath(Entry.Path)];
    const auto *Same = find_if(Earlier, [&](size_t Index) {
      return macroFlagsOf(Unique[Index]) == macroFlagsOf(Entry) &&
             findSameHeaders(Unique[Index], Entry);
    });
    if (Same == Earlier.end()) {
      Earlier.push_back(Unique.size());
      Unique.push_back(std::move(Entry));
      continue;
    }
    // No #if in the user's files need show that builds differ in these.
    SourceEntry &Kept = Unique[*Same];
    Kept.Flags.Architectures.merge(Entry.Flags.Architectures);
    Kept.Flags.PerThreadStream |= Entry.Flags.PerThreadStream;
    append_range(Kept.Outputs, Entry.Outputs);
  }
  return Unique;
}

Expected<std::vector<SourceEntry>> listSources(const Inputs &Given,
                                               const ParseContext &Context) {
  if (Given.Paths.empty() && Given.BuildDirectory.empty())
    return failure("no input; name the program's source files or their "
                   "folder, or a build folder with -p");
  for (const std::string &Path : Given.Paths)
    if (!Context.Unsaved.contains(realPath(Path)))
      if (Error Err = checkReadable(
              Path, "check the name, and put compiler flags after '--'"))
        return Err;
  std::vector<SourceEntry> Entries;
  if (Error Err = Given.BuildDirectory.empty() ? addPaths(Given, Entries)
                                               : addDatabase(Given, Entries))
    return Err;
  return withoutRepeats(std::move(Entries));
}

} // namespace memshift
