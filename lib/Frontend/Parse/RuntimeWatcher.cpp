//===- RuntimeWatcher.cpp - Guards a precompiled runtime ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/RuntimeWatcher.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/Utils.h"
#include "clang/Lex/Lexer.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace memshift {
namespace {

/// Follows a parse up to its first #include of the runtime.
class RuntimeWatcher : public PPCallbacks {
public:
  RuntimeWatcher(Preprocessor &PP, const llvm::StringSet<> &Words)
      : PP(PP), SM(PP.getSourceManager()), Words(Words) {}

  void MacroDefined(const Token &Name, const MacroDirective *) override {
    checkMacro(Name);
  }
  void MacroUndefined(const Token &Name, const MacroDefinition &,
                      const MacroDirective *) override {
    checkMacro(Name);
  }

  void FileChanged(SourceLocation, FileChangeReason Reason,
                   SrcMgr::CharacteristicKind, FileID Left) override {
    if (Reason == ExitFile && !IsIncluded)
      checkTextBefore(SM.getLocForEndOfFile(Left));
  }

  void InclusionDirective(SourceLocation Hash, const Token &, StringRef Name,
                          bool, CharSourceRange, OptionalFileEntryRef,
                          StringRef, StringRef, const Module *, bool,
                          SrcMgr::CharacteristicKind) override {
    if (Name != "memshift/runtime.h" || IsIncluded)
      return;
    for (SourceLocation At = Hash; At.isValid();
         At = SM.getIncludeLoc(SM.getFileID(At)))
      checkTextBefore(At);
    IsIncluded = true;
  }

  void EndOfMainFile() override {
    if (!IsIncluded)
      fail();
  }

private:
  /// System headers define NULL again and again, with one meaning.
  void checkMacro(const Token &Name) {
    const StringRef Word = Name.getIdentifierInfo()->getName();
    if (!IsIncluded && Words.contains(Word) &&
        (Word != "NULL" || !SM.isInSystemHeader(Name.getLocation())))
      fail();
  }

  void checkTextBefore(SourceLocation End) {
    if (End.isInvalid() || SM.isInSystemHeader(End))
      return;
    const auto [File, Offset] = SM.getDecomposedLoc(End);
    if (SM.getFileEntryRefForID(File) &&
        SM.getBufferData(File).take_front(Offset).contains_insensitive(
            "memshift"))
      fail();
  }

  void fail() {
    DiagnosticsEngine &Diagnostics = PP.getDiagnostics();
    Diagnostics.Report(Diagnostics.getCustomDiagID(
        DiagnosticsEngine::Fatal, "the runtime cannot be precompiled"));
  }

  Preprocessor &PP;
  const SourceManager &SM;
  const llvm::StringSet<> &Words;
  bool IsIncluded = false;
};

/// Clang's way to reach a preprocessor that has yet to be made.
class Installer : public DependencyCollector {
public:
  explicit Installer(const llvm::StringSet<> &Words) : Words(Words) {}

  void attachToPreprocessor(Preprocessor &PP) override {
    PP.addPPCallbacks(std::make_unique<RuntimeWatcher>(PP, Words));
  }
  void attachToASTReader(ASTReader &) override {}

private:
  const llvm::StringSet<> &Words;
};

} // namespace

void addWords(StringRef Text, llvm::StringSet<> &Words) {
  LangOptions Language;
  Language.LineComment = true;
  Lexer Raw({}, Language, Text.begin(), Text.begin(), Text.end());
  Token Next;
  for (Raw.LexFromRawLexer(Next); Next.isNot(tok::eof);
       Raw.LexFromRawLexer(Next))
    if (Next.is(tok::raw_identifier))
      Words.insert(Next.getRawIdentifier());
}

void watchRuntime(CompilerInstance &Instance, const llvm::StringSet<> &Words) {
  Instance.addDependencyCollector(std::make_shared<Installer>(Words));
}

} // namespace memshift
