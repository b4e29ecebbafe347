//===- Casts.cpp - Casts between the types of objects ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "clang/AST/Attr.h"
#include "clang/AST/RecordLayout.h"

using clang::QualType;

namespace memshift::lowering {

int64_t FunctionLowering::baseOffset(const clang::CastExpr *E,
                                     const clang::CXXRecordDecl *Class) const {
  int64_t Offset = 0;
  for (const clang::CXXBaseSpecifier *Step : E->path()) {
    const clang::CXXRecordDecl *Base = Step->getType()->getAsCXXRecordDecl();
    if (Step->isVirtual())
      return Expr::AnyOffset;
    Offset +=
        Ctx.getASTRecordLayout(Class).getBaseClassOffset(Base).getQuantity();
    Class = Base;
  }
  return Offset;
}

/// Whether the T at Object is in a member that holds only numbers. The address
/// of a first member may stand for its record, and bytes may be storage.
static bool isNumberMember(const Expr *Object, QualType T) {
  if (Object->K == Expr::Index && Object->base()->has(Expr::IsArray))
    Object = Object->base();
  return Object->K == Expr::Field && Object->Size && Object->Value > 0 &&
         T->isArithmeticType() && !T->isCharType();
}

const Expr *FunctionLowering::changeType(const clang::CastExpr *E,
                                         const Expr *Object) {
  auto Pointee = [](const clang::Expr *Typed) {
    return Typed->isGLValue() || !Typed->getType()->isPointerType()
               ? Typed->getType()
               : Typed->getType()->getPointeeType();
  };
  const QualType From = Pointee(E->getSubExpr());
  const QualType To = Pointee(E);
  const clang::CastKind Kind = E->getCastKind();
  if (Kind == clang::CK_NoOp || Kind == clang::CK_UserDefinedConversion)
    return Object;
  checkReinterpretation(E, Object, From, To);
  if (Kind == clang::CK_Dynamic && E->isGLValue())
    mayThrow();

  const bool IsDown = Kind == clang::CK_BaseToDerived;
  const int64_t Offset =
      baseOffset(E, (IsDown ? To : From)->getAsCXXRecordDecl());
  if (Offset == Expr::AnyOffset)
    return slot(Object, Expr::AnyOffset);
  if (!E->path_empty() && !IsDown)
    return Pool.field(Object, Offset);

  // Arithmetic on bytes can reach any member, and can lead back from one.
  auto IsBytes = [](QualType T) {
    return T->isCharType() || T->isStdByteType();
  };
  const bool StepsBack =
      Object->K == Expr::Index && Object->Operands[1]->K == Expr::Subtract;
  // What malloc gives is the start of a block, as with `new char[n]`.
  const auto *Called =
      dyn_cast<clang::CallExpr>(E->getSubExpr()->IgnoreParens());
  const clang::FunctionDecl *Callee =
      Called ? Called->getDirectCallee() : nullptr;
  const bool IsFresh = Callee && Callee->hasAttr<clang::RestrictAttr>() &&
                       Unit.isLibrary(Callee);
  const bool ExposesBytes =
      IsBytes(To)
          ? (From->isVoidType() && !IsFresh) || !Unit.pointerSlots(From).empty()
          : IsBytes(From) && !IsLibrarys &&
                (To->isVoidType() ? StepsBack : !Unit.pointerSlots(To).empty());
  // `header + 1` is the start of what follows the header.
  const bool PassesHeader =
      !IsLibrarys && From->isRecordType() && Object->K == Expr::Index &&
      !Object->has(Expr::IsSubscript) &&
      constantValue(Object->Operands[1]) == 1 &&
      (To->isVoidType() || To->isRecordType()) && E->path_empty();
  if (ExposesBytes || PassesHeader || Offset != 0 || Kind == clang::CK_Dynamic)
    Object = slot(Object, Expr::AnyOffset);
  if (IsDown && isTreeLinks(From))
    return Pool.make(
        {.K = Expr::Cast, .Flags = Expr::IsNode, .Operands = {Object}});
  const bool StaysInMember = To->isVoidType() && isNumberMember(Object, From);
  return Pool.make({.K = Expr::Cast,
                    .Flags = uint16_t(StaysInMember ? Expr::IsArray : 0),
                    .Operands = {Object}});
}

} // namespace memshift::lowering
