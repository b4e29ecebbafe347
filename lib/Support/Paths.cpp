//===- Paths.cpp - File names ---------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/Paths.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace memshift {

std::string workingFolder() { return realPath("."); }

std::string joinPath(StringRef Base, StringRef Path) {
  SmallString<256> Joined;
  if (sys::path::is_relative(Path))
    Joined = Base;
  sys::path::append(Joined, Path);
  // A ".." after a symbolic link does not cancel it, so those stay.
  sys::path::remove_dots(Joined, /*remove_dot_dot=*/false);
  return std::string(Joined);
}

std::string realPath(StringRef Path) {
  SmallString<256> Real;
  if (!sys::fs::real_path(Path, Real))
    return std::string(Real);
  if (Path.empty() || Path == ".")
    return Path.str();
  return realFolderPath(Path);
}

std::string realFolderPath(StringRef Path) {
  StringRef Parent = sys::path::parent_path(Path);
  SmallString<256> Real(realPath(Parent.empty() ? "." : Parent));
  sys::path::append(Real, sys::path::filename(Path));
  sys::path::remove_dots(Real, /*remove_dot_dot=*/true);
  return std::string(Real);
}

bool isUnder(StringRef Path, StringRef Folder) {
  return Path.consume_front(Folder.rtrim('/')) &&
         (Path.empty() || Path.front() == '/');
}

StringRef commonFolder(StringRef Folder, StringRef Path) {
  while (!Folder.empty() && !isUnder(Path, Folder))
    Folder = sys::path::parent_path(Folder);
  return Folder;
}

std::string relativePath(StringRef Path, StringRef Folder) {
  std::string Way;
  for (StringRef Common = commonFolder(Folder, Path); Folder != Common;
       Folder = sys::path::parent_path(Folder))
    Way += "../";
  Way += Path.drop_front(Folder.size()).ltrim('/');
  return Way.empty() ? "." : Way;
}

std::string displayPath(StringRef Path, StringRef Folder) {
  return isUnder(Path, Folder) ? relativePath(Path, Folder) : Path.str();
}

} // namespace memshift
