//===- UndoScript.cpp - The way back from a kill --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Edit/UndoScript.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SHA256.h"
#include <set>

using namespace llvm;

namespace memshift {

static constexpr StringLiteral ScriptName = "memshift-undo.sh";

/// It can be stopped and run again.
static constexpr StringLiteral Preamble = R"sh(#!/bin/sh
# memshift was stopped while it replaced the files below. This puts them back.
set -eu
cd "$(dirname "$0")"

# restore FILE BACKUP STAGED NEW-SUM
restore() {
  if [ -e "$2" ] && ! cmp -s "$1" "$2"; then
    if [ -e "$1" ] && [ "$(sha256sum <"$1")" != "$4  -" ]; then
      kept=$(mktemp "$1.kept-XXXXXX")
      cp "$1" "$kept"
      echo "$1 is not what memshift wrote, and is kept as $kept"
    fi
    cat "$2" >"$1"
    echo "restored $1"
  fi
  rm -f "$2" "$3"
}

)sh";

static std::string shellWord(StringRef Path, StringRef Folder) {
  return "'./" + join(split(relativePath(Path, Folder), '\''), "'\\''") + "'";
}

static std::string sumOf(StringRef Text) {
  return toHex(SHA256::hash(arrayRefFromStringRef(Text)), /*LowerCase=*/true);
}

SourceFile makeUndoScript(ArrayRef<Replacement> Replacements) {
  const StringRef First = sys::path::parent_path(Replacements.front().Path);
  StringRef Folder = First;
  for (const Replacement &Each : Replacements)
    Folder = commonFolder(Folder, Each.Path);
  // Files in two trees may have no folder in common that is the user's.
  if (sys::fs::access(Folder, sys::fs::AccessMode::Write) ||
      Folder == sys::path::root_path(Folder))
    Folder = First;
  std::string Text = Preamble.str();
  for (const Replacement &Each : Replacements) {
    Text += "restore";
    for (const std::string &Path : {Each.Path, Each.Backup, Each.Staged})
      Text += " " + shellWord(Path, Folder);
    Text += " " + sumOf(Each.NewText) + "\n";
  }
  return {joinPath(Folder, ScriptName), Text + "rm " + ScriptName.str() + "\n"};
}

Error checkNotInterrupted(StringRef Folder) {
  for (; !Folder.empty(); Folder = sys::path::parent_path(Folder))
    if (std::string Script = joinPath(Folder, ScriptName);
        sys::fs::exists(Script))
      return failure("an earlier run was stopped while it replaced files; to " +
                     Twine("put them back, run sh '") + Script + "'");
  return Error::success();
}

Error checkNotInterrupted(ArrayRef<SourceFile> Files) {
  std::set<StringRef> Folders;
  for (const SourceFile &File : Files)
    Folders.insert(sys::path::parent_path(File.Path));
  for (StringRef Folder : Folders)
    if (Error Err = checkNotInterrupted(Folder))
      return Err;
  return Error::success();
}

} // namespace memshift
