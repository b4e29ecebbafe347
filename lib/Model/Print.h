//===- Print.h - Parts of the model as text ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_MODEL_PRINT_H
#define MEMSHIFT_MODEL_PRINT_H

#include "Model/Program.h"

namespace memshift {

/// In the notation of --dump-model.
void print(const Program &Prog, const Expr *E, llvm::raw_ostream &OS);

} // namespace memshift

#endif // MEMSHIFT_MODEL_PRINT_H
