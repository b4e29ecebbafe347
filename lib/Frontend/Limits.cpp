//===- Limits.cpp - Programs that are too large to analyse ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Limits.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Basic/SourceManager.h"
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

namespace {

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
        return refuse(S->getBeginLoc(), Each.Name + " are nested more than " +
                                            Twine(Each.Limit) + " deep");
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
      {{"statements and expressions", limits::CodeNesting,
        [](const clang::Stmt *) { return true; }},
       {"branches", limits::BranchNesting,
        [](const clang::Stmt *S) { return isa<clang::IfStmt>(S); }},
       {"loops", limits::LoopNesting, isLoop}}};
};

} // namespace

void checkLimits(clang::ASTContext &Context) {
  LimitChecker(Context).TraverseAST(Context);
}

} // namespace memshift
