//===- TargetCommands.h - A target's compile commands -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_BUILD_TARGETCOMMANDS_H
#define MEMSHIFT_BUILD_TARGETCOMMANDS_H

#include "Build/StepFolder.h"
#include <vector>

namespace memshift {

/// Writes the step's database: the entries of Database that make one of
/// Objects. A source can be in several targets, with other flags in each.
llvm::Error selectCommands(const StepFolder &Step, llvm::StringRef Database,
                           llvm::ArrayRef<llvm::StringRef> Objects);

/// The name of a library of the step that the build installs, or "". CMake
/// tells that only by the scripts that it generates.
std::string findInstalledLibrary(const StepFolder &Step);

/// The compiler's command, changed to read the copies in place of the
/// originals.
llvm::Expected<std::vector<std::string>>
redirectCommand(const StepFolder &Step, llvm::ArrayRef<std::string> Command);

} // namespace memshift

#endif // MEMSHIFT_BUILD_TARGETCOMMANDS_H
