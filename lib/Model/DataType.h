//===- DataType.h - Where the pointers are in a type ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_MODEL_DATATYPE_H
#define MEMSHIFT_MODEL_DATATYPE_H

#include "Model/Source.h"
#include <cstdint>
#include <vector>

namespace memshift {

struct DataType {
  enum Kind : uint8_t {
    Pointer,
    Record,
    /// Its Members are its captures, each of which has a CaptureOp.
    Lambda,
    /// A Thrust iterator, which gets its pointers by a CaptureOp.
    OpaqueWrapper,
  };
  struct Member {
    /// How the record's own methods can name it.
    std::string Text;
    int64_t Offset = 0;
    TypeId Type = NoId;
    /// Whether other code can name it as one pointer, with `.` and Text.
    bool IsPublicPointer = false;
  };

  Kind K = Pointer;
  /// The same in every translation unit.
  std::string Name;
  TypeId Pointee = NoId;
  /// The fields and bases that hold pointers.
  std::vector<Member> Members;
  /// A record's braces and what is between them.
  Span Body;
  /// Set if the runtime cannot be told the Members. Completes "it is held by".
  std::string Obstacle;
  /// For a record with no name of its own, the one that a typedef gives it.
  std::string Alias;
  /// For a pointer to a class that its unit only declares, that class's Name.
  /// The linker sets Pointee if another unit defines it.
  std::string IncompletePointee;
};

} // namespace memshift

#endif // MEMSHIFT_MODEL_DATATYPE_H
