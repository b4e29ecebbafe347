//===- Rewrite.cpp - What a rewrite gives ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Common/Rewrite.h"
#include "Check/Change.h"
#include "llvm/ADT/STLExtras.h"
#include <cassert>

using namespace llvm;

namespace memshift {

static FileId sameFile(const Program &First, const SourceFile &File) {
  const auto Same =
      std::ranges::find(First.Files, File.Path, &SourceFile::Path);
  assert(Same != First.Files.end() && "a rewrite has edited a new file");
  return Same - First.Files.begin();
}

/// The files of First after two rewrites. Earlier has the numbers of First's
/// files, and Later has those of Second's.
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

Expected<std::vector<Diagnostic>> rewriteAgain(
    const Program &Prog, Rewrite &First, const Program &Second,
    ProgramLoader Load,
    function_ref<Expected<Rewrite>(ProgramLoader, AllocationFilter)> Next) {
  const std::vector<EditSet::Placed> Edits = std::exchange(First.Edits, {});
  const check::Change Made(Prog, Second, Edits);
  Expected<Rewrite> Result = Next(
      [&](ArrayRef<RewrittenFile> Later, View Wanted) {
        return Load(layered(Prog, First.Files, Second, Later), Wanted);
      },
      [&](Location Allocation) {
        return Made.editThatWrote(Allocation) != nullptr;
      });
  if (!Result)
    return Result.takeError();
  First.Files = layered(Prog, First.Files, Second, Result->Files);
  for (Diagnostic &Warning : Result->Warnings) {
    Warning.Loc = Made.before(Warning.Loc);
    for (Note &Attached : Warning.Notes)
      Attached.Loc = Made.before(Attached.Loc);
  }
  return std::move(Result->Warnings);
}

} // namespace memshift
