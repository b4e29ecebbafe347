//===- SourceList.h - Which files make up the program -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_COMMANDS_SOURCELIST_H
#define MEMSHIFT_FRONTEND_COMMANDS_SOURCELIST_H

#include "Frontend/Commands/CompileJob.h"
#include "Frontend/Commands/CompilerFlags.h"
#include "Frontend/Commands/SourceScan.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <optional>
#include <string>
#include <vector>

namespace memshift {

/// A file to compile, before anything is known of its contents.
struct SourceEntry {
  /// Absolute. Only the last component can be a symbolic link.
  std::string Path;
  std::string Directory;
  CompilerFlags Flags;
  std::vector<std::string> LastIncludes;
  /// Found in a folder, so it may be a part that another source includes.
  bool Discovered = false;
  std::vector<std::string> Outputs;
};

/// The files that the command line names, the sources in its folders, or the
/// entries of compile_commands.json. Each file comes once, or once for each
/// way in which the commands define the macros that it names. A file that is
/// named need not be on disk if the editor has it.
llvm::Expected<std::vector<SourceEntry>>
listSources(const Inputs &Given, const ParseContext &Context);

/// The scan of each entry. They are of no use if Context is cancelled.
std::vector<SourceScan> scanSources(llvm::ArrayRef<SourceEntry> Entries,
                                    ParseContext &Context, FileCache &Files);

/// The language that the extension suggests, if it is that of a source file.
std::optional<Language> languageOfName(llvm::StringRef Path);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_COMMANDS_SOURCELIST_H
