//===- ProgramFinder.cpp - Which program a file is part of ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Server/ProgramFinder.h"
#include "Frontend/Commands/SourceList.h"
#include "Frontend/Parse/ParseContext.h"
#include "Support/Paths.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using sys::path::parent_path;

namespace memshift {

/// A folder with more, such as a home folder, is hardly one program.
static constexpr size_t MaxSourcesOfFolder = 200;

const ProgramFinder::Survey &
ProgramFinder::survey(const std::string &Database,
                      const std::vector<std::string> &Paths) {
  const auto [Entry, IsNew] = Known.try_emplace({Database, Paths});
  Survey &Found = Entry->second;
  if (!IsNew)
    return Found;
  Found.Sources = {
      .Paths = Paths, .BuildDirectory = Database, .Flags = Given.Flags};
  const std::optional<std::vector<SourceEntry>> Entries =
      expectedToOptional(listSources(Found.Sources, Context));
  if (!Entries || (Database.empty() && Entries->size() > MaxSourcesOfFolder))
    return Found;
  FileCache Files({}, Context.Unsaved);
  const std::vector<SourceScan> Scans = scanSources(*Entries, Context, Files);
  for (const auto &[Source, Scan] : zip_equal(*Entries, Scans)) {
    Found.Files.insert(realPath(Source.Path));
    for (const std::string &Header : Scan.Included)
      Found.Files.insert(Files.look(Header).RealPath);
    Found.UsesGpu |= Scan.HasDeviceCode || Scan.UsesCuda || Scan.UsesHip ||
                     languageOfName(Source.Path) == Language::Cuda;
  }
  return Found;
}

/// The subfolders whose names Accepts takes, sorted.
static std::vector<std::string>
subfolders(StringRef Folder, function_ref<bool(StringRef)> Accepts) {
  std::vector<std::string> Found;
  std::error_code Problem;
  for (sys::fs::directory_iterator It(Folder, Problem), End;
       It != End && !Problem; It.increment(Problem))
    if (Accepts(sys::path::filename(It->path())) &&
        sys::fs::is_directory(It->path()))
      Found.push_back(It->path());
  sort(Found);
  return Found;
}

/// Those of Folder, `build`, `build-debug`, `build/debug` and their like that
/// have a compilation database.
static std::vector<std::string> databasesIn(StringRef Folder) {
  std::vector<std::string> Places = {Folder.str()};
  append_range(Places, subfolders(Folder, [](StringRef Name) {
                 return Name.starts_with("build") ||
                        Name.starts_with("cmake-build-");
               }));
  append_range(Places, subfolders(joinPath(Folder, "build"),
                                  [](StringRef) { return true; }));
  std::erase_if(Places, [](StringRef Place) {
    return !sys::fs::exists(joinPath(Place, "compile_commands.json"));
  });
  return Places;
}

const ProgramFinder::Survey *ProgramFinder::findInDatabases(StringRef Path) {
  for (StringRef Folder = Path; !(Folder = parent_path(Folder)).empty();)
    for (const std::string &Database : databasesIn(Folder))
      // A database that cannot be read is taken, so that the user is told.
      if (const Survey &Found = survey(Database, {});
          Found.Files.contains(Path) ||
          (Found.Files.empty() && languageOfName(Path)))
        return &Found;
  return nullptr;
}

bool ProgramFinder::isInWorkspace(StringRef Path) const {
  return any_of(Roots, [&](StringRef Root) { return isUnder(Path, Root); });
}

const ProgramFinder::Survey *ProgramFinder::findInFolders(StringRef Path) {
  const bool IsSource = languageOfName(Path).has_value();
  StringRef Folder = parent_path(Path);
  // The sources in `src` need the headers in `include`.
  if (isInWorkspace(parent_path(Folder)) &&
      sys::fs::is_directory(joinPath(parent_path(Folder), "include")))
    Folder = parent_path(Folder);
  do {
    std::vector<std::string> Paths = {Folder.str()};
    if (IsSource && !sys::fs::exists(Path))
      Paths.push_back(Path.str());
    if (const Survey &Found = survey("", Paths); Found.Files.contains(Path))
      return &Found;
    Folder = parent_path(Folder);
  } while (!IsSource && !Folder.empty() && isInWorkspace(Folder));
  if (IsSource || (Path.ends_with(".cuh") && isInWorkspace(Path)))
    return &survey("", {Path.str()});
  return nullptr;
}

std::optional<Inputs> ProgramFinder::find(StringRef Path) {
  if (!Given.Paths.empty() || !Given.BuildDirectory.empty())
    return Given;
  const Survey *Found = findInDatabases(Path);
  if (!Found)
    Found = findInFolders(Path);
  if (Found && (Found->UsesGpu || Found->Files.empty()))
    return Found->Sources;
  return std::nullopt;
}

} // namespace memshift
