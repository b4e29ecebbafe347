//===- Mentions.h - Whether unparsed code only reads a name -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_MENTIONS_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_MENTIONS_H

#include "Frontend/Parse/Outline.h"
#include "Transform/Configurations/NameIndex.h"

namespace memshift {

/// Whether a value can end in Word.
bool isOperand(llvm::StringRef Word);
/// Whether the name at At is an operand, a condition or a copied value. Any
/// other mention may change it.
bool isPlainlyRead(const NameIndex &Names, Location Loc, TokenRange Code,
                   size_t At);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_MENTIONS_H
