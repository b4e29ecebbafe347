//===- PathPattern.h - A pattern for files, as in .gitignore ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SETTINGS_PATHPATTERN_H
#define MEMSHIFT_SETTINGS_PATHPATTERN_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <string>
#include <vector>

namespace memshift {

class PathPattern {
public:
  /// The pattern starts at Folder, which is a real path.
  static llvm::Expected<PathPattern> create(llvm::StringRef Text,
                                            llvm::StringRef Folder);

  /// Whether it matches the real path File, or a folder that holds it.
  bool covers(llvm::StringRef File) const;

private:
  std::string Folder;
  /// One glob for each component.
  std::vector<std::string> Parts;
  /// What the pattern names if it is taken as a path, which may be a link.
  std::string Target;
};

} // namespace memshift

#endif // MEMSHIFT_SETTINGS_PATHPATTERN_H
