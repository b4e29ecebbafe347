//===- Coverage.h - Whether a run reaches the rewritten code ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The original program gets a mark before each statement that the rewrite
// touches, so the rewritten one can run as it is. A mark can also pause, which
// changes the numbers that come from a clock and no others.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_VERIFY_COVERAGE_H
#define MEMSHIFT_VERIFY_COVERAGE_H

#include "Edit/Edit.h"
#include "Report/Diagnostic.h"
#include "llvm/Support/Error.h"
#include <map>
#include <set>

namespace memshift {

/// Gives the length of a mark's pause, in microseconds.
inline constexpr llvm::StringLiteral PauseVariable = "MEMSHIFT_VERIFY_PAUSE";

class Coverage {
public:
  /// Each mark that is reached fills a file in Folder.
  Coverage(const Program &Prog, llvm::ArrayRef<RewrittenFile> Changed,
           llvm::ArrayRef<BufferReport> Buffers, std::string Folder);

  /// Makes the marks' files, and returns the program's files with the marks.
  llvm::Expected<std::vector<SourceFile>> instrument() const;

  /// After a run: fails unless it shows something about the rewrite.
  llvm::Error check() const;
  /// The rewritten statements that no run has reached.
  std::vector<Location> missedEdits() const;

private:
  using Marks = std::set<Span>;

  void collect(const Stmt &S, const Stmt *Holder);
  const Stmt *innermostAt(Location Loc) const;
  void markEdit(Span Old);
  std::string fileOf(Span Mark) const;
  bool wasReached(Span Mark) const;

  const Program &Prog;
  const std::string Folder;
  /// The host's statements before which a mark can stand.
  std::map<Span, const Stmt *> Statements;
  Marks Edits;
  Marks Allocations;
  Marks DeviceWork;
};

} // namespace memshift

#endif // MEMSHIFT_VERIFY_COVERAGE_H
