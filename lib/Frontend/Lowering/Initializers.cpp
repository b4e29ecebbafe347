//===- Initializers.cpp - The first values of objects ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "clang/AST/RecordLayout.h"
#include "llvm/Support/SaveAndRestore.h"

using clang::QualType;
using llvm::SaveAndRestore;

namespace memshift::lowering {

void FunctionLowering::initializeList(const Expr *Target, QualType T,
                                      llvm::ArrayRef<clang::Expr *> Parts,
                                      const clang::FieldDecl *UnionMember) {
  if (const clang::ArrayType *Array = Ctx.getAsArrayType(T)) {
    const QualType Element = Array->getElementType();
    const Expr *Any = element(Target, Pool.unknown(), Element);
    for (const clang::Expr *Part : Parts)
      if (Part && !isa<clang::IntegerLiteral>(Part))
        initialize(Any, Element, Part);
    return;
  }
  const clang::RecordDecl *Record = T->getAsRecordDecl();
  auto Next = [&](const Expr *Part, QualType PartType) {
    if (Parts.empty())
      return;
    const clang::Expr *Init = Parts.consume_front();
    const SaveAndRestore Own(This, isa<clang::CXXDefaultInitExpr>(Init) ? Target
                                                                        : This);
    initialize(Part, PartType, Init);
  };
  if (UnionMember)
    return Next(member(Target, UnionMember), UnionMember->getType());
  if (const auto *Class = dyn_cast<clang::CXXRecordDecl>(Record))
    for (const clang::CXXBaseSpecifier &Base : Class->bases())
      Next(baseOf(Target, Class, Base.getType()), Base.getType());
  for (const clang::FieldDecl *Field : Record->fields())
    if (!Field->isUnnamedBitField())
      Next(member(Target, Field), Field->getType());
}

const Expr *FunctionLowering::baseOf(const Expr *Object,
                                     const clang::CXXRecordDecl *Class,
                                     QualType Base) {
  const bool IsFixed = any_of(Class->bases(), [&](const auto &Direct) {
    return !Direct.isVirtual() && Ctx.hasSameType(Direct.getType(), Base);
  });
  if (!IsFixed)
    return slot(Object, Expr::AnyOffset);
  return Pool.field(Object, Ctx.getASTRecordLayout(Class)
                                .getBaseClassOffset(Base->getAsCXXRecordDecl())
                                .getQuantity());
}

void FunctionLowering::initialize(const Expr *Target, QualType T,
                                  const clang::Expr *Init) {
  if (!isAggregate(T)) {
    const Expr *Value = evaluate(Init);
    touch(Target, T, Mode::Write);
    return store(Target, T, Value);
  }
  const clang::Expr *E = unwrap(Init);
  if (!E)
    return;
  if (E->isGLValue())
    return copyObject(Target, address(E), T, nullptr, E);
  if (const auto *Constructed = dyn_cast<clang::CXXConstructExpr>(E))
    return construct(Target, Constructed);
  if (const auto *Bound = dyn_cast<clang::CXXBindTemporaryExpr>(E)) {
    Temporaries.emplace_back(Target, T);
    return initialize(Target, T, Bound->getSubExpr());
  }
  if (const auto *Cast = dyn_cast<clang::CastExpr>(E);
      Cast && isAggregate(Cast->getSubExpr()->getType()) &&
      Cast->getCastKind() != clang::CK_LValueToRValueBitCast)
    return initialize(Target, T, Cast->getSubExpr());
  if (const auto *Choice = dyn_cast<clang::AbstractConditionalOperator>(E)) {
    choose(Choice, [&](const clang::Expr *Arm) {
      initialize(Target, T, Arm);
      return Target;
    });
    return;
  }

  touch(Target, T, Mode::Write);
  if (const auto *Called = dyn_cast<clang::CallExpr>(E)) {
    call(Called, Target);
  } else if (const auto *List = dyn_cast<clang::InitListExpr>(E)) {
    initializeList(Target, T, List->inits(),
                   List->getInitializedFieldInUnion());
    if (List->hasArrayFiller())
      initializeList(Target, T,
                     const_cast<clang::Expr *>(List->getArrayFiller()),
                     nullptr);
  } else if (const auto *Parens = dyn_cast<clang::CXXParenListInitExpr>(E)) {
    initializeList(
        Target, T,
        const_cast<clang::CXXParenListInitExpr *>(Parens)->getInitExprs(),
        Parens->getInitializedFieldInUnion());
  } else if (const auto *Lambda = dyn_cast<clang::LambdaExpr>(E)) {
    capture(Target, Lambda);
  } else if (const auto *Items =
                 dyn_cast<clang::CXXStdInitializerListExpr>(E)) {
    emit(Assign{slot(Target, 0), address(Items->getSubExpr())});
  } else if (const auto *Each = dyn_cast<clang::ArrayInitLoopExpr>(E)) {
    initializeList(Target, T, Each->getSubExpr(), nullptr);
  } else if (const auto *Inherited =
                 dyn_cast<clang::CXXInheritedCtorInitExpr>(E)) {
    Call Forwarded{Unit.function(Inherited->getConstructor())};
    for (const VariableId Parameter : llvm::drop_end(Out.Parameters))
      Forwarded.Arguments.push_back(Pool.loadPointer(Pool.address(Parameter)));
    Forwarded.Arguments.push_back(Target);
    emit(std::move(Forwarded));
  } else if (isa<clang::BinaryOperator>(E)) {
    copyObject(Target, update(E), T, nullptr, nullptr);
  } else if (isa<clang::MemberExpr, clang::OpaqueValueExpr,
                 clang::CompoundLiteralExpr>(E)) {
    copyObject(Target, address(E), T, nullptr, nullptr);
  } else {
    const bool IsZero =
        isa<clang::ImplicitValueInitExpr, clang::StringLiteral>(E);
    if (!IsZero)
      unmodelled(E);
    for (const int64_t Slot : Unit.pointerSlots(T))
      emit(Assign{slot(Target, Slot),
                  Pool.make({.K = IsZero ? Expr::Null : Expr::Outside})});
  }
}

} // namespace memshift::lowering
