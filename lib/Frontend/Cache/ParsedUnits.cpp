//===- ParsedUnits.cpp - The facts that this run has read -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Cache/ParsedUnits.h"

using namespace llvm;

namespace memshift {

ParsedUnits::History ParsedUnits::versionsOf(StringRef Unit) {
  const std::scoped_lock Guard(Lock);
  return Versions.lookup(Unit);
}

std::shared_ptr<const ParsedUnits::Version>
ParsedUnits::find(StringRef Unit, bool IsConverted, FileCache &Files) {
  for (const auto &Known : versionsOf(Unit))
    if (Known->IsConverted == IsConverted && Files.agreesWith(Known->Read))
      return Known;
  return nullptr;
}

void ParsedUnits::add(StringRef Unit, Version Added, const FileCache &Files) {
  const std::scoped_lock Guard(Lock);
  History &Known = Versions[Unit];
  if (!Files.hasOverlay())
    Known.clear();
  Known.push_back(std::make_shared<Version>(std::move(Added)));
}

std::string ParsedUnits::describeOverlay(StringRef Unit, FileCache &Files) {
  std::string States;
  if (const History Known = versionsOf(Unit); !Known.empty())
    for (const std::string &Path : Files.filesIn(Known.front()->Read))
      States += Files.look(Path).State;
  return digestOf(States);
}

} // namespace memshift
