//===- Rewrite.cpp - What a rewrite gives ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Rewrite.h"
#include "Check/Change.h"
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

/// The place in First of the line at Loc in Second. For a new line, the start
/// of the one that is most like it, among those that changed there.
static Location originalOf(const Program &First, const Program &Second,
                           Location Loc) {
  if (!Loc)
    return {};
  const StringRef New = Second.Files[Loc.File].Text;
  const FileId Id = sameFile(First, Second.Files[Loc.File]);
  const StringRef Old = First.Files[Id].Text;
  const Layout NewLines(New);
  const Layout OldLines(Old);
  auto LineAt = [&](size_t Start) {
    return New.slice(Start, NewLines.nextLine(Start));
  };
  const size_t Own = NewLines.lineStart(Loc.Offset);
  size_t Above = Own;
  size_t Below = Own;
  while (Above > 0 && Old.count(LineAt(Above)) != 1)
    Above = NewLines.lineStart(Above - 1);
  while (Below < New.size() && Old.count(LineAt(Below)) != 1)
    Below = NewLines.nextLine(Below);
  size_t Best = Above > 0 ? Old.find(LineAt(Above)) : 0;
  if (Below == Own)
    return {Id, unsigned(Best + Loc.Offset - Own)};
  auto Distance = [&](size_t Start) {
    const StringRef Line = Old.slice(Start, OldLines.nextLine(Start));
    return double(
               Line.edit_distance(LineAt(Own), /*AllowReplacements=*/false)) /
           double(Line.size() + LineAt(Own).size());
  };
  const size_t End = Below < New.size() ? Old.find(LineAt(Below)) : Old.size();
  for (size_t Start = Best; Start < End; Start = OldLines.nextLine(Start))
    if (Distance(Start) < Distance(Best))
      Best = Start;
  return {Id, unsigned(Best + OldLines.indentation(Best).size())};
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
      [&](ArrayRef<RewrittenFile> Later, Focus Wanted) {
        return Sources.load(layered(Prog, Files, *Second, Later), Wanted);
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

Expected<std::vector<Diagnostic>>
rewriteAgain(const Program &Prog, Rewrite &First, const Workspace &Sources,
             Focus Tracks,
             function_ref<Expected<Rewrite>(const Program &, SyntaxCheck,
                                            AllocationFilter)>
                 Next) {
  Expected<Program> Second = Sources.load(First.Files, Tracks);
  if (!Second)
    return Second.takeError();
  const std::vector<EditSet::Placed> Edits = std::exchange(First.Edits, {});
  const check::Change Made(Prog, *Second, Edits);
  Expected<Rewrite> Result = Next(
      *Second,
      [&](ArrayRef<RewrittenFile> Later, Focus Wanted) {
        return Sources.load(layered(Prog, First.Files, *Second, Later), Wanted);
      },
      [&](Location Allocation) {
        return Made.editThatWrote(Allocation) != nullptr;
      });
  if (!Result)
    return Result.takeError();
  First.Files = layered(Prog, First.Files, *Second, Result->Files);
  for (Diagnostic &Warning : Result->Warnings) {
    Warning.Loc = Made.before(Warning.Loc);
    for (Note &Attached : Warning.Notes)
      Attached.Loc = Made.before(Attached.Loc);
  }
  return std::move(Result->Warnings);
}

} // namespace memshift
