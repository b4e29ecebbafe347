//===- UnusedMembers.h - Methods that no code has instantiated --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_LOWERING_UNUSEDMEMBERS_H
#define MEMSHIFT_FRONTEND_LOWERING_UNUSEDMEMBERS_H

namespace clang {
class Sema;
} // namespace clang

namespace memshift::lowering {

class SourceMap;

/// A class template's method has no body until it is called, so a rewrite would
/// miss it. This instantiates such methods in the user's classes that have a
/// pointer field. One that does not compile is marked invalid, in silence.
void instantiateUnusedMembers(clang::Sema &S, const SourceMap &Sources);

} // namespace memshift::lowering

#endif // MEMSHIFT_FRONTEND_LOWERING_UNUSEDMEMBERS_H
