//===- GitHub.cpp - Findings as GitHub Actions annotations ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Report/GitHub.h"
#include "Report/Json.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift {

/// The runner decodes only these, so no others may be encoded.
static constexpr StringLiteral InMessage = "%\r\n";
static constexpr StringLiteral InProperty = "%\r\n:,";

static std::string escape(StringRef Text, StringRef Special) {
  std::string Escaped;
  for (char Byte : asUnicode(Text))
    if (Special.contains(Byte))
      Escaped += '%' + toHex(StringRef(&Byte, 1));
    else
      Escaped += Byte;
  return Escaped;
}

void printAnnotations(ArrayRef<Diagnostic> Findings, const SourceMap &Map,
                      raw_ostream &OS) {
  for (const Diagnostic *Finding : Map.sorted(Findings)) {
    // An annotation has one place, so the notes go into its text.
    std::string Text = Finding->Message;
    for (const Note &Detail : Finding->Notes) {
      Text += '\n';
      if (Position Place = Map.position(Detail.Loc); Place.Line)
        Text += Place.Path + ':' + utostr(Place.Line) + ": ";
      Text += "note: " + Detail.Message;
    }
    OS << "::warning ";
    if (Position Place = Map.position(Finding->Loc); Place.Line)
      OS << "file=" << escape(Place.Path, InProperty) << ",line=" << Place.Line
         << ",col=" << Place.characterColumn() << ',';
    OS << "title=" << escape(Finding->Rule, InProperty)
       << "::" << escape(Text, InMessage) << '\n';
  }
}

} // namespace memshift
