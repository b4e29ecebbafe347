//===- RuleChoice.h - Turning rules on and off ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SETTINGS_RULECHOICE_H
#define MEMSHIFT_SETTINGS_RULECHOICE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <map>
#include <string>

namespace memshift {

/// A rule keeps its default until it is turned on or off.
class RuleChoice {
public:
  /// Fails unless the name or glob Pattern matches one of Known.
  llvm::Error set(llvm::StringRef Pattern, bool IsOn,
                  llvm::ArrayRef<llvm::StringRef> Known);
  /// Reads a list such as a,b,-c. If it starts with a rule to turn on, all that
  /// it does not name are turned off.
  llvm::Error set(llvm::ArrayRef<std::string> List,
                  llvm::ArrayRef<llvm::StringRef> Known);
  /// Takes over what Stronger sets.
  void overrideWith(const RuleChoice &Stronger);

  bool isOn(llvm::StringRef Name, bool ByDefault = true) const;

private:
  std::map<std::string, bool, std::less<>> States;
};

llvm::Error unknownRule(llvm::StringRef Name,
                        llvm::ArrayRef<llvm::StringRef> Known);

} // namespace memshift

#endif // MEMSHIFT_SETTINGS_RULECHOICE_H
