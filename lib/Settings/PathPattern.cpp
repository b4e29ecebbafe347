//===- PathPattern.cpp - A pattern for files, as in .gitignore ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Settings/PathPattern.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/GlobPattern.h"

using namespace llvm;

namespace memshift {

static Expected<GlobPattern> compile(StringRef Part) {
  return GlobPattern::create(Part, /*MaxSubPatterns=*/256);
}

Expected<PathPattern> PathPattern::create(StringRef Text, StringRef Folder) {
  if (Text.empty() || Text.starts_with("!") || Text.contains('\\'))
    return failure("'" + Text + "' is not a pattern; write one such as " +
                   "third_party/*.cu, with no '!' or '\\'");
  PathPattern Pattern;
  Pattern.Folder = Folder;
  Pattern.Target = realPath(joinPath(Folder, Text.ltrim('/')));
  if (!Text.rtrim('/').contains('/'))
    Pattern.Parts.emplace_back("**");
  for (StringRef Part : split(Text, '/')) {
    if (Expected<GlobPattern> Glob = compile(Part); !Glob)
      return failure("'" + Text +
                     "' is not a pattern: " + toString(Glob.takeError()));
    if (!Part.empty() && Part != ".")
      Pattern.Parts.push_back(Part.str());
  }
  return Pattern;
}

static bool matchesStart(ArrayRef<std::string> Parts, StringRef Path) {
  if (Parts.empty())
    return true;
  auto [First, Rest] = Path.split('/');
  // No wildcard leads out of the folder.
  if (Path.empty() || (First == ".." && Parts.front() != ".."))
    return false;
  if (Parts.front() == "**")
    return matchesStart(Parts.drop_front(), Path) || matchesStart(Parts, Rest);
  return cantFail(compile(Parts.front())).match(First) &&
         matchesStart(Parts.drop_front(), Rest);
}

bool PathPattern::covers(StringRef File) const {
  return isUnder(File, Target) ||
         (!Parts.empty() && matchesStart(Parts, relativePath(File, Folder)));
}

} // namespace memshift
