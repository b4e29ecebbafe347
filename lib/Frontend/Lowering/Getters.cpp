//===- Getters.cpp - The private fields of the user's classes -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/Getters.h"
#include "Frontend/Lowering/UnitLowering.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/ExprCXX.h"

namespace memshift::lowering {

using clang::ASTContext;
using clang::CXXMethodDecl;
using clang::FieldDecl;
using clang::QualType;
using llvm::dyn_cast;
using llvm::dyn_cast_if_present;

/// Whether D is `T name() { return Field; }`, which any host code can call.
static bool isGetter(const clang::NamedDecl *D, const FieldDecl *Field,
                     const SourceMap &Sources) {
  const auto *Method = dyn_cast<CXXMethodDecl>(D);
  if (!Method || Method->getAccess() != clang::AS_public ||
      Method->isVirtual() || Method->getNumParams() != 0 ||
      Method->isDeprecated() || Method->getRefQualifier() != clang::RQ_None ||
      Method->getTrailingRequiresClause() ||
      targetOf(Method) == Function::Device ||
      !Method->doesThisDeclarationHaveABody() ||
      Sources.mayDiffer(Method->getSourceRange()))
    return false;
  const auto *Body =
      dyn_cast_if_present<clang::CompoundStmt>(Method->getBody());
  const auto *Return = Body && Body->size() == 1
                           ? dyn_cast<clang::ReturnStmt>(Body->body_front())
                           : nullptr;
  const auto *Member = Return && Return->getRetValue()
                           ? dyn_cast<clang::MemberExpr>(
                                 Return->getRetValue()->IgnoreParenImpCasts())
                           : nullptr;
  if (!Member || Member->getMemberDecl() != Field ||
      !llvm::isa<clang::CXXThisExpr>(Member->getBase()->IgnoreParenImpCasts()))
    return false;
  const QualType Own = Field->getType();
  const QualType Result = Method->getReturnType();
  if (Own->isPointerType() && Result->isPointerType())
    return ASTContext::hasSameUnqualifiedType(Own->getPointeeType(),
                                              Result->getPointeeType());
  return (Result->isLValueReferenceType() || Own->isIntegerType()) &&
         ASTContext::hasSameUnqualifiedType(Own, Result.getNonReferenceType());
}

/// The name of a getter that suits a const object too, or "".
static std::string getterOf(const FieldDecl *Field,
                            const clang::CXXRecordDecl *Class,
                            const SourceMap &Sources) {
  for (const CXXMethodDecl *Method : Class->methods())
    if (Method->getIdentifier() && Method->isConst() &&
        llvm::all_of(Class->lookup(Method->getDeclName()),
                     [&](const clang::NamedDecl *Overload) {
                       return isGetter(Overload, Field, Sources);
                     }))
      return Method->getName().str();
  return "";
}

void notePrivateField(const clang::Decl *D, const SourceMap &Sources,
                      Bindings &Out) {
  // `template <> int Array<bool>::size() const` need not be a getter.
  if (const auto *Method = dyn_cast<CXXMethodDecl>(D);
      Method && Method->getTemplateSpecializationKind() ==
                    clang::TSK_ExplicitSpecialization)
    for (auto &Classes : llvm::make_second_range(Out.PrivateFields))
      for (std::string &Getter : llvm::make_second_range(Classes))
        if (Getter == Method->getNameAsString())
          Getter.clear();

  const auto *Field = dyn_cast<FieldDecl>(D);
  const auto *Class =
      Field ? dyn_cast<clang::CXXRecordDecl>(Field->getParent()) : nullptr;
  // No reference can be bound to a packed field.
  if (!Class || Class->isLambda() || !Class->getIdentifier() ||
      Field->getAccess() == clang::AS_public || Field->isBitField() ||
      Field->hasAttr<clang::PackedAttr>() ||
      Class->hasAttr<clang::PackedAttr>() ||
      Class->hasAttr<clang::MaxFieldAlignmentAttr>())
    return;
  const Spelling Braces = Sources.spell(Class->getBraceRange());
  // Another build may lack the field.
  if (Braces && Braces.In == Spelling::File &&
      !Sources.branchAround(Sources.locate(Field->getLocation()), Braces.Range))
    Out.PrivateFields[{Field->getNameAsString(), recordHash(Class)}]
        .try_emplace(Braces.Range, getterOf(Field, Class, Sources));
}

} // namespace memshift::lowering
