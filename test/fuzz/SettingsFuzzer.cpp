//===- SettingsFuzzer.cpp - .memshift.yaml --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Fuzzing.h"
#include "Settings/Settings.h"
#include "Support/Paths.h"

void memshift::fuzz(llvm::StringRef Input) {
  const std::string Path = fileHolding(Input);
  auto Chosen = readSettings(Path, {"mismatched-free", "hip-managed-atomics"});
  if (!Chosen)
    return expectMessage(Chosen.takeError());
  // Patterns apply under the file's folder, and nowhere else.
  Chosen->excludes(realFolderPath(Path + "src") + "/third_party/a_test.cu");
  if (Chosen->MinBytes < 0 || Chosen->excludes("/elsewhere/a.cu"))
    std::abort();
}
