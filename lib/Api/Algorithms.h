//===- Algorithms.h - How far the standard algorithms go --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_API_ALGORITHMS_H
#define MEMSHIFT_API_ALGORITHMS_H

#include "llvm/ADT/StringRef.h"

namespace memshift::api {

/// One letter for each leading parameter of `std::Name`, or nothing:
///
///   f, l   the first of a range, and its end
///   n      its length, in place of an end
///   m      a place in it
///   o      the first of another range, which is no longer
///   F, O   as f and o, and every element gets a value
///   .      anything else
llvm::StringRef rolesOfAlgorithm(llvm::StringRef Name, size_t Parameters);
/// The same for a method of std::vector, whose object is its last parameter.
llvm::StringRef rolesOfVectorMethod(llvm::StringRef Name, size_t Parameters);

} // namespace memshift::api

#endif // MEMSHIFT_API_ALGORITHMS_H
