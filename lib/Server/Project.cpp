//===- Project.cpp - One program, as last checked -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Server/Project.h"
#include "Frontend/Parse/ParseContext.h"
#include "Support/Crash.h"
#include "llvm/Support/BuryPointer.h"

using namespace llvm;

namespace memshift {

void Project::check(unsigned Revision) {
  // The program has no list of what a file that does not parse includes.
  if (CheckedAt && (CheckedAt == Revision || (Result && Unread.empty())) &&
      (!Result || Editor.agreeWith(Result->Loaded.Prog.Files)))
    return;
  CheckedAt.reset();
  Explicit.reset();
  Result = std::make_unique<Linter>(Options);
  Problem.clear();
  ParseContext &Context = *Sources.Resident;
  Context.FirstErrors.clear();
  const bool HasEnded = runRecoverably([&] {
    Error Err = Result->open(Sources);
    if (!Err)
      return Result->check(/*NeedsFixes=*/true);
    Result.reset();
    Problem =
        toString(handleErrors(std::move(Err), [](const ParseFailure &) {}));
  });
  Context.Shown.erase();
  if (!HasEnded) {
    abandon();
    Problem = "memshift crashed on this program. Please report this, with what "
              "'memshift lint' prints for it";
  }
  Unread = Context.FirstErrors;
  if (!Context.IsCancelled)
    CheckedAt = Revision;
}

void Project::abandon() {
  BuryPointer(std::move(Explicit));
  BuryPointer(std::move(Result));
  invalidate();
}

FileId findFile(const Program &Prog, StringRef Path) {
  const auto Found = std::ranges::find(Prog.Files, Path, &SourceFile::Path);
  return Found == Prog.Files.end() ? FileId(NoId)
                                   : FileId(Found - Prog.Files.begin());
}

FileId Project::fileOf(StringRef Path) const {
  return Result ? findFile(Result->Loaded.Prog, Path) : FileId(NoId);
}

Analysis *Project::explicitFacts() {
  if (!Explicit) {
    std::optional<Program> Loaded =
        expectedToOptional(Result->Loaded({}, {TrackedMemory::Explicit}));
    if (!Loaded)
      return nullptr;
    Explicit = std::make_unique<ExplicitView>(std::move(*Loaded));
    Explicit->Facts.emplace(Explicit->Prog, Options.WholeProgram);
  }
  return &*Explicit->Facts;
}

static json::Object makeDiagnostic(lsp::Range Where,
                                   lsp::DiagnosticSeverity Level,
                                   const Twine &Message) {
  return json::Object{{"range", Where},
                      {"severity", int(Level)},
                      {"source", "memshift"},
                      {"message", asUtf8(Message.str())}};
}

json::Value Project::diagnosticOf(const Diagnostic &Found) const {
  const ArrayRef<SourceFile> Files = Result->Loaded.Prog.Files;
  auto RangeOf = [&](Location Loc) {
    return Loc ? Editor.rangeAt(Files[Loc.File], Loc.Offset) : lsp::Range();
  };
  json::Object Shown =
      makeDiagnostic(RangeOf(Found.Loc),
                     Found.Level == Severity::Warning && !Found.Rule.empty()
                         ? lsp::DiagnosticSeverity::Warning
                         : lsp::DiagnosticSeverity::Information,
                     Found.Message);
  if (!Found.Rule.empty())
    Shown["code"] = Found.Rule;
  json::Array Related;
  for (const auto &[Loc, Message] : Found.Notes)
    if (const Location At = Loc ? Loc : Found.Loc)
      Related.push_back(json::Object{
          {"location", json::Object{{"uri", Editor.uriOf(Files[At.File].Path)},
                                    {"range", RangeOf(At)}}},
          {"message", asUtf8(Message)}});
  if (!Related.empty())
    Shown["relatedInformation"] = std::move(Related);
  return Shown;
}

/// Two programs may share a header, and two sources its error.
static void addOnce(json::Array &Shown, json::Value Added) {
  if (!is_contained(Shown, Added))
    Shown.push_back(std::move(Added));
}

/// An error in a header that is not open is shown at the top of the source.
void Project::addParseError(const std::string &Source, const ParseError &Error,
                            DiagnosticsByPath &Out) const {
  const std::optional<std::string> Text = Editor.textOf(Error.Path);
  const lsp::Range Where =
      Text ? Editor.rangeAt({Error.Path, *Text}, Error.Offset) : lsp::Range();
  std::string Message =
      "this file does not parse, so it is not checked: " + Error.Message;
  if (StringRef(Message).ends_with("file not found"))
    Message += "; flags come from compile_commands.json, or follow '--' in the "
               "server's command";
  constexpr auto Level = lsp::DiagnosticSeverity::Error;
  if (Error.Path == Source || Editor.find(Error.Path)) {
    addOnce(Out[Error.Path], makeDiagnostic(Where, Level, Message));
    if (Error.Path == Source || !Editor.find(Source))
      return;
  }
  if (Text)
    Message +=
        " (" + Error.Path + ':' + std::to_string(Where.start.line + 1) + ')';
  addOnce(Out[Source], makeDiagnostic({}, Level, Message));
}

void Project::addFailure(json::Array &Out) const {
  if (!Problem.empty())
    Out.push_back(makeDiagnostic({}, lsp::DiagnosticSeverity::Error, Problem));
}

void Project::addDiagnostics(DiagnosticsByPath &Out) const {
  for (const auto &[Source, Error] : Unread)
    if (!Result || !Result->Loaded.Chosen.excludes(Source))
      addParseError(Source.str(), Error, Out);
  if (!Result)
    return;
  std::vector<Diagnostic> All = Result->Loaded.unreadFunctions();
  append_range(All, Result->Warnings);
  append_range(All, Result->Findings);
  for (const Diagnostic &Found : All)
    addOnce(Out[Found.Loc ? Result->Loaded.Prog.Files[Found.Loc.File].Path
                          : Result->Loaded.Jobs.front().File],
            diagnosticOf(Found));
}

} // namespace memshift
