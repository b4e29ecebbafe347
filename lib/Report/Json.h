//===- Json.h - Results for programs ----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_REPORT_JSON_H
#define MEMSHIFT_REPORT_JSON_H

#include "Edit/Diff.h"
#include "Report/Diagnostic.h"
#include "Report/SourceMap.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/raw_ostream.h"
#include <optional>

namespace memshift {

/// Prints the object that docs/usage.md describes.
void printJson(llvm::ArrayRef<BufferReport> Buffers,
               llvm::ArrayRef<Diagnostic> Warnings,
               const std::optional<Patch> &Diff, const SourceMap &Map,
               llvm::raw_ostream &OS);

/// Prints the object that docs/lint.md describes.
void printFindingsJson(llvm::ArrayRef<Diagnostic> Findings, const Tally &Counts,
                       const SourceMap &Map, llvm::raw_ostream &OS);

void printRulesJson(llvm::ArrayRef<RuleText> Rules, llvm::raw_ostream &OS);

/// JSON holds only Unicode, while sources and paths can hold any bytes.
std::string asUnicode(llvm::StringRef Text);

} // namespace memshift

#endif // MEMSHIFT_REPORT_JSON_H
