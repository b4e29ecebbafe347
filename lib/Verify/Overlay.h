//===- Overlay.h - Copy on write for the user's files -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A program may name any file, as by an absolute path. Its changes go to an
// image of that file in a scratch folder, where they can be compared and harm
// nothing.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_VERIFY_OVERLAY_H
#define MEMSHIFT_VERIFY_OVERLAY_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/ErrorOr.h"
#include <set>
#include <string>
#include <vector>

namespace memshift {

class Overlay {
public:
  /// Images stands for "/", and lies in Scratch, where files change in place.
  Overlay(std::string Scratch, std::string Images)
      : Scratch(std::move(Scratch)), Images(std::move(Images)) {}

  struct Use {
    /// Absolute.
    std::string Path;
    bool FollowsLink;
    bool Changes;
  };

  /// The path to use instead. Empty if the program's own will do.
  llvm::ErrorOr<std::string> redirect(const Use &Wanted);

  /// The user's files that the program believes to have removed.
  std::vector<std::string> removedFiles() const;

private:
  std::error_code mirrorParent(llvm::StringRef Path) const;
  std::error_code copyUp(const std::string &Path);

  const std::string Scratch;
  const std::string Images;
  /// The paths for which the image counts, even if it is gone.
  std::set<std::string> Copied;
};

} // namespace memshift

#endif // MEMSHIFT_VERIFY_OVERLAY_H
