//===- SourceMap.cpp - Lines and columns ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Report/SourceMap.h"
#include "Support/Paths.h"

using namespace llvm;

namespace memshift {

SourceMap::SourceMap(ArrayRef<SourceFile> Files, StringRef WorkingFolder)
    : Files(Files) {
  for (const SourceFile &File : Files)
    Paths.push_back(displayPath(File.Path, WorkingFolder));
}

Position SourceMap::position(Location Loc) const {
  if (!Loc)
    return {};
  StringRef Text = Files[Loc.File].Text;
  StringRef Before = Text.take_front(Loc.Offset);
  // A lone CR ends a line too.
  size_t Breaks =
      Before.count('\n') + Before.count('\r') - Before.count("\r\n");
  size_t Begin = Before.find_last_of("\r\n") + 1;
  if (Begin == 0 && Before.starts_with("\xEF\xBB\xBF"))
    Begin = 3;
  return {Paths[Loc.File], static_cast<unsigned>(Breaks + 1),
          static_cast<unsigned>(Before.size() - Begin + 1),
          Text.slice(Begin, Text.find_first_of("\r\n", Begin))};
}

} // namespace memshift
