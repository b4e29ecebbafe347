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
} // namespace clang

namespace memshift::lowering {

/// See Function::ArgumentTests.
std::vector<std::string> argumentTestsOf(const clang::FunctionDecl *Decl);

} // namespace memshift::lowering

#endif // MEMSHIFT_FRONTEND_LOWERING_TEMPLATEARGUMENTS_H
