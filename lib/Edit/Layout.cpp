//===- Layout.cpp - The lines and indentation of a source file ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Edit/Layout.h"
#include "Support/TextFile.h"
#include "clang/Basic/CharInfo.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift {

static constexpr StringLiteral Blanks = " \t";

StringRef Layout::newline() const {
  return Text.take_front(Text.find('\n')).ends_with("\r") ? "\r\n" : "\n";
}

std::string Layout::terminate(StringRef Lines) const {
  return join(split(Lines, '\n'), newline()) + newline().str();
}

size_t Layout::lineStart(size_t Offset) const {
  const size_t Start = Text.rfind('\n', Offset) + 1;
  return Start == 0 && Text.starts_with(ByteOrderMark) ? ByteOrderMark.size()
                                                       : Start;
}

size_t Layout::lineEnd(size_t Offset) const {
  const size_t End = std::min(Text.find('\n', Offset), Text.size());
  return End - Text.take_front(End).ends_with("\r");
}

size_t Layout::nextLine(size_t Offset) const {
  return std::min(Text.find('\n', Offset), Text.size() - 1) + 1;
}

StringRef Layout::indentation(size_t Offset) const {
  const StringRef Line = line(Offset);
  return Line.take_front(Line.find_first_not_of(Blanks));
}

StringRef Layout::outerIndentation(size_t Offset) const {
  const StringRef Own = indentation(Offset);
  for (size_t Start = lineStart(Offset); Start > ByteOrderMark.size();
       Start = lineStart(Start - 1)) {
    const StringRef Above = line(Start - 1).trim();
    if (!Above.empty() && !Above.starts_with("#") &&
        indentation(Start - 1) != Own &&
        indentation(Start - 1).size() <= Own.size())
      return indentation(Start - 1);
  }
  return Own;
}

bool Layout::startsLine(size_t Offset) const {
  return Text.slice(lineStart(Offset), Offset).ltrim(Blanks).empty();
}

bool Layout::endsLine(size_t Offset) const {
  StringRef Rest = Text.slice(Offset, lineEnd(Offset)).trim(Blanks);
  if (Rest.starts_with("/*") && Rest.contains("*/"))
    Rest = Rest.split("*/").second.ltrim(Blanks);
  return Rest.empty() || (Rest.starts_with("//") && !Rest.ends_with("\\"));
}

/// The end of the comment, literal, word or other character that starts at At.
static size_t endOfToken(StringRef Text, size_t At) {
  const StringRef Rest = Text.substr(At);
  auto Past = [&](StringRef Closer, size_t From) {
    const size_t Found = Text.find(Closer, From);
    return Found == StringRef::npos ? Text.size() : Found + Closer.size();
  };
  if (Rest.starts_with("/*"))
    return Past("*/", At + 2);
  if (Rest.starts_with("//") || Rest.front() == '"' || Rest.front() == '\'') {
    const char Quote = Rest.front() == '/' ? '\n' : Rest.front();
    size_t End = At + 1;
    while (End < Text.size() && Text[End] != Quote && Text[End] != '\n') {
      const bool IsEscape = Text[End] == '\\';
      const StringRef Next = Text.substr(++End);
      if (IsEscape && (Quote != '\n' || Next.ltrim('\r').starts_with("\n")))
        End += 1 + Next.starts_with("\r\n");
    }
    return std::min(End + (Quote != '\n'), Text.size());
  }
  // The apostrophe of 1'000 opens nothing.
  const StringRef Word = Rest.take_while([&](char C) {
    return clang::isAsciiIdentifierContinue(C) ||
           (C == '\'' && isDigit(Rest.front()));
  });
  const StringRef After = Rest.drop_front(Word.size());
  if (After.starts_with("\"") &&
      is_contained({"R", "LR", "uR", "UR", "u8R"}, Word))
    return Past((")" + After.drop_front().split('(').first + "\"").str(), At);
  return At + std::max<size_t>(Word.size(), 1);
}

/// Where the comment or the literal that holds Offset starts, or its word. The
/// search begins at From, which is outside any.
static size_t startOfToken(StringRef Text, size_t Offset, size_t From = 0) {
  for (size_t End; (End = endOfToken(Text, From)) <= Offset;)
    From = End;
  return From;
}

size_t Layout::aboveComments(size_t Start) const {
  while (Start > ByteOrderMark.size()) {
    const StringRef Above = line(Start - 1).trim();
    if (!Above.ends_with("*/") && !Above.starts_with("//"))
      break;
    const size_t Opens = startOfToken(Text, Above.end() - 1 - Text.begin());
    if (Text[Opens] != '/' || !startsLine(Opens))
      break;
    Start = lineStart(Opens);
  }
  return Start;
}

bool Layout::mayExtendLineBefore(size_t Start) const {
  const StringRef Above = line(Start - 1).trim();
  return !Above.empty() && !Above.starts_with("#") && !Above.contains("//") &&
         !Above.ends_with("\\");
}

bool Layout::followsDirective(size_t Start) const {
  return Start > ByteOrderMark.size() &&
         line(Start - 1).ltrim().starts_with("#");
}

std::vector<std::string> Layout::conditionsAt(size_t Offset) const {
  std::vector<std::string> Open;
  for (size_t Start = lineStart(0); Start < lineStart(Offset);
       Start = nextLine(Start)) {
    StringRef Line = line(Start).trim();
    if (!Line.consume_front("#"))
      continue;
    Line = Line.ltrim();
    if (Line.starts_with("if"))
      Open.push_back(Line.str());
    else if (!Open.empty() && Line.starts_with("el"))
      Open.back() += Line;
    else if (!Open.empty() && Line.starts_with("endif"))
      Open.pop_back();
  }
  return Open;
}

size_t Layout::afterGuardedRuntime(ArrayRef<size_t> Uses) const {
  const size_t At =
      std::min(Text.find("<cuda_runtime"), Text.find("<hip/hip_runtime"));
  const std::vector<std::string> Guards =
      At == StringRef::npos ? std::vector<std::string>() : conditionsAt(At);
  const bool IsShared = !Guards.empty() && all_of(Uses, [&](size_t Use) {
    const std::vector<std::string> Own = conditionsAt(Use);
    // One block that holds both needs no care.
    return Use > At && Text.slice(At, Use).contains("#endif") &&
           all_of(Guards, [&](const std::string &Guard) {
             return is_contained(Own, Guard);
           });
  });
  return IsShared ? nextLine(At) : StringRef::npos;
}

size_t Layout::afterIncludes(size_t First, size_t Last) const {
  // For each #if that is open, the best place that is inside it.
  SmallVector<size_t> Best{StringRef::npos};
  size_t FirstCode = StringRef::npos;
  bool PastTop = false;
  size_t Token = 0;
  // Whether a comment or a literal runs over the line break before Start.
  auto Continues = [&](size_t Start) {
    if (Start >= Text.size() || Start < Token)
      return false;
    Token = startOfToken(Text, Start, Token);
    return Token < Start;
  };
  for (size_t Start = lineStart(0); Start < Last && Start < Text.size();
       Start = nextLine(Start)) {
    StringRef Line = line(Start).trim();
    const bool IsCode = !Continues(Start) && !Line.empty() &&
                        !Line.starts_with("//") && !Line.starts_with("/*");
    const bool InComment = Continues(nextLine(Start));
    if (!IsCode)
      continue;
    const StringRef Code = Line.split("//").first;
    PastTop |= Start >= First || (!Line.starts_with("#") && Code.contains('{'));
    if (FirstCode == StringRef::npos)
      FirstCode = Start;
    if (!Line.consume_front("#"))
      continue;
    Line = Line.ltrim();
    if (Line.starts_with("if")) {
      Best.push_back(StringRef::npos);
    } else if (Best.size() > 1 &&
               (Line.starts_with("el") || Line.starts_with("endif"))) {
      // The includes of a whole group may be what the code needs.
      const bool HadInclude = Best.pop_back_val() != StringRef::npos;
      if (Line.starts_with("el"))
        Best.push_back(HadInclude ? Best.back() : StringRef::npos);
      else if (HadInclude && !PastTop && !InComment)
        Best.back() = nextLine(Start);
    } else if (!PastTop && !InComment &&
               (Line.starts_with("include") || Line == "pragma once")) {
      Best.back() = nextLine(Start);
    }
  }
  while (Best.size() > 1 && Best.back() == StringRef::npos)
    Best.pop_back();
  return Best.back() != StringRef::npos
             ? Best.back()
             : aboveComments(std::min(FirstCode, lineStart(First)));
}

std::vector<std::pair<size_t, size_t>> Layout::listItems(size_t Begin,
                                                         size_t End) const {
  std::vector<std::pair<size_t, size_t>> Items;
  int Depth = 0;
  for (size_t At = Begin; At <= End; ++At) {
    if (Text.substr(At).starts_with("//") || Text.substr(At).starts_with("/*"))
      At = std::min(End, Text[At + 1] == '/' ? lineEnd(At)
                                             : Text.find("*/", At) + 1);
    Depth += int(StringRef("([{").contains(Text[At])) -
             int(StringRef(")]}").contains(Text[At]));
    if (At < End && (Depth > 0 || Text[At] != ','))
      continue;
    const StringRef Item = Text.slice(Begin, At).trim();
    Items.emplace_back(Item.begin() - Text.begin(), Item.end() - Text.begin());
    Begin = At + 1;
  }
  return Items;
}

size_t findWord(StringRef Text, StringRef Word, size_t From) {
  auto Continues = [&](size_t Offset) {
    return Offset < Text.size() &&
           clang::isAsciiIdentifierContinue(Text[Offset]);
  };
  size_t Found = Text.find(Word, From);
  while (Found != StringRef::npos &&
         (Continues(Found - 1) || Continues(Found + Word.size())))
    Found = Text.find(Word, Found + 1);
  return Found;
}

} // namespace memshift
