//===- ErrorGuards.cpp - The #error in another build ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Common/Selection.h"
#include "Transform/Configurations/InactiveBranches.h"

using namespace llvm;

namespace memshift {

Cause HiddenUse::cause() const {
  if (Build.K == OtherBuild::Flag)
    return {Build.Directive, "depends on -D" + Build.Definition.str() +
                                 ", which another build may change"};
  return {Build.Directive,
          MustBuild
              ? "depends on a branch that the release build, another "
                "architecture or another compiler takes"
              : "depends on a branch that is not compiled with these flags"};
}

void stopOtherBuild(const Analysis &Facts, const HiddenUse &Use,
                    const BufferSet &Converted, EditSet &Edits) {
  if (Converted.empty())
    return;
  std::string Stop =
      "#error \"memshift converted " + quotedNames(Facts, Converted) +
      " without this branch; run it on the original with this build's flags\"";
  const auto [Name, Value] = Use.Build.Definition.split('=');
  switch (Use.Build.K) {
  case OtherBuild::Flag:
    Stop = ("#if defined(" + Name + ") && (" + Name + ") != " + Value + "\n" +
            Stop + "\n#endif")
               .str();
    break;
  case OtherBuild::Written:
    break;
  case OtherBuild::Implicit:
    Stop = "#else\n" + Stop;
    break;
  case OtherBuild::Assertion:
    Stop = "#ifndef NDEBUG\n" + Stop + "\n#endif";
    break;
  }
  Edits.insertLines(Use.Build.Start, Stop, Converted);
}

Diagnostic warningAbout(const Analysis &Facts, const HiddenUse &Use,
                        const BufferSet &Converted) {
  if (Use.Build.K == OtherBuild::Flag)
    return {Use.Build.Directive, "inactive-branch",
            "the rewrite of " + quotedNames(Facts, Converted) + " rests on -D" +
                Use.Build.Definition.str() +
                ", so builds with another value get an #error"};
  return {
      Use.Build.Directive, "inactive-branch",
      Use.Build.K == OtherBuild::Implicit
          ? "the rewrite of " + quotedNames(Facts, Converted) +
                " rests on this branch, so builds without it get an #error"
          : "this code uses " + quotedNames(Facts, Converted) +
                " but is not compiled with these flags, so it gets an #error"};
}

} // namespace memshift
