//===- SourceTree.cpp - The user's files, with some replaced --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Verify/SourceTree.h"
#include "Support/Paths.h"
#include "Verify/Scratch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <set>

using namespace llvm;

namespace memshift {

/// Path may pass through links, so the folders that hold those are added too.
static void addFoldersTo(StringRef Path, std::set<std::string> &Folders) {
  for (; !Path.empty(); Path = sys::path::parent_path(Path))
    if (sys::fs::is_directory(Path))
      if (const std::string Real = realPath(Path); Folders.insert(Real).second)
        addFoldersTo(sys::path::parent_path(Real), Folders);
}

Error makeSourceTree(StringRef Root, ArrayRef<SourceFile> Files,
                     ArrayRef<std::string> Folders) {
  auto InTree = [&](StringRef Path) { return (Root + Path).str(); };
  std::set<std::string> NewFolders;
  for (const std::string &Folder : Folders)
    addFoldersTo(Folder, NewFolders);
  for (const SourceFile &File : Files)
    addFoldersTo(File.Path, NewFolders);
  std::set<std::string> Made = NewFolders;
  for (const std::string &Folder : NewFolders)
    if (Error Err = makeFolder(InTree(Folder)))
      return Err;
  for (const SourceFile &File : Files) {
    Made.insert(File.Path);
    if (Error Err = makeFile(InTree(File.Path), File.Text))
      return Err;
  }

  for (const std::string &Folder : NewFolders) {
    // Some folders above a project can be entered, but not listed.
    std::error_code Unlisted;
    for (sys::fs::directory_iterator
             It(Folder, Unlisted, /*FollowSymlinks=*/false),
         End;
         It != End && !Unlisted; It.increment(Unlisted)) {
      const std::string &Path = It->path();
      if (Made.contains(Path))
        continue;
      const std::string Real =
          It->type() == sys::fs::file_type::regular_file ||
                  It->type() == sys::fs::file_type::directory_file
              ? Path
              : realPath(Path);
      if (Error Err = checkFileAction(
              sys::fs::create_link(Made.contains(Real) ? InTree(Real) : Path,
                                   InTree(Path)),
              "create", InTree(Path)))
        return Err;
    }
  }
  return Error::success();
}

} // namespace memshift
