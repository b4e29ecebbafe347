//===- Toolchain.h - Where the tools and headers are ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SIM_DRIVER_TOOLCHAIN_H
#define MEMSHIFT_SIM_DRIVER_TOOLCHAIN_H

#include "Sources.h"

namespace memshift::sim {

class Toolchain {
public:
  explicit Toolchain(const char *Argv0);

  std::string clang() const;
  std::string supportFile(llvm::StringRef Name) const;
  std::string cacheFolder() const;
  bool hasHeaders(Dialect Api) const;
  llvm::Error requireHeaders(Dialect Api) const;

  /// What any source needs in order to include the runtime's headers.
  Arguments headerFlags(Dialect Api) const;
  /// What both sides of a source with device code need.
  Arguments gpuFlags(Dialect Api, const Options &Opts) const;
  Arguments linkFlags(bool UsesOpenMp) const;

private:
  std::string Support;
  std::string CudaHeaders;
  std::string HipHeaders;
};

} // namespace memshift::sim

#endif // MEMSHIFT_SIM_DRIVER_TOOLCHAIN_H
