//===- Sarif.h - Findings as SARIF 2.1.0 ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_REPORT_SARIF_H
#define MEMSHIFT_REPORT_SARIF_H

#include "Report/Diagnostic.h"
#include "Report/SourceMap.h"
#include "llvm/Support/raw_ostream.h"

namespace memshift {

/// Rules are those that ran. The paths of Map start at the repository's root.
void printSarif(llvm::ArrayRef<Diagnostic> Findings,
                llvm::ArrayRef<RuleText> Rules, llvm::StringRef ToolVersion,
                const SourceMap &Map, llvm::raw_ostream &OS);

} // namespace memshift

#endif // MEMSHIFT_REPORT_SARIF_H
