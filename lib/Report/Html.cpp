//===- Html.cpp - Explanations as a web page ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Whatever comes from the user's files goes through `escaped`. Links and
// classes are made of numbers and fixed words alone.
//
//===----------------------------------------------------------------------===//

#include "Report/Html.h"
#include "Report/HtmlStyle.h"
#include "Report/Json.h"
#include "Report/JsonParts.h"
#include "Support/TextFile.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include <map>

using namespace llvm;

namespace memshift {
namespace {

class Page {
public:
  Page(ArrayRef<Explanation> Buffers, ArrayRef<SourceFile> Files,
       const SourceMap &Map, raw_ostream &OS)
      : Buffers(Map.sorted(Buffers)), Files(Files), Map(Map), OS(OS) {}

  void print();

private:
  void printOverview();
  void printBuffer(const Explanation &Buffer);
  void printLoops(ArrayRef<TimelineStep> Steps);
  void printLane(const Explanation &Buffer, bool IsDevice);
  void printBus(ArrayRef<TimelineStep> Steps);
  void printSource(FileId File);
  /// An href for Loc, whose file the page will then show.
  std::string linkTo(Location Loc);
  /// "line 3" in the file of Near, and otherwise "main.cu:3".
  std::string placeOf(Location Loc, Location Near) const;

  const std::vector<const Explanation *> Buffers;
  ArrayRef<SourceFile> Files;
  const SourceMap &Map;
  raw_ostream &OS;
  SetVector<FileId> Shown;
  /// For a file and a line, the indices of the buffers with a step there.
  std::map<std::pair<FileId, unsigned>, SmallSetVector<unsigned, 2>> Users;
};

} // namespace

static constexpr StringLiteral Commands[] = {"to-explicit", "prefetch",
                                             "to-managed", "pitch"};

static std::string escaped(StringRef Text) {
  std::string Printable = asUnicode(Text);
  std::ranges::replace_if(
      Printable, [](unsigned char Byte) { return Byte < ' ' && Byte != '\t'; },
      ' ');
  std::string Safe;
  raw_string_ostream OS(Safe);
  printHTMLEscaped(Printable, OS);
  return Safe;
}

static std::string verdictOf(const Prospect &Rewrite) {
  return formatv(R"(<span class="{0}">{1}</span>)",
                 nameOf(Rewrite.Report.Result), escaped(Rewrite.verdict()));
}

std::string Page::linkTo(Location Loc) {
  if (!Loc)
    return "";
  Shown.insert(Loc.File);
  return formatv(R"( href="#f{0}-{1}")", find(Shown, Loc.File) - Shown.begin(),
                 Map.position(Loc).Line);
}

std::string Page::placeOf(Location Loc, Location Near) const {
  if (!Loc)
    return "";
  const Position Place = Map.position(Loc);
  return (Loc.File == Near.File
              ? "line "
              : escaped(sys::path::filename(Place.Path)) + ':') +
         utostr(Place.Line);
}

void Page::printOverview() {
  OS << R"(<div class="scroll"><table class="overview">)"
     << "\n<tr><th>Buffer<th>Memory<th>Crossings";
  for (const StringRef Command : Commands)
    OS << "<th>" << Command;
  for (const auto [Index, Buffer] : enumerate(Buffers)) {
    OS << formatv(
        "\n<tr><td><a href=\"#b{0}\"><code>{1}</code></a><td>{2}<td>{3}", Index,
        escaped(Buffer->title()), Buffer->Memory,
        count_if(Buffer->Steps, [](const TimelineStep &Step) {
          return Step.Crosses != TimelineStep::Stays;
        }));
    for (const StringRef Command : Commands)
      for (const Prospect &Rewrite : Buffer->Rewrites)
        if (Rewrite.Command == Command)
          OS << "<td>" << verdictOf(Rewrite);
  }
  OS << "\n</table></div>\n";
}

void Page::printLoops(ArrayRef<TimelineStep> Steps) {
  OS << R"(<tr class="loops"><th>)";
  while (!Steps.empty()) {
    const TimelineStep &First = Steps.front();
    const size_t Count = Steps
                             .take_while([&](const TimelineStep &Step) {
                               return Step.Loop == First.Loop;
                             })
                             .size();
    OS << formatv(R"(<td colspan="{0}">)", Count);
    if (First.Loop)
      OS << formatv(R"(<a class="loop"{0}>loop, {1}</a>)", linkTo(First.Loop),
                    placeOf(First.Loop, First.Loc));
    Steps = Steps.drop_front(Count);
  }
  OS << "<td>\n";
}

void Page::printLane(const Explanation &Buffer, bool IsDevice) {
  OS << formatv(R"(<tr class="{0}"><th scope="row">{0})",
                IsDevice ? "device" : "host");
  for (const TimelineStep &Step : Buffer.Steps) {
    OS << "<td>";
    if (Step.IsOnDevice == IsDevice)
      OS << formatv(R"(<a class="step {0}"{1} title="{2}"><b>{0}</b>)"
                    "<code>{2}</code><span>{3}</span></a>\n",
                    Step.action(), linkTo(Step.Loc), escaped(Step.By),
                    placeOf(Step.Loc, Buffer.Loc));
  }
  OS << "<td>\n";
}

void Page::printBus(ArrayRef<TimelineStep> Steps) {
  OS << R"(<tr class="bus"><th scope="row">bus)";
  for (const TimelineStep &Step : Steps) {
    OS << "<td>";
    if (Step.Crosses == TimelineStep::ToDevice)
      OS << "&#x25BC; to device";
    else if (Step.Crosses == TimelineStep::ToHost)
      OS << (Step.IsSlight ? "&#x25B3; a few pages" : "&#x25B2; to host");
  }
  OS << "<td>\n";
}

void Page::printBuffer(const Explanation &Buffer) {
  OS << formatv("<h2><code>{0}</code> <small><a{1}>{2}</a> &middot; "
                "{3}</small></h2>\n",
                escaped(Buffer.title()), linkTo(Buffer.Loc),
                placeOf(Buffer.Loc, {}), escaped(Buffer.summary()));
  OS << R"(<div class="scroll"><table class="timeline">)" << '\n';
  printLoops(Buffer.Steps);
  printLane(Buffer, /*IsDevice=*/false);
  printBus(Buffer.Steps);
  printLane(Buffer, /*IsDevice=*/true);
  OS << "</table></div>\n"
     << R"(<table class="facts">)" << '\n'
     << "<tr><th>read by<td>" << escaped(Buffer.readers()) << '\n'
     << "<tr><th>written by<td>" << escaped(Buffer.writers()) << '\n';
  if (Buffer.Escape)
    OS << formatv("<tr><th>escapes<td><a{0}>{1}</a> {2}\n",
                  linkTo(Buffer.Escape->Loc),
                  placeOf(Buffer.Escape->Loc, Buffer.Loc),
                  escaped(Buffer.Escape->Message));
  for (const Prospect &Rewrite : Buffer.Rewrites)
    OS << "<tr><th>" << Rewrite.Command << "<td>" << verdictOf(Rewrite)
       << (Rewrite.Report.Reason.empty() ? "" : ": ")
       << escaped(Rewrite.Report.Reason) << '\n';
  OS << "</table>\n";
}

void Page::printSource(FileId File) {
  OS << "<div><h2>" << escaped(Map.position({File, 0}).Path) << "</h2>\n"
     << R"(<table class="source">)" << '\n';
  const size_t Number = find(Shown, File) - Shown.begin();
  StringRef Rest = Files[File].Text;
  Rest.consume_front(ByteOrderMark);
  for (unsigned Line = 1; !Rest.empty(); ++Line) {
    OS << formatv(R"(<tr id="f{0}-{1}"><th>{1}<td>)", Number, Line);
    // Lines end where they do for SourceMap.
    const StringRef Text = Rest.take_front(Rest.find_first_of("\r\n"));
    OS << escaped(Text);
    if (const auto Found = Users.find({File, Line}); Found != Users.end()) {
      OS << "<nav>";
      for (const unsigned Index : Found->second)
        OS << formatv(R"(<a href="#b{0}">{1}</a>)", Index,
                      escaped(Buffers[Index]->title()));
      OS << "</nav>";
    }
    OS << "</td>\n";
    Rest = Rest.drop_front(Text.size());
    Rest.consume_front("\r");
    Rest.consume_front("\n");
  }
  OS << "</table></div>\n";
}

void Page::print() {
  OS << R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
)" << PageMark
     << "\n<title>Buffers - memshift explain</title>\n<style>" << PageStyle
     << "</style>\n<main>\n<h1>Buffers</h1>\n";
  if (Buffers.empty()) {
    OS << "<p>The program has no buffer that a device could use.</p>\n";
  } else {
    OS << "<p>Time runs to the right, with each loop and each branch shown "
          "once. Filled steps write. Each step links to its line.</p>\n";
    printOverview();
  }
  for (const auto [Index, Buffer] : enumerate(Buffers)) {
    OS << formatv("<section id=\"b{0}\">\n", Index);
    printBuffer(*Buffer);
    OS << "</section>\n";
    for (const TimelineStep &Step : Buffer->Steps)
      Users[{Step.Loc.File, Map.position(Step.Loc).Line}].insert(Index);
  }
  OS << "</main>\n<aside>\n";
  for (const FileId File : Shown)
    printSource(File);
  OS << "</aside>\n</html>\n";
}

std::string makePage(ArrayRef<Explanation> Buffers, ArrayRef<SourceFile> Files,
                     const SourceMap &Map) {
  std::string Text;
  raw_string_ostream OS(Text);
  Page(Buffers, Files, Map, OS).print();
  return Text;
}

} // namespace memshift
