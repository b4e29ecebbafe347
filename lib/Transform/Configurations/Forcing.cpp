//===- Forcing.cpp - The text of another build ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/Forcing.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include <algorithm>

using namespace llvm;

namespace memshift {

bool canForce(const Outlines &Sources, FileId File, unsigned Index,
              const Assignment &Values) {
  return none_of(make_first_range(Values),
                 [](StringRef Condition) {
                   return any_of(split(Condition, ' '), [](StringRef Word) {
                     return Word.starts_with("__") || Word == "NDEBUG";
                   });
                 }) &&
         none_of(Sources.armsUpTo(File, Index), [&](unsigned Arm) {
           return Sources.Files[File].Branches[Arm].fallback();
         });
}

std::vector<RewrittenFile> force(const Analysis &Facts, const Outlines &Sources,
                                 const Forcing &Forced) {
  std::vector<RewrittenFile> Files;
  for (const auto [File, Parts] : enumerate(Sources.Files)) {
    std::string Text = Parts.Text.str();
    for (const Outline::Branch &B : Parts.Branches) {
      const auto Test = conditionOf(B);
      if (!Test)
        continue;
      const Assignment &Values =
          Forced.InBodies.contains(Test->first) &&
                  !Facts.Index.functionsAt({FileId(File), B.Directive}).empty()
              ? Forced.InBodies
              : Forced.Everywhere;
      const auto Value = Values.find(Test->first);
      if (Value == Values.end())
        continue;
      for (char &Letter :
           MutableArrayRef(Text.data(), B.Begin).drop_front(B.Directive))
        Letter = Letter == '\n' ? Letter : ' ';
      // This fits in any directive. After `#if 1`, no build has the rest.
      const std::string Directive =
          std::string(B.Condition[0].starts_with("el") ? "#elif" : "#if") +
          (Value->second == Test->second ? " 2" : "!2");
      Text.replace(B.Directive, Directive.size(), Directive);
    }
    if (Text != Parts.Text)
      Files.push_back({FileId(File), std::move(Text)});
  }
  return Files;
}

static size_t countErrors(const Program &Prog) {
  return Prog.Tolerated.size() + Prog.UnreadFunctions.size() +
         Prog.UnreadFiles.size();
}

std::optional<Program> loadOtherBuild(const Program &Prog, ProgramLoader Load,
                                      ArrayRef<RewrittenFile> Files) {
  std::optional<Program> Other = expectedToOptional(Load(Files, {Prog.Tracks}));
  if (Other && countErrors(*Other) > countErrors(Prog))
    return std::nullopt;
  return Other;
}

std::vector<RewrittenFile> withEdits(const Program &Prog,
                                     std::vector<RewrittenFile> Forced,
                                     const EditSet::Applied &Edits) {
  for (const auto &[File, New] : Edits.Files) {
    auto Own = std::ranges::find(Forced, File, &RewrittenFile::File);
    if (Own == Forced.end())
      Own = Forced.insert(Own, {File, Prog.Files[File].Text});
    for (const EditSet::Placed &Edit : reverse(Edits.Edits))
      if (Edit.Old.File == File)
        Own->Text.replace(Edit.Old.Offset, Edit.OldEnd - Edit.Old.Offset, New,
                          Edit.Begin, Edit.End - Edit.Begin);
  }
  return Forced;
}

} // namespace memshift
