//===- CallContexts.h - Operations in their calling contexts ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_DATAFLOW_CALLCONTEXTS_H
#define MEMSHIFT_ANALYSIS_DATAFLOW_CALLCONTEXTS_H

#include "Analysis/Analysis.h"

namespace memshift {

/// Visits each operation that Wanted finds once for each chain of calls and
/// launches that leads to it, in the order of the text. It does not follow a
/// recursive call, and gives up if there are too many chains. Those calls go to
/// Skipped.
void forEachContext(
    Analysis &Facts, MayExecute &Wanted,
    llvm::function_ref<void(const ContextPoint &)> Visit,
    llvm::function_ref<void(const Site &)> Skipped = [](const Site &) {});

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_DATAFLOW_CALLCONTEXTS_H
