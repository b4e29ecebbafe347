//===- Rewrite.cpp - What a rewrite gives ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Common/Rewrite.h"
#include "Check/Change.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

static FileId sameFile(const Program &First, const SourceFile &File) {
  return find_if(First.Files,
                 [&](const SourceFile &Original) {
                   return Original.Path == File.Path;
                 }) -
         First.Files.begin();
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
rewriteAgain(const Program &Prog, Rewrite &First, const Workspace &Sources,
             TrackedMemory Tracks,
             function_ref<Expected<Rewrite>(const Program &, SyntaxCheck,
                                            AllocationFilter)>
                 Next) {
  Expected<Program> Second = Sources.load(First.Files, {Tracks});
  if (!Second)
    return Second.takeError();
  const std::vector<EditSet::Placed> Edits = std::exchange(First.Edits, {});
  const check::Change Made(Prog, *Second, Edits);
  Expected<Rewrite> Result = Next(
      *Second,
      [&](ArrayRef<RewrittenFile> Later, View Wanted) {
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
