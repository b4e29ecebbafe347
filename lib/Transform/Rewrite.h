//===- Rewrite.h - What every transform returns -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_REWRITE_H
#define MEMSHIFT_TRANSFORM_REWRITE_H

#include "Edit/Edit.h"
#include "Frontend/Parser.h"
#include "Report/Diagnostic.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <vector>

namespace memshift {

struct Rewrite {
  /// The files that change. Together they have passed the SyntaxCheck.
  std::vector<RewrittenFile> Files;
  std::vector<BufferReport> Buffers;
  std::vector<Diagnostic> Warnings;
};

/// Parses the program with the given files in place of the originals.
using SyntaxCheck =
    llvm::function_ref<std::vector<ParseError>(llvm::ArrayRef<RewrittenFile>)>;

/// The sources, for a rewrite that hands its result on to another. It is also a
/// SyntaxCheck.
class Workspace {
public:
  Workspace() = default;
  Workspace(const Workspace &) = default;
  Workspace &operator=(const Workspace &) = default;
  virtual ~Workspace() = default;

  /// Both take Changed in place of the originals.
  virtual std::vector<ParseError>
  check(llvm::ArrayRef<RewrittenFile> Changed) const = 0;
  virtual llvm::Expected<Program> load(llvm::ArrayRef<RewrittenFile> Changed,
                                       Focus Tracks) const = 0;

  std::vector<ParseError>
  operator()(llvm::ArrayRef<RewrittenFile> Changed) const {
    return check(Changed);
  }
};

/// Whether the rest of the line at Loc in Second is not in First.
bool isNewLine(const Program &First, const Program &Second, Location Loc);
/// The place in First of the line at Loc in Second, or of the nearest above it
/// that is there.
Location originalOf(const Program &First, const Program &Second, Location Loc);

/// The files of First after two rewrites. Second was loaded from the earlier
/// one's.
std::vector<RewrittenFile> layered(const Program &First,
                                   std::vector<RewrittenFile> Earlier,
                                   const Program &Second,
                                   llvm::ArrayRef<RewrittenFile> Later);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_REWRITE_H
