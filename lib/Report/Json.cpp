//===- Json.cpp - Results for programs ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Report/Json.h"
#include "Report/JsonParts.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace memshift {

StringRef nameOf(Verdict Result) {
  switch (Result) {
  case Verdict::Converted:
    return "converted";
  case Verdict::Refused:
    return "refused";
  case Verdict::Unchanged:
    return "unchanged";
  }
  llvm_unreachable("unknown verdict");
}

std::string asUnicode(StringRef Text) {
  return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
}

void writeText(StringRef Key, StringRef Text, json::OStream &Json) {
  Json.attribute(Key, asUnicode(Text));
}

void writePlace(const Position &Place, json::OStream &Json) {
  writeText("file", Place.Path, Json);
  Json.attribute("line", Place.Line);
  Json.attribute("column", Place.Column);
}

void writeVerdict(const BufferReport &Buffer, json::OStream &Json) {
  Json.attribute("verdict", nameOf(Buffer.Result));
  writeText("style", Buffer.Style, Json);
  writeText("reason", Buffer.Reason, Json);
}

static void writeBuffer(const BufferReport &Buffer, const SourceMap &Map,
                        json::OStream &Json) {
  writeText("name", Buffer.Name, Json);
  writePlace(Map.position(Buffer.Loc), Json);
  writeVerdict(Buffer, Json);
}

static void writeWarning(const Diagnostic &Warning, const SourceMap &Map,
                         json::OStream &Json) {
  writeText("rule", Warning.Rule, Json);
  Json.attribute("severity",
                 Warning.Level == Severity::Note ? "note" : "warning");
  writePlace(Map.position(Warning.Loc), Json);
  writeText("message", Warning.Message, Json);
  Json.attributeArray("notes", [&] {
    for (const Note &Detail : Warning.Notes)
      Json.object([&] {
        writePlace(Map.position(Detail.Loc), Json);
        writeText("message", Detail.Message, Json);
      });
  });
}

void writeRewrite(ArrayRef<BufferReport> Buffers, ArrayRef<Diagnostic> Warnings,
                  const SourceMap &Map, json::OStream &Json) {
  Json.attribute("version", FormatVersion);
  Json.attributeArray("buffers", [&] {
    for (const BufferReport *Buffer : Map.sorted(Buffers))
      Json.object([&] { writeBuffer(*Buffer, Map, Json); });
  });
  Json.attributeArray("warnings", [&] {
    for (const Diagnostic *Warning : Map.sorted(Warnings))
      Json.object([&] { writeWarning(*Warning, Map, Json); });
  });
}

void printJson(ArrayRef<BufferReport> Buffers, ArrayRef<Diagnostic> Warnings,
               const std::optional<Patch> &Diff, const SourceMap &Map,
               raw_ostream &OS) {
  json::OStream Json(OS, /*IndentSize=*/2);
  Json.object([&] {
    writeRewrite(Buffers, Warnings, Map, Json);
    if (!Diff)
      return;
    writeText("diff", Diff->Text, Json);
    if (!json::isUTF8(Diff->Text))
      Json.attribute("diff_base64", encodeBase64(Diff->Text));
    writeText("diff_root", Diff->Root, Json);
  });
  OS << '\n';
}

void printFindingsJson(ArrayRef<Diagnostic> Findings, const Tally &Counts,
                       const SourceMap &Map, raw_ostream &OS) {
  json::OStream Json(OS, /*IndentSize=*/2);
  Json.object([&] {
    Json.attribute("version", FormatVersion);
    Json.attributeArray("findings", [&] {
      for (const Diagnostic *Finding : Map.sorted(Findings))
        Json.object([&] { writeWarning(*Finding, Map, Json); });
    });
    Json.attributeObject("counts", [&] {
      Json.attribute("fixable", Counts.Fixable);
      Json.attribute("fixed", Counts.Fixed);
      Json.attribute("suppressed", Counts.Suppressed);
      Json.attribute("baselined", Counts.Baselined);
      Json.attribute("excluded", Counts.Excluded);
    });
  });
  OS << '\n';
}

void printRulesJson(ArrayRef<RuleText> Rules, raw_ostream &OS) {
  json::OStream Json(OS, /*IndentSize=*/2);
  Json.object([&] {
    Json.attribute("version", FormatVersion);
    Json.attributeArray("rules", [&] {
      for (const RuleText &Rule : Rules)
        Json.object([&] {
          Json.attribute("name", Rule.Name);
          Json.attribute("summary", Rule.Summary);
          Json.attribute("help", Rule.Help);
        });
    });
  });
  OS << '\n';
}

} // namespace memshift
