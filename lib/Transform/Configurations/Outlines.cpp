//===- Outlines.cpp - A program in all its configurations -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/Outlines.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace memshift {

template <typename Range>
static std::string findIn(const Range &Folders, StringRef Name) {
  for (const StringRef Folder : Folders) {
    SmallString<256> Path = Folder;
    sys::path::append(Path, Name);
    if (sys::fs::is_regular_file(Path))
      return std::string(Path);
  }
  return "";
}

std::string findHeader(const Program &Prog, StringRef Name, StringRef From) {
  SmallVector<StringRef> Folders{sys::path::parent_path(From)};
  append_range(Folders, Prog.IncludeFolders);
  for (const SourceFile &File : Prog.Files)
    Folders.push_back(sys::path::parent_path(File.Path));
  return findIn(Folders, Name);
}

Outline outlineOf(const Program &Prog, const std::string &Text) {
  Outline Parts(Text);
  for (Outline::Branch &B : Parts.Branches)
    for (const StringRef Name : B.AngledIncludes)
      if (!findIn(Prog.IncludeFolders, Name).empty())
        B.Includes.push_back(Name);
  return Parts;
}

std::optional<std::pair<std::string, bool>>
conditionOf(const Outline::Branch &B) {
  if (B.Condition.empty() || B.IsImplicit || B.Condition[0] == "else")
    return std::nullopt;
  TokenRange Condition = B.Condition;
  const StringRef Directive = Condition.consume_front();
  if (Directive.ends_with("def"))
    return {{"defined " + join(Condition, " "), !Directive.ends_with("ndef")}};
  Tokens Words(Condition.begin(), Condition.end());
  erase_if(Words, [](StringRef Word) { return Word == "(" || Word == ")"; });
  const bool IsNegated = !Words.empty() && Words[0] == "!";
  const TokenRange Rest = TokenRange(Words).drop_front(IsNegated);
  if (all_of(Rest, isIdentifier))
    return {{join(Rest, " "), !IsNegated}};
  return {{join(Condition, " "), true}};
}

Outlines::Outlines(const Program &Prog) : Prog(Prog) {
  std::set<Location> Skipped;
  for (const InactiveBranch &Branch : Prog.InactiveBranches)
    Skipped.insert(Branch.Loc);
  for (const auto [File, Source] : enumerate(Prog.Files)) {
    const Outline &Parts = Files.emplace_back(outlineOf(Prog, Source.Text));
    Parts.addMentioned(Mentioned);
    std::vector<bool> &IsActive = Active.emplace_back(1, true);
    for (const Outline::Branch &B : drop_begin(Parts.Branches))
      IsActive.push_back(!B.IsDead && !B.IsImplicit &&
                         !Skipped.contains({FileId(File), B.Directive}));
  }
}

SmallVector<unsigned> Outlines::armsUpTo(FileId File, unsigned Branch) const {
  const std::vector<Outline::Branch> &Branches = Files[File].Branches;
  SmallVector<unsigned> Arms;
  for (unsigned Arm = Branches[Branch].First; Arm <= Branch; ++Arm)
    if (Branches[Arm].First == Branches[Branch].First)
      Arms.push_back(Arm);
  return Arms;
}

std::optional<Assignment> Outlines::collect(FileId File, unsigned Branch,
                                            bool WithActive) const {
  const std::vector<Outline::Branch> &Branches = Files[File].Branches;
  Assignment Values;
  for (; Branch != Outline::Whole && (WithActive || !isActive(File, Branch));
       Branch = Branches[Branch].Parent)
    for (const unsigned Arm : armsUpTo(File, Branch))
      if (const auto Test = conditionOf(Branches[Arm])) {
        const bool Value = Test->second == (Arm == Branch);
        if (Values.try_emplace(Test->first, Value).first->second != Value)
          return std::nullopt;
      }
  return Values;
}

std::vector<std::string> Outlines::macrosFor(FileId File,
                                             unsigned Branch) const {
  std::vector<std::string> Macros;
  const Assignment Values = leadingTo(File, Branch).value_or(Assignment());
  for (const std::string &Condition : make_first_range(Values))
    for (const StringRef Word : split(Condition, ' '))
      if (isIdentifier(Word) && Word != "defined")
        Macros.push_back(Word.str());
  return Macros;
}

unsigned Outlines::branchAt(Location Loc) const {
  unsigned Inner = Outline::Whole;
  for (const auto [Index, B] : enumerate(Files[Loc.File].Branches))
    if (B.Begin <= Loc.Offset && Loc.Offset < B.End)
      Inner = Index;
  return Inner;
}

/// The flag after which the condition of B is Wanted, or "".
std::string Outlines::flagFor(const Outline::Branch &B, bool Wanted) const {
  const auto Test = conditionOf(B);
  StringRef Name = Test ? StringRef(Test->first) : StringRef();
  const bool AsksIfDefined = Name.consume_front("defined ");
  if (!Test || !isIdentifier(Name) ||
      (Prog.Macros.contains(Name) && !B.fallback()))
    return "";
  const bool IsOn = Test->second == Wanted;
  if (!AsksIfDefined)
    return ("-D" + Name + (IsOn ? "=1" : "=0")).str();
  return IsOn ? ("-D" + Name + (B.fallback() ? "=..." : "")).str()
              : ("-U" + Name).str();
}

std::string Outlines::flagsFor(FileId File, unsigned Branch) const {
  const std::vector<Outline::Branch> &Branches = Files[File].Branches;
  std::vector<std::string> Flags;
  for (; !isActive(File, Branch); Branch = Branches[Branch].Parent) {
    const SmallVector<unsigned> Arms = armsUpTo(File, Branch);
    for (const unsigned Arm : reverse(Arms))
      if (Arm == Branch ? conditionOf(Branches[Arm]).has_value()
                        : isActive(File, Arm))
        Flags.insert(Flags.begin(), flagFor(Branches[Arm], Arm == Branch));
  }
  return is_contained(Flags, "") ? "" : join(Flags, " ");
}

} // namespace memshift
