//===- RuntimeText.h - Text that calls the runtime --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_COMMON_RUNTIMETEXT_H
#define MEMSHIFT_TRANSFORM_COMMON_RUNTIMETEXT_H

#include "Edit/Edit.h"

namespace memshift {

/// The runtime's function of that name, as C or C++ spells it.
std::string runtimeName(const Program &Prog, const Function &In,
                        llvm::StringRef Name);

/// Text, in parentheses unless any operator can take it as it is.
std::string asOperand(llvm::StringRef Text);

/// The size of Count of the elements that Pointer points to.
std::string inBytes(llvm::StringRef Count, llvm::StringRef Pointer);

/// Makes the kind of a copy "HostToDevice", "Default" or the like. Fails if the
/// source does not spell it as a constant.
bool setDirection(const Program &Prog, const Transfer &Copy,
                  llvm::StringRef Direction, const Owners &For, EditSet &Edits);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_COMMON_RUNTIMETEXT_H
