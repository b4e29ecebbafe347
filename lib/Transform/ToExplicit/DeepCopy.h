//===- DeepCopy.h - What device work reaches, and through what --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The runtime finds the pointers in a value by its type. So each value is
// walked here by its type too, over what the pointers may point to. A pointer
// that the device loads from a place which that walk did not pass is an
// obstacle.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_DEEPCOPY_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_DEEPCOPY_H

#include "Analysis/Analysis.h"

namespace memshift {

/// One value that the device is given, with all that it leads to.
struct ArgumentClosure {
  /// A launch, a call to a library, or the CaptureOp of an iterator.
  Site At;
  /// Null for a __managed__ variable that a kernel names.
  const Operand *Given = nullptr;
  VariableId Variable = NoId;
  BufferSet Buffers;
  BufferSet Written;
  /// The device follows or stores pointers that lie in it.
  bool IsDeep = false;
  bool StoresPointers = false;
  /// All those pointers are a lambda's captures, and lead to no others.
  bool IsOnlyCaptures = false;
  /// The Members of records that those pointers are in.
  std::set<std::pair<TypeId, unsigned>> Members;
  /// For a record whose only written buffers are what some of its public fields
  /// point to, those fields.
  std::vector<std::string> WrittenFields;
};

/// A pointer that reaches the device in a Thrust iterator.
struct CapturedPointer {
  ArgumentClosure Value;
  /// The work that gets it.
  std::vector<const Op *> Users;
};

struct DeepCopies {
  /// Those that are deep or are variables. Any other is a pointer of its own.
  std::vector<ArgumentClosure> Closures;
  std::vector<CapturedPointer> CapturedPointers;
  /// What all the work does with each capture that it uses, by the lambda's
  /// type and the capture's offset.
  std::map<std::pair<TypeId, int64_t>, ArgumentClosure> Captures;
  /// The buffers that the device finds through pointers in each buffer.
  std::map<BufferId, BufferSet> Held;
  /// The buffers whose pointers the device gets by a way that no type shows.
  std::vector<std::pair<BufferSet, Cause>> Obstacles;
  /// The functions that may run on the host.
  IdSet RunByHost;
};

/// With NoPageableAccess, the device is taken not to use the host's heap.
DeepCopies findDeepCopies(Analysis &Facts, bool NoPageableAccess);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_DEEPCOPY_H
