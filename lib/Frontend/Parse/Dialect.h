//===- Dialect.h - Repairs of what only nvcc accepts ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_PARSE_DIALECT_H
#define MEMSHIFT_FRONTEND_PARSE_DIALECT_H

#include <string>

namespace memshift {

// Each repair keeps the length of the text and the place of every other token.
// Only Clang sees the result.

/// Joins the chevrons of launches such as `kernel << <1, 32 >> > ()`, which
/// editors that do not know CUDA leave behind.
void joinChevrons(std::string &Text);

/// Puts the comma that nvcc does without between the operands of `asm`, as in
/// `"r"(a) "l"(b)`.
void separateOperands(std::string &Text);

/// Makes the __shared__ variable whose name is at Offset a static device one.
/// nvcc only warns of a shared object that has a constructor, while Clang drops
/// it and every statement that uses it. Returns false if none is spelled there.
bool makeSharedVariableStatic(std::string &Text, unsigned Offset);

/// Blanks the list in `int counts[n] = {0};`, which Clang allows no
/// variable-length array. Offset is that of the bound. Returns false unless the
/// list holds only numbers.
bool dropLiteralInitializer(std::string &Text, unsigned Offset);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_PARSE_DIALECT_H
