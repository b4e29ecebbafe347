//===- Settings.h - What .memshift.yaml holds -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SETTINGS_SETTINGS_H
#define MEMSHIFT_SETTINGS_SETTINGS_H

#include "Api/Api.h"
#include "Settings/PathPattern.h"
#include "Settings/RuleChoice.h"
#include "Settings/Size.h"
#include <cstdint>
#include <vector>

namespace memshift {

struct Settings {
  /// The file that they come from, if any.
  std::string Path;
  RuleChoice Rules;
  /// A smaller buffer is not worth a prefetch.
  int64_t MinBytes = DefaultMinBytes;
  bool Pedantic = false;
  std::vector<PathPattern> Excluded;
  api::Descriptions Functions;
  /// The flags that each further configuration adds, as one line of a shell.
  std::vector<std::string> Configurations;

  bool excludes(llvm::StringRef File) const;
};

/// The nearest .memshift.yaml from the real path Folder up, or "".
std::string findSettings(llvm::StringRef Folder);

llvm::Expected<Settings>
readSettings(llvm::StringRef Path, llvm::ArrayRef<llvm::StringRef> RuleNames);

} // namespace memshift

#endif // MEMSHIFT_SETTINGS_SETTINGS_H
