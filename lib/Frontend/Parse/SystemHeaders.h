//===- SystemHeaders.h - The border of the user's code ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_PARSE_SYSTEMHEADERS_H
#define MEMSHIFT_FRONTEND_PARSE_SYSTEMHEADERS_H

#include <string>
#include <vector>

namespace clang {
class Preprocessor;
class SourceManager;
} // namespace clang

namespace memshift {

/// Makes the headers of a toolkit and of the runtime system headers however
/// they are reached, and hides nvcc's macros from system headers. The user's
/// `#ifdef __NVCC__` must hold as it does in the real build, but a library's
/// would lead to code that only nvcc can parse.
///
/// Other listeners must ask the SourceManager whether a file is a system
/// header: the kind that FileChanged is given predates this.
void watchSystemHeaders(clang::Preprocessor &PP);

/// The arguments under which the user's files find the macros of that GCC in
/// place of Clang's. System headers still find Clang's.
std::vector<std::string> poseAsGcc(unsigned Version, bool IsCxx);
/// Takes those out again. Returns whether there were any.
bool stopPosing(std::vector<std::string> &Arguments);
/// Whether the user's files that SM has read may tell the two apart.
bool mayTestCompiler(const clang::SourceManager &SM);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_PARSE_SYSTEMHEADERS_H
