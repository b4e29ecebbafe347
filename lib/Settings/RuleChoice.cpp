//===- RuleChoice.cpp - Turning rules on and off --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Settings/RuleChoice.h"
#include "Support/Failure.h"
#include "Support/Suggestion.h"
#include "llvm/Support/GlobPattern.h"

using namespace llvm;

namespace memshift {

Error unknownRule(StringRef Name, ArrayRef<StringRef> Known) {
  return failure("unknown rule '" + Name + "'; " +
                 suggest(Name, Known, "'memshift rules' lists them"));
}

Error RuleChoice::set(StringRef Pattern, bool IsOn, ArrayRef<StringRef> Known) {
  std::optional<GlobPattern> Glob =
      expectedToOptional(GlobPattern::create(Pattern));
  auto Matches = [&](StringRef Name) { return Glob && Glob->match(Name); };
  if (none_of(Known, Matches))
    return unknownRule(Pattern, Known);
  for (StringRef Name : make_filter_range(Known, Matches))
    States[Name.str()] = IsOn;
  return Error::success();
}

Error RuleChoice::set(ArrayRef<std::string> List, ArrayRef<StringRef> Known) {
  for (auto [Index, Entry] : enumerate(List)) {
    StringRef Pattern = StringRef(Entry).trim();
    bool IsOn = !Pattern.consume_front("-");
    if (Index == 0 && IsOn)
      cantFail(set("*", false, Known));
    if (Error Err = set(Pattern, IsOn, Known))
      return Err;
  }
  return Error::success();
}

void RuleChoice::overrideWith(const RuleChoice &Stronger) {
  for (const auto &[Name, IsOn] : Stronger.States)
    States[Name] = IsOn;
}

bool RuleChoice::isOn(StringRef Name, bool ByDefault) const {
  auto Found = States.find(Name);
  return Found == States.end() ? ByDefault : Found->second;
}

} // namespace memshift
