//===- Suggestion.cpp - Guessing what a misspelled name meant -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/Suggestion.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace memshift {

std::string suggest(StringRef Typed, ArrayRef<StringRef> Names,
                    StringRef Otherwise) {
  StringRef Best;
  size_t Limit = std::max<size_t>(Typed.size() / 3, 2) + 1;
  for (StringRef Name : Names) {
    bool IsPart = Typed.size() > 3 && Name.contains_insensitive(Typed);
    size_t Distance = IsPart ? 2 : Typed.edit_distance_insensitive(Name);
    if (Distance < Limit) {
      Best = Name;
      Limit = Distance;
    }
  }
  return Best.empty() ? Otherwise.str()
                      : ("did you mean '" + Best + "'?").str();
}

} // namespace memshift
