//===- LaunchSites.cpp - Telling the runtime where a launch is ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace memshift::sim {

/// Takes plain and mangled names, since the vendors' headers wrap these calls
/// in templates of the same name.
static bool launches(StringRef Function) {
  static const Regex Names("^(_ZL?[0-9]+|__)?(cuda|hip)(PushCallConfiguration|"
                           "Launch(Cooperative)?Kernel|GraphAddKernelNode)");
  return Names.match(Function);
}

/// Null inside such a wrapper, whose caller is marked instead.
static const DILocation *siteOf(const CallBase &Call) {
  const DILocation *Site = Call.getDebugLoc().get();
  while (Site && launches(Site->getScope()->getSubprogram()->getName()))
    Site = Site->getInlinedAt();
  return Site;
}

void markLaunchSites(Module &Host) {
  for (Function &Launcher : Host) {
    if (!launches(Launcher.getName()))
      continue;
    for (User *U : Launcher.users()) {
      auto *Call = dyn_cast<CallBase>(U);
      const DILocation *Site = Call ? siteOf(*Call) : nullptr;
      if (!Site)
        continue;
      SmallString<256> Path(Site->getFilename());
      sys::path::make_absolute(Site->getDirectory(), Path);
      sys::path::remove_dots(Path);
      IRBuilder<> Builder(Call);
      Builder.CreateCall(
          Host.getOrInsertFunction("memshiftSimMarkLaunch", Builder.getVoidTy(),
                                   Builder.getPtrTy(), Builder.getInt32Ty()),
          {Builder.CreateGlobalString(Path),
           Builder.getInt32(Site->getLine())});
    }
  }
}

} // namespace memshift::sim
