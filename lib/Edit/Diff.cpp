//===- Diff.cpp - Unified diffs -------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Edit/Diff.h"
#include "Support/Paths.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"
#include <algorithm>
#include <map>
#include <vector>

using namespace llvm;

namespace memshift {
namespace {

/// The furthest old line that each diagonal reaches with some number of edits.
/// Diagonal K holds the points where the old line less the new line is K.
class Frontier {
public:
  explicit Frontier(int Edits) : Edits(Edits), Reach(Edits + 1) {}

  int &at(int K) { return Reach[(K + Edits) / 2]; }
  /// Whether diagonal K of the next frontier is best reached by an insertion.
  bool insertsInto(int K) {
    return K < -Edits || (K <= Edits && at(K - 1) < at(K + 1));
  }

private:
  int Edits;
  std::vector<int> Reach;
};

constexpr int ContextLines = 3;

} // namespace

std::vector<StringRef> splitLines(StringRef Text) {
  std::vector<StringRef> Lines;
  while (!Text.empty()) {
    Lines.push_back(
        Text.take_front(std::min(Text.find('\n'), Text.size()) + 1));
    Text = Text.drop_front(Lines.back().size());
  }
  return Lines;
}

/// Myers' search for a shortest edit script: one frontier for each edit.
static std::vector<Frontier> searchEdits(ArrayRef<StringRef> Old,
                                         ArrayRef<StringRef> New) {
  int OldSize = static_cast<int>(Old.size());
  int NewSize = static_cast<int>(New.size());
  std::vector<Frontier> Trace;
  for (int Edits = 0;; ++Edits) {
    Trace.emplace_back(Edits);
    for (int K = -Edits; K <= Edits; K += 2) {
      int X = 0;
      if (Edits > 0) {
        Frontier &Last = Trace[Edits - 1];
        X = Last.insertsInto(K) ? Last.at(K + 1) : Last.at(K - 1) + 1;
      }
      while (X < OldSize && X - K < NewSize && Old[X] == New[X - K])
        ++X;
      Trace.back().at(K) = X;
      if (X >= OldSize && X - K >= NewSize)
        return Trace;
    }
  }
}

std::vector<LineChange> findChanges(ArrayRef<StringRef> Old,
                                    ArrayRef<StringRef> New) {
  std::vector<Frontier> Trace = searchEdits(Old, New);
  std::vector<LineChange> Changes;
  int K = static_cast<int>(Old.size()) - static_cast<int>(New.size());
  for (Frontier &Last : drop_begin(reverse(Trace))) {
    int Inserted = Last.insertsInto(K) ? 1 : 0;
    K += Inserted ? 1 : -1;
    int X = Last.at(K);
    LineChange Step{X, X + 1 - Inserted, X - K, X - K + Inserted};
    if (!Changes.empty() && Changes.back().OldBegin == Step.OldEnd) {
      Changes.back().OldBegin = Step.OldBegin;
      Changes.back().NewBegin = Step.NewBegin;
    } else {
      Changes.push_back(Step);
    }
  }
  std::ranges::reverse(Changes);
  return Changes;
}

static void printLines(char Mark, ArrayRef<StringRef> Lines, int Begin, int End,
                       raw_ostream &OS) {
  for (StringRef Line : Lines.slice(Begin, End - Begin)) {
    OS << Mark << Line;
    if (!Line.ends_with("\n"))
      OS << "\n\\ No newline at end of file\n";
  }
}

static void printRange(int Begin, int End, raw_ostream &OS) {
  OS << (Begin == End ? Begin : Begin + 1) << ',' << End - Begin;
}

static void printHunk(ArrayRef<LineChange> Changes, ArrayRef<StringRef> Old,
                      ArrayRef<StringRef> New, raw_ostream &OS) {
  const LineChange &First = Changes.front();
  const LineChange &Last = Changes.back();
  int Lead = std::min(ContextLines, First.OldBegin);
  int Tail = std::min(ContextLines, static_cast<int>(Old.size()) - Last.OldEnd);
  OS << "@@ -";
  printRange(First.OldBegin - Lead, Last.OldEnd + Tail, OS);
  OS << " +";
  printRange(First.NewBegin - Lead, Last.NewEnd + Tail, OS);
  OS << " @@\n";
  int Printed = First.OldBegin - Lead;
  for (const LineChange &Step : Changes) {
    printLines(' ', Old, Printed, Step.OldBegin, OS);
    printLines('-', Old, Step.OldBegin, Step.OldEnd, OS);
    printLines('+', New, Step.NewBegin, Step.NewEnd, OS);
    Printed = Step.OldEnd;
  }
  printLines(' ', Old, Printed, Printed + Tail, OS);
}

/// Spells a name as git does. A tab ends a name that has spaces.
static void printName(StringRef Side, StringRef Path, raw_ostream &OS) {
  auto NeedsEscape = [](unsigned char C) {
    return C < ' ' || C == '"' || C == '\\';
  };
  if (none_of(Path, NeedsEscape)) {
    OS << Side << Path << (Path.contains(' ') ? "\t\n" : "\n");
    return;
  }
  OS << '"' << Side;
  for (unsigned char C : Path) {
    if (NeedsEscape(C))
      OS << format("\\%03o", C);
    else
      OS << C;
  }
  OS << "\"\n";
}

std::string unifiedDiff(StringRef Path, StringRef Before, StringRef After) {
  std::string Text;
  if (Before == After)
    return Text;
  // There is no `diff --git` line: with one, git takes the paths from the top
  // of the repository, and skips them in silence when it runs in a subfolder.
  raw_string_ostream OS(Text);
  printName("a/", Path, OS << "--- ");
  printName("b/", Path, OS << "+++ ");
  std::vector<StringRef> Old = splitLines(Before);
  std::vector<StringRef> New = splitLines(After);
  std::vector<LineChange> Changes = findChanges(Old, New);
  for (ArrayRef<LineChange> Rest = Changes; !Rest.empty();) {
    size_t Count = 1;
    while (Count < Rest.size() &&
           Rest[Count].OldBegin - Rest[Count - 1].OldEnd <= 2 * ContextLines)
      ++Count;
    printHunk(Rest.take_front(Count), Old, New, OS);
    Rest = Rest.drop_front(Count);
  }
  return Text;
}

Patch makePatch(ArrayRef<SourceFile> Files, ArrayRef<RewrittenFile> Changed,
                StringRef WorkingFolder) {
  std::map<StringRef, const RewrittenFile *> ByPath;
  StringRef Root = WorkingFolder;
  for (const RewrittenFile &File : Changed) {
    ByPath[Files[File.File].Path] = &File;
    Root = commonFolder(Root, Files[File.File].Path);
  }
  Patch Result{Root.str(), ""};
  for (const auto &[Path, File] : ByPath)
    Result.Text += unifiedDiff(relativePath(Path, Root), Files[File->File].Text,
                               File->Text);
  return Result;
}

} // namespace memshift
