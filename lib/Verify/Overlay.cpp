//===- Overlay.cpp - Copy on write for the user's files -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Verify/Overlay.h"
#include "Support/Paths.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <filesystem>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace memshift {

/// Devices, and what drivers share with other processes, hold no user's data.
static bool isSystemPath(StringRef Path) {
  if (Path.starts_with("/dev/shm/"))
    return Path.starts_with("/dev/shm/cuda");
  return isUnder(Path, "/dev") || isUnder(Path, "/proc") ||
         isUnder(Path, "/sys");
}

static fs::file_type typeOf(StringRef Path) {
  return fs::get_file_type(Path, /*Follow=*/false);
}

static bool isPresent(StringRef Path) {
  fs::file_status Status;
  return !fs::status(Path, Status, /*follow=*/false);
}

/// A folder that the user has is there for the program to write in.
std::error_code Overlay::mirrorParent(StringRef Path) const {
  const StringRef Parent = sys::path::parent_path(Path);
  return fs::is_directory(Parent) ? fs::create_directories(Images + Parent)
                                  : std::error_code();
}

std::error_code Overlay::copyUp(const std::string &Path) {
  const std::string Image = Images + Path;
  std::error_code Problem = mirrorParent(Path);
  if (Problem || !Copied.insert(Path).second || isPresent(Image) ||
      !isPresent(Path))
    return Problem;
  if (typeOf(Path) == fs::file_type::directory_file)
    return fs::create_directory(Image);
  std::filesystem::copy(Path, Image,
                        std::filesystem::copy_options::copy_symlinks, Problem);
  return Problem;
}

ErrorOr<std::string> Overlay::redirect(const Use &Wanted) {
  // Before links are resolved: /dev/stdout leads elsewhere in this process.
  if (isSystemPath(Wanted.Path))
    return "";
  auto Resolve = Wanted.FollowsLink ? realPath : realFolderPath;
  std::string Path = Resolve(Wanted.Path);
  if (isUnder(Path, Scratch)) {
    if (Wanted.Changes && isUnder(Path, Images))
      if (const std::error_code Problem =
              mirrorParent(Path.substr(Images.size())))
        return Problem;
    return "";
  }
  if (fs::file_status Status; isSystemPath(Path) || Path == "/" ||
                              (!fs::status(Path, Status) && is_other(Status)))
    return "";

  // The program may have made an image a link to another of the user's files.
  constexpr unsigned MaxLinks = 40;
  for (unsigned Links = 0; Resolve(Images + Path) != Images + Path; ++Links) {
    if (Links == MaxLinks)
      return std::errc::too_many_symbolic_link_levels;
    Path = Resolve(Images + Path);
    if (isUnder(Path, Scratch))
      return Path;
  }
  if (Wanted.Changes) {
    if (const std::error_code Problem = copyUp(Path))
      return Problem;
    return Images + Path;
  }
  // A folder's image lacks the files that the program has left alone.
  const bool ReadsImage = !fs::is_directory(Path) &&
                          (Copied.contains(Path) || isPresent(Images + Path));
  return ReadsImage ? Images + Path : "";
}

std::vector<std::string> Overlay::removedFiles() const {
  std::vector<std::string> Removed;
  for (const std::string &Path : Copied)
    if (isPresent(Path) && !isPresent(Images + Path))
      Removed.push_back(Path);
  return Removed;
}

} // namespace memshift
