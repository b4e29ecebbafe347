//===- Cache.h - Compiler outputs that all programs share -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SIM_DRIVER_CACHE_H
#define MEMSHIFT_SIM_DRIVER_CACHE_H

#include "Toolchain.h"

namespace memshift::sim {

struct CachedFile {
  std::string Path;
  /// Every file that Clang read to make it.
  Arguments Inputs;

  /// Whether the macros or include folders in Opts could have changed it.
  bool isAffectedBy(const Options &Opts) const;
  /// Whether an input under Folder contains one of Macros as a word.
  bool names(const Arguments &Macros, llvm::StringRef Folder = "") const;
};

/// The names that Opts defines or undefines.
Arguments macrosOf(const Options &Opts);

/// What Clang writes when given Words, made now unless an earlier run left it.
/// Gives nothing, in silence, if it cannot be made or kept.
std::optional<CachedFile> compileOnce(const Toolchain &Tools, Arguments Words);

} // namespace memshift::sim

#endif // MEMSHIFT_SIM_DRIVER_CACHE_H
