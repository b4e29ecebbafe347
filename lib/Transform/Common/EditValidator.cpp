//===- EditValidator.cpp - Edits, tried before they are kept --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Common/EditValidator.h"
#include "Frontend/Loader.h"
#include "Transform/Common/StatusUse.h"
#include <cassert>

using namespace llvm;

namespace memshift {

static unsigned distance(unsigned Offset, unsigned Begin, unsigned End) {
  return Offset < Begin ? Begin - Offset : Offset - std::min(Offset, End);
}

const EditSet::Placed &nearestEdit(const Program &Prog,
                                   const EditSet::Applied &Result,
                                   const ParseError &Failed) {
  return *std::ranges::min_element(
      Result.Edits, {}, [&](const EditSet::Placed &Edit) {
        return Prog.Files[Edit.Old.File].Path == Failed.Path
                   ? distance(Failed.Offset, Edit.Begin, Edit.End)
                   : UINT_MAX;
      });
}

/// Blames the edit nearest to the First error. The others may follow from it.
Rejections EditValidator::blameParse(const EditSet::Applied &Result,
                                     const ParseError &First) {
  const Program &Prog = Facts.Prog;
  // An error in the runtime's header comes from a macro of the user's, such as
  // `#define size 8`. So the header is included before all of those.
  if (none_of(
          Prog.Files,
          [&](const SourceFile &File) { return File.Path == First.Path; }) &&
      !std::exchange(IncludeFirst, true))
    return {};
  const EditSet::Placed &Culprit = nearestEdit(Prog, Result, First);
  return {{Culprit.For,
           {Culprit.Old, "would need an edit that does not compile (" +
                             First.Message + ')'}}};
}

/// Each rejection names the owner of an edit, so that the next try differs.
Rejections EditValidator::blameFaults(const EditSet::Applied &Result,
                                      ArrayRef<check::Fault> Faults) const {
  Owners Edited;
  for (const EditSet::Placed &Edit : Result.Edits)
    Edited |= Edit.For;
  Rejections Blamed;
  for (const check::Fault &Found : Faults) {
    const EditSet::Placed &Nearest = *std::ranges::min_element(
        Result.Edits, {}, [&](const EditSet::Placed &Edit) {
          return Edit.Old.File == Found.Loc.File
                     ? distance(Found.Loc.Offset, Edit.Old.Offset, Edit.OldEnd)
                     : UINT_MAX;
        });
    Blamed.push_back({Found.Buffers.intersects(Edited) ? Found.Buffers & Edited
                                                       : Nearest.For,
                      {Found.Loc ? Found.Loc : Nearest.Old, Found.Reason}});
  }
  return Blamed;
}

std::optional<Rejections> EditValidator::accept(const EditSet &Edits,
                                                Rewrite &Out) {
  const Program &Prog = Facts.Prog;
  EditSet::Applied Result = Edits.apply();
  Rejections Faults;
  for (const auto &[Loc, For] : Result.Conflicts)
    Faults.push_back(
        {For, {Loc, "needs two different edits of the same text"}});
  if (!Faults.empty())
    return Faults;
  for (const Span Call : Prog.StringifyingCalls)
    if (const auto Edit = std::ranges::upper_bound(Result.Edits, Call.begin(),
                                                   {}, &EditSet::Placed::Old);
        Edit != Result.Edits.end() && Call.contains(Edit->Old) &&
        showsArgument(Facts, Call))
      return {
          {{Edit->For,
            {Edit->Old,
             "is used in a macro argument whose text the program prints"}}}};
  if (!Result.Files.empty()) {
    assert(!Result.Edits.empty() && "a fault must have an edit to blame");
    // The checker's buffers are those of the result.
    Expected<Program> After = Load(
        Result.Files, {Wanted == check::Goal::ToManaged ? TrackedMemory::Managed
                                                        : Prog.Tracks,
                       Wanted == check::Goal::ToExplicit});
    if (!After)
      return blameParse(Result, firstError(After.takeError()));
    Faults = blameFaults(Result,
                         check::checkResult({Prog, *After, Result.Edits},
                                            Wanted, Facts.Meant,
                                            !Facts.Pointers.hasOtherFiles()));
    if (!Faults.empty())
      return Faults;
    Accepted = std::move(*After);
  }
  Out.Files = std::move(Result.Files);
  Out.Edits = std::move(Result.Edits);
  return std::nullopt;
}

} // namespace memshift
