//===- SourceMap.cpp - From Clang's locations to bytes --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/SourceMap.h"
#include "Frontend/Cache/FileCache.h"
#include "clang/Basic/CharInfo.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "clang/Lex/MacroArgs.h"
#include "clang/Lex/PPCallbacks.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace clang;

namespace memshift::lowering {

class SourceMap::Listener : public PPCallbacks {
public:
  Listener(SourceMap &Map, Preprocessor &PP) : Map(Map), PP(PP) {}

  void FileChanged(SourceLocation Loc, FileChangeReason Reason,
                   SrcMgr::CharacteristicKind, FileID) override {
    if (Reason == EnterFile && !Map.SM.isInSystemHeader(Loc))
      Map.enter(Map.SM.getFileID(Loc));
  }

  void SourceRangeSkipped(SourceRange Range, SourceLocation) override {
    if (const Span Text = Map.spanOf(CharSourceRange::getCharRange(Range)))
      Map.Skipped.push_back(Text);
  }

  void MacroDefined(const Token &Name,
                    const MacroDirective *Directive) override {
    if (!Map.isUserCode(Name.getLocation()))
      return;
    // A header with no guard defines its macros each time, to the same effect.
    const MacroDirective *Earlier = Directive->getPrevious();
    auto PlaceOf = [&](const MacroDirective *Some) {
      return Map.spanOf(CharSourceRange::getTokenRange(Some->getLocation()));
    };
    Map.Unit.Macros[Name.getIdentifierInfo()->getName().str()] |=
        Earlier && PlaceOf(Earlier) != PlaceOf(Directive);
  }

  void MacroExpands(const Token &Name, const MacroDefinition &Macro,
                    SourceRange Call, const MacroArgs *Arguments) override {
    if (Arguments && Name.getIdentifierInfo()->isStr("assert") &&
        PP.isMacroDefined("NDEBUG"))
      noteAssertion(Map.cover(Call), Arguments->getUnexpArgument(0));
    if (const Span Text =
            Name.getLocation().isFileID() ? Map.cover(Call) : Span())
      Map.MacroCalls.push_back({Name.getIdentifierInfo()->getName(), Text,
                                Macro.getMacroInfo()->tokens_empty()});
    if (Arguments && Arguments->getNumMacroArguments() > 0)
      noteFirstArgument(Name, Call, Arguments->getUnexpArgument(0));
    const ArrayRef<Token> Body = Macro.getMacroInfo()->tokens();
    if (Arguments && Body.size() == 1)
      Map.Bare.insert(Name.getIdentifierInfo()->getName());
    if (!Arguments && isLoose(Body))
      Map.Loose.insert(Name.getIdentifierInfo()->getName());
    if (isLoose(Body) || (Body.size() == 1 && Body[0].is(tok::identifier)))
      Map.Unenclosed.insert(Name.getIdentifierInfo()->getName());
    if (!Arguments ||
        llvm::none_of(Macro.getMacroInfo()->tokens(),
                      [](const Token &Part) { return Part.is(tok::hash); }))
      return;
    if (const Span Text = Map.cover(Call))
      Map.Unit.StringifyingCalls.push_back(Text);
  }

  void PragmaDirective(SourceLocation Loc, PragmaIntroducerKind) override {
    Map.PragmaLocations.insert(Map.fileLocation(Map.SM.getExpansionLoc(Loc)));
  }

private:
  static bool isLoose(ArrayRef<Token> Body) {
    int Depth = 0;
    return Body.size() > 1 &&
           llvm::any_of(Body.drop_back(), [&](const Token &Part) {
             Depth += Part.is(tok::l_paren) - Part.is(tok::r_paren);
             return Depth == 0;
           });
  }

  void noteFirstArgument(const Token &Name, SourceRange Call,
                         const Token *First) {
    // A variadic macro has all that follows in the same argument.
    const Token *End = First;
    for (int Depth = 0;
         End->isNot(tok::eof) && (Depth > 0 || End->isNot(tok::comma)); ++End)
      Depth += End->is(tok::l_paren) - End->is(tok::r_paren);
    if (End == First)
      return;
    if (const Span Text = Map.spanOf(CharSourceRange::getTokenRange(
            First->getLocation(), End[-1].getLocation())))
      Map.ByFirstArgument.try_emplace(
          Text, Wrapper{Map.cover(Name.getLocation()), Map.cover(Call)});
  }

  void noteAssertion(Span Call, const Token *Argument) {
    if (!Call)
      return;
    const StringRef Text = Map.Unit.Files[Call.File].Text;
    const auto Line = unsigned(Text.rfind('\n', Call.Begin) + 1);
    InactiveBranch Branch{.Loc = Call.begin(),
                          .Text = {Call.File, Line, Call.End},
                          .IsAssertion = true};
    for (; Argument->isNot(tok::eof); ++Argument)
      if (Argument->is(tok::identifier))
        Branch.Identifiers.push_back(
            Argument->getIdentifierInfo()->getName().str());
    llvm::sort(Branch.Identifiers);
    Map.Unit.InactiveBranches.push_back(std::move(Branch));
  }

  SourceMap &Map;
  Preprocessor &PP;
};

SourceMap::SourceMap(Preprocessor &PP, Program &Unit, FileCache &Files)
    : SM(PP.getSourceManager()), Lang(PP.getLangOpts()), Unit(Unit),
      Files(Files) {
  // The last flag for a name holds. Beside the name goes `NAME=VALUE`.
  for (const auto &[Definition, IsUndef] :
       llvm::reverse(PP.getPreprocessorOpts().Macros))
    if (const StringRef Name = StringRef(Definition).split('=').first;
        !Name.starts_with("__") &&
        Unit.Configurable.emplace(Name.split('(').first).second && !IsUndef) {
      Unit.Configurable.emplace(Name == Definition ? Definition + "=1"
                                                   : Definition);
      if (Name.contains('('))
        Open.insert(Name.split('(').first);
    }
  PP.addPPCallbacks(std::make_unique<Listener>(*this, PP));
}

void SourceMap::enter(FileID File) {
  const OptionalFileEntryRef Entry = SM.getFileEntryRefForID(File);
  if (!Entry)
    return;
  SmallString<256> Named = Entry->getName();
  SM.getFileManager().makeAbsolutePath(Named);
  // Clang's own buffer may have been repaired.
  const FileCache::Entry &Original = Files.look(Named);
  if (!Original.Text)
    return;
  const StringRef Path = Original.RealPath;
  if (!IdsByPath.contains(Path)) {
    const StringRef Bytes = Original.Text->getBuffer();
    // A copy of the runtime that -I finds is no more the user's than the
    // original.
    if ((Path.contains("/memshift/detail/") ||
         llvm::sys::path::parent_path(Path).ends_with("/memshift")) &&
        Bytes.contains("#ifndef MEMSHIFT_"))
      return;
    IdsByPath[Path] = Unit.Files.size();
    Unit.Files.push_back({Path.str(), Bytes.str()});
    Inclusions.emplace_back();
  }
  Ids[File] = IdsByPath[Path];
  Inclusions[Ids[File]].push_back(File);
}

Location SourceMap::fileLocation(SourceLocation Loc) const {
  if (Loc.isInvalid())
    return {};
  const auto [File, Offset] = SM.getDecomposedLoc(Loc);
  const auto Known = Ids.find(File);
  return Known == Ids.end() ? Location() : Location{Known->second, Offset};
}

Span SourceMap::spanOf(CharSourceRange Chars) const {
  const Location Begin = fileLocation(Chars.getBegin());
  const Location End = fileLocation(Chars.getEnd());
  if (!Begin || Begin.File != End.File || End < Begin)
    return {};
  const unsigned LastToken =
      Chars.isTokenRange() ? Lexer::MeasureTokenLength(Chars.getEnd(), SM, Lang)
                           : 0;
  return {Begin.File, Begin.Offset, End.Offset + LastToken};
}

bool SourceMap::isUserCode(SourceLocation Loc) const {
  return bool(fileLocation(SM.getExpansionLoc(Loc)));
}

Location SourceMap::locate(SourceLocation Loc) const {
  return fileLocation(SM.getFileLoc(Loc));
}

/// Whether Token is an argument that a list in a macro gives to whichever macro
/// it is told to, as `u` is in `#define FIELDS(X) X(u) X(v)`.
static bool isListed(const clang::SourceManager &SM, SourceLocation Token) {
  const SourceLocation Parameter =
      SM.getImmediateExpansionRange(Token).getBegin();
  const SourceLocation Item = SM.getImmediateSpellingLoc(Token);
  return Item.isMacroID() && SM.isMacroBodyExpansion(Item) &&
         SM.isMacroArgExpansion(
             SM.getImmediateExpansionRange(Parameter).getBegin());
}

/// What a macro's body has for Token, where that is the first or last token of
/// an argument, or is pasted: the `f` of `s.f`, or an end of `d_##f`.
static SourceLocation placeInBody(const clang::SourceManager &SM,
                                  const clang::LangOptions &Lang,
                                  SourceLocation Token, bool IsLast) {
  const SourceLocation Spelled = SM.getSpellingLoc(Token);
  if (!Token.isMacroID() ||
      (!SM.isMacroArgExpansion(Token) && !SM.isWrittenInScratchSpace(Spelled)))
    return Token;
  const int Length = int(Lexer::MeasureTokenLength(Spelled, SM, Lang));
  if (IsLast
          ? !SM.isAtEndOfImmediateMacroExpansion(Token.getLocWithOffset(Length))
          : !SM.isAtStartOfImmediateMacroExpansion(Token))
    return {};
  const CharSourceRange Body = SM.getImmediateExpansionRange(Token);
  return IsLast ? Body.getEnd() : Body.getBegin();
}

Spelling SourceMap::spell(SourceRange Tokens) const {
  if (Tokens.isInvalid() || !isUserCode(Tokens.getBegin()))
    return {};
  const CharSourceRange Chars = CharSourceRange::getTokenRange(Tokens);
  if (const Span Text = spanOf(Lexer::makeFileCharRange(Chars, SM, Lang))) {
    // An argument that is all of its macro's expansion is still an argument.
    const bool InArgument = Text != cover(Tokens);
    return {Text, InArgument ? Spelling::MacroArgument : Spelling::File};
  }
  SourceLocation Begin = Tokens.getBegin();
  SourceLocation End = Tokens.getEnd();
  while (SM.isMacroArgExpansion(Begin) && SM.isMacroArgExpansion(End) &&
         SM.getImmediateExpansionRange(Begin).getBegin() ==
             SM.getImmediateExpansionRange(End).getBegin() &&
         !(isListed(SM, Begin) &&
           placeInBody(SM, Lang, Begin, /*IsLast=*/false).isValid() &&
           placeInBody(SM, Lang, End, /*IsLast=*/true).isValid())) {
    Begin = SM.getImmediateSpellingLoc(Begin);
    End = SM.getImmediateSpellingLoc(End);
  }
  Begin = placeInBody(SM, Lang, Begin, /*IsLast=*/false);
  End = placeInBody(SM, Lang, End, /*IsLast=*/true);
  if (!Begin.isMacroID() || SM.getFileID(Begin) != SM.getFileID(End))
    return {};
  return {spanOf(CharSourceRange::getTokenRange(SM.getSpellingLoc(Begin),
                                                SM.getSpellingLoc(End))),
          Spelling::MacroBody};
}

Span SourceMap::cover(SourceRange Tokens) const {
  return Tokens.isValid() ? spanOf(SM.getExpansionRange(Tokens)) : Span();
}

StringRef SourceMap::macroFor(SourceRange Tokens) const {
  SourceLocation Begin = Tokens.getBegin();
  SourceLocation End = Tokens.getEnd();
  while (SM.isMacroArgExpansion(Begin) && SM.isMacroArgExpansion(End)) {
    Begin = SM.getImmediateSpellingLoc(Begin);
    End = SM.getImmediateSpellingLoc(End);
  }
  if (!Begin.isMacroID() || SM.getFileID(Begin) != SM.getFileID(End))
    return {};
  const CharSourceRange Call = SM.getImmediateExpansionRange(Begin);
  const unsigned LastToken =
      Lexer::MeasureTokenLength(SM.getSpellingLoc(End), SM, Lang);
  if (Call.getBegin() != Call.getEnd() ||
      !SM.isAtStartOfImmediateMacroExpansion(Begin) ||
      !SM.isAtEndOfImmediateMacroExpansion(
          End.getLocWithOffset(int(LastToken))))
    return {};
  // As in `#define N DEFAULT_N`.
  const StringRef Outer = macroFor(Call.getAsRange());
  return Unit.isConfigurable(Outer)
             ? Outer
             : Lexer::getImmediateMacroName(Begin, SM, Lang);
}

StringRef SourceMap::innermostMacro(SourceLocation Loc) const {
  while (SM.isMacroArgExpansion(Loc))
    Loc = SM.getImmediateSpellingLoc(Loc);
  return Loc.isMacroID() ? Lexer::getImmediateMacroName(Loc, SM, Lang) : "";
}

bool SourceMap::isPassedByOpenMacro(SourceRange Tokens) const {
  for (SourceLocation Begin = Tokens.getBegin(), End = Tokens.getEnd();
       SM.isMacroArgExpansion(Begin) && SM.isMacroArgExpansion(End);
       Begin = SM.getImmediateSpellingLoc(Begin),
                      End = SM.getImmediateSpellingLoc(End)) {
    const StringRef Name =
        innermostMacro(SM.getImmediateExpansionRange(Begin).getBegin());
    if (Open.contains(Name) && Bare.contains(Name) &&
        SM.isAtStartOfImmediateMacroExpansion(Begin) &&
        SM.isAtEndOfImmediateMacroExpansion(End.getLocWithOffset(
            int(Lexer::MeasureTokenLength(SM.getSpellingLoc(End), SM, Lang)))))
      return true;
  }
  return false;
}

bool SourceMap::isInNarrowMacro(SourceLocation Loc) const {
  for (; Loc.isMacroID(); Loc = SM.getImmediateMacroCallerLoc(Loc))
    if (!SM.isMacroArgExpansion(Loc) &&
        Narrow.contains(Lexer::getImmediateMacroName(Loc, SM, Lang)))
      return true;
  return false;
}

bool SourceMap::isPartOfSetting(SourceLocation Loc) const {
  for (; Loc.isMacroID(); Loc = SM.getImmediateMacroCallerLoc(Loc))
    if (!SM.isMacroArgExpansion(Loc))
      if (const StringRef Name = Lexer::getImmediateMacroName(Loc, SM, Lang);
          Loose.contains(Name) && Unit.isConfigurable(Name))
        return true;
  return false;
}

static bool anyWord(StringRef Text, llvm::function_ref<bool(StringRef)> Test) {
  auto IsInWord = [](char C) { return isAsciiIdentifierContinue(C); };
  while (!(Text = Text.drop_until(IsInWord)).empty()) {
    const StringRef Word = Text.take_while(IsInWord);
    if (Test(Word))
      return true;
    Text = Text.drop_front(Word.size());
  }
  return false;
}

bool SourceMap::mayHideOperator(StringRef Text) const {
  return anyWord(Text, [&](StringRef Word) {
    return Unenclosed.contains(Word) || Unit.isConfigurable(Word);
  });
}

bool SourceMap::hasConditional(SourceRange Tokens) const {
  static const llvm::Regex Directive("#[ \t]*if");
  const Span Text = cover(Tokens);
  return Text && Directive.match(Unit.text(Text));
}

bool SourceMap::mayDiffer(SourceRange Tokens) const {
  const Span Text = cover(Tokens);
  return hasConditional(Tokens) ||
         (Text && anyWord(Unit.text(Text), [&](StringRef Word) {
            return Unit.isConfigurable(Word);
          }));
}

StringRef SourceMap::textWithSetting(SourceRange Tokens) const {
  const Spelling Text = spell(Tokens);
  const bool HasSetting = Text && Text.In != Spelling::MacroBody &&
                          Settings.lower_bound(Text.Range.begin()) !=
                              Settings.lower_bound(Text.Range.end());
  return HasSetting ? Unit.text(Text.Range) : "";
}

Span SourceMap::parameter(SourceRange Tokens) const {
  Span Text = cover(Tokens);
  if (!Text)
    return {};
  const StringRef File = Unit.Files[Text.File].Text;
  const size_t Opener = File.find_last_of("(,", Text.Begin);
  const size_t Closer = File.find_first_of(",)", Text.End);
  if (Opener == StringRef::npos || Closer == StringRef::npos ||
      File.slice(Opener, Text.Begin).find_first_of(";{}#") != StringRef::npos ||
      File.slice(Text.End, Closer).find_first_of(";{}#(") != StringRef::npos)
    return {};
  // Clang's range may lack `const` in front, and `__restrict__` in a prototype.
  const StringRef Before = File.slice(Opener + 1, Text.Begin);
  const StringRef After = File.slice(Text.End, Closer);
  if (!Before.contains('/'))
    Text.Begin -= Before.ltrim().size();
  if (!After.contains('/'))
    Text.End += After.rtrim().size();
  return Text;
}

Span SourceMap::withSemicolon(Span Text) const {
  const FileID File = Inclusions[Text.File].front();
  const StringRef Buffer = SM.getBufferData(File);
  if (Buffer[Text.End - 1] == ';')
    return Text;
  Lexer Raw(SM.getLocForStartOfFile(File), Lang, Buffer.begin(),
            Buffer.begin() + Text.End, Buffer.end());
  Token Next;
  Raw.LexFromRawLexer(Next);
  if (Next.is(tok::semi))
    Text.End = SM.getFileOffset(Next.getEndLoc());
  return Text;
}

SourceMap::Pragmas SourceMap::pragmasBefore(Location Loc) const {
  Pragmas Found = scanPragmas(Loc);
  const auto Prefix = HiddenPrefixes.find({Loc.File, Found.Begin});
  if (Prefix == HiddenPrefixes.end())
    return Found;
  const std::optional<unsigned> Begin = Prefix->second;
  if (!Begin) {
    Found.IsBare = true;
    return Found;
  }
  Pragmas Earlier = pragmasBefore({Loc.File, *Begin});
  Earlier.IsParallel |= Found.IsParallel;
  Earlier.IsOffloaded |= Found.IsOffloaded;
  return Earlier;
}

SourceMap::Pragmas SourceMap::scanPragmas(Location Loc) const {
  static const llvm::Regex Pragma("^# *pragma");
  static const llvm::Regex StandsAlone(
      "barrier|taskwait|flush|diagnostic|region|message|warning");
  static const llvm::Regex Parallel("omp.*(parallel|task)|^[^#]");
  static const llvm::Regex Offloaded("omp +target|pragma +acc");

  const StringRef Text = Unit.Files[Loc.File].Text;
  Pragmas Found{Loc.Offset};
  // Pragmas in an #if group are taken with the whole group.
  unsigned Depth = 0;
  bool IsWanted = false;
  for (size_t End = Loc.Offset; End > 0;) {
    size_t Begin = Text.rfind('\n', End) + 1;
    while (Begin > 1 && Text.take_front(Begin).rtrim("\r\n").ends_with("\\"))
      Begin = Text.rfind('\n', Begin - 1) + 1;
    const StringRef Line = Text.slice(Begin, End).trim();
    const auto Seen = PragmaLocations.lower_bound({Loc.File, unsigned(Begin)});
    const bool IsPragma =
        Pragma.match(Line) || (Seen != PragmaLocations.end() &&
                               *Seen < Location{Loc.File, unsigned(End)});
    const StringRef Directive =
        Line.starts_with("#") ? Line.substr(1).ltrim() : "";
    if (IsPragma && !StandsAlone.match(Line) &&
        (Line.starts_with("#") || !Line.contains(';'))) {
      IsWanted = true;
      Found.IsParallel |= Parallel.match(Line);
      Found.IsOffloaded |=
          Offloaded.match(Line) &&
          isCompiled({Loc.File, unsigned(Begin), unsigned(End)});
    } else if (Directive.starts_with("endif")) {
      ++Depth;
    } else if (Depth > 0 && !Directive.empty()) {
      Depth -= Directive.starts_with("if");
    } else if (!Line.empty() && !Line.starts_with("//")) {
      break;
    }
    if (IsWanted && Depth == 0) {
      Found.Begin = Line.begin() - Text.begin();
      IsWanted = false;
    }
    End = Begin == 0 ? 0 : Begin - 1;
  }
  return Found;
}

} // namespace memshift::lowering
