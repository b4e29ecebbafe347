//===- Parser.cpp - Runs Clang on one translation unit --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/Parser.h"
#include "Frontend/Parse/Dialect.h"
#include "Frontend/Parse/Limits.h"
#include "Frontend/Parse/ParseContext.h"
#include "Frontend/Parse/ParseLog.h"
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
  if (Info.getID() == diag::err_cuda_ovl_target)
    return "Clang needs the same __host__ and __device__ on every declaration "
           "of a function; repeat them";
  return "";
}

/// The system header that holds D, unless D is a template or an instance.
static std::optional<StringRef> headerOfPlainFunction(const Decl *D) {
  const SourceManager &SM = D->getASTContext().getSourceManager();
  const SourceLocation Loc = SM.getExpansionLoc(D->getLocation());
  const FunctionDecl *Function = D->getAsFunction();
  if (!Function || Function->isTemplated() ||
      Function->isTemplateInstantiation() || !SM.isInSystemHeader(Loc))
    return std::nullopt;
  return SM.getFilename(Loc);
}

namespace {

/// Keeps the errors, both as values and as Clang prints them.
class ErrorCollector : public DiagnosticConsumer {
public:
  explicit ErrorCollector(const CompileJob &Job)
      : Job(Job), Stream(Result.Rendered), Printer(Stream, Options) {}

  void BeginSourceFile(const LangOptions &Lang,
                       const Preprocessor *PP) override {
    Printer.BeginSourceFile(Lang, PP);
  }
  void EndSourceFile() override { Printer.EndSourceFile(); }

  void HandleDiagnostic(DiagnosticsEngine::Level Level,
                        const Diagnostic &Info) override {
    DiagnosticConsumer::HandleDiagnostic(Level, Info);
    if (Level != DiagnosticsEngine::Note)
      InError = Level >= DiagnosticsEngine::Error;
    if (!InError)
      return;
    Printer.HandleDiagnostic(Level, Info);
    if (Level == DiagnosticsEngine::Note)
      return;
    SmallString<128> Message;
    Info.FormatDiagnostic(Message);
    Result.Errors.push_back(errorAt(Info, Message));
    if (Info.getID() == diag::err_shared_var_init)
      SharedObjects.push_back(Result.Errors.back());
    MayPredateCxx17 |= Info.getID() == diag::err_ambiguous_reference;
    if (StringRef HowToFix = howToFix(Info, Message); !HowToFix.empty())
      Cures.insert(HowToFix);
  }

  /// The __shared__ variables that Clang rejected for their constructors.
  ArrayRef<ParseError> sharedObjects() const { return SharedObjects; }

  /// C++17 gave std names such as size, data and byte, which clash with those
  /// of older programs that say `using namespace std`.
  bool mayPredateCxx17() const { return MayPredateCxx17; }

  ParseResult takeResult(bool Succeeded) {
    if (!Succeeded && Result.Errors.empty()) {
      Result.Errors.push_back({"", 0, "Clang could not start on " + Job.File});
      Stream << "error: " << Result.Errors.back().Message << '\n';
    }
    if (!Result.Errors.empty() && Cures.empty())
      Cures.insert("if this file compiles, give its flags after '--', or read "
                   "them with '-p BUILD'");
    for (StringRef HowToFix : Cures)
      Stream << "note: " << HowToFix << '\n';
    return std::move(Result);
  }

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
  ParseResult Result;
  llvm::raw_string_ostream Stream;
  DiagnosticOptions Options;
  TextDiagnosticPrinter Printer;
  llvm::SetVector<StringRef> Cures;
  std::vector<ParseError> SharedObjects;
  bool InError = false;
  bool MayPredateCxx17 = false;
};

/// An AST with errors has holes, so no consumer gets to see one.
class GuardedConsumer : public MultiplexConsumer {
public:
  GuardedConsumer(std::unique_ptr<ASTConsumer> Inner,
                  const DiagnosticsEngine &Diagnostics)
      : MultiplexConsumer(std::move(Inner)), Diagnostics(Diagnostics) {}

  void HandleTranslationUnit(ASTContext &Context) override {
    if (Diagnostics.hasErrorOccurred())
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

  /// Only under SmallFloatGuard is this asked.
  bool shouldSkipFunctionBody(Decl *D) override {
    const StringRef Name =
        llvm::sys::path::filename(headerOfPlainFunction(D).value_or(""));
    return Name.starts_with("cuda_fp") || Name.starts_with("cuda_bf");
  }

private:
  const DiagnosticsEngine &Diagnostics;
};

/// For a parse that only looks for errors. A rewrite cannot put one in the body
/// of a system function, unless it is a template's or the runtime's, which
/// meets the user's macros for the first time.
class BodySkipper : public ASTConsumer {
  bool shouldSkipFunctionBody(Decl *D) override {
    const std::optional<StringRef> Header = headerOfPlainFunction(D);
    return Header && !Header->contains("/memshift/");
  }
};

class ParseAction : public ASTFrontendAction {
public:
  ParseAction(const CompileJob &Job, ConsumerFactory MakeConsumer)
      : Job(Job), MakeConsumer(MakeConsumer) {}

protected:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Instance,
                                                 StringRef) override {
    addLastIncludes(Job, Instance.getPreprocessor());
    std::unique_ptr<ASTConsumer> Consumer =
        MakeConsumer ? MakeConsumer(Instance, ParseLog()) : nullptr;
    // The listener added last hears first, so the consumer's see its marks.
    watchSystemHeaders(Instance.getPreprocessor());
    watchLimits(Instance.getPreprocessor());
    if (!Consumer) {
      Instance.getFrontendOpts().SkipFunctionBodies = true;
      return std::make_unique<BodySkipper>();
    }
    for (const auto &[Name, IsUndef] : Instance.getPreprocessorOpts().Macros)
      if (Name == SmallFloatGuard)
        Instance.getFrontendOpts().SkipFunctionBodies = !IsUndef;
    return std::make_unique<GuardedConsumer>(std::move(Consumer),
                                             Instance.getDiagnostics());
  }

private:
  const CompileJob &Job;
  ConsumerFactory MakeConsumer;
};

/// Tries the quick way to read a file, and then the ways that mend its errors.
struct Parser {
  ParseResult parse(const CompileJob &Job, Repairs Repaired) const;
  bool run(const CompileJob &Job, bool IsQuick, const Repairs &Repaired,
           DiagnosticConsumer &Diagnostics) const;
  bool repairSharedObjects(ArrayRef<ParseError> Objects,
                           Repairs &Repaired) const;

  Pass Side;
  ParseContext &Context;
  FileCache &Files;
  Dependencies &Seen;
  ConsumerFactory MakeConsumer;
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

bool Parser::run(const CompileJob &Job, bool IsQuick, const Repairs &Repaired,
                 DiagnosticConsumer &Diagnostics) const {
  std::vector<std::string> Extra = sideFlags(Job, Side);
  if (!IsQuick && Job.Lang == Language::Cuda)
    llvm::append_values(Extra, "-U" + TextureGuard.str(),
                        "-U" + SmallFloatGuard.str());
  const Invocation *Command = Context.Commands.get(Job, Extra, Diagnostics);
  if (!Command)
    return false;
  CompilerInstance Instance(Command->forFile(inputOf(Job)));
  auto Disk = makeSourceFileSystem(Files, Job.Directory, Repaired, Seen);
  if (IsQuick)
    Context.Precompiled.use(*Command, Files, Instance, *Disk, Seen);
  Instance.setVirtualFileSystem(Disk);
  Instance.createDiagnostics(&Diagnostics, /*ShouldOwnClient=*/false);
  ParseAction Action(Job, MakeConsumer);
  return Instance.ExecuteAction(Action);
}

/// Returns whether any text changed.
bool Parser::repairSharedObjects(ArrayRef<ParseError> Objects,
                                 Repairs &Repaired) const {
  bool Changed = false;
  for (const ParseError &Object : Objects) {
    if (const auto &Text = Files.look(Object.Path).Text)
      Changed |= makeSharedVariableStatic(
          Repaired.try_emplace(Object.Path, Text->getBuffer()).first->second,
          Object.Offset);
  }
  return Changed;
}

ParseResult Parser::parse(const CompileJob &Job, Repairs Repaired) const {
  // Errors may be a shortcut's fault, so only a parse without any reports them.
  if (DiagnosticConsumer Counter; !sideFlags(Job, Side).empty() &&
                                  run(Job, /*IsQuick=*/true, Repaired, Counter))
    return {};
  ErrorCollector Errors(Job);
  const bool Succeeded = run(Job, /*IsQuick=*/false, Repaired, Errors);
  if (repairSharedObjects(Errors.sharedObjects(), Repaired))
    return parse(Job, std::move(Repaired));
  auto IsStandard = [](StringRef Flag) { return Flag.starts_with("-std="); };
  if (Errors.mayPredateCxx17() && llvm::none_of(Job.Arguments, IsStandard)) {
    CompileJob Older = Job;
    Older.Arguments.emplace_back("-std=gnu++14");
    if (parse(Older, Repaired).Errors.empty())
      return {};
  }
  // What a file keeps for GCC may be more than Clang can read.
  if (CompileJob AsClang = Job;
      !Succeeded && stopPosing(AsClang.Arguments) &&
      parse(AsClang, std::move(Repaired)).Errors.empty())
    return {};
  return Errors.takeResult(Succeeded);
}

ParseResult parse(const CompileJob &Job, Pass Side, ParseContext &Context,
                  FileCache &Files, Dependencies &Seen,
                  ConsumerFactory MakeConsumer) {
  const CrashContext Doing("parsing '" + Job.File + "'");
  return Parser{Side, Context, Files, Seen, MakeConsumer}.parse(Job, {});
}

} // namespace memshift
