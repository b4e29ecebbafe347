//===- BrokenBuilds.cpp - Hints that another build rejects ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/BrokenBuilds.h"
#include "Frontend/Loader.h"
#include "Transform/Common/EditValidator.h"
#include "Transform/Configurations/Forcing.h"
#include "Transform/Configurations/InactiveBranches.h"

using namespace llvm;

namespace memshift {

static constexpr size_t MaxTrials = 12;

Rejections findBrokenBuilds(Analysis &Facts, const EditSet::Applied &Edits,
                            ProgramLoader Load) {
  const Program &Prog = Facts.Prog;
  if (Edits.Edits.empty() || Prog.InactiveBranches.empty())
    return {};
  Owners Edited;
  for (const EditSet::Placed &Edit : Edits.Edits)
    Edited |= Edit.For;
  const Outlines Sources(Prog);
  std::set<Assignment> Tried;
  for (const HiddenUse &Use : findHiddenUses(Facts, Sources)) {
    const FileId File = Use.Build.Start.File;
    const auto Values = Sources.leadingTo(File, Use.Build.Branch);
    if (!Edited.intersects(Use.Buffers | Use.Doubted) || !Values ||
        Values->empty() ||
        !canForce(Sources, File, Use.Build.Branch, *Values) ||
        Tried.size() == MaxTrials || !Tried.insert(*Values).second)
      continue;
    const std::vector<RewrittenFile> Forced = force(Facts, Sources, {*Values});
    Expected<Program> After =
        Load(withEdits(Prog, Forced, Edits), {Prog.Tracks});
    if (After)
      continue;
    const ParseError First = firstError(After.takeError());
    if (!loadOtherBuild(Prog, Load, Forced))
      continue;
    const EditSet::Placed &Culprit = nearestEdit(Prog, Edits, First);
    return {{Culprit.For,
             {Culprit.Old,
              "would need an edit that does not compile in another build (" +
                  First.Message + ')'}}};
  }
  return {};
}

} // namespace memshift
