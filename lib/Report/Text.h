//===- Text.h - Messages for people -----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_REPORT_TEXT_H
#define MEMSHIFT_REPORT_TEXT_H

#include "Report/Diagnostic.h"
#include "Report/SourceMap.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"

namespace memshift {

// Each prints in colour if the stream has colours enabled.

/// In Clang's form, sorted, with the source line and a caret.
void printWarnings(llvm::ArrayRef<Diagnostic> Warnings, const SourceMap &Map,
                   llvm::raw_ostream &OS);

/// What a rewrite does to a buffer: "convert" and "converted".
struct Verb {
  llvm::StringRef Infinitive;
  llvm::StringRef Participle;
};

/// One line that counts the verdicts.
void printSummary(llvm::ArrayRef<BufferReport> Buffers, Verb Action,
                  llvm::raw_ostream &OS);

/// One line that counts the findings.
void printSummary(size_t Reported, const Tally &Counts, llvm::raw_ostream &OS);

/// One line on the finding with the most bytes at stake, if several have some.
void printCostliest(llvm::ArrayRef<Diagnostic> Findings, const SourceMap &Map,
                    llvm::raw_ostream &OS);

/// One line for each.
void printRuleList(llvm::ArrayRef<RuleText> Rules, llvm::raw_ostream &OS);
void printRule(const RuleText &Rule, llvm::raw_ostream &OS);

void printNote(llvm::StringRef Message, llvm::raw_ostream &OS);

/// Why the run ended, with paths under WorkingFolder given from there.
void printFailure(llvm::StringRef Message, llvm::StringRef WorkingFolder,
                  llvm::raw_ostream &OS);

/// Errors are Clang's for the file at Path, which the command goes on without.
void printUnreadFile(llvm::StringRef Path, llvm::StringRef Errors,
                     llvm::StringRef WorkingFolder, llvm::raw_ostream &OS);

/// Without colours, the bytes of Diff as they are.
void printDiff(llvm::StringRef Diff, llvm::raw_ostream &OS);

/// Tells of each file that a killed run has left.
void printScratchFiles(llvm::ArrayRef<std::string> Paths,
                       llvm::StringRef WorkingFolder, llvm::raw_ostream &OS);

} // namespace memshift

#endif // MEMSHIFT_REPORT_TEXT_H
