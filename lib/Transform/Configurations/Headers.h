//===- Headers.h - Headers that only other builds include -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_HEADERS_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_HEADERS_H

#include "Frontend/Parse/Outline.h"
#include "Model/Program.h"

namespace memshift {

/// The path of the header that the file From includes as Name, or "". It is
/// looked for beside From, in the user's include folders, and beside the files
/// of the program.
std::string findHeader(const Program &Prog, llvm::StringRef Name,
                       llvm::StringRef From);

/// The outline of Text, whose Includes also list the angled ones that lie in
/// the user's include folders.
Outline outlineOf(const Program &Prog, const std::string &Text);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_HEADERS_H
