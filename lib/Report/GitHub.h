//===- GitHub.h - Findings as GitHub Actions annotations --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_REPORT_GITHUB_H
#define MEMSHIFT_REPORT_GITHUB_H

#include "Report/Diagnostic.h"
#include "Report/SourceMap.h"
#include "llvm/Support/raw_ostream.h"

namespace memshift {

/// One workflow command for each finding. The paths of Map start at the
/// repository's root.
void printAnnotations(llvm::ArrayRef<Diagnostic> Findings, const SourceMap &Map,
                      llvm::raw_ostream &OS);

} // namespace memshift

#endif // MEMSHIFT_REPORT_GITHUB_H
