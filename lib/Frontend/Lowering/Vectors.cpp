//===- Vectors.cpp - The elements of a std::vector ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The library reaches the elements by ways that the user's code cannot name.
// These tie each such use to the vector's `data()`, which it can.
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "llvm/Support/Regex.h"

using clang::QualType;

namespace memshift::lowering {

/// Null unless T is a std::vector, or refers to one.
static const clang::CXXRecordDecl *asVector(QualType T) {
  const clang::CXXRecordDecl *Class = T->isRecordType()
                                          ? T->getAsCXXRecordDecl()
                                          : T->getPointeeCXXRecordDecl();
  return Class && Class->isInStdNamespace() && Class->getName() == "vector"
             ? Class
             : nullptr;
}

static QualType elementTypeOf(const clang::CXXRecordDecl *Vector) {
  return cast<clang::ClassTemplateSpecializationDecl>(Vector)
      ->getTemplateArgs()[0]
      .getAsType();
}

const Expr *FunctionLowering::elementsOf(const Expr *Vector, QualType T) {
  const clang::CXXRecordDecl *Class = asVector(T);
  if (!Class || !Class->hasDefinition())
    return nullptr;
  // It ends with three pointers: to the first element, and to two ends.
  const auto Slots = Unit.pointerSlots(Ctx.getCanonicalTagType(Class));
  const QualType Element = elementTypeOf(Class);
  if (Slots.size() < 3 || Element->isBooleanType())
    return nullptr;
  return load(Pool.make({.K = Expr::Field,
                         .Flags = Expr::IsElements,
                         .Value = Slots[Slots.size() - 3],
                         .Operands = {Vector}}),
              Ctx.getPointerType(Element));
}

void FunctionLowering::bindElement(const clang::CXXForRangeStmt *Loop) {
  const auto *Range =
      cast<clang::VarDecl>(Loop->getRangeStmt()->getSingleDecl());
  const Expr *Elements =
      elementsOf(addressOfDecl(Range, nullptr), Range->getType());
  const clang::Expr *Init = Loop->getLoopVariable()->getInit();
  if (!Elements || !Init)
    return;
  const clang::Expr *Item = Init->IgnoreUnlessSpelledInSource();
  if (isa<clang::CXXOperatorCallExpr>(Item))
    Iterated[Item] = element(Elements, Pool.unknown(), Item->getType());
}

/// The vector that E is an iterator of, if E says so: `v.begin() + 1`, or the
/// result of a standard algorithm that was given no other.
static const clang::Expr *iteratedBy(const clang::Expr *E) {
  static const llvm::Regex Ends("^c?r?(begin|end)$|^back_inserter$");
  const auto *Call =
      dyn_cast<clang::CallExpr>(E->IgnoreUnlessSpelledInSource());
  const clang::FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (!Callee || !isStandard(Callee) || !Call->getType()->isRecordType())
    return nullptr;
  const auto *Member = dyn_cast<clang::CXXMemberCallExpr>(Call);
  if (Ends.match(Callee->getNameAsString()))
    return Member ? Member->getImplicitObjectArgument() : Call->getArg(0);
  if (Member || Call->isGLValue())
    return nullptr;
  const clang::Expr *Found = nullptr;
  for (const clang::Expr *Argument : Call->arguments()) {
    if (!clang::ASTContext::hasSameUnqualifiedType(Argument->getType(),
                                                   Call->getType()))
      continue;
    const clang::Expr *Own = iteratedBy(Argument);
    if (!Own || (Found && !clang::Expr::isSameComparisonOperand(Found, Own)))
      return nullptr;
    Found = Own;
  }
  return Found;
}

const Expr *FunctionLowering::elementFrom(const clang::CallExpr *E) {
  const clang::FunctionDecl *Callee = E->getDirectCallee();
  if (!Callee || IsLibrarys)
    return nullptr;
  const clang::Expr *Vector = nullptr;
  if (const auto *Member = dyn_cast<clang::CXXMemberCallExpr>(E);
      Member && Callee->getIdentifier() &&
      llvm::is_contained({"front", "back"}, Callee->getName()))
    Vector = Member->getImplicitObjectArgument();
  else if (isa<clang::CXXOperatorCallExpr>(E) && isStandard(Callee) &&
           Callee->getOverloadedOperator() == clang::OO_Star)
    Vector = iteratedBy(E->getArg(0));
  // Even a pure call is ruled out, since a peek at it has no result.
  if (!Vector || !asVector(Vector->getType()) || Vector->HasSideEffects(Ctx) ||
      !clang::ASTContext::hasSameUnqualifiedType(
          E->getType(), elementTypeOf(asVector(Vector->getType()))))
    return nullptr;
  const Expr *Elements = elementsOf(peek(Vector), Vector->getType());
  return Elements ? element(Elements, Pool.unknown(), E->getType()) : nullptr;
}

void FunctionLowering::addStorage(const CallSite &Site, Call &Made) {
  for (const auto [I, Argument] : enumerate(Site.Arguments)) {
    const bool IsObject = Site.HasObject && I == 0;
    const clang::Expr *Vector =
        Argument.Source && Argument.Source->getType()->isRecordType()
            ? iteratedBy(Argument.Source)
            : nullptr;
    const Expr *Elements = Vector ? elementsOf(peek(Vector), Vector->getType())
                                  : elementsOf(Argument.Value, Argument.Type);
    if (!Elements)
      continue;
    // A new vector has no elements yet.
    const Mode How =
        IsObject && isa<clang::CXXConstructorDecl>(Site.Callee) ? Mode::None
        : !Vector && Argument.Type->getPointeeType().isConstQualified()
            ? Mode::Read
            : Mode::Write;
    Made.Storage.emplace_back(IsObject ? Made.Arguments.size() - 1
                                       : I - Site.HasObject,
                              Operand{Elements, How});
  }
  // An iterator that it returns is none of its inputs.
  if (!Made.Storage.empty() && Site.ResultType->isRecordType())
    Made.Storage.emplace_back(Made.Arguments.size() - 1 - Site.HasObject,
                              Operand{Pool.unknown(), Mode::None});
}

} // namespace memshift::lowering
