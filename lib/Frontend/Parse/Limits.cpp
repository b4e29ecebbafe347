//===- Limits.cpp - Programs that are too large to analyse ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/Limits.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Basic/OperatorPrecedence.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Preprocessor.h"
#include <array>
#include <numeric>
#include <pthread.h>
#include <sys/resource.h>

using namespace llvm;

namespace memshift {

void enlargeStacks() {
  // Linux keeps 128 MiB free below the first thread's stack.
  static constexpr rlim_t Bytes = 120 << 20;
  if (rlimit Stack{};
      getrlimit(RLIMIT_STACK, &Stack) == 0 && Stack.rlim_cur < Bytes) {
    Stack.rlim_cur = std::min(Bytes, Stack.rlim_max);
    setrlimit(RLIMIT_STACK, &Stack);
  }
  pthread_attr_t Default;
  pthread_attr_init(&Default);
  pthread_attr_setstacksize(&Default, Bytes);
  pthread_setattr_default_np(&Default);
  pthread_attr_destroy(&Default);
}

static std::string tooDeep(StringRef Nested, size_t Limit) {
  return (Nested + " are nested more than " + Twine(Limit) + " deep").str();
}

static constexpr StringLiteral Code = "statements and expressions";
static constexpr StringLiteral Branches = "branches";
static constexpr StringLiteral Loops = "loops";

namespace {

/// Estimates the depth of the tree from its tokens: a chain of operators of one
/// precedence is as deep as it is long, and so is a chain of `else if`.
class DepthEstimator {
public:
  explicit DepthEstimator(clang::Preprocessor &PP) : PP(PP) {}

  void operator()(const clang::Token &Tok) {
    if (Tok.isAnnotation())
      return;
    if (!HasRefused)
      see(Tok);
    // The parser has no other way to be stopped, and this is the token it gets.
    if (HasRefused)
      const_cast<clang::Token &>(Tok).setKind(clang::tok::eof);
    Last = Tok.getKind();
  }

private:
  /// For unary and postfix operators, and for labels.
  static constexpr size_t Tightest = clang::prec::PointerToMember + 1;
  /// The estimate can be too high, so the tree decides near a limit.
  static constexpr size_t Slack = 2;

  /// The statement in hand between one pair of brackets.
  struct Level {
    /// By precedence, the operators since the last one that binds less tightly.
    std::array<size_t, Tightest + 1> Chains{};
    size_t Commas = 0;
    size_t Ifs = 0;
    size_t LoopHeads = 0;
    /// The sums of the levels around it.
    size_t OuterDepth = 0;
    size_t OuterIfs = 0;
    /// Its commas may part arguments or elements, which are not nested.
    bool MayBeList = true;

    size_t depth() const {
      return std::accumulate(Chains.begin(), Chains.end(), OuterDepth);
    }
    void extend(size_t Precedence) {
      ++Chains[Precedence];
      std::fill(Chains.begin() + Precedence + 1, Chains.end(), 0);
    }
  };

  static size_t precedenceOf(clang::tok::TokenKind Kind) {
    return clang::getBinOpPrecedence(Kind, /*GreaterThanIsOperator=*/true,
                                     /*CPlusPlus11=*/true);
  }

  bool followsOperand() const {
    using namespace clang::tok;
    return isLiteral(Last) ||
           is_contained({identifier, r_paren, r_square, r_brace, plusplus,
                         minusminus, kw_true, kw_false, kw_this},
                        Last);
  }

  void endStatement(clang::tok::TokenKind Next) {
    Level &Own = Levels.back();
    Own = {.Ifs = Next == clang::tok::kw_else ? Own.Ifs : 0,
           .OuterDepth = Own.OuterDepth,
           .OuterIfs = Own.OuterIfs,
           .MayBeList = Own.MayBeList};
  }

  void count(clang::tok::TokenKind Kind) {
    using namespace clang::tok;
    Level &Own = Levels.back();
    const size_t Precedence = precedenceOf(Kind);
    if (Kind == comma) {
      ++Own.Commas;
      Own.Chains = {};
    } else if (is_contained({less, greater, greatergreater}, Kind)) {
      // These may enclose a template's arguments, and so end no chain.
      Own.Chains[Precedence] += Kind == greatergreater;
    } else if (Precedence != clang::prec::Unknown && followsOperand()) {
      Own.extend(Precedence);
    } else if (Precedence != clang::prec::Unknown ||
               is_contained({exclaim, tilde, plusplus, minusminus, period,
                             arrow, l_paren, l_square, kw_sizeof, kw_case,
                             kw_do},
                            Kind)) {
      Own.extend(Tightest);
    }
    Own.Ifs += Kind == kw_if;
    Own.LoopHeads += Kind == kw_for || Kind == kw_while;

    if (is_contained({l_paren, l_square, l_brace}, Kind))
      Levels.push_back({.OuterDepth = Own.depth(),
                        .OuterIfs = Own.OuterIfs + Own.Ifs,
                        .MayBeList = Kind == l_brace || followsOperand() ||
                                     Last == greater});
    else if (is_contained({r_paren, r_square, r_brace}, Kind) &&
             Levels.size() > 1)
      Levels.pop_back();
  }

  void see(const clang::Token &Tok) {
    using namespace clang::tok;
    if (Last == semi || (Last == r_brace && !followsBracedOperand(Tok)))
      endStatement(Tok.getKind());
    count(Tok.getKind());
    const Level &Own = Levels.back();
    // Before a semicolon they may also part declarators, of which fewer will
    // do.
    const size_t Commas = Tok.is(semi) || !Own.MayBeList ? Own.Commas / 10 : 0;
    if (Own.OuterIfs + Own.Ifs > Slack * limits::BranchNesting)
      refuse(Tok, tooDeep(Branches, limits::BranchNesting));
    else if (Own.LoopHeads > Slack * limits::LoopNesting)
      refuse(Tok, tooDeep(Loops, limits::LoopNesting));
    else if (Own.depth() + Commas > Slack * limits::CodeNesting)
      refuse(Tok, tooDeep(Code, limits::CodeNesting));
  }

  /// Whether the brace before Tok ends `T{...}`, and not a block.
  static bool followsBracedOperand(const clang::Token &Tok) {
    return precedenceOf(Tok.getKind()) != clang::prec::Unknown &&
           Tok.isNot(clang::tok::star);
  }

  void refuse(const clang::Token &Tok, const std::string &Problem) {
    HasRefused = true;
    // After a fatal error, those of the code that is cut short are not shown.
    PP.Diag(Tok, PP.getDiagnostics().getCustomDiagID(
                     clang::DiagnosticsEngine::Fatal, "%0"))
        << (Problem + IsOverLimit).str();
  }

  clang::Preprocessor &PP;
  std::vector<Level> Levels{1};
  clang::tok::TokenKind Last = clang::tok::semi;
  bool HasRefused = false;
};

/// Clang's visitor walks statements with a queue, so any depth is safe here.
class LimitChecker : public clang::ConstDynamicRecursiveASTVisitor {
public:
  explicit LimitChecker(clang::ASTContext &Context) : Context(Context) {
    ShouldVisitTemplateInstantiations = true;
  }

  bool TraverseDecl(const clang::Decl *D) override {
    return (D &&
            Context.getSourceManager().isInSystemHeader(D->getLocation())) ||
           DynamicRecursiveASTVisitorBase::TraverseDecl(D);
  }

  bool dataTraverseStmtPre(const clang::Stmt *S) override {
    for (Nesting &Each : Nestings)
      Each.Depth += Each.Counts(S);
    return true;
  }

  bool dataTraverseStmtPost(const clang::Stmt *S) override {
    for (Nesting &Each : Nestings)
      Each.Depth -= Each.Counts(S);
    return true;
  }

  bool VisitStmt(const clang::Stmt *S) override {
    for (const Nesting &Each : Nestings)
      if (Each.Depth > Each.Limit)
        return refuse(S->getBeginLoc(), tooDeep(Each.Name, Each.Limit));
    return true;
  }

  bool VisitRecordDecl(const clang::RecordDecl *D) override {
    return fieldsOf(D) <= limits::FieldsOfClass ||
           refuse(D->getLocation(),
                  "with those of its members, this class has more than " +
                      Twine(limits::FieldsOfClass) + " fields");
  }

private:
  struct Nesting {
    StringLiteral Name;
    size_t Limit;
    bool (*Counts)(const clang::Stmt *);
    size_t Depth = 0;
  };

  static bool isLoop(const clang::Stmt *S) {
    // `do ... while (0)` only wraps a macro's statements.
    return isa<clang::ForStmt, clang::WhileStmt, clang::CXXForRangeStmt>(S) ||
           (isa<clang::DoStmt>(S) &&
            !isa<clang::IntegerLiteral>(
                cast<clang::DoStmt>(S)->getCond()->IgnoreImpCasts()));
  }

  size_t fieldsOf(const clang::RecordDecl *Record) {
    Record = Record ? Record->getDefinition() : nullptr;
    if (!Record)
      return 1;
    if (const auto Known = Fields.find(Record); Known != Fields.end())
      return Known->second;
    Fields[Record] = 1;
    size_t Count = 0;
    if (const auto *Class = dyn_cast<clang::CXXRecordDecl>(Record))
      for (const clang::CXXBaseSpecifier &Base : Class->bases())
        Count += fieldsOf(Base.getType()->getAsRecordDecl());
    for (const clang::FieldDecl *Field : Record->fields())
      Count += fieldsOf(
          Field->getType()->getBaseElementTypeUnsafe()->getAsRecordDecl());
    return Fields[Record] = std::min(Count, limits::FieldsOfClass + 1);
  }

  bool refuse(clang::SourceLocation Loc, const Twine &Problem) const {
    clang::DiagnosticsEngine &Diagnostics = Context.getDiagnostics();
    Diagnostics.Report(
        Loc, Diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0"))
        << (Problem + IsOverLimit).str();
    return false;
  }

  clang::ASTContext &Context;
  DenseMap<const clang::RecordDecl *, size_t> Fields;
  std::array<Nesting, 3> Nestings{
      {{Code, limits::CodeNesting, [](const clang::Stmt *) { return true; }},
       {Branches, limits::BranchNesting,
        [](const clang::Stmt *S) { return isa<clang::IfStmt>(S); }},
       {Loops, limits::LoopNesting, isLoop}}};
};

} // namespace

void watchLimits(clang::Preprocessor &PP,
                 std::function<void(const clang::Token &)> Next) {
  PP.setTokenWatcher([Estimate = DepthEstimator(PP),
                      Next = std::move(Next)](const clang::Token &Tok) mutable {
    Estimate(Tok);
    Next(Tok);
  });
}

void checkLimits(clang::ASTContext &Context) {
  LimitChecker(Context).TraverseAST(Context);
}

} // namespace memshift
