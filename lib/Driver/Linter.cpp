//===- Linter.cpp - Finds and filters findings ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Driver/Linter.h"
#include "Frontend/Parse/ParseContext.h"
#include "Lint/Findings.h"
#include "Lint/Nolint.h"
#include "Lint/Registry.h"
#include "Model/Serialize.h"
#include "Support/Failure.h"

using namespace llvm;

namespace memshift {

Error Linter::open(SessionOptions Sources) {
  if (!Options.BaselinePath.empty())
    if (Error Err = lint::Baseline::read(Options.BaselinePath).moveInto(Known))
      return Err;
  // Findings are about the build that was given.
  Sources.ReadsDebugBuild = false;
  Sources.NeedsAllFlags = false;
  if (Error Err = Session::open(Sources).moveInto(Loaded))
    return Err;
  Settings &Chosen = Loaded.Chosen;
  Chosen.Rules.overrideWith(Options.Rules);
  Chosen.MinBytes = Options.MinBytes.value_or(Chosen.MinBytes);
  Chosen.Pedantic = Options.Pedantic.value_or(Chosen.Pedantic);
  for (const lint::Rule *Rule : lint::allRules())
    if (Chosen.Rules.isOn(Rule->Name, Rule->IsOnByDefault))
      Rules.push_back(Rule);
  if (Rules.empty())
    return failure("every rule is off; turn one on with --rules or in the "
                   "settings");
  return Error::success();
}

std::vector<lint::Finding> Linter::findAll(bool NeedsFixes) {
  const lint::RuleOptions Tuning{.MinBytes = Loaded.Chosen.MinBytes,
                                 .Pedantic = Loaded.Chosen.Pedantic};
  auto Analyse = [&] {
    return lint::runRules(
        Rules, Shared.emplace(Loaded.Prog, Options.WholeProgram, Tuning),
        Loaded.Context->IsCancelled);
  };
  // Of a fix, the cache keeps only that there is one.
  using Entry = std::vector<std::pair<Diagnostic, bool>>;
  Cache &Kept = Loaded.Context->Kept;
  if (!Kept.isOn() || NeedsFixes)
    return Analyse();
  // The key is all that the rules can see, so they must not look at the disk.
  Cache::Key Name = Kept.key("findings");
  Name.add(digestOf(serialize(Loaded.Prog)))
      .add(serialize(std::pair(Options.WholeProgram, Tuning)));
  for (const lint::Rule *Each : Rules)
    Name.add(Each->Name);

  FileCache NoFiles;
  std::vector<lint::Finding> Found;
  const std::optional<Cache::Hit> Hit = Kept.find(Name, NoFiles);
  if (auto Earlier = Hit ? deserialize<Entry>(Hit->Payload) : std::nullopt) {
    for (auto &[Shown, HasFix] : *Earlier) {
      Found.push_back({std::move(Shown)});
      if (HasFix)
        Found.back().Fix = [](EditSet &) {
          report_fatal_error("a fix was not kept");
        };
    }
    return Found;
  }
  Found = Analyse();
  Entry Stored;
  for (const lint::Finding &Each : Found)
    Stored.emplace_back(Each, bool(Each.Fix));
  Kept.store(Name, {}, NoFiles, serialize(Stored));
  return Found;
}

void Linter::check(bool NeedsFixes) {
  const Program &Prog = Loaded.Prog;
  Findings = findAll(NeedsFixes);
  Loaded.eraseProgress();
  Warnings.clear();
  std::erase_if(Findings, [&](const lint::Finding &Found) {
    if (Found.Rule.empty())
      Warnings.push_back(Found);
    return Found.Rule.empty();
  });
  Counts.Excluded = std::erase_if(Findings, [&](const lint::Finding &Found) {
    return Found.Loc && Loaded.Chosen.excludes(Prog.Files[Found.Loc.File].Path);
  });
  Counts.Suppressed = lint::dropSuppressed(Findings, Prog.Files);
  Counts.Baselined = Known.dropKnown(Findings, Prog);
}

lint::FixPlan Linter::planFixes(ArrayRef<lint::Finding> Chosen) const {
  lint::FixPlan Plan = lint::planFixes(
      Chosen, Loaded.Prog,
      [&](StringRef Path) { return Loaded.Chosen.excludes(Path); }, Loaded);
  Loaded.eraseProgress();
  return Plan;
}

} // namespace memshift
