//===- SourceMap.cpp - Lines and columns ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Report/SourceMap.h"
#include "Support/Paths.h"
#include "llvm/Support/ConvertUTF.h"

using namespace llvm;

namespace memshift {

unsigned Position::characterColumn() const {
  StringRef Before = LineText.take_front(Column - 1);
  unsigned Count = 1;
  // A byte that is not UTF-8 is a character of some other encoding.
  for (const UTF8 *At = Before.bytes_begin(); At < Before.bytes_end(); ++Count)
    At += std::max(getUTF8SequenceSize(At, Before.bytes_end()), 1U);
  return Count;
}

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
