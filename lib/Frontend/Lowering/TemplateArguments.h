//===- TemplateArguments.h - Telling instantiations apart -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_LOWERING_TEMPLATEARGUMENTS_H
#define MEMSHIFT_FRONTEND_LOWERING_TEMPLATEARGUMENTS_H

#include <string>
#include <vector>

namespace clang {
class FunctionDecl;
class ParmVarDecl;
} // namespace clang

namespace memshift::lowering {

/// See Function::ArgumentTests.
std::vector<std::string> argumentTestsOf(const clang::FunctionDecl *Decl);

/// Whether Parameter of Decl is one of several that `Args... args` stands for.
/// No text can name it alone.
bool isFromPack(const clang::ParmVarDecl *Parameter,
                const clang::FunctionDecl *Decl);

} // namespace memshift::lowering

#endif // MEMSHIFT_FRONTEND_LOWERING_TEMPLATEARGUMENTS_H
