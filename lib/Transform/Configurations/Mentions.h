//===- Mentions.h - The names that unparsed code may change -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_MENTIONS_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_MENTIONS_H

#include "Frontend/Parse/Outline.h"
#include "Transform/Configurations/NameIndex.h"
#include "llvm/ADT/BitVector.h"

namespace memshift {

/// Marks the tokens of Code, at Loc, whose variables it may change, now or
/// through an alias that it makes. A small grammar recognises the expressions
/// that only read. Every name in anything else is marked.
llvm::BitVector findChangedNames(const NameIndex &Names, Location Loc,
                                 TokenRange Code);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_MENTIONS_H
