//===- LayoutUses.cpp - Code that can tell a record's layout --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A record may gain or lose a field only if no result depends on its size, its
// offsets or its bytes. A size that allocates, clears or copies such records
// changes with them, and tells nothing.
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/LayoutUses.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/Support/Regex.h"

namespace memshift::lowering {

using clang::QualType;
using llvm::dyn_cast;

/// The record that T is or is an array of, or null.
static const clang::RecordDecl *recordIn(QualType T) {
  const clang::RecordDecl *Record =
      T.isNull() ? nullptr : T->getBaseElementTypeUnsafe()->getAsRecordDecl();
  return Record ? Record->getDefinition() : nullptr;
}

static const clang::RecordDecl *recordAt(const clang::Expr *Pointer) {
  const QualType T = Pointer->IgnoreParenCasts()->getType();
  return recordIn(T->isPointerType() ? T->getPointeeType() : T);
}

/// Whether E takes records as wholes, whatever they hold.
static bool managesStorage(const clang::CallExpr *E) {
  static const llvm::Regex Manages(
      "alloc|memalign|^(free|memset|bzero|qsort|operator (new|delete).*)$|"
      "^(cuda|hip)[A-Z]");
  static const llvm::Regex Copies("^(__builtin_)?mem(cpy|move)$");
  const clang::FunctionDecl *Callee = E->getDirectCallee();
  const std::string Name = Callee ? Callee->getNameAsString() : "";
  return Manages.match(Name) ||
         (Copies.match(Name) && E->getNumArgs() == 3 &&
          recordAt(E->getArg(0)) == recordAt(E->getArg(1)));
}

namespace {

class LayoutUseFinder : public clang::ConstDynamicRecursiveASTVisitor {
public:
  LayoutUseFinder(const SourceMap &Sources, std::map<Location, Location> &Into)
      : Sources(Sources), Into(Into) {
    ShouldVisitTemplateInstantiations = true;
  }

  bool TraverseDecl(const clang::Decl *D) override {
    return !D || !Sources.isUserCode(D->getLocation()) ||
           DynamicRecursiveASTVisitorBase::TraverseDecl(D);
  }

  bool VisitCallExpr(const clang::CallExpr *E) override {
    const clang::FunctionDecl *Callee = E->getDirectCallee();
    const bool Manages = managesStorage(E);
    for (const clang::Expr *Argument : E->arguments())
      if (Manages)
        excuseFactors(Argument);
      else if (Callee && !Callee->hasBody() &&
               Argument->getType()->isVoidPointerType())
        note(recordAt(Argument), Argument);
    return true;
  }
  /// `sizeof all / sizeof *all` is a count.
  bool VisitBinaryOperator(const clang::BinaryOperator *E) override {
    if (E->getOpcode() == clang::BO_Div &&
        measuredBy(E->getLHS()) == measuredBy(E->getRHS())) {
      Excused.insert(E->getLHS()->IgnoreParenCasts());
      Excused.insert(E->getRHS()->IgnoreParenCasts());
    }
    return true;
  }

  bool VisitUnaryExprOrTypeTraitExpr(
      const clang::UnaryExprOrTypeTraitExpr *E) override {
    if (!Excused.contains(E))
      note(measuredBy(E), E);
    return true;
  }
  bool VisitOffsetOfExpr(const clang::OffsetOfExpr *E) override {
    note(recordIn(E->getTypeSourceInfo()->getType()), E);
    return true;
  }
  bool VisitCastExpr(const clang::CastExpr *E) override {
    if (const QualType To = E->getType()->getPointeeType();
        E->getCastKind() == clang::CK_BitCast && !To.isNull() &&
        (To->isArithmeticType() || To->isStdByteType()) &&
        !llvm::isa<clang::CallExpr>(E->IgnoreParenCasts()))
      note(recordAt(E), E);
    return true;
  }

private:
  static const clang::RecordDecl *measuredBy(const clang::Expr *E) {
    const auto *Size =
        dyn_cast<clang::UnaryExprOrTypeTraitExpr>(E->IgnoreParenCasts());
    return Size && Size->getKind() == clang::UETT_SizeOf
               ? recordIn(Size->getTypeOfArgument())
               : nullptr;
  }
  void excuseFactors(const clang::Expr *Size);
  void note(const clang::RecordDecl *Record, const clang::Expr *Use);

  const SourceMap &Sources;
  std::map<Location, Location> &Into;
  /// A parent is visited before its children, and puts them here.
  llvm::DenseSet<const clang::Expr *> Excused;
};

} // namespace

void LayoutUseFinder::excuseFactors(const clang::Expr *Size) {
  Size = Size->IgnoreParenCasts();
  Excused.insert(Size);
  if (const auto *Binary = dyn_cast<clang::BinaryOperator>(Size);
      Binary && (Binary->getOpcode() == clang::BO_Mul ||
                 Binary->getOpcode() == clang::BO_Add)) {
    excuseFactors(Binary->getLHS());
    excuseFactors(Binary->getRHS());
  }
}

void LayoutUseFinder::note(const clang::RecordDecl *Record,
                           const clang::Expr *Use) {
  const Location Loc = Record ? Sources.locate(Use->getBeginLoc()) : Location();
  if (!Loc)
    return;
  if (const auto *Class = dyn_cast<clang::CXXRecordDecl>(Record))
    for (const clang::CXXBaseSpecifier &Base : Class->bases())
      note(recordIn(Base.getType()), Use);
  for (const clang::FieldDecl *Field : Record->fields())
    if (!Field->getType()->getBaseElementTypeUnsafe()->isPointerType())
      note(recordIn(Field->getType()), Use);
    else if (const Location Declared = Sources.locate(Field->getLocation()))
      Into.try_emplace(Declared, Loc);
}

void findLayoutUses(const clang::Decl *D, const SourceMap &Sources,
                    std::map<Location, Location> &Into) {
  LayoutUseFinder(Sources, Into).TraverseDecl(D);
}

} // namespace memshift::lowering
