//===- Sides.h - Code that differs between host and device ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_PARSE_SIDES_H
#define MEMSHIFT_FRONTEND_PARSE_SIDES_H

namespace clang {
class Preprocessor;
} // namespace clang

namespace memshift {

/// Whether the unit that PP has read may be another for the device. The headers
/// of the toolkit and of Clang do not count: what they do is in the table of
/// known calls.
bool dependsOnSide(const clang::Preprocessor &PP);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_PARSE_SIDES_H
