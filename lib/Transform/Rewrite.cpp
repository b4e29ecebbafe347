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

/// Whether the rest of the line at Loc in Second is not in First.
static bool isNewLine(const Program &First, const Program &Second,
                      Location Loc) {
  const SourceFile &File = Second.Files[Loc.File];
  return !StringRef(First.Files[sameFile(First, File)].Text)
              .contains(StringRef(File.Text).slice(
                  Loc.Offset, Layout(File.Text).lineEnd(Loc.Offset)));
}

/// The place in First of the line at Loc in Second, or of the nearest above it
/// that is there.
static Location originalOf(const Program &First, const Program &Second,
                           Location Loc) {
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

/// The files of First after two rewrites. Second was loaded from the earlier
/// one's.
static std::vector<RewrittenFile> layered(const Program &First,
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

Expected<std::vector<Diagnostic>>
rewriteAgain(const Program &Prog, std::vector<RewrittenFile> &Files,
             const Workspace &Sources, Focus Tracks,
             function_ref<Expected<Rewrite>(const Program &, SyntaxCheck,
                                            AllocationFilter)>
                 Next) {
  Expected<Program> Second = Sources.load(Files, Tracks);
  if (!Second)
    return Second.takeError();
  Expected<Rewrite> Result = Next(
      *Second,
      [&](ArrayRef<RewrittenFile> Later) {
        return Sources.check(layered(Prog, Files, *Second, Later));
      },
      [&](Location Allocation) {
        return isNewLine(Prog, *Second, Allocation);
      });
  if (!Result)
    return Result.takeError();
  Files = layered(Prog, Files, *Second, Result->Files);
  for (Diagnostic &Warning : Result->Warnings) {
    Warning.Loc = originalOf(Prog, *Second, Warning.Loc);
    for (Note &Attached : Warning.Notes)
      Attached.Loc = originalOf(Prog, *Second, Attached.Loc);
  }
  return std::move(Result->Warnings);
}

} // namespace memshift
