//===- SourceMap.cpp - Lines and columns ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Report/SourceMap.h"
#include "Support/Paths.h"
#include "Support/TextFile.h"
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
    : Files(Files), LineStarts(Files.size()) {
  for (const SourceFile &File : Files)
    Paths.push_back(displayPath(File.Path, WorkingFolder));
}

static std::vector<unsigned> findLineStarts(StringRef Text) {
  std::vector<unsigned> Starts = {0};
  // A lone CR ends a line too.
  for (const auto [At, C] : enumerate(Text))
    if (C == '\n' || (C == '\r' && !Text.substr(At).starts_with("\r\n")))
      Starts.push_back(At + 1);
  return Starts;
}

Position SourceMap::position(Location Loc) const {
  if (!Loc)
    return {};
  StringRef Text = Files[Loc.File].Text;
  std::vector<unsigned> &Starts = LineStarts[Loc.File];
  if (Starts.empty())
    Starts = findLineStarts(Text);
  const unsigned Offset = std::min<size_t>(Loc.Offset, Text.size());
  const unsigned Line = upper_bound(Starts, Offset) - Starts.begin();
  unsigned Begin = Starts[Line - 1];
  if (Begin == 0 && Text.take_front(Offset).starts_with(ByteOrderMark))
    Begin = 3;
  return {Paths[Loc.File], Line, Offset - Begin + 1,
          Text.slice(Begin, Text.find_first_of("\r\n", Begin))};
}

} // namespace memshift
