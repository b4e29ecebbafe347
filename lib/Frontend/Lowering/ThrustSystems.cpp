//===- ThrustSystems.cpp - Where and what Thrust runs ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/ThrustSystems.h"
#include "Frontend/Lowering/UnitLowering.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/Expr.h"

using clang::CXXRecordDecl;
using clang::FunctionDecl;
using llvm::dyn_cast;
using llvm::isa;
using llvm::SmallVector;
using llvm::StringRef;

namespace memshift::lowering {

/// Class and all its bases.
static SmallVector<const CXXRecordDecl *>
hierarchyOf(const CXXRecordDecl *Class) {
  SmallVector<const CXXRecordDecl *> Found;
  if (Class && Class->hasDefinition())
    Found.push_back(Class->getDefinition());
  for (size_t I = 0; I < Found.size(); ++I)
    for (const clang::CXXBaseSpecifier &Base : Found[I]->bases())
      if (const CXXRecordDecl *Next = Base.getType()->getAsCXXRecordDecl())
        Found.push_back(Next->getDefinition());
  return Found;
}

static bool isThrusts(const CXXRecordDecl *Class, StringRef Name) {
  return Class->getName() == Name && outermostName(Class) == "thrust";
}

/// The class that is an argument of the Thrust template that Class is, or
/// derives from.
static const CXXRecordDecl *argumentOfBase(const CXXRecordDecl *Class,
                                           StringRef Template, unsigned Index) {
  for (const CXXRecordDecl *Base : hierarchyOf(Class))
    if (const auto *Instance =
            dyn_cast<clang::ClassTemplateSpecializationDecl>(Base);
        Instance && isThrusts(Instance, Template))
      return Instance->getTemplateArgs()[Index]
          .getAsType()
          ->getAsCXXRecordDecl();
  return nullptr;
}

/// Each back end has a template `execution_policy` in a namespace of its own.
/// Those for OpenMP and TBB derive from that of `cpp`.
static std::optional<Memory> sideOf(const CXXRecordDecl *Policy) {
  for (const CXXRecordDecl *Base : hierarchyOf(Policy))
    if (isThrusts(Base, "execution_policy"))
      for (const auto *In = dyn_cast<clang::NamespaceDecl>(Base->getParent());
           In; In = dyn_cast<clang::NamespaceDecl>(In->getParent())) {
        if (In->getName() == "cuda_cub" || In->getName() == "hip_rocprim")
          return Memory::Device;
        if (In->getName() == "cpp" || In->getName() == "sequential")
          return Memory::Host;
      }
  return std::nullopt;
}

/// The policy that is the first parameter of Function, or null.
static const CXXRecordDecl *policyTakenBy(const FunctionDecl *Function) {
  if (!Function || Function->param_empty())
    return nullptr;
  const clang::QualType First = Function->getParamDecl(0)->getType();
  return argumentOfBase(First.getNonReferenceType()->getAsCXXRecordDecl(),
                        "execution_policy_base", 0);
}

/// An overload with no policy selects one, and calls the overload that has one.
static const CXXRecordDecl *policySelectedIn(const clang::Stmt *S) {
  if (!S)
    return nullptr;
  if (const auto *Called = dyn_cast<clang::CallExpr>(S))
    if (const CXXRecordDecl *Policy = policyTakenBy(Called->getDirectCallee()))
      return Policy;
  for (const clang::Stmt *Part : S->children())
    if (const CXXRecordDecl *Policy = policySelectedIn(Part))
      return Policy;
  return nullptr;
}

ThrustPolicy policyOf(const FunctionDecl *Algorithm) {
  ThrustPolicy Found{policyTakenBy(Algorithm)};
  Found.IsArgument = Found.Class != nullptr;
  if (!Found.IsArgument)
    Found.Class = policySelectedIn(Algorithm->getBody());
  if (!Found.Class)
    return Found;
  // Iterators that suit any system leave the choice to the other end of a copy.
  Found.Side = !Found.IsArgument && isThrusts(Found.Class, "any_system_tag")
                   ? Memory::Host
                   : sideOf(Found.Class);
  Found.UsesDefaultStream = isThrusts(Found.Class, "par_t") ||
                            isThrusts(Found.Class, "par_nosync_t") ||
                            isThrusts(Found.Class, "tag");
  Found.Blocks =
      none_of(hierarchyOf(Found.Class), [](const CXXRecordDecl *Base) {
        return isThrusts(Base, "par_nosync_t") ||
               isThrusts(Base, "execute_on_stream_nosync_base");
      });
  return Found;
}

/// Adds the functions in Candidates that have a body. The host's parse may not
/// see a use of one, since it leaves out parts of the library's kernels.
template <typename Range>
static void addDefined(const Range &Candidates,
                       SmallVector<const FunctionDecl *> &Into) {
  for (const clang::Decl *Candidate : Candidates) {
    if (const auto *Friend = dyn_cast<clang::FriendDecl>(Candidate))
      Candidate = Friend->getFriendDecl();
    if (const auto *Generic =
            llvm::dyn_cast_if_present<clang::FunctionTemplateDecl>(Candidate))
      addDefined(Generic->specializations(), Into);
    else if (const auto *Function =
                 llvm::dyn_cast_if_present<FunctionDecl>(Candidate);
             Function && Function->hasBody())
      Into.push_back(Function);
  }
}

/// The members of the user's class Derived and of its bases, and the functions
/// that argument-dependent lookup finds for it.
static SmallVector<const FunctionDecl *>
associatedWith(const CXXRecordDecl *Derived, const SourceMap &Sources) {
  SmallVector<const FunctionDecl *> Found;
  for (const CXXRecordDecl *Class : hierarchyOf(Derived)) {
    if (!Sources.isUserCode(Class->getLocation()))
      continue;
    addDefined(Class->decls(), Found);
    SmallVector<clang::DeclContext *> Blocks;
    const_cast<clang::DeclContext *>(Class->getEnclosingNamespaceContext())
        ->collectAllContexts(Blocks);
    for (const clang::DeclContext *Block : Blocks)
      addDefined(Block->decls(), Found);
  }
  return Found;
}

SmallVector<const FunctionDecl *> impliedOperators(const CXXRecordDecl *Class,
                                                   const SourceMap &Sources) {
  const auto Hierarchy = hierarchyOf(Class);
  auto IsOfClass = [&](const clang::ParmVarDecl *Parameter) {
    const CXXRecordDecl *Taken =
        Parameter->getType().getNonReferenceType()->getAsCXXRecordDecl();
    return Taken && is_contained(Hierarchy, Taken->getDefinition());
  };
  SmallVector<const FunctionDecl *> Found = associatedWith(Class, Sources);
  erase_if(Found, [&](const FunctionDecl *Function) {
    if (isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(Function))
      return Function->isDefaulted() || !Function->isUsed() ||
             targetOf(Function) == memshift::Function::Host ||
             !is_contained(Hierarchy, Function->getParent());
    if (Function->isImplicit() || !(Function->isOverloadedOperator() ||
                                    isa<clang::CXXConversionDecl>(Function)))
      return true;
    if (!Function->isCXXClassMember())
      return none_of(Function->parameters(), IsOfClass);
    return Function->getParent() == Class &&
           (Function->getOverloadedOperator() == clang::OO_Call
                ? Function->isUsed()
                : Class->isLambda());
  });
  return Found;
}

SmallVector<const FunctionDecl *> overridesFor(const ThrustPolicy &Policy,
                                               const FunctionDecl *Algorithm,
                                               const SourceMap &Sources) {
  SmallVector<const FunctionDecl *> Found =
      associatedWith(Policy.Class, Sources);
  const clang::DeclContext *Thrust = Algorithm->getDeclContext();
  erase_if(Found, [&](const FunctionDecl *Function) {
    return !Function->isUsed() || policyTakenBy(Function) != Policy.Class ||
           Thrust->lookup(Function->getDeclName()).empty();
  });
  return Found;
}

static bool isDeviceIterator(const CXXRecordDecl *Class) {
  return sideOf(argumentOfBase(Class, "iterator_facade", 2)) == Memory::Device;
}

bool isDeviceIterator(clang::QualType T) {
  return isDeviceIterator(T->getAsCXXRecordDecl());
}

bool isDeviceReference(clang::QualType T) {
  return isDeviceIterator(argumentOfBase(
      T.getNonReferenceType()->getAsCXXRecordDecl(), "reference", 1));
}

} // namespace memshift::lowering
