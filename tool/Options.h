//===- Options.h - The command line -----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TOOL_OPTIONS_H
#define MEMSHIFT_TOOL_OPTIONS_H

#include "Frontend/CompileJob.h"
#include "Transform/ToExplicit/ToExplicit.h"
#include "llvm/Support/Error.h"
#include <cstdint>

namespace memshift {

enum class Format : uint8_t { Text, Json };

/// What all commands share.
struct CommonOptions {
  Inputs Given;
  bool InPlace = false;
  bool Strict = false;
  bool DumpModel = false;
  Format Output = Format::Text;
  /// 0 for one a core.
  unsigned Threads = 0;
};

struct Options {
  CommonOptions Common;
  ToExplicitOptions ToExplicit;
};

/// Does not return after --help or --version.
llvm::Expected<Options> parseCommandLine(int Argc, const char *const *Argv);

} // namespace memshift

#endif // MEMSHIFT_TOOL_OPTIONS_H
