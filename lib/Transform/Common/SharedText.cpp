//===- SharedText.cpp - Edits that unseen code would get too --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Common/SharedText.h"
#include "Edit/Layout.h"
#include "Transform/Configurations/Outlines.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace memshift {

/// The names, without folders, that Path and its headers #include in any build.
static void addIncludes(const Program &Prog, const std::string &Path,
                        StringSet<> &Visited, StringSet<> &Names) {
  SmallString<256> Real;
  if (sys::fs::real_path(Path, Real) || !Visited.insert(Real).second)
    return;
  const auto Contents = MemoryBuffer::getFile(Path);
  const std::string Text = Contents ? (*Contents)->getBuffer().str() : "";
  const Outline Parts(Text);
  for (const Outline::Branch &B : Parts.Branches)
    for (const StringRef Name :
         concat<const StringRef>(B.Includes, B.AngledIncludes)) {
      Names.insert(sys::path::filename(Name));
      addIncludes(Prog, findHeader(Prog, Name, Path), Visited, Names);
    }
}

/// The name of the macro whose definition has the text at Offset, or "".
static StringRef macroAt(const Outline &Parts, unsigned Offset) {
  for (const Outline::Branch &B : Parts.Branches)
    for (const Outline::Macro &Defined : B.Macros)
      if (!Defined.Body.empty() && Parts.offsetOf(Defined.Name) < Offset &&
          Offset <=
              Parts.offsetOf(Defined.Body.back()) + Defined.Body.back().size())
        return Defined.Name;
  return "";
}

/// Whether a function that cannot be read may expand Macro, itself or by
/// another macro or a template.
static bool isExpandedUnread(const Program &Prog, const Outlines &Sources,
                             StringRef Macro) {
  StringMap<Tokens> Bodies;
  for (const Outline &Parts : Sources.Files)
    Parts.addBodies(Bodies);
  SetVector<StringRef> Users;
  Users.insert(Macro);
  for (size_t Next = 0; Next < Users.size(); ++Next)
    for (const auto &[Name, Body] : Bodies)
      if (is_contained(Body, Users[Next]))
        Users.insert(Name);
  return any_of(Prog.UnreadFunctions, [&](const UnreadFunction &Unread) {
    return any_of(Unread.Reach, [&](Span Text) {
      return Text && any_of(Users, [&](StringRef Name) {
               return findWord(Prog.text(Text), Name) != StringRef::npos;
             });
    });
  });
}

Rejections findSharedEdits(const Analysis &Facts,
                           const EditSet::Applied &Made) {
  const Program &Prog = Facts.Prog;
  if (!Facts.Pointers.hasOtherFiles() || Made.Edits.empty())
    return {};
  StringSet<> Visited;
  StringSet<> Included;
  for (const UnreadFile &File : Prog.UnreadFiles)
    addIncludes(Prog, File.Path, Visited, Included);
  const Outlines Sources(Prog);
  Rejections Faults;
  for (const EditSet::Placed &Edit : Made.Edits) {
    // An edit for no buffer, such as a hint's upgrade, suits any user.
    if (Edit.For.empty())
      continue;
    const std::string &Path = Prog.Files[Edit.Old.File].Path;
    const StringRef Macro =
        macroAt(Sources.Files[Edit.Old.File], Edit.Old.Offset);
    if (Included.contains(sys::path::filename(Path)))
      Faults.push_back(
          {Edit.For,
           {Edit.Old,
            "needs an edit in a header that an unreadable file includes"}});
    else if (!Macro.empty() && (!Prog.Configurations.contains(Path) ||
                                isExpandedUnread(Prog, Sources, Macro)))
      Faults.push_back(
          {Edit.For,
           {Edit.Old, "needs an edit in the macro '" + Macro.str() +
                          "', which unseen code may use"}});
  }
  return Faults;
}

} // namespace memshift
