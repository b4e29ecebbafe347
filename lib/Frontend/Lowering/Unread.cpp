//===- Unread.cpp - What a rejected function can name ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A skipped body has tokens and no AST. It reaches each declaration whose name
// is among them, and then what that one's tokens name: a class brings its
// members, a variable its type, and a template all that its body could use. The
// body of an ordinary function is in the model, and is not followed.
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/Unread.h"
#include "Frontend/Parse/ParseLog.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace memshift::lowering {
namespace {

using TokenList = ArrayRef<ParseLog::Token>;
using WordSet = llvm::DenseSet<const IdentifierInfo *>;

/// The user's declarations at the scope of a namespace, as tokens.
class Declarations {
public:
  Declarations(const ParseLog &Log, const ASTContext &Ctx,
               const SourceMap &Sources);

  /// Sets the Reach and the Names of Unread.
  void follow(const FunctionDecl *Rejected, UnreadFunction &Unread) const;

private:
  struct Entry {
    const NamedDecl *Declared;
    SourceRange Range;
    /// For what may be used with no mention of its name, as an operator or a
    /// `swap` is: its tokens before any body.
    TokenList Head;
  };

  void add(const DeclContext *Scope);
  TokenList tokensIn(SourceRange Range) const;
  bool isReached(const Entry &Candidate, const WordSet &Named) const;

  const SourceManager &SM;
  const SourceMap &Sources;
  /// The identifiers and keywords, each at the place of its macro call.
  std::vector<ParseLog::Token> Words;
  std::vector<Entry> Entries;
  WordSet Classes;
};

} // namespace

Declarations::Declarations(const ParseLog &Log, const ASTContext &Ctx,
                           const SourceMap &Sources)
    : SM(Ctx.getSourceManager()), Sources(Sources) {
  for (const ParseLog::Token &Tok : Log.Tokens)
    if (Tok.Word && Sources.isUserCode(Tok.Loc))
      Words.push_back({SM.getExpansionLoc(Tok.Loc), Tok.Kind, Tok.Word});
  add(Ctx.getTranslationUnitDecl());
}

TokenList Declarations::tokensIn(SourceRange Range) const {
  const CharSourceRange Text = SM.getExpansionRange(Range);
  const auto First =
      llvm::partition_point(Words, [&](const ParseLog::Token &Tok) {
        return SM.isBeforeInTranslationUnit(Tok.Loc, Text.getBegin());
      });
  return TokenList(Words)
      .drop_front(First - Words.begin())
      .take_until([&](const ParseLog::Token &Tok) {
        return SM.isBeforeInTranslationUnit(Text.getEnd(), Tok.Loc);
      });
}

void Declarations::add(const DeclContext *Scope) {
  for (const Decl *D : Scope->noload_decls()) {
    if (!Sources.isUserCode(D->getLocation()))
      continue;
    if (isa<NamespaceDecl, LinkageSpecDecl>(D)) {
      add(cast<DeclContext>(D));
      continue;
    }
    if (!isa<NamedDecl>(D) || D->getSourceRange().isInvalid())
      continue;
    Entry New{cast<NamedDecl>(D), D->getSourceRange()};
    if (const FunctionDecl *Function = D->getAsFunction()) {
      SourceRange Head = New.Range;
      if (Function->doesThisDeclarationHaveABody() && Function->getBody())
        Head.setEnd(Function->getBody()->getBeginLoc());
      New.Head = tokensIn(Head);
      if (!Function->isTemplated() &&
          !Function->getReturnType()->getContainedAutoType())
        New.Range = Head;
    } else if (isa<ClassTemplateSpecializationDecl>(D)) {
      New.Head = tokensIn(New.Range);
    } else if (isa<RecordDecl, ClassTemplateDecl>(D)) {
      Classes.insert(New.Declared->getIdentifier());
    }
    Entries.push_back(New);
  }
}

bool Declarations::isReached(const Entry &Candidate,
                             const WordSet &Named) const {
  const IdentifierInfo *Name = Candidate.Declared->getIdentifier();
  if (Named.contains(Name))
    return true;
  bool NamesClass = false;
  for (const ParseLog::Token &Tok : Candidate.Head)
    if (Classes.contains(Tok.Word)) {
      if (Named.contains(Tok.Word))
        return true;
      NamesClass = true;
    }
  // An operator for any type, or the variable of an anonymous union.
  return !Name && !NamesClass &&
         (!Candidate.Head.empty() || isa<VarDecl>(Candidate.Declared));
}

void Declarations::follow(const FunctionDecl *Rejected,
                          UnreadFunction &Unread) const {
  WordSet Named;
  auto Reach = [&](SourceRange Range) {
    Unread.Reach.push_back(Sources.cover(Range));
    for (const ParseLog::Token &Tok : tokensIn(Range))
      if (Named.insert(Tok.Word).second)
        Unread.Names.emplace(Tok.Word->getName());
  };
  Reach(Rejected->getSourceRange());
  std::vector<Entry> Rest = Entries;
  for (size_t Before = 0; Before != Rest.size();) {
    Before = Rest.size();
    std::erase_if(Rest, [&](const Entry &Next) {
      // A method that is defined in its class does not spell the class.
      if (!isReached(Next, Named) &&
          !Sources.cover(Next.Range).contains(Unread.Text.begin()))
        return false;
      Reach(Next.Range);
      return true;
    });
  }
}

void recordTolerated(const ParseLog &Log, const ASTContext &Ctx,
                     const SourceMap &Sources, Program &Facts) {
  std::optional<Declarations> Index;
  for (const Complaint &Error : Log.Tolerated) {
    const std::string Name = Error.In ? Error.In->getNameAsString() : "";
    const Location Loc = Sources.locate(Error.Loc);
    Facts.Tolerated.push_back(
        {std::to_string(Error.Id) + Name, Loc, Error.Message});
    // The model has no template that nothing instantiates, read or not.
    if (!Error.In || !Error.In->hasSkippedBody() ||
        (Error.In->isTemplated() && !Log.Instantiated.contains(Error.In)))
      continue;
    if (!Index)
      Index.emplace(Log, Ctx, Sources);
    const Span Text = Sources.cover(Error.In->getSourceRange());
    UnreadFunction Unread{Name, Text, Loc ? Loc : Text.begin(), Error.Message};
    Index->follow(Error.In, Unread);
    Facts.UnreadFunctions.push_back(std::move(Unread));
  }
}

} // namespace memshift::lowering
