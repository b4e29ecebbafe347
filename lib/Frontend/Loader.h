//===- Loader.h - From compile jobs to one Program --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_LOADER_H
#define MEMSHIFT_FRONTEND_LOADER_H

#include "Api/Api.h"
#include "Edit/Edit.h"
#include "Frontend/Parser.h"
#include "Model/Program.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace memshift {

/// Parses the jobs and links their facts. Overlay maps real paths to text
/// that stands in for the file.
/// The error of a file that does not parse holds Clang's rendered messages.
llvm::Expected<Program>
loadProgram(llvm::ArrayRef<CompileJob> Jobs, ParseContext &Context,
            Focus Tracks, const api::Descriptions &Described,
            const llvm::StringMap<std::string> &Overlay = {});

/// The texts of Changed, by their paths.
llvm::StringMap<std::string> overlayOf(const Program &Prog,
                                       llvm::ArrayRef<RewrittenFile> Changed);

/// Parses the jobs again, with Changed in place of the originals.
std::vector<ParseError> reparse(llvm::ArrayRef<CompileJob> Jobs,
                                const Program &Prog,
                                llvm::ArrayRef<RewrittenFile> Changed,
                                ParseContext &Context);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_LOADER_H
