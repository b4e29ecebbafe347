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

/// A source's `#include <memshift/runtime.h>`.
struct RuntimeInclude {
  std::string Header;
  /// The macros that the program defines or undefines before it.
  Arguments EarlierMacros;
};

struct Source {
  std::string Path;
  Language Kind = Language::Cxx;
  Dialect Api = Dialect::Cuda;
  /// New contents for the files, included ones too, that Clang cannot lex.
  std::map<std::string, std::string> Repairs;
  /// Set if only those macros could make the header mean something else here
  /// than at the start of the file.
  std::optional<RuntimeInclude> Runtime;
};

llvm::Expected<std::vector<Source>> readSources(const Options &Opts);

/// Defines the macros by which the repaired files tell their compiler.
Arguments compilerMacros(const Source &S);

} // namespace memshift::sim

#endif // MEMSHIFT_SIM_DRIVER_SOURCES_H
