//===- Callees.cpp - What kind of function a callee is --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Api/Origin.h"
#include "Frontend/Lowering/UnitLowering.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace memshift::lowering {

using clang::CXXMethodDecl;
using clang::CXXRecordDecl;
using clang::FunctionDecl;
using clang::QualType;
using clang::VarDecl;
using llvm::dyn_cast;
using llvm::isa;
using llvm::SmallVector;

std::string methodKey(const CXXMethodDecl *Method) {
  if (isa<clang::CXXDestructorDecl>(Method))
    return "~";
  return Method->getNameAsString() + '/' +
         std::to_string(Method->getNumParams());
}

llvm::StringRef outermostName(const clang::NamedDecl *Decl) {
  const clang::NamedDecl *Outermost = Decl;
  for (const auto *Scope = Decl->getDeclContext(); Scope;
       Scope = Scope->getParent())
    if (const auto *Named = dyn_cast<clang::NamedDecl>(Scope))
      Outermost = Named;
  return Outermost->getIdentifier() ? Outermost->getName() : "";
}

bool isStandard(const clang::NamedDecl *Decl) {
  return outermostName(Decl) == "std" || outermostName(Decl) == "__gnu_cxx";
}

bool isPortableStandard(const FunctionDecl *Decl) {
  static const llvm::Regex Headers(
      "/cuda/std/.*(array|span|tuple|optional|complex|addressof|__utility|"
      "pointer_traits|"
      "__iterator|__algorithm)[^/]*(/[^/]*)?$");
  const clang::SourceManager &SM = Decl->getASTContext().getSourceManager();
  return outermostName(Decl) == "cuda" &&
         Headers.match(SM.getFilename(SM.getExpansionLoc(Decl->getLocation())));
}

llvm::StringRef classNameOf(const FunctionDecl *Decl) {
  const auto *Method = llvm::dyn_cast_if_present<CXXMethodDecl>(Decl);
  return Method ? Method->getParent()->getName() : "";
}

Function::Target targetOf(const FunctionDecl *Decl) {
  if (Decl->hasAttr<clang::CUDAGlobalAttr>())
    return Function::Kernel;
  const auto *Device = Decl->getAttr<clang::CUDADeviceAttr>();
  if (!Device)
    return Function::Host;
  if (!Decl->hasAttr<clang::CUDAHostAttr>())
    return Function::Device;
  if (!Device->isImplicit() || !clang::isLambdaCallOperator(Decl))
    return Function::HostAndDevice;
  // Clang lets a lambda run on either side. It runs where it was written.
  const auto *Outer =
      dyn_cast_if_present<FunctionDecl>(Decl->getParentFunctionOrMethod());
  return !Outer || targetOf(Outer) == Function::Host ? Function::Host
                                                     : Function::HostAndDevice;
}

/// Whether the first argument of Call is `&global`.
static bool fillsGlobal(const clang::CallExpr *Call) {
  const auto *Address =
      Call->getNumArgs() == 0
          ? nullptr
          : dyn_cast<clang::UnaryOperator>(Call->getArg(0)->IgnoreParenCasts());
  const auto *Name =
      Address
          ? dyn_cast<clang::DeclRefExpr>(Address->getSubExpr()->IgnoreParens())
          : nullptr;
  const auto *Var = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  return Var && Var->hasGlobalStorage();
}

bool UnitLowering::buildsManaged(const clang::Stmt *S) {
  const FunctionDecl *Callee = nullptr;
  if (const auto *Made = dyn_cast<clang::CXXConstructExpr>(S))
    Callee = Made->getConstructor();
  else if (const auto *Called = dyn_cast<clang::CallExpr>(S))
    Callee = Called->getDirectCallee();
  else if (const auto *Default = dyn_cast<clang::CXXDefaultInitExpr>(S))
    return buildsManaged(Default->getExpr());
  return (Callee && allocationsOf(Callee).Managed) ||
         any_of(S->children(), [&](const clang::Stmt *Part) {
           return Part && buildsManaged(Part);
         });
}

/// Whether S is a block such as `{ free(message); exit(1); }`, which handles a
/// failure and says nothing of what its function is for.
static bool endsProgram(const clang::Stmt *S) {
  const auto *Block = dyn_cast<clang::CompoundStmt>(S);
  const auto *Last = llvm::dyn_cast_if_present<clang::CallExpr>(
      Block ? Block->body_back() : nullptr);
  return Last && Last->getDirectCallee() &&
         Last->getDirectCallee()->isNoReturn();
}

UnitLowering::Helper UnitLowering::allocationsOf(const FunctionDecl *Decl) {
  if (isLibrary(Decl) || !Decl->hasBody())
    return {};
  if (const auto [Known, IsNew] = AllocationHelpers.try_emplace(Decl); !IsNew)
    return Known->second;
  Helper Allocates;
  bool DoesMore = false;
  SmallVector<const clang::Stmt *> Work{Decl->getBody()};
  const auto *Constructor =
      dyn_cast<clang::CXXConstructorDecl>(Decl->getDefinition());
  if (Constructor)
    for (const clang::CXXCtorInitializer *Init : Constructor->inits())
      Allocates.Managed |= buildsManaged(Init->getInit());
  if (Constructor || Decl->getReturnType()->isRecordType())
    Allocates.Managed |= buildsManaged(Decl->getBody());
  while (!Work.empty()) {
    const clang::Stmt *S = Work.pop_back_val();
    if (!S || (S != Decl->getBody() && endsProgram(S)))
      continue;
    append_range(Work, S->children());
    Allocates.Explicit |= isa<clang::CXXNewExpr>(S);
    const auto *Called = dyn_cast<clang::CallExpr>(S);
    const FunctionDecl *Callee = Called ? Called->getDirectCallee() : nullptr;
    if (!Callee)
      continue;
    const api::Row *Row = api::lookUp(Callee->getNameAsString()).Found;
    const bool IsAllocator =
        Row && Row->Does == api::Role::Allocate && !fillsGlobal(Called);
    const Helper Inner =
        Row ? Helper{IsAllocator && Row->Gives == Memory::Managed,
                     IsAllocator && Row->Gives != Memory::Managed}
            : allocationsOf(Callee);
    Allocates.Managed |= Inner.Managed;
    Allocates.Explicit |= Inner.Explicit;
    // What to-explicit has converted was managed.
    Allocates.Managed |=
        Facts.IsConverted &&
        (IsAllocator || standsInFor(Callee) == "memshift::mallocHost" ||
         (outermostName(Callee).starts_with("memshift") &&
          llvm::StringRef(Callee->getNameAsString()).contains("lloc")));
    DoesMore |= isa<clang::CUDAKernelCallExpr>(S) ||
                (Row && Row->Does == api::Role::Free);
  }
  const bool HandsOver =
      !pointerSlots(Decl->getReturnType()).empty() ||
      isa<CXXMethodDecl>(Decl) ||
      any_of(Decl->parameters(), [&](const clang::ParmVarDecl *Parameter) {
        const QualType Pointee = Parameter->getType()->getPointeeType();
        return !Pointee.isNull() && !Pointee.isConstQualified() &&
               !pointerSlots(Pointee).empty();
      });
  return AllocationHelpers[Decl] =
             !DoesMore && HandsOver && !Decl->isMain() ? Allocates : Helper();
}

/// A helper that a helper calls has a body of its own too, so that each field
/// of a class gets its own buffer. Recursion and a bound end that.
UnitLowering::Context UnitLowering::contextFor(const FunctionDecl *Callee,
                                               Context Caller) {
  constexpr size_t MaxHelpers = 512;
  if (!allocationsOf(Callee).Managed)
    return Caller == 0 ? newContext() : Caller;
  if (Caller != 0 && (!Helpers.contains(Caller) || Helpers.size() > MaxHelpers))
    return Caller;
  for (Context Outer = Caller; Outer != 0; Outer = Helpers.at(Outer).second)
    if (declaresSameEntity(Helpers.at(Outer).first, Callee))
      return Outer;
  Helpers.try_emplace(newContext(), Callee, Caller);
  return LastContext;
}

static bool isVendors(llvm::StringRef Outermost) {
  return Outermost == "thrust" || Outermost == "cub" ||
         Outermost == "memshift" || Outermost.starts_with("cuda") ||
         Outermost.starts_with("hip") || Outermost.starts_with("roc");
}

/// Whether `prefetch --upgrade` wrote Decl. The table says what those do.
static bool isPortableHint(const FunctionDecl *Decl) {
  return Decl->getIdentifier() && Decl->getName().starts_with("portableMem") &&
         Decl->getNumParams() >= 4 && api::lookUp(Decl->getName()).Found;
}

const std::vector<api::Argument> *
UnitLowering::descriptionOf(const FunctionDecl *Decl) const {
  const FunctionDecl *Definition = Decl->getDefinition();
  if (Described.empty() ||
      (Definition && Sources.isUserCode(Definition->getLocation())))
    return nullptr;
  const auto Found = Described.find(Decl->getQualifiedNameAsString());
  return Found == Described.end() ||
                 Found->second.size() != Decl->getNumParams()
             ? nullptr
             : &Found->second;
}

std::string UnitLowering::remedyFor(const FunctionDecl *Decl) const {
  if (!Decl->getIdentifier() || Decl->isVariadic() ||
      Decl->isCXXInstanceMember() || targetOf(Decl) == Function::Kernel ||
      !pointerSlots(Decl->getReturnType()).empty())
    return "";
  // What the table leaves out of these libraries keeps its pointers.
  if (const llvm::StringRef Name = outermostName(Decl);
      isStandard(Decl) || isVendors(Name) || Name.starts_with("MPI_") ||
      !api::libraryOf(Name).empty())
    return "";
  SmallVector<llvm::StringRef> Roles;
  for (const clang::ParmVarDecl *Parameter : Decl->parameters()) {
    const QualType T = Parameter->getType();
    // No role covers the pointers in a record.
    if (!pointerSlots(isPointer(T) ? T->getPointeeType() : T).empty())
      return "";
    Roles.push_back(!isPointer(T)                            ? "none"
                    : T->getPointeeType().isConstQualified() ? "host-read"
                                                             : "host-write");
  }
  return Decl->getQualifiedNameAsString() + ": [" + llvm::join(Roles, ", ") +
         ']';
}

bool UnitLowering::isLibrary(const FunctionDecl *Decl) const {
  // Every callee comes by here. An error brings a parse that skips no body.
  if (const FunctionDecl *Definition = Decl->getDefinition();
      Definition && Definition->hasSkippedBody() &&
      !Sources.isUserCode(Definition->getLocation()))
    Ctx.getDiagnostics().Report(Ctx.getDiagnostics().getCustomDiagID(
        clang::DiagnosticsEngine::Error, "a skipped body is needed"));
  // These libraries are often found by -I, and not as the system's.
  const llvm::StringRef Name = Decl->getIdentifier() ? Decl->getName() : "";
  if (isPortableHint(Decl) || !standsInFor(Decl).empty() ||
      descriptionOf(Decl) ||
      (!Decl->hasBody() && Decl->isExternC() &&
       (Name.starts_with("MPI_") || Name.starts_with("nccl") ||
        !api::libraryOf(Name).empty())))
    return true;
  if (const FunctionDecl *Definition = Decl->getDefinition())
    return !Sources.isUserCode(Definition->getLocation());
  return Decl->getBuiltinID() != 0 ||
         !Sources.isUserCode(Decl->getFirstDecl()->getLocation());
}

Event UnitLowering::effectsOf(const FunctionDecl *Decl) const {
  const clang::SourceManager &SM = Ctx.getSourceManager();
  const FunctionDecl *First = Decl->getFirstDecl();
  const bool IsHostOnly =
      isStandard(Decl) || First->isImplicit() || Decl->getBuiltinID() != 0 ||
      api::isHostOnlyHeader(
          SM.getFilename(SM.getExpansionLoc(First->getLocation())));
  const std::string Name = Decl->getQualifiedNameAsString();
  Event Effects = IsHostOnly ? Event() : api::effectsOf(Name);
  // Device code cannot do what is opaque.
  if (Effects.IsOpaque && targetOf(Decl) != Function::Host)
    Effects = {};
  Effects.Name = Name;
  return Effects;
}

VariableId UnitLowering::hiddenState(const clang::NamedDecl *Owner) {
  const auto [Entry, IsNew] = HiddenStates.try_emplace(
      Owner->getCanonicalDecl(), Facts.Variables.size());
  if (IsNew)
    Facts.Variables.push_back({.Key = "state of " + keyOf(Owner),
                               .Kind = Variable::Global,
                               .HasInitializer = true});
  return Entry->second;
}

bool UnitLowering::hasReadableBody(const FunctionDecl *Decl) const {
  const auto *Method = dyn_cast<CXXMethodDecl>(Decl);
  if (!Decl->hasBody() || Decl->isInvalidDecl() ||
      (Method && Method->isLambdaStaticInvoker()) || isPortableHint(Decl))
    return false;
  if (!isLibrary(Decl))
    return true;
  // It hides its thread and its arguments behind layers of erased types.
  if (Decl->isInStdNamespace() && Decl->getIdentifier() &&
      Decl->getName() == "async")
    return false;
  // The vendors' libraries choose a side in ways that one parse cannot show.
  return !isVendors(outermostName(Decl)) ||
         targetOf(Decl) == Function::Device || isPortableStandard(Decl);
}

SmallVector<const CXXRecordDecl *, 2>
UnitLowering::userClassesIn(const FunctionDecl *Decl) const {
  SmallVector<clang::TemplateArgument> Work;
  auto AddClass = [&](const clang::DeclContext *Class) {
    if (const auto *Instance =
            dyn_cast<clang::ClassTemplateSpecializationDecl>(Class))
      append_range(Work, Instance->getTemplateArgs().asArray());
  };
  AddClass(Decl->getDeclContext());
  if (const auto *Own = Decl->getTemplateSpecializationArgs())
    append_range(Work, Own->asArray());

  SmallVector<const CXXRecordDecl *, 2> Found;
  llvm::DenseSet<const CXXRecordDecl *> Seen;
  while (!Work.empty()) {
    const clang::TemplateArgument Next = Work.pop_back_val();
    if (Next.getKind() == clang::TemplateArgument::Pack)
      append_range(Work, Next.pack_elements());
    if (Next.getKind() != clang::TemplateArgument::Type)
      continue;
    const CXXRecordDecl *Class = Next.getAsType()
                                     .getNonReferenceType()
                                     ->getPointeeOrArrayElementType()
                                     ->getAsCXXRecordDecl();
    if (!Class || !Seen.insert(Class).second)
      continue;
    if (Sources.isUserCode(Class->getLocation()) && Class->hasDefinition())
      Found.push_back(Class->getDefinition());
    AddClass(Class);
  }
  return Found;
}

} // namespace memshift::lowering
