//===- Serialize.h - Facts as bytes -----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_MODEL_SERIALIZE_H
#define MEMSHIFT_MODEL_SERIALIZE_H

#include "Model/Program.h"

namespace memshift {

/// Only the same build of this program can read the bytes. Root is the folder
/// of the project.
std::string serialize(const Program &Prog, llvm::StringRef Root);

/// If the project has moved to another Root, so do the paths in the facts.
/// Gives nothing if Bytes end too soon or too late.
std::optional<Program> deserialize(llvm::StringRef Bytes, llvm::StringRef Root);

} // namespace memshift

#endif // MEMSHIFT_MODEL_SERIALIZE_H
