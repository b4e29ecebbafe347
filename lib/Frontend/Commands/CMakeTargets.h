//===- CMakeTargets.h - Reads CMake's file API ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_COMMANDS_CMAKETARGETS_H
#define MEMSHIFT_FRONTEND_COMMANDS_CMAKETARGETS_H

#include "Frontend/Commands/CompileJob.h"

namespace memshift {

/// Sets the Targets of Jobs, if CMake has left a codemodel beside the database.
/// Build is that database or its folder. A reply that cannot be read is passed
/// over, since the targets can be inferred.
void assignCMakeTargets(llvm::StringRef Build,
                        llvm::MutableArrayRef<CompileJob> Jobs);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_COMMANDS_CMAKETARGETS_H
