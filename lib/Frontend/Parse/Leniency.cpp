//===- Leniency.cpp - Makes Clang as lenient as nvcc ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/Leniency.h"
#include "clang/Basic/DiagnosticAST.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/ExternalSemaSource.h"
#include "clang/Sema/Lookup.h"
#include "clang/Sema/Sema.h"

using namespace clang;

namespace memshift {
namespace {

/// nvcc finds the kernel of a launch through its arguments, as it does the
/// callee of a call: in their namespaces, and among their friends.
class KernelFinder : public ExternalSemaSource {
public:
  explicit KernelFinder(const ParseLog &Log) : Log(Log) {}

  bool LookupUnqualified(LookupResult &Result, Scope *) override {
    const auto Last = ArrayRef(Log.Tokens).take_back(2);
    if (Last.size() != 2 || Last[1].Kind != tok::lesslessless ||
        Last[0].Loc != Result.getNameLoc())
      return false;
    addKernels(Result.getSema().Context.getTranslationUnitDecl(), Result);
    Result.resolveKind();
    return !Result.empty();
  }

private:
  static void addKernels(const DeclContext *Namespace, LookupResult &Result) {
    for (NamedDecl *D : Namespace->lookup(Result.getLookupName()))
      if (D->getAsFunction() && D->getAsFunction()->hasAttr<CUDAGlobalAttr>())
        Result.addDecl(D);
    for (const Decl *D : Namespace->noload_decls())
      if (const auto *Inner = dyn_cast<NamespaceDecl>(D))
        addKernels(Inner, Result);
  }

  const ParseLog &Log;
};

} // namespace

/// Whether nvcc accepts the code, and Clang builds all of its AST all the same.
static bool isHarmless(const Complaint &Error) {
  switch (Error.Id) {
  // PTX has registers such as `%laneid`, and constraints that Clang lacks.
  case diag::err_asm_invalid_escape:
  case diag::err_asm_invalid_input_constraint:
  // nvcc checks these only in the device functions that it compiles.
  case diag::err_variadic_device_fn:
  case diag::err_target_unsupported_type:
  // Clang's device pass tells a library that there is no thread_local.
  case diag::err_thread_dynamic_init:
  case diag::err_thread_nontrivial_dtor:
  // nvcc only warns of a `#pragma unroll` that it cannot follow.
  case diag::err_pragma_loop_precedes_nonloop:
  case diag::err_pragma_loop_compatibility:
  case diag::err_requires_positive_value:
    return true;
  // A jump past `int n = 0;` is an error only to the host's compiler.
  case diag::err_switch_into_protected_scope:
    return Error.In && (Error.In->hasAttr<CUDAGlobalAttr>() ||
                        Error.In->hasAttr<CUDADeviceAttr>());
  // Clang drops a use of the wrong side, unless it has put the check off to the
  // end of the unit.
  case diag::err_ref_bad_target:
  case diag::err_capture_bad_target:
    return !Error.In;
  default:
    return false;
  }
}

/// For nvcc threadIdx and its kin are vectors, as in `auto size = blockDim;`.
static void allowCopiesOfCoordinates(ASTContext &Ctx) {
  for (const StringRef Name : {"threadIdx", "blockIdx", "blockDim", "gridDim"})
    for (const NamedDecl *D : Ctx.getTranslationUnitDecl()->lookup(
             &Ctx.Idents.get(("__cuda_builtin_" + Name + "_t").str())))
      if (const auto *Class = dyn_cast<CXXRecordDecl>(D))
        for (CXXConstructorDecl *Constructor : Class->ctors()) {
          Constructor->setDeletedAsWritten(false);
          Constructor->setAccess(AS_public);
        }
}

void widenRange(EnumDecl &Enumeration) {
  const QualType Integer = Enumeration.getIntegerType();
  if (!Enumeration.isCompleteDefinition() || Enumeration.isFixed() ||
      Enumeration.isTemplated() || Integer.isNull())
    return;
  const unsigned Bits = Enumeration.getASTContext().getIntWidth(Integer);
  const bool IsSigned = Integer->isSignedIntegerType();
  Enumeration.setCompleteDefinition(false);
  Enumeration.completeDefinition(Integer, Enumeration.getPromotionType(),
                                 Bits - IsSigned, IsSigned ? Bits : 0);
}

void Leniency::start(Sema &Actions) {
  if (Actions.getLangOpts().CUDA)
    Actions.addExternalSource(llvm::makeIntrusiveRefCnt<KernelFinder>(Log));
}

void Leniency::finish() {
  for (FunctionDecl *Function : MadeInline)
    for (FunctionDecl *Declared : Function->redecls())
      Declared->setImplicitlyInline(Declared->isInlineSpecified());
}

/// Hands the parser `__attribute__((host, device))`, or a part of that list.
void Leniency::insert(const Remedies::Specifiers &Missing,
                      SourceLocation After) {
  Preprocessor &PP = Instance.getPreprocessor();
  // A constructor's declaration will start with these tokens.
  const SourceLocation Name = Missing.Error.Where.find(PP.getSourceManager());
  SmallVector<Token> Made;
  auto Add = [&](tok::TokenKind Kind, StringRef Word = "") {
    Token &Tok = Made.emplace_back();
    Tok.startToken();
    Tok.setKind(Kind);
    Tok.setLocation(Name.isValid() ? Name : After);
    if (!Word.empty())
      Tok.setIdentifierInfo(PP.getIdentifierInfo(Word));
  };
  Add(tok::kw___attribute, "__attribute__");
  Add(tok::l_paren);
  Add(tok::l_paren);
  if (Missing.Added & HostSpace)
    Add(tok::identifier, "host");
  Add(tok::comma);
  if (Missing.Added & DeviceSpace)
    Add(tok::identifier, "device");
  Add(tok::r_paren);
  Add(tok::r_paren);
  PP.EnterTokenStream(ArrayRef(Made).copy(PP.getPreprocessorAllocator()),
                      /*DisableMacroExpansion=*/true, /*IsReinject=*/true);
  Log.Tolerated.push_back({.Loc = Name, .Message = Missing.Error.Message});
}

void Leniency::seeToken(const Token &Tok) {
  if (Tok.isAnnotation() || Tok.is(tok::eof))
    return;
  Log.Tokens.push_back({Tok.getLocation(), Tok.getKind(),
                        Tok.isLiteral() ? nullptr : Tok.getIdentifierInfo()});
  if (Given.SpacesAfter.empty() && Given.AutoParameters.empty())
    return;
  const TokenKey Key(Tok.getLocation(), Instance.getSourceManager());
  if (const auto Found = Given.SpacesAfter.find(Key);
      Found != Given.SpacesAfter.end())
    insert(Found->second, Tok.getLocation());
  // Only that declarator is C++20: the headers must see the build's standard.
  LangOptions &Lang = Instance.getLangOpts();
  if (!Lang.CPlusPlus20 && Given.AutoParameters.contains(Key))
    Lang.CPlusPlus20 = IsAfterAuto = true;
  else if (IsAfterAuto && Tok.isOneOf(tok::l_brace, tok::semi))
    Lang.CPlusPlus20 = IsAfterAuto = false;
}

Complaint Leniency::describe(const Diagnostic &Info) const {
  SmallString<128> Message;
  Info.FormatDiagnostic(Message);
  Complaint Error{Info.getID(), Info.getLocation(), Message.str().str()};
  if (!Instance.hasSema() || !Instance.getSema().CurContext)
    return Error;
  const Sema &Actions = Instance.getSema();
  Error.In = Actions.getCurFunctionDecl(/*AllowLambda=*/true);
  for (const auto &Outer : llvm::reverse(Actions.CodeSynthesisContexts))
    Error.Requests.push_back(Outer.PointOfInstantiation);
  return Error;
}

bool Leniency::seeDiagnostic(DiagnosticsEngine::Level Level,
                             const Diagnostic &Info) {
  if (Level == DiagnosticsEngine::Note) {
    if (Last == Ignored)
      return false;
    Complaint &Error = Log.Obstacles.back();
    if (Info.getID() == diag::note_ovl_candidate_bad_target ||
        (Info.getID() == diag::note_previous_decl &&
         Error.Id == diag::err_ref_bad_target))
      Error.Callees.push_back(Info.getLocation());
    else if (Info.getID() == diag::note_cuda_ovl_candidate_target_mismatch ||
             Error.Id == diag::err_cuda_ovl_target ||
             Error.Id == diag::warn_offload_incompatible_redeclare)
      Error.Redeclared.push_back(Info.getLocation());
    return Last == Standing;
  }
  Last = Ignored;
  const bool IsError = Level >= DiagnosticsEngine::Error;
  if (!IsError && Info.getID() != diag::warn_offload_incompatible_redeclare)
    return false;
  Complaint Error = describe(Info);
  if (isHarmless(Error)) {
    Log.Tolerated.push_back(std::move(Error));
    // After an error, Clang leaves out destructors and instantiations.
    if (!HasError)
      Instance.getDiagnostics().Reset(/*soft=*/true);
    return false;
  }
  Log.Obstacles.push_back(std::move(Error));
  Last = IsError ? Standing : Logged;
  HasError |= IsError;
  return IsError;
}

bool Leniency::seeDefinition(FunctionDecl &Function) {
  const SourceManager &SM = Instance.getSourceManager();
  if (!HasSeenUsersBody && !SM.isInSystemHeader(Function.getLocation())) {
    HasSeenUsersBody = true;
    allowCopiesOfCoordinates(Function.getASTContext());
  }
  // Clang has no complaint if a destructor's definition lacks its specifiers.
  if (isa<CXXDestructorDecl>(Function) && !Function.isFirstDecl())
    for (Attr *Tag : Function.getFirstDecl()->attrs())
      if (isa<CUDAHostAttr, CUDADeviceAttr>(Tag))
        Function.addAttr(Tag);
  // Clang puts off the checks of sides only in an inline function.
  if (Function.hasAttr<CUDADeviceAttr>() && !Function.isInlined()) {
    Function.setImplicitlyInline();
    MadeInline.push_back(&Function);
  }
  if (Given.Rejected.empty())
    return false;
  const auto Found = Given.Rejected.find({Function.getLocation(), SM});
  if (Found == Given.Rejected.end() ||
      Found->second.End.File != Found->first.File)
    return false;
  const auto &[Error, End] = Found->second;
  const FileID File = SM.getFileID(SM.getExpansionLoc(Function.getLocation()));
  Function.setRangeEnd(SM.getComposedLoc(File, End.Offset));
  Log.Tolerated.push_back(
      {.Loc = Error.Where.find(SM), .Message = Error.Message, .In = &Function});
  return true;
}

} // namespace memshift
