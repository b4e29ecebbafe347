//===- Change.cpp - A program before and after its edits ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Check/Change.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace memshift::check {

Change::Change(const Program &Before, const Program &After,
               ArrayRef<EditSet::Placed> Edits)
    : Before(Before), After(After), Edits(Edits),
      FileInAfter(Before.Files.size(), NoId),
      FileInBefore(After.Files.size(), NoId) {
  StringMap<FileId> ByPath;
  for (const auto [Id, File] : enumerate(Before.Files))
    ByPath[File.Path] = Id;
  for (const auto [Id, File] : enumerate(After.Files))
    if (const auto Found = ByPath.find(File.Path); Found != ByPath.end()) {
      FileInBefore[Id] = Found->second;
      FileInAfter[Found->second] = Id;
    }
}

const EditSet::Placed *Change::lastEditUpToOld(Location Old) const {
  const auto *const Next =
      std::ranges::upper_bound(Edits, Old, {}, &EditSet::Placed::Old);
  return Next != Edits.begin() && Next[-1].Old.File == Old.File ? &Next[-1]
                                                                : nullptr;
}

const EditSet::Placed *Change::lastEditUpToNew(Location New) const {
  const FileId File = New ? FileInBefore[New.File] : NoId;
  const auto *const Next = std::ranges::upper_bound(
      Edits, Location{File, New.Offset}, {}, [](const EditSet::Placed &Edit) {
        return Location{Edit.Old.File, Edit.Begin};
      });
  return Next != Edits.begin() && Next[-1].Old.File == File ? &Next[-1]
                                                            : nullptr;
}

Location Change::after(Location Old) const {
  if (!Old || FileInAfter[Old.File] == NoId)
    return {};
  Location New{FileInAfter[Old.File], Old.Offset};
  if (const EditSet::Placed *Edit = lastEditUpToOld(Old))
    New.Offset = Old.Offset < Edit->OldEnd
                     ? Edit->Begin
                     : Edit->End + (Old.Offset - Edit->OldEnd);
  return New;
}

Location Change::before(Location New) const {
  if (!New || FileInBefore[New.File] == NoId)
    return {};
  Location Old{FileInBefore[New.File], New.Offset};
  if (const EditSet::Placed *Edit = lastEditUpToNew(New))
    Old.Offset = New.Offset < Edit->End
                     ? Edit->Old.Offset
                     : Edit->OldEnd + (New.Offset - Edit->End);
  return Old;
}

const EditSet::Placed *Change::editThatWrote(Location New) const {
  const EditSet::Placed *Edit = lastEditUpToNew(New);
  return Edit && New.Offset < Edit->End ? Edit : nullptr;
}

const EditSet::Placed *Change::editThatReplaced(Location Old) const {
  const EditSet::Placed *Edit = lastEditUpToOld(Old);
  return Edit && Old.Offset < Edit->OldEnd ? Edit : nullptr;
}

} // namespace memshift::check
