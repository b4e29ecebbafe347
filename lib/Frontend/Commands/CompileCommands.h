//===- CompileCommands.h - Reads compile_commands.json ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_COMMANDS_COMPILECOMMANDS_H
#define MEMSHIFT_FRONTEND_COMMANDS_COMPILECOMMANDS_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <string>
#include <vector>

namespace memshift {

struct CompileCommand {
  /// Both absolute.
  std::string File;
  std::string Directory;
  /// The compiler, less any launcher such as ccache.
  std::string Driver;
  std::vector<std::string> Arguments;

  /// The real path that follows -o, or "".
  std::string output() const;
};

/// Path is the database or its folder. Clang's reader is not used because it
/// rejects keys that it does not know, and its errors have no place.
llvm::Expected<std::vector<CompileCommand>>
readCompileCommands(llvm::StringRef Path);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_COMMANDS_COMPILECOMMANDS_H
