//===- Parser.cpp - Runs Clang on one translation unit --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/Parser.h"
#include "Frontend/Parse/Leniency.h"
#include "Frontend/Parse/Limits.h"
#include "Frontend/Parse/ParseContext.h"
#include "Frontend/Parse/Shims.h"
#include "Frontend/Parse/SourceFileSystem.h"
#include "Frontend/Parse/SystemHeaders.h"
#include "Support/Crash.h"
#include "Support/Paths.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/DiagnosticLex.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Path.h"

using namespace clang;

namespace memshift {

static StringRef howToFixMissingHeader(StringRef Name) {
  if (Name == "cuda.h" || Name.starts_with("cuda_runtime"))
    return "no CUDA toolkit was found; install one (its headers are enough), "
           "or name one with CUDA_PATH or '-- --cuda-path=DIR'";
  return "name the header's folder with '-- -I DIR', or read the build's "
         "flags with '-p BUILD'";
}

static StringRef howToFix(const Diagnostic &Info, StringRef Message) {
  if (Info.getID() == diag::err_pp_file_not_found)
    return howToFixMissingHeader(Message.split('\'').second.split('\'').first);
  if (Info.getID() == diag::err_unsupported_bom)
    return "save the file as UTF-8";
  if (Message.ends_with(IsOverLimit))
    return "split the code up, or leave this file out";
  if (Message == "no template named 'texture'")
    return "CUDA 12 removed texture references; name a CUDA 11 toolkit with "
           "'-- --cuda-path=DIR'";
  return "";
}

/// Whether Function is of the 4- to 16-bit floats, and no template.
static bool isOfSmallFloats(const FunctionDecl &Function) {
  const SourceManager &SM = Function.getASTContext().getSourceManager();
  const SourceLocation Loc = SM.getExpansionLoc(Function.getLocation());
  if (Function.isTemplated() || Function.isTemplateInstantiation() ||
      !SM.isInSystemHeader(Loc))
    return false;
  const StringRef Name = llvm::sys::path::filename(SM.getFilename(Loc));
  return Name.starts_with("cuda_fp") || Name.starts_with("cuda_bf");
}

namespace {

/// What one run of Clang gives.
struct Attempt {
  bool Succeeded = false;
  ParseResult Result;
  /// For the next attempt: what reads more as nvcc does, and what gives up the
  /// functions with errors.
  std::optional<Remedies> Repaired;
  std::optional<Remedies> Rejected;
  /// C++17 gave std names such as size, data and byte, which clash with those
  /// of older programs that say `using namespace std`.
  bool MayPredateCxx17 = false;
  bool MayTestCompiler = false;
};

/// Keeps the errors that stand, both as values and as Clang prints them.
class ErrorCollector : public DiagnosticConsumer {
public:
  ErrorCollector(const CompileJob &Job, Attempt &Out)
      : Job(Job), Out(Out), Stream(Out.Result.Rendered),
        Printer(Stream, Options) {}

  void BeginSourceFile(const LangOptions &Lang,
                       const Preprocessor *PP) override {
    Printer.BeginSourceFile(Lang, PP);
  }
  void EndSourceFile() override { Printer.EndSourceFile(); }

  void HandleDiagnostic(DiagnosticsEngine::Level Level,
                        const Diagnostic &Info) override {
    static constexpr size_t MaxShown = 20;
    if (Judge && !Judge->seeDiagnostic(Level, Info))
      return;
    DiagnosticConsumer::HandleDiagnostic(Level, Info);
    if (getNumErrors() <= MaxShown)
      Printer.HandleDiagnostic(Level, Info);
    if (Level < DiagnosticsEngine::Error)
      return;
    SmallString<128> Message;
    Info.FormatDiagnostic(Message);
    Out.Result.Errors.push_back(errorAt(Info, Message));
    Out.Result.SuggestsFlags |= suggestsMissingFlags(
        {.Id = Info.getID(), .Message = Message.str().str()});
    Out.MayPredateCxx17 |= Info.getID() == diag::err_ambiguous_reference;
    if (StringRef HowToFix = howToFix(Info, Message); !HowToFix.empty())
      Cures.insert(HowToFix);
  }

  /// Completes the result of an attempt that has failed.
  void explain() {
    if (Out.Result.Errors.empty()) {
      Out.Result.Errors.push_back(
          {"", 0, "Clang could not start on " + Job.File});
      Stream << "error: " << Out.Result.Errors.back().Message << '\n';
    }
    if (Cures.empty())
      Cures.insert("if this file compiles, give its flags after '--', or read "
                   "them with '-p BUILD'");
    for (StringRef HowToFix : Cures)
      Stream << "note: " << HowToFix << '\n';
  }

  /// Null while Clang's driver reads the flags.
  Leniency *Judge = nullptr;

private:
  ParseError errorAt(const Diagnostic &Info, StringRef Message) const {
    ParseError Error{"", 0, Message.str()};
    if (Info.getLocation().isInvalid() || !Info.hasSourceManager())
      return Error;
    const SourceManager &SM = Info.getSourceManager();
    auto [File, Offset] =
        SM.getDecomposedLoc(SM.getFileLoc(Info.getLocation()));
    if (OptionalFileEntryRef Entry = SM.getFileEntryRefForID(File)) {
      Error.Path = realPath(joinPath(Job.Directory, Entry->getName()));
      Error.Offset = Offset;
    }
    return Error;
  }

  const CompileJob &Job;
  Attempt &Out;
  llvm::raw_string_ostream Stream;
  DiagnosticOptions Options;
  TextDiagnosticPrinter Printer;
  llvm::SetVector<StringRef> Cures;
};

/// An AST with errors has holes, so no consumer gets to see one. It only shows
/// what to try next.
class GuardedConsumer : public MultiplexConsumer {
public:
  GuardedConsumer(std::unique_ptr<ASTConsumer> Inner, Leniency &Lenient,
                  FileCache &Files, Attempt &Out,
                  const std::atomic<bool> &IsCancelled)
      : MultiplexConsumer(std::move(Inner)), Lenient(Lenient), Files(Files),
        Out(Out), IsCancelled(IsCancelled) {}

  void InitializeSema(Sema &Actions) override {
    Lenient.start(Actions);
    MultiplexConsumer::InitializeSema(Actions);
  }

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (const Decl *D : Group)
      if (const auto *Function = dyn_cast<FunctionDecl>(D);
          Function && Function->isTemplateInstantiation())
        Lenient.Log.Instantiated.insert(
            Function->getTemplateInstantiationPattern());
    return MultiplexConsumer::HandleTopLevelDecl(Group) && !IsCancelled;
  }

  void HandleTagDeclDefinition(TagDecl *D) override {
    if (auto *Enumeration = dyn_cast<EnumDecl>(D))
      widenRange(*Enumeration);
    MultiplexConsumer::HandleTagDeclDefinition(D);
  }

  bool shouldSkipFunctionBody(Decl *D) override {
    FunctionDecl *Function = D->getAsFunction();
    return Function && (Lenient.seeDefinition(*Function) ||
                        (SkipsSmallFloats && isOfSmallFloats(*Function)));
  }

  void HandleTranslationUnit(ASTContext &Context) override {
    const DiagnosticsEngine &Diagnostics = Context.getDiagnostics();
    Lenient.finish();
    if (!Lenient.Log.Obstacles.empty()) {
      Out.Repaired = findRepairs(Lenient.Given, Lenient.Log, Context, Files);
      Out.MayTestCompiler = mayTestCompiler(Context.getSourceManager());
      Out.Rejected = findRejections(Lenient.Given, Lenient.Log, Context);
    }
    if (Diagnostics.hasErrorOccurred() || Out.Repaired)
      return;
    // A walk would load all of a precompiled prelude, only to pass it over.
    if (Context.getExternalSource()) {
      const auto Parsed = Context.getTranslationUnitDecl()->noload_decls();
      Context.setTraversalScope({Parsed.begin(), Parsed.end()});
    }
    checkLimits(Context);
    if (!Diagnostics.hasErrorOccurred())
      MultiplexConsumer::HandleTranslationUnit(Context);
  }

  bool SkipsSmallFloats = false;

private:
  Leniency &Lenient;
  FileCache &Files;
  Attempt &Out;
  const std::atomic<bool> &IsCancelled;
};

/// Tries the quick way to read a file, and then the ways past its errors.
struct Parser {
  ParseResult parse(const CompileJob &Job, const Remedies &Given,
                    bool MayReject) const;
  Attempt run(const CompileJob &Job, bool IsQuick, const Remedies &Given) const;

  Pass Side;
  ParseContext &Context;
  FileCache &Files;
  Dependencies &Seen;
  ConsumerFactory MakeConsumer;
};

class ParseAction : public ASTFrontendAction {
public:
  ParseAction(const Parser &Owner, const CompileJob &Job, Leniency &Lenient,
              Attempt &Out)
      : Owner(Owner), Job(Job), Lenient(Lenient), Out(Out) {}

protected:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Instance,
                                                 StringRef) override {
    Preprocessor &PP = Instance.getPreprocessor();
    addLastIncludes(Job, PP);
    auto Consumer = std::make_unique<GuardedConsumer>(
        Owner.MakeConsumer(Instance, Lenient.Log), Lenient, Owner.Files, Out,
        Owner.Context.IsCancelled);
    // The listener added last hears first, so the consumer's see its marks.
    watchSystemHeaders(PP);
    watchLimits(PP, [this](const Token &Tok) { Lenient.seeToken(Tok); });
    // This only makes Clang ask the consumer.
    Instance.getFrontendOpts().SkipFunctionBodies = true;
    for (const auto &[Name, IsUndef] : Instance.getPreprocessorOpts().Macros)
      if (Name == SmallFloatGuard)
        Consumer->SkipsSmallFloats = !IsUndef;
    return Consumer;
  }

private:
  const Parser &Owner;
  const CompileJob &Job;
  Leniency &Lenient;
  Attempt &Out;
};

} // namespace

static std::vector<std::string> sideFlags(const CompileJob &Job, Pass Side) {
  if (Job.Lang != Language::Cuda && Job.Lang != Language::Hip)
    return {};
  return {Side == Pass::Host ? "--offload-host-only" : "--offload-device-only"};
}

const Invocation *invocationFor(const CompileJob &Job, Pass Side,
                                ParseContext &Context) {
  IgnoringDiagConsumer Quiet;
  return Context.Commands.get(Job, sideFlags(Job, Side), Quiet);
}

Attempt Parser::run(const CompileJob &Job, bool IsQuick,
                    const Remedies &Given) const {
  std::vector<std::string> Extra = sideFlags(Job, Side);
  if (!IsQuick && Job.Lang == Language::Cuda)
    llvm::append_values(Extra, "-U" + TextureGuard.str(),
                        "-U" + SmallFloatGuard.str());
  Attempt Out;
  ErrorCollector Errors(Job, Out);
  if (const Invocation *Command = Context.Commands.get(Job, Extra, Errors)) {
    CompilerInstance Instance(Command->forFile(inputOf(Job)));
    auto Disk = makeSourceFileSystem(Files, Job.Directory, Given.Texts, Seen);
    if (IsQuick)
      Context.Precompiled.use(*Command, Files, Instance, *Disk, Seen,
                              Context.isDraft(Job, Files));
    Instance.setVirtualFileSystem(Disk);
    Instance.createDiagnostics(&Errors, /*ShouldOwnClient=*/false);
    Leniency Lenient(Instance, Given);
    Errors.Judge = &Lenient;
    ParseAction Action(*this, Job, Lenient, Out);
    Out.Succeeded = Instance.ExecuteAction(Action) && !Out.Repaired;
    Errors.Judge = nullptr;
  }
  if (!Out.Succeeded)
    Errors.explain();
  return Out;
}

ParseResult Parser::parse(const CompileJob &Job, const Remedies &Given,
                          bool MayReject) const {
  const bool HasShortcuts = !sideFlags(Job, Side).empty();
  Attempt Last = run(Job, /*IsQuick=*/HasShortcuts, Given);
  // Errors may be a shortcut's fault, so only a parse without any reports them.
  if (HasShortcuts && !Last.Succeeded && !Last.Repaired && !Context.IsCancelled)
    Last = run(Job, /*IsQuick=*/false, Given);
  if (Last.Succeeded || Context.IsCancelled)
    return {};
  if (Last.Repaired)
    return parse(Job, *Last.Repaired, MayReject);

  auto ParsesWhole = [&](const CompileJob &Other) {
    return Given.Rejected.empty() &&
           parse(Other, Given, /*MayReject=*/false).Errors.empty();
  };
  auto IsStandard = [](StringRef Flag) { return Flag.starts_with("-std="); };
  if (Last.MayPredateCxx17 && llvm::none_of(Job.Arguments, IsStandard)) {
    CompileJob Older = Job;
    Older.Arguments.emplace_back("-std=gnu++14");
    if (ParsesWhole(Older))
      return {};
  }
  // What a file keeps for GCC may be more than Clang can read.
  if (CompileJob AsClang = Job; Last.MayTestCompiler &&
                                stopPosing(AsClang.Arguments) &&
                                ParsesWhole(AsClang))
    return {};
  if (MayReject && Last.Rejected &&
      parse(Job, *Last.Rejected, MayReject).Errors.empty())
    return {};
  return std::move(Last.Result);
}

ParseResult parse(const CompileJob &Job, Pass Side, ParseContext &Context,
                  FileCache &Files, Dependencies &Seen,
                  ConsumerFactory MakeConsumer) {
  const CrashContext Doing("parsing '" + Job.File + "'");
  const std::string Crash = "memshift crashed while parsing this file";
  ParseResult Result{{{Job.File, 0, Crash}},
                     Job.File + ": error: " + Crash + '\n'};
  runRecoverably([&] {
    Result = Parser{Side, Context, Files, Seen, MakeConsumer}.parse(
        Job, {}, /*MayReject=*/true);
  });
  return Result;
}

} // namespace memshift
