//===- Writer.h - Writes all files or none ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_EDIT_WRITER_H
#define MEMSHIFT_EDIT_WRITER_H

#include "Edit/Edit.h"
#include "Model/Source.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <string>
#include <vector>

namespace memshift {

/// Replaces the changed files, keeping their permissions, access control lists,
/// owners and links. Fails, with every file as it was, if one is read-only or
/// cannot be written, or if any of Files is no longer what was parsed. After a
/// kill, the files are all old or all new, or there is a script that puts them
/// back.
llvm::Error writeInPlace(llvm::ArrayRef<SourceFile> Files,
                         llvm::ArrayRef<RewrittenFile> Changed);

/// The hidden copies that a killed run has left beside Files.
std::vector<std::string> findScratchFiles(llvm::ArrayRef<SourceFile> Files);

/// Writes all of Files into Folder, each at its path from their common root.
/// Aliases are the symbolic links by which some were reached; they become links
/// in Folder. Fails, with every file as it was, if an input would be replaced.
llvm::Error writeTree(llvm::ArrayRef<SourceFile> Files,
                      llvm::ArrayRef<RewrittenFile> Changed,
                      llvm::ArrayRef<std::string> Aliases,
                      llvm::StringRef Folder);

/// Writes Text to Path, all or none of it. So that a slip on the command line
/// costs no source file, it replaces only an empty file or one that holds Mark.
llvm::Error writeReport(llvm::StringRef Path, llvm::StringRef Text,
                        llvm::StringRef Mark);

} // namespace memshift

#endif // MEMSHIFT_EDIT_WRITER_H
