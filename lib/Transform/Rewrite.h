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

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_REWRITE_H
