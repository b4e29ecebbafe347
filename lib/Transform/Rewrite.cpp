//===- Rewrite.cpp - What a rewrite gives ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Rewrite.h"
#include "Edit/Layout.h"

using namespace llvm;

namespace memshift {

static FileId sameFile(const Program &First, const SourceFile &File) {
  return find_if(First.Files,
                 [&](const SourceFile &Original) {
                   return Original.Path == File.Path;
                 }) -
         First.Files.begin();
}

bool isNewLine(const Program &First, const Program &Second, Location Loc) {
  const SourceFile &File = Second.Files[Loc.File];
  return !StringRef(First.Files[sameFile(First, File)].Text)
              .contains(StringRef(File.Text).slice(
                  Loc.Offset, Layout(File.Text).lineEnd(Loc.Offset)));
}

Location originalOf(const Program &First, const Program &Second, Location Loc) {
  if (!Loc)
    return {};
  const StringRef New = Second.Files[Loc.File].Text;
  const FileId Id = sameFile(First, Second.Files[Loc.File]);
  const StringRef Old = First.Files[Id].Text;
  const Layout Lines(New);
  for (size_t Start = Lines.lineStart(Loc.Offset); Start > 0;
       Start = Lines.lineStart(Start - 1)) {
    const StringRef Line = New.slice(Start, Lines.nextLine(Start));
    if (Old.count(Line) == 1)
      return {Id, unsigned(Old.find(Line) +
                           std::min(Loc.Offset - Start, Line.size()))};
  }
  return {Id, 0};
}

std::vector<RewrittenFile> layered(const Program &First,
                                   std::vector<RewrittenFile> Earlier,
                                   const Program &Second,
                                   ArrayRef<RewrittenFile> Later) {
  for (const RewrittenFile &File : Later) {
    const FileId Id = sameFile(First, Second.Files[File.File]);
    erase_if(Earlier, [&](const RewrittenFile &Old) { return Old.File == Id; });
    Earlier.push_back({Id, File.Text});
  }
  std::ranges::sort(Earlier, {}, &RewrittenFile::File);
  return Earlier;
}

} // namespace memshift
