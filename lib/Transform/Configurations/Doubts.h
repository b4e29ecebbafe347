//===- Doubts.h - What tokens leave open ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_DOUBTS_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_DOUBTS_H

#include "Transform/Configurations/CallEffects.h"
#include "llvm/ADT/StringSet.h"

namespace memshift {

/// Tokens do not tell which operator an expression calls, what a class's
/// members are, or what an unread header declares. A parse of the other build
/// does. Where there is none, these doubts count against the branch.
class Doubts {
public:
  Doubts(Analysis &Facts, const Outlines &Sources, const NameIndex &Names,
         CallEffects &Calls);

  /// The buffers that V may affect, although its tokens do not show it.
  BufferSet about(const Variant &V);
  /// Whether V may call a library that sets the device or queues work.
  bool callsUnknownLibrary(const Variant &V) const;

private:
  void addLibrariesOf(FileId File, unsigned Index);
  bool includesLibrary(const OtherBuild &Build) const;
  bool isDeviceCode(const Variant &V) const;
  BufferSet byOperators(const Variant &V);
  BufferSet byAllocators(const Variant &V) const;
  BufferSet byOtherClass(const Variant &V) const;
  BufferSet byLostBodies(const Variant &V) const;
  BufferSet byOutput(const Variant &V) const;

  Analysis &Facts;
  const Outlines &Sources;
  const NameIndex &Names;
  CallEffects &Calls;
  /// The names in the conditions under which an unknown library's header is
  /// included. It holds "" if this build includes one.
  llvm::StringSet<> LeadToLibrary;
  /// The functions that inactive branches declare without a body, and those
  /// that are opaque to this build.
  llvm::StringSet<> Opaque;
};

/// Whether S calls Callee outside all of its #ifs.
bool callsInEachBuild(const PointsTo &Pointers, const Stmt &S,
                      FunctionId Callee);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_DOUBTS_H
