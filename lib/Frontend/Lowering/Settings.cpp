//===- Settings.cpp - Numbers and types that another build changes --------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Edit/Layout.h"
#include "Frontend/Lowering/FunctionLowering.h"

using clang::QualType;

namespace memshift::lowering {

bool FunctionLowering::hasSettableSize(QualType T) const {
  while (const auto *Alias = T->getAs<clang::TypedefType>()) {
    if (Sources.mayDiffer(Alias->getDecl()->getSourceRange()))
      return true;
    T = Alias->desugar();
  }
  if (const clang::ArrayType *Array = Ctx.getAsArrayType(T))
    return hasSettableSize(Array->getElementType());
  const clang::RecordDecl *Record = T->getAsRecordDecl();
  if (!Record || !Sources.isUserCode(Record->getLocation()))
    return false;
  const auto *Class = dyn_cast<clang::CXXRecordDecl>(Record);
  return Sources.hasConditional(Record->getSourceRange()) ||
         any_of(Record->fields(),
                [&](const clang::FieldDecl *Field) {
                  return Sources.mayDiffer(Field->getSourceRange()) ||
                         hasSettableSize(Field->getType());
                }) ||
         (Class && any_of(Class->bases(), [&](const auto &Base) {
            return hasSettableSize(Base.getType());
          }));
}

/// The variable or the field that E names, past any cast and any `&`.
static const clang::ValueDecl *declarationOf(const clang::Expr *E) {
  E = E->IgnoreParenCasts();
  if (const auto *Unary = dyn_cast<clang::UnaryOperator>(E);
      Unary && Unary->getOpcode() == clang::UO_AddrOf)
    return declarationOf(Unary->getSubExpr());
  if (const auto *Member = dyn_cast<clang::MemberExpr>(E))
    return Member->getMemberDecl();
  const auto *Name = dyn_cast<clang::DeclRefExpr>(E);
  return Name ? Name->getDecl() : nullptr;
}

/// Whether Text declares or casts a pointer to the type of that name.
static bool hasPointerTo(llvm::StringRef Text, llvm::StringRef Type) {
  for (size_t At = 0; !Type.empty() && (At = findWord(Text, Type, At)) !=
                                           llvm::StringRef::npos;) {
    At += Type.size();
    if (Text.substr(At).ltrim().starts_with("*"))
      return true;
  }
  return false;
}

/// The pointer or the array that E names an element of, or null.
static const clang::ValueDecl *containerOf(const clang::Expr *E) {
  E = E->IgnoreParens();
  if (const auto *Subscript = dyn_cast<clang::ArraySubscriptExpr>(E))
    return declarationOf(Subscript->getBase());
  const auto *Unary = dyn_cast<clang::UnaryOperator>(E);
  return Unary ? declarationOf(Unary->getSubExpr()) : nullptr;
}

const Expr *FunctionLowering::tentative(const Expr *Value) {
  if (Value->K == Expr::Unknown)
    return Value;
  Expr Marked = *Value;
  Marked.Flags |= Expr::IsTentative;
  return Pool.make(std::move(Marked));
}

/// The type in `sizeof(type)` as the source spells it, or nothing.
static llvm::StringRef typeText(const UnitLowering &Unit,
                                const clang::UnaryExprOrTypeTraitExpr *E) {
  const Spelling Type =
      E->isArgumentType()
          ? Unit.Sources.spell(
                E->getArgumentTypeInfo()->getTypeLoc().getSourceRange())
          : Spelling();
  return Type ? Unit.Facts.text(Type.Range) : "";
}

bool FunctionLowering::isElementSize(
    const clang::UnaryExprOrTypeTraitExpr *E) const {
  return any_of(Beside, [&](const clang::Expr *Argument) {
    const clang::ValueDecl *Named = declarationOf(Argument);
    if (Named && !E->isArgumentType())
      return Named == containerOf(E->getArgumentExpr());
    const Span Text = Named ? Sources.cover(Named->getSourceRange()) : Span();
    return Text && hasPointerTo(Unit.Facts.text(Text), typeText(Unit, E));
  });
}

const Expr *FunctionLowering::size(const clang::UnaryExprOrTypeTraitExpr *E,
                                   int64_t Bytes) {
  Expr Number{.K = Expr::Literal, .Flags = Expr::IsSize, .Value = Bytes};
  if (!Sources.isUserCode(E->getBeginLoc()))
    return Pool.make(std::move(Number));
  const QualType T = E->getTypeOfArgument();
  const clang::CXXRecordDecl *Class = T->getAsCXXRecordDecl();
  const bool IsHandle =
      Class && Class->isInStdNamespace() &&
      (Class->getName() == "vector" || Class->getName().ends_with("_ptr"));
  if (!E->isArgumentType() && (T->isPointerType() || IsHandle))
    Number.Flags |= Expr::IsPointerSize;
  const clang::ValueDecl *Array = !E->isArgumentType() && T->isArrayType()
                                      ? declarationOf(E->getArgumentExpr())
                                      : nullptr;
  const bool IsSettable = hasSettableSize(T) ||
                          (Array && Sources.mayDiffer(Array->getSourceRange()));
  if ((IsSettable || Unit.Facts.isConfigurable(typeText(Unit, E))) &&
      (Array || !isElementSize(E)))
    Number.Flags |= Expr::IsTentative;
  // Configurations and pitch judge any other type by its name.
  if (IsSettable && Array)
    Number.Text = T.getAsString();
  else if (IsSettable && T->isRecordType())
    Number.Text = T.getCanonicalType().getUnqualifiedType().getAsString();
  return Pool.make(std::move(Number));
}

bool FunctionLowering::mayBeNarrow(QualType T, const clang::Expr *E) const {
  auto IsNarrowMacro = [&](const clang::TypeSourceInfo *Written) {
    return Written &&
           Sources.isInNarrowMacro(Written->getTypeLoc().getBeginLoc());
  };
  for (; const auto *Alias = T->getAs<clang::TypedefType>();
       T = Alias->desugar())
    if (Sources.mayBeNarrow(Alias->getDecl()->getName()) ||
        IsNarrowMacro(Alias->getDecl()->getTypeSourceInfo()))
      return true;
  if (const auto *Cast = dyn_cast_if_present<clang::ExplicitCastExpr>(E))
    return IsNarrowMacro(Cast->getTypeInfoAsWritten());
  const auto *Named = dyn_cast_if_present<clang::DeclaratorDecl>(
      E ? declarationOf(E) : nullptr);
  return Named && IsNarrowMacro(Named->getTypeSourceInfo());
}

bool FunctionLowering::callsSettable(const clang::Stmt *S,
                                     unsigned Depth) const {
  constexpr unsigned MaxDepth = 4;
  if (!S)
    return false;
  const auto *Called = dyn_cast<clang::CallExpr>(S);
  const clang::FunctionDecl *Callee =
      Called && Called->getDirectCallee()
          ? Called->getDirectCallee()->getDefinition()
          : nullptr;
  if (Callee && Sources.isUserCode(Callee->getLocation()) &&
      (Depth == MaxDepth || Sources.mayDiffer(Callee->getSourceRange()) ||
       llvm::any_of(Unit.Facts.InactiveBranches,
                    [&](const InactiveBranch &Branch) {
                      return Branch.mentions(Callee->getNameAsString());
                    }) ||
       callsSettable(Callee->getBody(), Depth + 1)))
    return true;
  return any_of(S->children(), [&](const clang::Stmt *Part) {
    return callsSettable(Part, Depth);
  });
}

bool FunctionLowering::isFromOpenMacro(const clang::Expr *E) const {
  E = E->IgnoreImpCasts();
  if (Sources.isPassedByOpenMacro(E->getSourceRange()))
    return true;
  if (const auto *Subscript = dyn_cast<clang::ArraySubscriptExpr>(E))
    return Sources.isInOpenMacro(Subscript->getRBracketLoc());
  return isa<clang::ParenExpr, clang::BinaryOperator>(E) &&
         Sources.isInOpenMacro(isa<clang::ParenExpr>(E) ? E->getBeginLoc()
                                                        : E->getExprLoc());
}

} // namespace memshift::lowering
