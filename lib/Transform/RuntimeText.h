//===- RuntimeText.h - Text that calls the runtime --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_RUNTIMETEXT_H
#define MEMSHIFT_TRANSFORM_RUNTIMETEXT_H

#include "Model/Program.h"

namespace memshift {

/// The runtime's function of that name, as C or C++ spells it.
std::string runtimeName(const Program &Prog, const Function &In,
                        llvm::StringRef Name);

/// The size of Count of the elements that Pointer points to.
std::string inBytes(llvm::StringRef Count, llvm::StringRef Pointer);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_RUNTIMETEXT_H
