//===- Lowering.h - From Clang's AST to the model ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_LOWERING_LOWERING_H
#define MEMSHIFT_FRONTEND_LOWERING_LOWERING_H

#include "Api/Api.h"
#include "Frontend/Parse/Parser.h"
#include "Model/Program.h"

namespace memshift {

/// What one parse of one file gives.
struct UnitFacts {
  Program Facts;
  /// Set if the file must be parsed for the device as well.
  bool DependsOnSide = false;
  /// These two and Facts.IsConverted are given to the parse.
  FileCache *Files = nullptr;
  const api::Descriptions *Described = nullptr;
};

/// Makes the consumer that fills Out. UnitPath sets what is private to the unit
/// apart from that of others, in both passes alike.
std::unique_ptr<clang::ASTConsumer> makeLowering(clang::CompilerInstance &CI,
                                                 const ParseLog &Log,
                                                 llvm::StringRef UnitPath,
                                                 Pass Side, UnitFacts &Out);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_LOWERING_LOWERING_H
