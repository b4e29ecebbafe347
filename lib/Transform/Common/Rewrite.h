//===- Rewrite.h - What every transform returns -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_COMMON_REWRITE_H
#define MEMSHIFT_TRANSFORM_COMMON_REWRITE_H

#include "Edit/Edit.h"
#include "Frontend/Loader.h"
#include "Report/Diagnostic.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <vector>

namespace memshift {

/// What every rewrite takes.
struct RewriteOptions {
  /// The result must need no memshift header.
  bool NoRuntime = false;
  bool WholeProgram = false;
  /// Spare a buffer that an inactive #if branch uses.
  bool Strict = false;
  /// Buffers, as NAME or FILE:LINE.
  std::vector<std::string> Only;
  std::vector<std::string> Skip;
};

/// Chooses further among the buffers, by where they are allocated. Null takes
/// all.
using AllocationFilter = llvm::function_ref<bool(Location)>;

struct Rewrite {
  /// The files that change. Together they have passed the EditValidator.
  std::vector<RewrittenFile> Files;
  std::vector<BufferReport> Buffers;
  std::vector<Diagnostic> Warnings;
  /// The edits that made Files. Empty after rewriteAgain.
  std::vector<EditSet::Placed> Edits;
};

/// Parses and lowers the program with the given files in place of the
/// originals. Fails as loadProgram does.
using ProgramLoader = llvm::function_ref<llvm::Expected<Program>(
    llvm::ArrayRef<RewrittenFile>, View)>;

/// Composes two rewrites. First is one of Prog, and its files were lowered to
/// Second. Next rewrites Second, and is given a filter for the allocations that
/// First wrote. Its edits go into First.Files, and its warnings are returned
/// with places in Prog.
llvm::Expected<std::vector<Diagnostic>> rewriteAgain(
    const Program &Prog, Rewrite &First, const Program &Second,
    ProgramLoader Load,
    llvm::function_ref<llvm::Expected<Rewrite>(ProgramLoader, AllocationFilter)>
        Next);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_COMMON_REWRITE_H
