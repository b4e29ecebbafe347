//===- Text.cpp - Messages for people -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Report/Text.h"
#include "Support/Paths.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Unicode.h"
#include <string>

using namespace llvm;

namespace memshift {
namespace {

/// Source text made fit for a terminal.
struct ShownText {
  std::string Text;
  unsigned Width = 0;
};

constexpr unsigned TabStop = 8;
constexpr unsigned PageWidth = 80;
/// How much of a long line is shown on either side of the caret.
constexpr unsigned ShownBytes = 160;

} // namespace

/// Expands tabs, and spells bytes that are not printable UTF-8 as <XX>.
static ShownText show(StringRef Source) {
  ShownText Shown;
  while (!Source.empty()) {
    StringRef Character =
        Source.take_front(getNumBytesForUTF8(Source.bytes_begin()[0]));
    int Width = sys::unicode::columnWidthUTF8(Character);
    if (Character == "\t") {
      Width = static_cast<int>(TabStop - (Shown.Width % TabStop));
      Shown.Text.append(Width, ' ');
    } else if (Width < 0) {
      Character = Character.take_front();
      Shown.Text += "<" + toHex(Character) + ">";
      Width = 4;
    } else {
      Shown.Text += Character;
    }
    Shown.Width += Width;
    Source = Source.drop_front(Character.size());
  }
  return Shown;
}

static void printIn(raw_ostream::Colors Colour, const Twine &Text,
                    raw_ostream &OS) {
  OS.changeColor(Colour, /*Bold=*/true) << Text;
  OS.resetColor();
}

static void printSourceLine(const Position &Place, raw_ostream &OS) {
  unsigned Caret = Place.Column - 1;
  unsigned Cut = Caret > ShownBytes ? Caret - ShownBytes : 0;
  StringRef Lead = Cut ? "..." : "";
  StringRef Tail = Caret + ShownBytes < Place.LineText.size() ? "..." : "";
  std::string Number = formatv(" {0,4}", Place.Line);
  OS << Number << " | " << Lead
     << show(Place.LineText.slice(Cut, Caret + ShownBytes)).Text << Tail
     << '\n';
  OS.indent(Number.size()) << " | ";
  OS.indent(Lead.size() + show(Place.LineText.slice(Cut, Caret)).Width);
  printIn(raw_ostream::GREEN, "^", OS);
  OS << '\n';
}

static void printMessage(const Position &Place, StringRef Level,
                         raw_ostream::Colors Colour, const Twine &Message,
                         raw_ostream &OS) {
  if (Place.Line)
    printIn(raw_ostream::SAVEDCOLOR,
            Place.Path + ":" + Twine(Place.Line) + ":" + Twine(Place.Column) +
                ": ",
            OS);
  else
    OS << "memshift: ";
  printIn(Colour, Level + ": ", OS);
  OS << Message << '\n';
  if (Place.Line)
    printSourceLine(Place, OS);
}

void printWarnings(ArrayRef<Diagnostic> Warnings, const SourceMap &Map,
                   raw_ostream &OS) {
  // Standard error would take a system call for each word.
  const bool IsUnbuffered = &OS == &errs();
  if (IsUnbuffered)
    OS.SetBufferSize(1 << 16);
  for (const Diagnostic *Warning : Map.sorted(Warnings)) {
    std::string Rule = Warning->Rule.empty() ? "" : " [" + Warning->Rule + "]";
    bool IsNote = Warning->Level == Severity::Note;
    printMessage(Map.position(Warning->Loc), IsNote ? "note" : "warning",
                 IsNote ? raw_ostream::CYAN : raw_ostream::MAGENTA,
                 Warning->Message + Rule, OS);
    for (const Note &Detail : Warning->Notes)
      printMessage(Map.position(Detail.Loc), "note", raw_ostream::CYAN,
                   Detail.Message, OS);
  }
  if (IsUnbuffered)
    OS.SetUnbuffered();
}

void printSummary(ArrayRef<BufferReport> Buffers, Verb Action,
                  raw_ostream &OS) {
  if (Buffers.empty()) {
    OS << "memshift: no buffer to " << Action.Infinitive << '\n';
    return;
  }
  auto Count = [&](Verdict Result, StringRef Style = "") {
    return count_if(Buffers, [&](const BufferReport &Buffer) {
      return Buffer.Result == Result &&
             (Style.empty() || Buffer.Style == Style);
    });
  };
  auto Converted = Count(Verdict::Converted);
  OS << "memshift: " << Converted << (Converted == 1 ? " buffer" : " buffers")
     << ' ' << Action.Participle;
  std::vector<std::string> Styles;
  for (StringRef Style :
       {"plain", "tracked", "merged", "separate", "proved", "checked"})
    if (auto Number = Count(Verdict::Converted, Style))
      Styles.push_back((Twine(Number) + " " + Style).str());
  if (!Styles.empty())
    OS << " (" << join(Styles, ", ") << ')';
  OS << ", " << Count(Verdict::Refused) << " refused";
  if (auto Unchanged = Count(Verdict::Unchanged))
    OS << ", " << Unchanged << " unchanged";
  OS << '\n';
}

void printSummary(size_t Reported, const Tally &Counts, raw_ostream &OS) {
  OS << "memshift: " << (Reported ? utostr(Reported) : "no")
     << (Reported == 1 ? " finding" : " findings");
  if (Counts.Fixable)
    OS << " (" << Counts.Fixable << " fixable with --fix)";
  StringRef Lead = "; ";
  for (auto [Count, Fate] : {std::pair(Counts.Fixed, "fixed"),
                             {Counts.Suppressed, "suppressed"},
                             {Counts.Baselined, "in the baseline"},
                             {Counts.Excluded, "excluded"}})
    if (Count)
      OS << std::exchange(Lead, ", ") << Count << ' ' << Fate;
  OS << '\n';
}

void printCostliest(ArrayRef<Diagnostic> Findings, const SourceMap &Map,
                    raw_ostream &OS) {
  if (count_if(Findings, [](const Diagnostic &D) { return D.Bytes > 0; }) < 2)
    return;
  const Diagnostic &Most =
      *std::ranges::max_element(Findings, {}, &Diagnostic::Bytes);
  const Position Place = Map.position(Most.Loc);
  OS << "memshift: the costliest is " << Most.Rule << " at " << Place.Path
     << ':' << Place.Line << ", with " << Most.Bytes << " bytes\n";
}

void printRuleList(ArrayRef<RuleText> Rules, raw_ostream &OS) {
  size_t Width = 0;
  for (const RuleText &Rule : Rules)
    Width = std::max(Width, Rule.Name.size());
  for (const RuleText &Rule : Rules) {
    printIn(raw_ostream::SAVEDCOLOR, Rule.Name, OS);
    OS.indent(Width - Rule.Name.size() + 2)
        << Rule.Summary << (Rule.IsOnByDefault ? "\n" : " (off by default)\n");
  }
}

void printRule(const RuleText &Rule, raw_ostream &OS) {
  printRuleList(Rule, OS);
  OS << '\n';
  for (StringRef Line : split(Rule.Help, '\n')) {
    while (Line.size() > PageWidth &&
           Line.take_front(PageWidth).contains(' ')) {
      size_t Break = Line.rfind(' ', PageWidth + 1);
      OS << Line.take_front(Break) << '\n';
      Line = Line.drop_front(Break + 1);
    }
    OS << Line << '\n';
  }
}

void printNote(StringRef Message, raw_ostream &OS) {
  printMessage({}, "note", raw_ostream::CYAN, Message, OS);
}

/// Takes Folder off the front of each path in Message.
static std::string shortenPaths(StringRef Message, StringRef Folder) {
  std::string Prefix = (Folder + "/").str();
  std::string Short;
  while (!Message.empty()) {
    if (Short.empty() || isSpace(Short.back()) || Short.back() == '\'')
      Message.consume_front(Prefix);
    Short += Message.take_front();
    Message = Message.substr(1);
  }
  return Short;
}

void printFailure(StringRef Message, StringRef WorkingFolder, raw_ostream &OS) {
  std::string Short = shortenPaths(Message.rtrim(), WorkingFolder);
  // Clang's messages have their own place and level.
  if (StringRef(Short).contains("error: ")) {
    OS << Short << '\n';
    Short = "the program cannot be read, so nothing was done";
  }
  printMessage({}, "error", raw_ostream::RED, Short, OS);
}

void printUnreadFile(StringRef Path, StringRef Errors, StringRef WorkingFolder,
                     raw_ostream &OS) {
  OS << shortenPaths(Errors, WorkingFolder);
  printMessage({}, "warning", raw_ostream::MAGENTA,
               "'" + shortenPaths(Path, WorkingFolder) +
                   "' cannot be read, and counts as unseen code",
               OS);
}

void printDiff(StringRef Diff, raw_ostream &OS) {
  while (!Diff.empty()) {
    StringRef Line;
    std::tie(Line, Diff) = Diff.split('\n');
    if (Line.starts_with("--- ") || Line.starts_with("+++ "))
      OS.changeColor(raw_ostream::SAVEDCOLOR, /*Bold=*/true);
    else if (Line.starts_with("@"))
      OS.changeColor(raw_ostream::CYAN);
    else if (Line.starts_with("-") || Line.starts_with("+"))
      OS.changeColor(Line[0] == '-' ? raw_ostream::RED : raw_ostream::GREEN);
    OS << Line;
    OS.resetColor() << '\n';
  }
}

void printScratchFiles(ArrayRef<std::string> Paths, StringRef WorkingFolder,
                       raw_ostream &OS) {
  for (const std::string &Path : Paths)
    printNote("a run that was killed left its working copy '" +
                  displayPath(Path, WorkingFolder) + "'; you can delete it",
              OS);
}

} // namespace memshift
