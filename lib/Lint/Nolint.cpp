//===- Nolint.cpp - Comments that silence findings ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Nolint.h"
#include "Edit/Layout.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/GlobPattern.h"

using namespace llvm;

namespace memshift::lint {
namespace {

struct Suppression {
  /// The bytes [Begin, End) that it covers.
  size_t Begin = 0;
  size_t End = 0;
  /// Globs, with commas and no blanks.
  std::string Rules;
  /// It is a block with no end.
  bool IsOpen = false;

  bool covers(const Finding &Found) const {
    return Begin <= Found.Loc.Offset && Found.Loc.Offset < End &&
           any_of(
               split(Rules, ','),
               [&](StringRef Pattern) {
                 auto Glob = expectedToOptional(GlobPattern::create(Pattern));
                 return Glob && Glob->match(Found.Rule);
               });
  }
};

// In two parts, or clang-tidy would take this file's strings for its own.
constexpr StringLiteral Marker = "NO"
                                 "LINT";

} // namespace

/// Rest is what follows the marker's word on its line.
static std::string readRules(StringRef Rest) {
  if (!Rest.consume_front("(") || !Rest.contains(')'))
    return "*";
  std::string Rules = Rest.split(')').first.str();
  erase_if(Rules, isSpace);
  return Rules;
}

/// Like clang-tidy, this searches the text and does not lex it.
static std::vector<Suppression> scan(StringRef Text) {
  const Layout Lines(Text);
  std::vector<Suppression> Found;
  for (size_t At = Text.find(Marker); At != StringRef::npos;
       At = Text.find(Marker, At + 1)) {
    StringRef Rest = Text.slice(At + Marker.size(), Lines.lineEnd(At));
    StringRef Kind = Rest.take_while(isAlpha);
    std::string Rules = readRules(Rest.drop_front(Kind.size()));
    size_t Next = Lines.nextLine(At);
    if (Kind.empty()) {
      Found.push_back({Lines.lineStart(At), Next, Rules});
    } else if (Kind == "NEXTLINE") {
      Found.push_back({Next, Lines.nextLine(Next), Rules});
    } else if (Kind == "BEGIN") {
      Found.push_back({At, Text.size(), Rules, /*IsOpen=*/true});
    } else if (Kind == "END") {
      auto Block = find_if(reverse(Found), [&](const Suppression &Earlier) {
        return Earlier.IsOpen && Earlier.Rules == Rules;
      });
      if (Block != Found.rend())
        *Block = {Block->Begin, At, Rules};
    }
  }
  return Found;
}

unsigned dropSuppressed(std::vector<Finding> &Findings,
                        ArrayRef<SourceFile> Files) {
  std::map<FileId, std::vector<Suppression>> ByFile;
  for (Finding &Found : Findings) {
    if (!Found.Loc)
      continue;
    auto [Entry, IsNew] = ByFile.try_emplace(Found.Loc.File);
    if (IsNew)
      Entry->second = scan(Files[Found.Loc.File].Text);
    for (const Suppression &Each : Entry->second)
      if (Each.IsOpen && Each.covers(Found))
        Found.Notes.push_back({{Found.Loc.File, unsigned(Each.Begin)},
                               ("this has no " + Marker +
                                "END with the same rules, so it has no effect")
                                   .str()});
  }
  return std::erase_if(Findings, [&](const Finding &Found) {
    return any_of(ByFile[Found.Loc.File], [&](const Suppression &Each) {
      return !Each.IsOpen && Each.covers(Found);
    });
  });
}

} // namespace memshift::lint
