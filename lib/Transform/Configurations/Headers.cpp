//===- Headers.cpp - Headers that only other builds include ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/Headers.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace memshift {

template <typename Range>
static std::string findIn(const Range &Folders, StringRef Name) {
  for (const StringRef Folder : Folders) {
    SmallString<256> Path = Folder;
    sys::path::append(Path, Name);
    if (sys::fs::is_regular_file(Path))
      return std::string(Path);
  }
  return "";
}

std::string findHeader(const Program &Prog, StringRef Name, StringRef From) {
  SmallVector<StringRef> Folders{sys::path::parent_path(From)};
  append_range(Folders, Prog.IncludeFolders);
  for (const SourceFile &File : Prog.Files)
    Folders.push_back(sys::path::parent_path(File.Path));
  return findIn(Folders, Name);
}

Outline outlineOf(const Program &Prog, const std::string &Text) {
  Outline Parts(Text);
  for (Outline::Branch &B : Parts.Branches)
    for (const StringRef Name : B.AngledIncludes)
      if (!findIn(Prog.IncludeFolders, Name).empty())
        B.Includes.push_back(Name);
  return Parts;
}

} // namespace memshift
