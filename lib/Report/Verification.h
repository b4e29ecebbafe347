//===- Verification.h - How two programs' results compare -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_REPORT_VERIFICATION_H
#define MEMSHIFT_REPORT_VERIFICATION_H

#include "Report/Diagnostic.h"
#include "Report/SourceMap.h"
#include "llvm/Support/raw_ostream.h"
#include <optional>

namespace memshift {

/// A place where the two programs give other results.
struct Difference {
  /// "status", "stdout", "stderr", or a file: after "./", or absolute.
  std::string In;
  /// 0 if it is not about one line.
  size_t Line = 0;
  /// Unset if that program has no such line or file.
  std::optional<std::string> Original;
  std::optional<std::string> Rewritten;
  /// The original gives something else there on each run.
  bool IsNoise = false;
  /// It would be a timing, if the original's number varied.
  bool MayBeTiming = false;
};

struct Verification {
  enum Result : uint8_t { Same, Different, Unchanged };

  Result Is = Unchanged;
  std::vector<Difference> Differences;
  /// The lines that differ only in timings, and only within the tolerance.
  std::vector<Difference> Timings;
  std::vector<Difference> Tolerated;
  /// Rewritten statements that the run did not reach.
  std::vector<Location> Unreached;
  double OriginalSeconds = 0;
  double RewrittenSeconds = 0;
};

/// The first few, each with both programs' text.
void printDifferences(llvm::ArrayRef<Difference> All, llvm::StringRef Remark,
                      llvm::raw_ostream &OS);

void printVerification(const Verification &Found, const SourceMap &Map,
                       llvm::raw_ostream &OS);

/// Prints the object that docs/migration.md describes.
void printVerificationJson(const Verification &Found,
                           llvm::ArrayRef<BufferReport> Buffers,
                           llvm::ArrayRef<Diagnostic> Warnings,
                           const SourceMap &Map, llvm::raw_ostream &OS);

} // namespace memshift

#endif // MEMSHIFT_REPORT_VERIFICATION_H
