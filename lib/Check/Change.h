//===- Change.h - A program before and after its edits ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_CHECK_CHANGE_H
#define MEMSHIFT_CHECK_CHANGE_H

#include "Edit/Edit.h"

namespace memshift::check {

/// Two programs, each lowered from its own text, and the map between their
/// places. They share no ids, not even those of files.
class Change {
public:
  Change(const Program &Before, const Program &After,
         llvm::ArrayRef<EditSet::Placed> Edits);

  /// Where the text at Old is in After, or what replaced it.
  Location after(Location Old) const;
  /// Where the text at New was in Before. For an edit's own text, the place of
  /// that edit. Unset in a file that Before lacks.
  Location before(Location New) const;
  /// The edit that wrote the text at New, or null if that text is the user's.
  const EditSet::Placed *editThatWrote(Location New) const;
  /// The edit that replaced or removed the text at Old, or null.
  const EditSet::Placed *editThatReplaced(Location Old) const;

  const Program &Before;
  const Program &After;
  /// In the order of the text.
  llvm::ArrayRef<EditSet::Placed> Edits;

private:
  /// The last edit that starts at or before the place, in its file, or null.
  const EditSet::Placed *lastEditUpToOld(Location Old) const;
  const EditSet::Placed *lastEditUpToNew(Location New) const;

  /// By the id of a file in the other program. NoId if there is none.
  std::vector<FileId> FileInAfter;
  std::vector<FileId> FileInBefore;
};

/// A reason not to keep the edits.
struct Fault {
  /// In Before.
  Location Loc;
  /// Completes "it ...", of a buffer.
  std::string Reason;
  /// The buffers at fault, as variables of Before. If none of them owns an
  /// edit, the owners of the edit that is nearest to Loc are at fault.
  Owners Buffers;
  /// False for what planners leave to the checker to find.
  bool IsPlannerBug = true;
};

} // namespace memshift::check

#endif // MEMSHIFT_CHECK_CHANGE_H
