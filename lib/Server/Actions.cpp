//===- Actions.cpp - Fixes and rewrites to offer --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Server/Actions.h"
#include "Driver/RewriteRun.h"
#include "Frontend/Parse/ParseContext.h"
#include "Server/Buffers.h"
#include "Support/Failure.h"
#include "Transform/Common/Selection.h"
#include "Transform/Prefetch/Prefetch.h"
#include "Transform/ToExplicit/ToExplicit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace memshift {

static constexpr StringLiteral RewriteKind = "refactor.rewrite";
/// A kernel's parameter may stand for many buffers, and a menu has little room.
static constexpr size_t MaxBuffers = 4;
static constexpr size_t MaxNotes = 5;

/// Lines are the reasons or the warnings.
static Expected<Change> makeChange(const Program &Prog,
                                   std::vector<RewrittenFile> Changed,
                                   std::vector<std::string> Lines) {
  if (const size_t Count = Lines.size(); Count > MaxNotes) {
    Lines.resize(MaxNotes);
    Lines.push_back("and " + utostr(Count - MaxNotes) + " more");
  }
  if (Changed.empty())
    return failure(Lines.empty() ? "there is nothing to change"
                                 : join(Lines, "\n"));
  auto NeedsRuntime = [](const auto &File) {
    return StringRef(File.Text).contains("#include <memshift/");
  };
  if (any_of(Changed, NeedsRuntime) && none_of(Prog.Files, NeedsRuntime))
    Lines.emplace_back("The build now needs the flags that 'memshift config "
                       "--cflags' prints.");
  return Change{Prog.Files, std::move(Changed), join(Lines, "\n")};
}

static Expected<Change> fix(const Linter &Checked, const lint::Finding &Found) {
  const Program &Prog = Checked.Loaded.Prog;
  if (const std::vector<UnreadFile> Unread = Checked.Loaded.unreadFiles();
      !Unread.empty())
    return failure("'" + Unread.front().Path +
                   "' does not parse, so no fix can be checked");
  lint::FixPlan Plan = Checked.planFixes(Found);
  std::vector<std::string> Lines;
  Lines.reserve(Plan.Dropped.size());
  for (const Diagnostic &Note : Plan.Dropped)
    Lines.push_back(Note.Message);
  return makeChange(Prog, std::move(Plan.Result.Files), std::move(Lines));
}

/// The warnings of Result, or if it changes nothing and has none, the reasons.
static std::vector<std::string> explainResult(const Program &Prog,
                                              const Rewrite &Result) {
  const SourceMap Map(Prog.Files, "/");
  std::vector<std::string> Lines;
  for (const Diagnostic &Warning : Result.Warnings)
    if (Warning.Level == Severity::Warning) {
      const Position Place = Map.position(Warning.Loc);
      Lines.push_back(Place.Line ? formatv("{0}:{1}: {2}",
                                           sys::path::filename(Place.Path),
                                           Place.Line, Warning.Message)
                                       .str()
                                 : Warning.Message);
    }
  if (Lines.empty() && Result.Files.empty())
    for (const BufferReport &Buffer : Result.Buffers)
      if (!Buffer.Reason.empty() &&
          !StringRef(Buffer.Reason).contains("--only"))
        Lines.push_back("'" + Buffer.Name + "' is unchanged: " + Buffer.Reason);
  return Lines;
}

namespace {
enum class Command : uint8_t { ToExplicit, Prefetch };
} // namespace

/// A rewrite has a session of its own, since it reads the debug build and needs
/// the flags of each file, unlike lint.
static Expected<Change> rewrite(const Project &Owner, Command Chosen,
                                std::vector<std::string> Only) {
  const SaveAndRestore Exact(Owner.Sources.Resident->AllowsDrafts, false);
  Expected<Session> Loaded = openForRewrite(Owner.Sources);
  if (!Loaded)
    return Loaded.takeError();
  const Program &Prog = Loaded->Prog;
  const RewriteOptions Common{.WholeProgram = Owner.Options.WholeProgram,
                              .Only = std::move(Only)};
  Expected<Rewrite> Result =
      Chosen == Command::ToExplicit
          ? toExplicit(Prog, {Common}, *Loaded)
          : insertPrefetches(Prog, {Common, Loaded->Chosen.MinBytes}, *Loaded);
  Loaded->eraseProgress();
  if (!Result)
    return Result.takeError();
  return makeChange(Prog, Result->Files, explainResult(Prog, *Result));
}

/// The entry of --only that takes Buffer and the fewest others, and what it
/// takes. Two functions may each have an `x`, and a line two allocations.
static std::pair<std::string, BufferSet> selectorOf(const Analysis &Facts,
                                                    BufferId Buffer) {
  const Program &Prog = Facts.Prog;
  const Location Loc = Prog.Variables[Buffer].Loc;
  const size_t Line = Prog.text({Loc.File, 0, Loc.Offset}).count('\n') + 1;
  std::pair<std::string, BufferSet> Best;
  for (const std::string &Entry :
       {Prog.Files[Loc.File].Path + ':' + utostr(Line),
        nameOf(Facts, Buffer)}) {
    std::vector<Diagnostic> Ignored;
    if (const std::optional<BufferSet> Taken =
            expectedToOptional(chooseBuffers(Facts, Entry, {}, Ignored));
        Taken && Taken->test(Buffer) &&
        (Best.second.empty() || Taken->count() < Best.second.count()))
      Best = {Entry, *Taken};
  }
  return Best;
}

/// "'x'", or "'x' and 2 others" if the rewrite cannot take Buffer alone.
static std::string titleOf(const Analysis &Facts, BufferId Buffer,
                           const BufferSet &Taken) {
  std::set<std::string> Names;
  for (const BufferId Each : Taken)
    Names.insert(nameOf(Facts, Each));
  const size_t Others = Names.size() - 1;
  return "'" + nameOf(Facts, Buffer) + "'" +
         (Others == 0   ? ""
          : Others == 1 ? " and 1 other buffer"
                        : " and " + utostr(Others) + " other buffers");
}

static void addRewrites(const Project &Owner, const BufferSet &Buffers,
                        std::vector<Action> &Actions) {
  const Analysis &Facts = Owner.result().Shared->Facts;
  auto Add = [&](std::string Title, unsigned Offset, Command Chosen,
                 const std::vector<std::string> &Only) {
    Actions.push_back({.Title = std::move(Title),
                       .Kind = RewriteKind,
                       .Offset = Offset,
                       .Make = [&Owner, Chosen, Only] {
                         return rewrite(Owner, Chosen, Only);
                       }});
  };
  std::vector<BufferSet> Offered;
  for (const BufferId Buffer : Buffers) {
    const Location Loc = Facts.Prog.Variables[Buffer].Loc;
    if (!Loc || Offered.size() == MaxBuffers ||
        any_of(Offered, [&](const BufferSet &Set) { return Set.test(Buffer); }))
      continue;
    const auto [Entry, Taken] = selectorOf(Facts, Buffer);
    if (Taken.empty())
      continue;
    const std::string Title = titleOf(Facts, Buffer, Taken);
    Add("Convert " + Title + " to explicit memory", Loc.Offset,
        Command::ToExplicit, {Entry});
    Add("Prefetch " + Title, Loc.Offset, Command::Prefetch, {Entry});
    Offered.push_back(Taken);
  }
  // Buffers that one pointer takes in turn can only be converted together.
  if (!Offered.empty() && Offered.front() != Facts.Pointers.buffers())
    Add("Convert all managed buffers to explicit memory", 0,
        Command::ToExplicit, {});
}

std::vector<Action> actionsAt(const Project &Owner, Span Selection) {
  const Linter &Checked = Owner.result();
  const StringRef Text = Checked.Loaded.Prog.Files[Selection.File].Text;
  // A selection of whole lines ends at the start of the next.
  const size_t Last = Selection.End - (Selection.End > Selection.Begin);
  const Span Lines{
      Selection.File, unsigned(Text.find_last_of("\r\n", Selection.Begin) + 1),
      unsigned(std::min(Text.find_first_of("\r\n", Last), Text.size()))};

  std::vector<Action> Actions;
  for (const lint::Finding &Found : Checked.Findings)
    if (Found.Fix && Lines.contains(Found.Loc))
      Actions.push_back({.Title = "Fix: " + Found.Message,
                         .Kind = lsp::CodeAction::kQuickFix,
                         .Offset = Found.Loc.Offset,
                         .Mends = Owner.diagnosticOf(Found),
                         .Make = [&] { return fix(Checked, Found); }});

  const Analysis &Facts = Checked.Shared->Facts;
  const BufferSet Named = buffersIn(
      Facts, {Selection.File, unsigned(wordAround(Text, Selection.Begin).first),
              unsigned(wordAround(Text, Selection.End).second)});
  addRewrites(Owner, Named.empty() ? buffersIn(Facts, Lines) : Named, Actions);
  return Actions;
}

} // namespace memshift
