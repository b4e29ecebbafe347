//===- Source.h - Files and places in them ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_MODEL_SOURCE_H
#define MEMSHIFT_MODEL_SOURCE_H

#include "Model/Id.h"
#include <compare>
#include <string>

namespace memshift {

struct SourceFile {
  /// Absolute, with symbolic links resolved.
  std::string Path;
  /// The bytes on disk when the file was parsed.
  std::string Text;
};

/// A byte of a user's file. Places in system headers have no location.
struct Location {
  FileId File = NoId;
  unsigned Offset = 0;

  explicit operator bool() const { return File != NoId; }
  auto operator<=>(const Location &) const = default;
};

/// The bytes [Begin, End) of a user's file.
struct Span {
  FileId File = NoId;
  unsigned Begin = 0;
  unsigned End = 0;

  explicit operator bool() const { return File != NoId; }
  auto operator<=>(const Span &) const = default;

  Location begin() const { return {File, Begin}; }
  Location end() const { return {File, End}; }
  bool contains(Location Loc) const {
    return File != NoId && Loc.File == File && Begin <= Loc.Offset &&
           Loc.Offset < End;
  }
};

} // namespace memshift

#endif // MEMSHIFT_MODEL_SOURCE_H
