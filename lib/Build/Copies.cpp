//===- Copies.cpp - The rewritten files of a build ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Build/Copies.h"
#include "Edit/LineDirectives.h"
#include "Support/Failure.h"
#include "clang/Basic/TokenKinds.h"
#include "clang/Lex/DependencyDirectivesScanner.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include <map>
#include <set>

using namespace llvm;
namespace fs = llvm::sys::fs;
namespace scan = clang::dependency_directives_scan;

namespace memshift {
namespace {

/// What the folder of copies should hold. All is known by its original's path.
class CopyPlan {
public:
  CopyPlan(const StepFolder &Step, ArrayRef<CompileJob> Jobs,
           ArrayRef<SourceFile> Files, ArrayRef<RewrittenFile> Changed);

  Error write() const;
  std::vector<std::string> originals() const {
    auto Paths = make_first_range(Texts);
    return {Paths.begin(), Paths.end()};
  }

private:
  void addJob(const CompileJob &Job);
  void addName(StringRef Name);
  void followIncludes(StringRef Path, std::string &Text);
  bool isCurrent(StringRef Path) const;
  bool isCompiledAnyway(StringRef Path) const;
  std::vector<std::string> findLeftovers() const;

  const StepFolder &Step;
  std::set<std::string> Sources;
  std::set<std::string> IncludeFolders;
  std::map<std::string, std::string> Texts;
  std::map<std::string, std::string> Links;
  std::vector<std::string> Unscanned;
};

} // namespace

CopyPlan::CopyPlan(const StepFolder &Step, ArrayRef<CompileJob> Jobs,
                   ArrayRef<SourceFile> Files, ArrayRef<RewrittenFile> Changed)
    : Step(Step) {
  for (RewrittenFile &File : withLineDirectives(Files, Changed)) {
    Unscanned.push_back(Files[File.File].Path);
    Texts[Unscanned.back()] = std::move(File.Text);
  }
  for (const CompileJob &Job : Jobs)
    addJob(Job);
  while (!Unscanned.empty()) {
    std::string Path = std::move(Unscanned.back());
    Unscanned.pop_back();
    followIncludes(Path, Texts[Path]);
  }
}

void CopyPlan::addJob(const CompileJob &Job) {
  Sources.insert(Job.File);
  addName(Job.File);
  for (const std::string &Alias : Job.Aliases)
    addName(Alias);
  for (auto [Flag, Value] : zip(Job.Arguments, drop_begin(Job.Arguments))) {
    if (Flag == "-I" || Flag == "-iquote")
      IncludeFolders.insert(realPath(Value));
    else if (Flag == "-include" || Flag == "-imacros")
      addName(joinPath(Job.Directory, Value));
  }
}

/// Adds the file, if there is one, and each symbolic link on the way to it.
void CopyPlan::addName(StringRef Name) {
  if (!fs::is_regular_file(Name))
    return;
  for (StringRef Way = Name; !Way.empty(); Way = sys::path::parent_path(Way))
    if (fs::is_symlink_file(Way))
      Links[realFolderPath(Way)] = realPath(Way);
  std::string Path = realPath(Name);
  if (Texts.contains(Path))
    return;
  if (auto Buffer = MemoryBuffer::getFile(Path)) {
    StringRef Text = (*Buffer)->getBuffer();
    Texts[Path] = withLineDirectives({Path, Text.str()}, Text);
    Unscanned.push_back(Path);
  }
}

/// The compiler may take a branch that Clang did not, so all are followed. An
/// absolute name, as in CMake's unity builds, is turned to the copy.
void CopyPlan::followIncludes(StringRef Path, std::string &Text) {
  SmallVector<scan::Token> Tokens;
  SmallVector<scan::Directive> Directives;
  if (clang::scanSourceForDependencyDirectives(Text, Tokens, Directives))
    return;
  for (const scan::Directive &Directive : reverse(Directives)) {
    if (Directive.Kind != scan::pp_include || Directive.Tokens.size() < 3 ||
        Directive.Tokens[2].isNot(clang::tok::header_name))
      continue;
    const scan::Token &Quoted = Directive.Tokens[2];
    const std::string Name = Text.substr(Quoted.Offset + 1, Quoted.Length - 2);
    if (Text[Quoted.Offset] == '"')
      addName(joinPath(sys::path::parent_path(Path), Name));
    if (sys::path::is_relative(Name))
      for (const std::string &Folder : IncludeFolders)
        addName(joinPath(Folder, Name));
    else if (Texts.contains(realPath(Name)))
      Text.replace(Quoted.Offset + 1, Name.size(), Step.copyOf(realPath(Name)));
  }
}

bool CopyPlan::isCurrent(StringRef Path) const {
  std::string Copy = Step.copyOf(Path);
  if (auto Link = Links.find(Path.str()); Link != Links.end())
    return fs::is_symlink_file(Copy) &&
           realPath(Copy) == Step.copyOf(Link->second);
  auto Buffer = MemoryBuffer::getFile(Copy);
  return Buffer && realPath(Copy) == Copy &&
         (*Buffer)->getBuffer() == Texts.at(Path.str());
}

static sys::TimePoint<> timeOf(StringRef Path) {
  fs::file_status Status;
  return fs::status(Path, Status) ? sys::TimePoint<>()
                                  : Status.getLastModificationTime();
}

/// An object depends on its original source, so an edit there needs no trigger.
bool CopyPlan::isCompiledAnyway(StringRef Path) const {
  return Sources.contains(Path.str()) &&
         timeOf(Path) >
             std::max(timeOf(Step.stamp()), timeOf(Step.copyOf(Path)));
}

/// A copy whose original is gone could hide a header further down the search.
std::vector<std::string> CopyPlan::findLeftovers() const {
  std::vector<std::string> Found;
  std::error_code Problem;
  for (fs::recursive_directory_iterator It(Step.copies(), Problem, false), End;
       It != End && !Problem; It.increment(Problem)) {
    std::string Path = It->path().substr(Step.copies().size());
    bool IsLink = It->type() == fs::file_type::symlink_file;
    if (It->type() != fs::file_type::directory_file &&
        !(IsLink ? Links : Texts).contains(Path))
      Found.push_back(It->path());
  }
  return Found;
}

static Error writeLink(StringRef Path, StringRef Target) {
  // The original may have been a folder at the last run.
  std::ignore = fs::is_symlink_file(Path) ? fs::remove(Path)
                                          : fs::remove_directories(Path);
  std::error_code Problem =
      fs::create_directories(sys::path::parent_path(Path));
  if (Problem || (Problem = fs::create_link(Target, Path)))
    return failure("cannot write '" + Path + "': " + Problem.message() +
                   "; check the build folder's permissions and free space");
  return Error::success();
}

Error CopyPlan::write() const {
  auto IsStale = [&](const auto &Entry) { return !isCurrent(Entry.first); };
  auto NeedsTrigger = [&](const auto &Entry) {
    return IsStale(Entry) && !isCompiledAnyway(Entry.first);
  };
  const std::vector<std::string> Leftovers = findLeftovers();
  // It comes first, so that a run that is cut short loses no rebuild.
  if (!fs::exists(Step.trigger()) || !Leftovers.empty() ||
      any_of(Links, IsStale) || any_of(Texts, NeedsTrigger))
    if (Error Err = writeBuildFile(Step.trigger(), "\n"))
      return Err;
  for (const std::string &Path : Leftovers)
    std::ignore = fs::remove(Path);
  // A name such as "../a.h" leads through the folder, even if that is empty.
  for (const std::string &Folder : IncludeFolders)
    std::ignore = fs::create_directories(Step.copyOf(Folder));
  for (const auto &[Path, Text] : make_filter_range(Texts, IsStale))
    if (Error Err = writeBuildFile(Step.copyOf(Path), Text))
      return Err;
  for (const auto &[Path, Target] : make_filter_range(Links, IsStale))
    if (Error Err = writeLink(Step.copyOf(Path), Step.copyOf(Target)))
      return Err;
  return Error::success();
}

Expected<std::vector<std::string>>
updateCopies(const StepFolder &Step, ArrayRef<CompileJob> Jobs,
             ArrayRef<SourceFile> Files, ArrayRef<RewrittenFile> Changed) {
  const CopyPlan Plan(Step, Jobs, Files, Changed);
  if (Error Err = Plan.write())
    return Err;
  std::string Rewritten;
  for (const RewrittenFile &File : Changed)
    Rewritten += Files[File.File].Path + '\n';
  if (Error Err = writeBuildFile(Step.rewritten(), Rewritten))
    return Err;
  return Plan.originals();
}

} // namespace memshift
