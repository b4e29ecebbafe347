//===- Verification.cpp - How two programs' results compare ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Report/Verification.h"
#include "Report/Json.h"
#include "Report/JsonParts.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace memshift {

static constexpr size_t MaxShown = 10;
static constexpr size_t MaxListed = 1000;
/// How much of a long line is shown on either side of the first difference.
static constexpr size_t ShownBytes = 60;

static std::string excerpt(const std::optional<std::string> &Text,
                           const std::optional<std::string> &Other) {
  if (!Text)
    return "(nothing)";
  const size_t At =
      Other ? std::ranges::mismatch(*Text, *Other).in1 - Text->begin() : 0;
  const size_t Cut = At > ShownBytes ? At - ShownBytes : 0;
  std::string Shown = Cut ? "..." : "";
  for (const unsigned char Byte :
       asUnicode(StringRef(*Text).slice(Cut, At + ShownBytes)))
    if (Byte < ' ' && Byte != '\t')
      Shown += '<' + toHex(ArrayRef(Byte)) + '>';
    else
      Shown += char(Byte);
  return Shown + (At + ShownBytes < Text->size() ? "..." : "");
}

void printDifferences(ArrayRef<Difference> All, StringRef Remark,
                      raw_ostream &OS) {
  for (const Difference &One : All.take_front(MaxShown)) {
    OS.changeColor(raw_ostream::SAVEDCOLOR, /*Bold=*/true)
        << One.In << (One.Line ? ':' + utostr(One.Line) : "") << ": ";
    OS.resetColor() << Remark << '\n'
                    << "  original:  " << excerpt(One.Original, One.Rewritten)
                    << "\n  rewritten: " << excerpt(One.Rewritten, One.Original)
                    << '\n';
  }
  if (All.size() > MaxShown)
    OS << "and " << All.size() - MaxShown << " more\n";
}

void printVerification(const Verification &Found, const SourceMap &Map,
                       raw_ostream &OS) {
  if (Found.Is == Verification::Unchanged) {
    OS << "unchanged: the rewrite changes nothing, so nothing was run\n";
    return;
  }
  printDifferences(Found.Timings, "taken for a timing", OS);
  printDifferences(Found.Tolerated, "within the tolerance", OS);
  printDifferences(Found.Differences, "differs", OS);
  for (const Location Loc : ArrayRef(Found.Unreached).take_front(MaxShown)) {
    const Position Place = Map.position(Loc);
    OS << Place.Path << ':' << Place.Line
       << ": rewritten, but not reached in this run\n";
  }
  if (Found.Unreached.size() > MaxShown)
    OS << "and " << Found.Unreached.size() - MaxShown << " more\n";
  OS << formatv("time: original {0:F3} s, rewritten {1:F3} s\n",
                Found.OriginalSeconds, Found.RewrittenSeconds);
  const bool IsSame = Found.Is == Verification::Same;
  OS.changeColor(IsSame ? raw_ostream::GREEN : raw_ostream::RED, /*Bold=*/true)
      << (IsSame ? "verified" : "different");
  OS.resetColor() << (IsSame ? ": both programs give the same results\n"
                             : ": the rewritten program gives other results\n");
}

static void writeDifferences(StringRef Key, ArrayRef<Difference> All,
                             json::OStream &Json) {
  auto OrNull = [](const std::optional<std::string> &Text) -> json::Value {
    return Text ? json::Value(asUnicode(*Text)) : nullptr;
  };
  Json.attributeArray(Key, [&] {
    for (const Difference &One : All.take_front(MaxListed))
      Json.object([&] {
        writeText("in", One.In, Json);
        Json.attribute("line", One.Line);
        Json.attribute("original", OrNull(One.Original));
        Json.attribute("rewritten", OrNull(One.Rewritten));
      });
  });
}

void printVerificationJson(const Verification &Found,
                           ArrayRef<BufferReport> Buffers,
                           ArrayRef<Diagnostic> Warnings, const SourceMap &Map,
                           raw_ostream &OS) {
  static constexpr StringLiteral Results[] = {"verified", "different",
                                              "unchanged"};
  std::vector<Difference> Masked = Found.Timings;
  append_range(Masked, Found.Tolerated);
  json::OStream Json(OS, /*IndentSize=*/2);
  Json.object([&] {
    writeRewrite(Buffers, Warnings, Map, Json);
    Json.attribute("result", Results[Found.Is]);
    writeDifferences("differences", Found.Differences, Json);
    writeDifferences("masked", Masked, Json);
    Json.attributeArray("unreached", [&] {
      for (const Location Loc : Found.Unreached)
        Json.object([&] { writePlace(Map.position(Loc), Json); });
    });
    if (Found.Is == Verification::Unchanged)
      Json.attribute("seconds", nullptr);
    else
      Json.attributeObject("seconds", [&] {
        Json.attribute("original", Found.OriginalSeconds);
        Json.attribute("rewritten", Found.RewrittenSeconds);
      });
  });
  OS << '\n';
}

} // namespace memshift
