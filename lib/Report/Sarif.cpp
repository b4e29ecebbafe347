//===- Sarif.cpp - Findings as SARIF 2.1.0 --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Report/Sarif.h"
#include "Report/Json.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace memshift {

static constexpr StringLiteral Schema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
    "sarif-schema-2.1.0.json";
/// GitHub works out primaryLocationLineHash itself, and warns of another value.
static constexpr StringLiteral FingerprintKey = "memshiftLineHash/v1";
/// GitHub's limit.
static constexpr size_t LongestDescription = 1024;

/// A single brace would start a placeholder.
static json::Object message(StringRef Text, size_t Limit = StringRef::npos) {
  std::string Escaped;
  for (char Byte : Text) {
    size_t Times = Byte == '{' || Byte == '}' ? 2 : 1;
    if (Escaped.size() + Times > Limit)
      break;
    Escaped.append(Times, Byte);
  }
  return json::Object{{"text", asUnicode(Escaped)}};
}

static json::Object artifact(StringRef Path) {
  std::string Uri;
  for (char Byte : Path)
    if (isAlnum(Byte) || StringRef("/-._~").contains(Byte))
      Uri += Byte;
    else
      Uri += '%' + toHex(StringRef(&Byte, 1));
  if (Path.starts_with("/"))
    return json::Object{{"uri", "file://" + Uri}};
  return json::Object{{"uri", Uri}, {"uriBaseId", "%SRCROOT%"}};
}

/// The region is the word at Place, or else one character.
static json::Object location(const Position &Place) {
  if (!Place.Line)
    return {};
  size_t Word = Place.LineText.substr(Place.Column - 1)
                    .take_while([](char C) { return isAlnum(C) || C == '_'; })
                    .size();
  unsigned Column = Place.characterColumn();
  json::Object Region{{"startLine", Place.Line},
                      {"startColumn", Column},
                      {"endLine", Place.Line},
                      {"endColumn", Column + std::max<unsigned>(Word, 1)}};
  return json::Object{{"physicalLocation",
                       json::Object{{"artifactLocation", artifact(Place.Path)},
                                    {"region", std::move(Region)}}}};
}

/// Stays the same when the line moves or is indented. Seen tells equal lines
/// apart.
static std::string fingerprint(StringRef Rule, const Position &Place,
                               StringMap<unsigned> &Seen) {
  std::string Code = Place.LineText.str();
  erase_if(Code, isSpace);
  unsigned Number = ++Seen[(Rule + "\n" + Place.Path + "\n" + Code).str()];
  return utohexstr(xxh3_64bits(Code), /*LowerCase=*/true) + ':' +
         utostr(Number);
}

static json::Object describe(const RuleText &Rule) {
  return json::Object{
      {"id", Rule.Name},
      {"shortDescription", message(Rule.Summary, LongestDescription)},
      {"fullDescription", message(Rule.Help, LongestDescription)},
      {"help", message(Rule.Help)},
      {"defaultConfiguration", json::Object{{"level", "warning"}}}};
}

static json::Object describe(const Diagnostic &Finding, const SourceMap &Map,
                             StringMap<unsigned> &Seen) {
  json::Array Related;
  for (const Note &Detail : Finding.Notes) {
    json::Object Where = location(Map.position(Detail.Loc));
    Where["id"] = Related.size() + 1;
    Where["message"] = message(Detail.Message);
    Related.push_back(std::move(Where));
  }
  Position Place = Map.position(Finding.Loc);
  return json::Object{
      {"ruleId", Finding.Rule},
      {"level", "warning"},
      {"message", message(Finding.Message)},
      {"locations", json::Array{location(Place)}},
      {"relatedLocations", std::move(Related)},
      {"partialFingerprints",
       json::Object{{FingerprintKey, fingerprint(Finding.Rule, Place, Seen)}}}};
}

void printSarif(ArrayRef<Diagnostic> Findings, ArrayRef<RuleText> Rules,
                StringRef ToolVersion, const SourceMap &Map, raw_ostream &OS) {
  json::Array Descriptions;
  for (const RuleText &Rule : Rules)
    Descriptions.push_back(describe(Rule));
  json::Array Results;
  StringMap<unsigned> Seen;
  for (const Diagnostic *Finding : Map.sorted(Findings))
    Results.push_back(describe(*Finding, Map, Seen));

  json::Object Driver{{"name", "memshift"},
                      {"version", ToolVersion},
                      {"rules", std::move(Descriptions)}};
  json::Object Run{{"tool", json::Object{{"driver", std::move(Driver)}}},
                   {"columnKind", "unicodeCodePoints"},
                   {"results", std::move(Results)}};
  json::Value Log = json::Object{{"$schema", Schema},
                                 {"version", "2.1.0"},
                                 {"runs", json::Array{std::move(Run)}}};
  OS << formatv("{0:2}\n", Log);
}

} // namespace memshift
