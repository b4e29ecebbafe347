//===- TemplateArguments.cpp - Telling instantiations apart ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/TemplateArguments.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace memshift::lowering {

/// The name of Named in the body of Pattern, or nothing.
static std::string nameIn(const NamedDecl *Named, const FunctionDecl *Pattern) {
  const ASTContext &Ctx = Pattern->getASTContext();
  const DeclContext *Scope = Named->getDeclContext();
  if (isa<EnumDecl>(Scope))
    Scope = Scope->getParent();
  if (!Named->getIdentifier() || !Scope->getRedeclContext()->isFileContext() ||
      isa<ClassTemplateSpecializationDecl>(Named) ||
      !Ctx.getSourceManager().isBeforeInTranslationUnit(
          Named->getCanonicalDecl()->getLocation(), Pattern->getLocation()))
    return "";
  PrintingPolicy Policy = Ctx.getPrintingPolicy();
  Policy.SuppressUnwrittenScope = true;
  std::string Name = "::";
  llvm::raw_string_ostream OS(Name);
  Named->printQualifiedName(OS, Policy);
  return Name;
}

static std::string testOf(const NamedDecl *Parameter,
                          const TemplateArgument &Given,
                          const FunctionDecl *Pattern) {
  const std::string Name = Parameter->getNameAsString();
  if (Name.empty())
    return "";
  if (Given.getKind() == TemplateArgument::Type) {
    const QualType T = Given.getAsType();
    const TagDecl *Class = T.hasQualifiers() ? nullptr : T->getAsTagDecl();
    const std::string Type =
        Class ? nameIn(Class, Pattern)
        : T->isArithmeticType()
            ? T.getAsString(Pattern->getASTContext().getPrintingPolicy())
            : "";
    return Type.empty() || (!Class && T->isEnumeralType())
               ? ""
               : "memshift::isSame<" + Name + ", " + Type + ">()";
  }
  // An `auto` parameter may have another type in another instantiation.
  if (Given.getKind() != TemplateArgument::Integral ||
      cast<NonTypeTemplateParmDecl>(Parameter)->getType()->isDependentType())
    return "";
  const llvm::APSInt Value = Given.getAsIntegral();
  if (Given.getIntegralType()->isBooleanType())
    return Value.isZero() ? '!' + Name : Name;
  const EnumDecl *Enumeration = Given.getIntegralType()->getAsEnumDecl();
  if (!Enumeration)
    return Name + " == " + llvm::toString(Value, /*Radix=*/10);
  for (const EnumConstantDecl *Constant : Enumeration->enumerators())
    if (const std::string Spelled = nameIn(Constant, Pattern);
        !Spelled.empty() &&
        llvm::APSInt::isSameValue(Constant->getInitVal(), Value))
      return Name + " == " + Spelled;
  return "";
}

std::vector<std::string> argumentTestsOf(const FunctionDecl *Decl) {
  std::vector<std::string> Tests;
  const FunctionDecl *Pattern = Decl->getTemplateInstantiationPattern();
  auto Add = [&](const TemplateDecl *Template,
                 const TemplateArgumentList *Arguments) {
    if (Template && Arguments)
      for (const auto [Parameter, Given] :
           llvm::zip(*Template->getTemplateParameters(), Arguments->asArray()))
        Tests.push_back(testOf(Parameter, Given, Pattern));
  };
  if (!Pattern)
    return Tests;
  Add(Pattern->getDescribedFunctionTemplate(),
      Decl->getTemplateSpecializationArgs());
  // Outside its class, a method may give the parameters other names.
  if (const auto *Class =
          dyn_cast<ClassTemplateSpecializationDecl>(Decl->getParent()))
    if (const auto *Written =
            dyn_cast<CXXRecordDecl>(Pattern->getLexicalDeclContext()))
      Add(Written->getDescribedClassTemplate(), &Class->getTemplateArgs());
  return Tests;
}

bool isFromPack(const ParmVarDecl *Parameter, const FunctionDecl *Decl) {
  const FunctionDecl *Pattern = Decl->getTemplateInstantiationPattern();
  return Pattern &&
         llvm::any_of(Pattern->parameters(), [&](const ParmVarDecl *Written) {
           return Written->isParameterPack() &&
                  Written->getDeclName() == Parameter->getDeclName();
         });
}

} // namespace memshift::lowering
