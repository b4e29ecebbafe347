//===- Baseline.h - Findings that a code base already has -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A finding is known by its file, its rule and the tokens of its line. Line
// numbers move, and a later release may word the message differently.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_LINT_BASELINE_H
#define MEMSHIFT_LINT_BASELINE_H

#include "Lint/Rule.h"
#include "llvm/Support/Error.h"

namespace memshift::lint {

class Baseline {
public:
  static llvm::Expected<Baseline> read(llvm::StringRef Path);
  static llvm::Error write(llvm::StringRef Path,
                           llvm::ArrayRef<Finding> Findings,
                           const Program &Prog);

  /// Removes as many findings of each kind as are recorded, and counts them.
  unsigned dropKnown(std::vector<Finding> &Findings, const Program &Prog) const;

  struct Entry {
    /// From the baseline's folder.
    std::string File;
    std::string Rule;
    /// Only tells which of several equal findings is the new one.
    std::string Function;
    std::string Code;

    auto operator<=>(const Entry &) const = default;
  };

private:
  std::string Folder;
  std::vector<std::pair<Entry, int64_t>> Counts;
};

} // namespace memshift::lint

#endif // MEMSHIFT_LINT_BASELINE_H
