//===- UnusedMembers.cpp - Methods that no code has instantiated ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/UnusedMembers.h"
#include "Frontend/Lowering/SourceMap.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Sema/Sema.h"

using namespace clang;

namespace memshift::lowering {

static void findUnusedMembers(const DeclContext *Scope,
                              const SourceMap &Sources,
                              SmallVectorImpl<CXXMethodDecl *> &Found) {
  for (Decl *D : Scope->decls()) {
    if (!Sources.isUserCode(D->getLocation()))
      continue;
    if (isa<NamespaceDecl, LinkageSpecDecl>(D))
      findUnusedMembers(cast<DeclContext>(D), Sources, Found);
    const auto *Template = dyn_cast<ClassTemplateDecl>(D);
    if (!Template || !Template->isFirstDecl())
      continue;
    for (const CXXRecordDecl *Class : Template->specializations())
      if (any_of(Class->fields(), [](const FieldDecl *Field) {
            return Field->getType()->isObjectPointerType();
          }))
        for (CXXMethodDecl *Method : Class->methods())
          if (!Method->isDefined() && Method->isImplicitlyInstantiable() &&
              !Method->getTrailingRequiresClause())
            Found.push_back(Method);
  }
}

void instantiateUnusedMembers(Sema &S, const SourceMap &Sources) {
  SmallVector<CXXMethodDecl *> Methods;
  findUnusedMembers(S.Context.getTranslationUnitDecl(), Sources, Methods);

  // Without recovery, a body with an error is dropped whole.
  auto &Language = const_cast<LangOptions &>(S.getLangOpts());
  const bool Recovers = Language.RecoveryAST;
  Language.RecoveryAST = false;
  S.Diags.setSuppressAllDiagnostics(true);
  for (CXXMethodDecl *Method : Methods) {
    const DiagnosticErrorTrap Errors(S.Diags);
    S.InstantiateFunctionDefinition(Method->getLocation(), Method,
                                    /*Recursive=*/true);
    if (Errors.hasErrorOccurred())
      Method->setInvalidDecl();
  }
  S.Diags.setSuppressAllDiagnostics(false);
  Language.RecoveryAST = Recovers;
}

} // namespace memshift::lowering
