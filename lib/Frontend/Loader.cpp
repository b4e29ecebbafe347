//===- Loader.cpp - From compile jobs to one Program ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Loader.h"
#include "Frontend/Lowering/Lowering.h"
#include "Frontend/Parse/Limits.h"
#include "Frontend/Parse/ParseContext.h"
#include "Model/Serialize.h"
#include "Model/Targets.h"
#include "Support/Failure.h"
#include "clang/AST/ASTConsumer.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/TimeProfiler.h"
#include <atomic>

using namespace llvm;

namespace memshift {
namespace {

/// Gives the facts of units, from the cache where it has them.
struct UnitReader {
  Expected<UnitFacts> read(const CompileJob &Job, Pass Side) const;
  std::string nameOf(const CompileJob &Job, Pass Side) const;
  std::optional<Cache::Key> keyFor(const CompileJob &Job, Pass Side) const;

  ParseContext &Context;
  FileCache &Files;
  bool IsConverted;
  const api::Descriptions &Described;
};

} // namespace

char ParseFailure::ID;

ParseError firstError(Error Failure) {
  ParseError First;
  handleAllErrors(
      std::move(Failure),
      [&](const ParseFailure &Failed) { First = Failed.Parsed.Errors.front(); },
      [&](const ErrorInfoBase &Other) { First.Message = Other.message(); });
  return First;
}

/// A text that only equal descriptions have.
static std::string spell(const api::Descriptions &Described) {
  std::map<std::string, std::vector<api::Argument>> Sorted;
  for (const auto &[Function, Roles] : Described)
    Sorted.emplace(Function, Roles);
  return serialize(Sorted);
}

std::string UnitReader::nameOf(const CompileJob &Job, Pass Side) const {
  return ParseContext::nameFor(Side == Pass::Host ? "host" : "device", Job) +
         spell(Described) + (Context.isDraft(Job, Files) ? "draft" : "");
}

std::optional<Cache::Key> UnitReader::keyFor(const CompileJob &Job,
                                             Pass Side) const {
  const Invocation *Command =
      Context.Kept.isOn() ? invocationFor(Job, Side, Context) : nullptr;
  if (!Command)
    return std::nullopt;
  Cache::Key Name = Files.hasOverlay()
                        ? Context.keyFor("result", Job, *Command, Files)
                        : Context.keyFor("facts", Job, *Command, Files);
  Name.add(utostr(IsConverted));
  // Otherwise a trial build and the result would displace each other.
  if (Files.hasOverlay())
    Name.add(Context.Parsed.describeOverlay(nameOf(Job, Side), Files));
  return Name.add(spell(Described));
}

Expected<UnitFacts> UnitReader::read(const CompileJob &Job, Pass Side) const {
  const TimeTraceScope Timed("Parse", Job.File);
  // The facts, and whether they depend on the side.
  using Entry = std::pair<Program, bool>;
  Cache &Kept = Context.Kept;
  const std::string Known = nameOf(Job, Side);
  if (const auto Earlier = Context.Parsed.find(Known, IsConverted, Files)) {
    if (!Earlier->Parsed.Errors.empty())
      return make_error<ParseFailure>(Earlier->Parsed);
    Entry Stored = deserialize<Entry>(Earlier->Facts, Kept.root()).value();
    return UnitFacts{std::move(Stored.first), Stored.second};
  }
  const std::optional<Cache::Key> Name = keyFor(Job, Side);
  if (const auto Found = Name ? Kept.find(*Name, Files) : std::nullopt)
    if (auto Stored = deserialize<Entry>(Found->Payload, Kept.root())) {
      Context.Parsed.add(
          Known, {Found->Records.front(), IsConverted, Found->Payload.str()},
          Files);
      return UnitFacts{std::move(Stored->first), Stored->second};
    }

  UnitFacts Unit;
  Dependencies Seen;
  const ParseResult Parsed =
      parse(Job, Side, Context, Files, Seen,
            [&](clang::CompilerInstance &CI, const ParseLog &Log) {
              // A parse may be tried again.
              Unit = {.Facts = {.IsConverted = IsConverted},
                      .Files = &Files,
                      .Described = &Described};
              return makeLowering(CI, Log, Job.File, Side, Unit);
            });
  // The parse may have stopped anywhere.
  if (Context.IsCancelled)
    return make_error<ParseFailure>(ParseResult());
  if (!Parsed.Errors.empty()) {
    Context.Parsed.add(
        Known, {Files.record(Seen.Paths), IsConverted, "", Parsed}, Files);
    return make_error<ParseFailure>(Parsed);
  }
  const std::string Bytes =
      serialize(Entry(std::move(Unit.Facts), Unit.DependsOnSide), Kept.root());
  if (Name)
    Kept.store(*Name, Seen, Files, Bytes);
  Context.Parsed.add(Known, {Files.record(Seen.Paths), IsConverted, Bytes},
                     Files);
  // Read back, the facts have no spare capacity and no unused expressions.
  Unit.Facts = deserialize<Entry>(Bytes, Kept.root()).value().first;
  return Unit;
}

static void expectParses(ArrayRef<CompileJob> Jobs, ParseContext &Context) {
  for (const CompileJob &Job : Jobs)
    if (const Invocation *Command = invocationFor(Job, Pass::Host, Context))
      Context.Precompiled.expect(*Command);
}

/// The length of the longest chain of direct calls from F, or of one that is
/// longer than Room. Recursion adds nothing.
static size_t callDepth(const Program &Prog, FunctionId F, size_t Room,
                        std::vector<size_t> &Known) {
  if (Known[F] != 0)
    return Known[F];
  Known[F] = 1;
  size_t Deepest = 0;
  forEachOp(Prog.Functions[F].Body, [&](const Op &O) {
    if (Room > 0 && O.call() && O.call()->Callee->K == Expr::Function)
      for (const FunctionId Callee : Prog.Symbols[O.call()->Callee->Id].Bodies)
        Deepest = std::max(Deepest, callDepth(Prog, Callee, Room - 1, Known));
  });
  return Known[F] = Deepest + 1;
}

static Error checkCallDepth(const Program &Prog) {
  std::vector<size_t> Known(Prog.Functions.size());
  for (const auto [Id, F] : enumerate(Prog.Functions))
    if (callDepth(Prog, Id, limits::CallDepth, Known) > limits::CallDepth)
      return failure("calls from '" + Prog.nameOf(F) + "' go more than " +
                     Twine(limits::CallDepth) + " deep" + IsOverLimit);
  return Error::success();
}

/// Gives Program::Configurations.
static auto definitionsByFile(ArrayRef<CompileJob> Jobs,
                              ArrayRef<std::vector<Program>> Passes) {
  decltype(Program::Configurations) Found;
  for (const auto [Job, OfJob] : zip_equal(Jobs, Passes)) {
    if (OfJob.empty())
      continue;
    auto &Macros = Found[Job.File].emplace_back();
    for (const StringRef Definition : OfJob.front().Configurable)
      if (const auto [Name, Value] = Definition.split('='); Name != Definition)
        Macros.emplace(Name, Value);
  }
  return Found;
}

static bool usesGpu(const CompileJob &Job, FileCache &Files) {
  static const Regex Call("(cuda|hip)[A-Z_]");
  const auto &Text = Files.look(Job.File).Text;
  return Job.Lang == Language::Cuda || Job.Lang == Language::Hip ||
         (Text && Call.match(Text->getBuffer()));
}

Expected<Program> loadProgram(ArrayRef<CompileJob> Jobs, ParseContext &Context,
                              View Wanted, const api::Descriptions &Described,
                              const StringMap<std::string> &Overlay) {
  const bool IsRewritten = !Overlay.empty();
  if (!Context.Kept.isOn() && !IsRewritten)
    expectParses(Jobs, Context);
  FileCache Files(Overlay, Context.Unsaved);
  const UnitReader Reader{Context, Files, Wanted.IsConverted, Described};
  // For each job, the host's pass and then those of its architectures.
  std::vector<std::vector<Program>> Passes(Jobs.size());
  std::vector<ParseResult> Failed(Jobs.size());
  const StringLiteral Phase = IsRewritten ? StringLiteral("Checking the result")
                                          : StringLiteral("Parsing");
  // Of the errors in changed text, only the first is of use.
  std::atomic<size_t> LastWanted = Jobs.size();
  Context.forEach(Phase, Jobs.size(), [&](size_t Index) {
    if (Context.IsCancelled || (IsRewritten && Index > LastWanted))
      return;
    // Gives whether the device's passes are still to be read.
    auto Read = [&](const CompileJob &Job, Pass Side) {
      Expected<UnitFacts> Unit = Reader.read(Job, Side);
      if (!Unit) {
        handleAllErrors(Unit.takeError(), [&](const ParseFailure &Failure) {
          Failed[Index] = Failure.Parsed;
        });
        LastWanted = Index;
        return false;
      }
      filter(Unit->Facts, Wanted.Tracks);
      for (Function &F : Unit->Facts.Functions)
        F.Unit.Index = Index;
      Passes[Index].push_back(std::move(Unit->Facts));
      return Side == Pass::Device || Unit->DependsOnSide;
    };
    if (Read(Jobs[Index], Pass::Host))
      for (const CompileJob &Job : forEachArchitecture(Jobs[Index]))
        if (!Read(Job, Pass::Device))
          return;
  });
  if (Context.IsCancelled)
    return failure("cancelled");
  ParseResult All;
  std::vector<UnreadFile> Unread;
  for (const auto [Job, One] : zip_equal(Jobs, Failed)) {
    append_range(All.Errors, One.Errors);
    All.Rendered += One.Rendered;
    if (One.Errors.empty())
      continue;
    Unread.push_back(
        {Job.File, One.Rendered, One.SuggestsFlags && usesGpu(Job, Files)});
    if (!IsRewritten)
      Context.FirstErrors[Job.File] = One.Errors.front();
  }
  // In all configurations, since no edit could be checked for the one.
  auto IsUnread = [&](const CompileJob &Job) {
    return any_of(
        Unread, [&](const UnreadFile &File) { return File.Path == Job.File; });
  };
  if (!Unread.empty() && (IsRewritten || all_of(Jobs, IsUnread)))
    return make_error<ParseFailure>(std::move(All));
  Context.Shown.begin("Analysing");
  const TimeTraceScope Timed("Link");
  auto Configurations = definitionsByFile(Jobs, Passes);
  std::vector<ObjectFile> Objects;
  for (auto [Job, OfJob] : zip_equal(Jobs, Passes))
    if (!IsUnread(Job))
      Objects.push_back({Job.File, Job.Configuration, Job.Targets,
                         std::move(OfJob), Job.Outputs});
  Program Linked = linkTargets(std::move(Objects));
  Linked.IsConverted = Wanted.IsConverted;
  Linked.UnreadFiles = std::move(Unread);
  Linked.Configurations = std::move(Configurations);
  for (const CompileJob &Job : Jobs) {
    for (const auto [Flag, Folder] :
         zip(Job.Arguments, drop_begin(Job.Arguments)))
      if (Flag == "-I" || Flag == "-iquote")
        Linked.IncludeFolders.insert(Folder);
    Linked.IncludeFolders.insert(Job.LastIncludes.begin(),
                                 Job.LastIncludes.end());
  }
  if (Error Err = checkCallDepth(Linked))
    return Err;
  return Linked;
}

StringMap<std::string> overlayOf(const Program &Prog,
                                 ArrayRef<RewrittenFile> Changed) {
  StringMap<std::string> Overlay;
  for (const RewrittenFile &File : Changed)
    Overlay[Prog.Files[File.File].Path] = File.Text;
  return Overlay;
}

} // namespace memshift
