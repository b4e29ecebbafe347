//===- Options.h - nvcc's command line --------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SIM_DRIVER_OPTIONS_H
#define MEMSHIFT_SIM_DRIVER_OPTIONS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace memshift::sim {

using Arguments = std::vector<std::string>;

enum class Dialect : std::uint8_t { Cuda, Hip };

struct Options {
  Arguments Sources;
  /// Objects and libraries.
  Arguments LinkInputs;
  Arguments IncludeFolders;
  /// System headers that may be read before each CUDA or HIP source.
  Arguments LibraryHeaders;
  /// In Clang's spelling, for every source.
  Arguments CompileFlags;
  /// From `-Xcompiler`, so not for device code.
  Arguments HostFlags;
  Arguments LinkFlags;
  std::string Output;
  std::string CxxStandard = "c++17";
  std::string CStandard;
  /// From `-x`.
  std::string Language;
  std::optional<Dialect> ChosenDialect;
  /// Those of -arch and -gencode, such as 75.
  std::set<unsigned> Architectures;
  bool CompileOnly = false;
  bool Shared = false;
  bool Relocatable = false;
  bool PerThreadStream = false;
  bool Verbose = false;
  bool Help = false;

  /// The one whose code runs.
  unsigned architecture() const;
};

llvm::Expected<Options> parseOptions(llvm::ArrayRef<const char *> Words);

} // namespace memshift::sim

#endif // MEMSHIFT_SIM_DRIVER_OPTIONS_H
