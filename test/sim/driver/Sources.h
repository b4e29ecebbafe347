//===- Sources.h - What the text of a source reveals ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SIM_DRIVER_SOURCES_H
#define MEMSHIFT_SIM_DRIVER_SOURCES_H

#include "Options.h"

#include <map>

namespace memshift::sim {

enum class Language : std::uint8_t { C, Cxx, Gpu };

struct Source {
  std::string Path;
  Language Kind = Language::Cxx;
  Dialect Api = Dialect::Cuda;
  /// New contents for the files, included ones too, that Clang cannot lex.
  std::map<std::string, std::string> Repairs;
};

llvm::Expected<std::vector<Source>> readSources(const Options &Opts);

/// Defines the macros by which the repaired files tell their compiler.
Arguments compilerMacros(const Source &S);

} // namespace memshift::sim

#endif // MEMSHIFT_SIM_DRIVER_SOURCES_H
