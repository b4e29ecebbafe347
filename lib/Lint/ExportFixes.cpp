//===- ExportFixes.cpp - Fixes for clang-apply-replacements ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/ExportFixes.h"
#include "Edit/Writer.h"
#include "clang/Tooling/DiagnosticsYaml.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using namespace llvm;
namespace tooling = clang::tooling;

namespace memshift::lint {

// YAML has no escape for a byte that is not UTF-8, and LLVM's writer ends the
// string at one. Its reader takes the byte as it is. So for the writer, each
// becomes a private character, whose escape the byte then replaces.
static constexpr unsigned FirstStandIn = 0x10FE00;
static constexpr StringLiteral StandInEscape = "\\U0010FE";

static std::string withStandIns(StringRef Text) {
  std::string Result;
  while (!Text.empty()) {
    size_t Length = getUTF8SequenceSize(Text.bytes_begin(), Text.bytes_end());
    if (Length != 0) {
      Result += Text.take_front(Length);
    } else {
      char Encoded[UNI_MAX_UTF8_BYTES_PER_CODE_POINT];
      char *End = Encoded;
      ConvertCodePointToUTF8(FirstStandIn + *Text.bytes_begin(), End);
      Result.append(Encoded, End);
      Length = 1;
    }
    Text = Text.drop_front(Length);
  }
  return Result;
}

static std::string withoutStandIns(StringRef Yaml) {
  std::string Result;
  while (!Yaml.empty()) {
    const bool IsStandIn = Yaml.consume_front(StandInEscape);
    const size_t Length = IsStandIn || Yaml.starts_with("\\\\") ? 2 : 1;
    Result += IsStandIn ? fromHex(Yaml.take_front(Length))
                        : Yaml.take_front(Length).str();
    Yaml = Yaml.substr(Length);
  }
  return Result;
}

static tooling::DiagnosticMessage messageAt(Location Loc, StringRef Text,
                                            const Program &Prog) {
  tooling::DiagnosticMessage Message(withStandIns(Text));
  Message.FilePath = Loc ? withStandIns(Prog.Files[Loc.File].Path) : "";
  Message.FileOffset = Loc.Offset;
  return Message;
}

/// Clang refuses two insertions at one place, so edits that touch become one.
static std::vector<EditSet::Placed> joined(ArrayRef<EditSet::Placed> Edits) {
  std::vector<EditSet::Placed> Runs;
  for (const EditSet::Placed &Edit : Edits) {
    if (Runs.empty() ||
        Edit.Old != Location{Runs.back().Old.File, Runs.back().OldEnd}) {
      Runs.push_back(Edit);
    } else {
      Runs.back().End = Edit.End;
      Runs.back().OldEnd = Edit.OldEnd;
    }
  }
  return Runs;
}

Error exportFixes(StringRef Path, ArrayRef<Finding> Findings,
                  const FixPlan &Plan, const Program &Prog) {
  tooling::TranslationUnitDiagnostics Document;
  for (const Finding &Found : Findings) {
    tooling::Diagnostic &Entry = Document.Diagnostics.emplace_back(
        Found.Rule, tooling::Diagnostic::Warning, "");
    Entry.Message = messageAt(Found.Loc, Found.Message, Prog);
    for (const Note &Detail : Found.Notes)
      Entry.Notes.push_back(messageAt(Detail.Loc, Detail.Message, Prog));
  }

  // An edit that several findings share is listed once, or it would be made
  // several times.
  std::map<Location, unsigned> FirstToAsk;
  for (const auto &[Index, Places] : Plan.Taken)
    for (Location Place : Places)
      FirstToAsk.try_emplace(Place, Index);
  std::map<FileId, StringRef> NewText;
  for (const RewrittenFile &File : Plan.Result.Files)
    NewText[File.File] = File.Text;
  for (const EditSet::Placed &Edit : joined(Plan.Result.Edits)) {
    // Where an #include goes depends on all the edits, so none may have asked.
    unsigned Index = FirstToAsk.try_emplace(Edit.Old, Plan.Taken.begin()->first)
                         .first->second;
    const std::string File = withStandIns(Prog.Files[Edit.Old.File].Path);
    if (Error Err = Document.Diagnostics[Index].Message.Fix[File].add(
            {File, Edit.Old.Offset, Edit.OldEnd - Edit.Old.Offset,
             withStandIns(NewText[Edit.Old.File].slice(Edit.Begin, Edit.End))}))
      return Err;
  }

  std::string Text;
  raw_string_ostream OS(Text);
  yaml::Output Yaml(OS);
  Yaml << Document;
  return writeReport(Path, withoutStandIns(Text), "MainSourceFile:");
}

} // namespace memshift::lint
