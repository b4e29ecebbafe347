//===- Loader.h - From compile jobs to one Program --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_LOADER_H
#define MEMSHIFT_FRONTEND_LOADER_H

#include "Api/Api.h"
#include "Edit/Edit.h"
#include "Frontend/Parse/Parser.h"
#include "Model/Program.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace memshift {

/// The error of files that do not parse. It prints as Clang's messages.
struct ParseFailure : llvm::ErrorInfo<ParseFailure> {
  explicit ParseFailure(ParseResult Parsed) : Parsed(std::move(Parsed)) {}

  void log(llvm::raw_ostream &OS) const override { OS << Parsed.Rendered; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  static char ID;
  ParseResult Parsed;
};

/// Clang's first error in a Failure of loadProgram. Any other has no place.
ParseError firstError(llvm::Error Failure);

/// How sources are read: the members of Program that have these names.
struct View {
  TrackedMemory Tracks = TrackedMemory::Managed;
  bool IsConverted = false;
};

/// Parses the jobs and links their facts. Overlay maps real paths to rewritten
/// text that stands in for the file.
llvm::Expected<Program>
loadProgram(llvm::ArrayRef<CompileJob> Jobs, ParseContext &Context, View Wanted,
            const api::Descriptions &Described,
            const llvm::StringMap<std::string> &Overlay = {});

/// The texts of Changed, by their paths.
llvm::StringMap<std::string> overlayOf(const Program &Prog,
                                       llvm::ArrayRef<RewrittenFile> Changed);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_LOADER_H
