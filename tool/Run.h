//===- Run.h - From the inputs to the results of a rewrite ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TOOL_RUN_H
#define MEMSHIFT_TOOL_RUN_H

#include "Options.h"
#include "Transform/Rewrite.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include <cstdint>

namespace memshift {

enum class ExitStatus : uint8_t { Done = 0, Findings = 1, Failed = 2 };

using Transform =
    llvm::function_ref<llvm::Expected<Rewrite>(const Program &, SyntaxCheck)>;

/// Loads the program, transforms it, and writes and reports the result.
llvm::Expected<ExitStatus> runRewrite(const CommonOptions &Options,
                                      Transform Apply);

} // namespace memshift

#endif // MEMSHIFT_TOOL_RUN_H
