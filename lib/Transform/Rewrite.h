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

/// Runs Next on what Files make of Prog, for the allocations that they have
/// changed, and adds its edits to Files. Gives its warnings, at places in Prog.
llvm::Expected<std::vector<Diagnostic>> rewriteAgain(
    const Program &Prog, std::vector<RewrittenFile> &Files,
    const Workspace &Sources, Focus Tracks,
    llvm::function_ref<llvm::Expected<Rewrite>(const Program &, SyntaxCheck,
                                               AllocationFilter)>
        Next);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_REWRITE_H
