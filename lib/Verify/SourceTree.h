//===- SourceTree.h - The user's files, with some replaced ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A build reads more than memshift does: objects, options files, the headers of
// other #if branches. So the tree stands for the whole file system. The folders
// that lead to the program are made anew, the program's files are copies, and
// all else is a link to the original. Relative paths in flags then keep their
// meaning.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_VERIFY_SOURCETREE_H
#define MEMSHIFT_VERIFY_SOURCETREE_H

#include "Model/Source.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace memshift {

/// Fills Root, which stands for "/". Folders are made anew too.
llvm::Error makeSourceTree(llvm::StringRef Root,
                           llvm::ArrayRef<SourceFile> Files,
                           llvm::ArrayRef<std::string> Folders);

} // namespace memshift

#endif // MEMSHIFT_VERIFY_SOURCETREE_H
