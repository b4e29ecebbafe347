//===- SourceMap.h - Lines and columns --------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_REPORT_SOURCEMAP_H
#define MEMSHIFT_REPORT_SOURCEMAP_H

#include "Model/Source.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"
#include <string>
#include <tuple>
#include <vector>

namespace memshift {

/// A location as the user reads it. All is empty or zero if there is none.
struct Position {
  std::string Path;
  /// Both count from 1. As in Clang, the column counts bytes.
  unsigned Line = 0;
  unsigned Column = 0;
  /// Without its line end.
  llvm::StringRef LineText;

  /// The column in Unicode characters.
  unsigned characterColumn() const;
};

class SourceMap {
public:
  /// Paths that lie under WorkingFolder are given from there.
  SourceMap(llvm::ArrayRef<SourceFile> Files, llvm::StringRef WorkingFolder);

  Position position(Location Loc) const;

  /// Items by path and then by place, so that the order in which the files were
  /// parsed does not show.
  template <typename T>
  std::vector<const T *> sorted(llvm::ArrayRef<T> Items) const {
    std::vector<const T *> Order;
    Order.reserve(Items.size());
    for (const T &Item : Items)
      Order.push_back(&Item);
    llvm::sort(Order, [&](const T *A, const T *B) {
      return std::tuple(path(A->Loc), A->Loc.Offset, A) <
             std::tuple(path(B->Loc), B->Loc.Offset, B);
    });
    return Order;
  }

private:
  llvm::StringRef path(Location Loc) const {
    return Loc ? llvm::StringRef(Paths[Loc.File]) : llvm::StringRef();
  }

  llvm::ArrayRef<SourceFile> Files;
  std::vector<std::string> Paths;
  /// For each file, filled when first needed.
  mutable std::vector<std::vector<unsigned>> LineStarts;
};

} // namespace memshift

#endif // MEMSHIFT_REPORT_SOURCEMAP_H
