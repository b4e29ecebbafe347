//===- Remedies.cpp - What one parse learns for the next ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/Remedies.h"
#include "Frontend/Parse/Dialect.h"
#include "Frontend/Parse/Limits.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Basic/FileManager.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/Support/Regex.h"

using namespace clang;

namespace memshift {

TokenKey::TokenKey(SourceLocation Loc, const SourceManager &SM)
    : Offset(SM.getFileOffset(SM.getExpansionLoc(Loc))),
      File(SM.getFilename(SM.getExpansionLoc(Loc))) {
  // A token that `##` makes is spelled wherever there is room.
  if (const SourceLocation Spelled = SM.getSpellingLoc(Loc);
      !SM.getFilename(Spelled).empty())
    SpellingOffset = SM.getFileOffset(Spelled);
}

SourceLocation TokenKey::find(const SourceManager &SM) const {
  const auto Entry = SM.getFileManager().getOptionalFileRef(File);
  const FileID Id = Entry ? SM.translateFile(*Entry) : FileID();
  return Id.isValid() ? SM.getComposedLoc(Id, Offset) : SourceLocation();
}

bool suggestsMissingFlags(const Complaint &Error) {
  // A name that starts with two underscores is another compiler's own.
  static const llvm::Regex Missing(
      "^(use of undeclared identifier|unknown type name|no (member|template|"
      "type) named) '_?[^_]|incomplete|^static assertion failed");
  // The ids of the preprocessor and of the parser come first.
  return Error.Id < diag::DIAG_START_AST || Missing.match(Error.Message) ||
         StringRef(Error.Message).ends_with(IsOverLimit);
}

namespace {

/// The functions that the user's files declare, outermost first.
struct UserFunctions : ConstDynamicRecursiveASTVisitor {
  explicit UserFunctions(const ASTContext &Ctx) : SM(Ctx.getSourceManager()) {
    for (const Decl *D : Ctx.getTranslationUnitDecl()->noload_decls())
      if (!SM.isInSystemHeader(D->getLocation()))
        TraverseDecl(D);
  }

  bool VisitFunctionDecl(const FunctionDecl *D) override {
    All.push_back(D);
    return true;
  }

  const FunctionDecl *namedAt(SourceLocation Loc) const {
    const auto Found = llvm::find_if(
        All, [&](const FunctionDecl *D) { return D->getLocation() == Loc; });
    return Found == All.end() ? nullptr : *Found;
  }

  /// Null unless Clang can skip that body.
  const FunctionDecl *around(SourceLocation Loc) const {
    for (const FunctionDecl *D : All)
      if (Loc.isValid() && D->doesThisDeclarationHaveABody() &&
          SM.isPointWithin(Loc, D->getLocation(), D->getEndLoc()))
        return D->isConstexpr() || D->getReturnType()->getContainedAutoType()
                   ? nullptr
                   : D;
    return nullptr;
  }

  const SourceManager &SM;
  std::vector<const FunctionDecl *> All;
};

/// nvcc gives a function the execution spaces of all its declarations, and
/// checks the calls of only the code that it compiles. For Clang the spaces are
/// part of the signature.
class SpaceRepairer {
public:
  SpaceRepairer(const ParseLog &Log, const ASTContext &Ctx, Remedies &Out)
      : Log(Log), Functions(Ctx), Out(Out) {}

  void repair(const Complaint &Error);

  bool HasChanged = false;

private:
  void merge(const Complaint &Error, const FunctionDecl *Old);
  void add(unsigned Added, const FunctionDecl *To, const Complaint &Error);
  void add(unsigned Added, SourceLocation Name, const Complaint &Error);

  const ParseLog &Log;
  const UserFunctions Functions;
  Remedies &Out;
};

} // namespace

static unsigned spacesOf(const FunctionDecl *D) {
  if (!D->hasAttr<CUDADeviceAttr>())
    return HostSpace;
  return D->hasAttr<CUDAHostAttr>() ? HostSpace | DeviceSpace : DeviceSpace;
}

/// The tokens before the qualifiers that end Code, as `Grid<T>::` does.
static ArrayRef<ParseLog::Token> dropScopes(ArrayRef<ParseLog::Token> Code) {
  while (!Code.empty() && Code.back().Kind == tok::coloncolon) {
    Code = Code.drop_back();
    for (int Depth = 0; !Code.empty();) {
      const tok::TokenKind Last = Code.consume_back().Kind;
      Depth += (Last == tok::greater) + 2 * (Last == tok::greatergreater) -
               (Last == tok::less);
      if (Depth <= 0 && Last != tok::less)
        break;
    }
  }
  return Code;
}

void SpaceRepairer::add(unsigned Added, SourceLocation Name,
                        const Complaint &Error) {
  const auto UpToName =
      ArrayRef(Log.Tokens).take_until([&](const ParseLog::Token &Tok) {
        return Tok.Loc == Name;
      });
  const ArrayRef<ParseLog::Token> Before = dropScopes(UpToName);
  if (UpToName.size() == Log.Tokens.size() || Before.empty())
    return;
  const Remedies::Specifiers New{
      {{Before.end()->Loc, Functions.SM}, Error.Message}};
  unsigned &Known =
      Out.SpacesAfter.try_emplace({Before.back().Loc, Functions.SM}, New)
          .first->second.Added;
  HasChanged |= (Added & ~Known) != 0;
  Known |= Added;
}

void SpaceRepairer::add(unsigned Added, const FunctionDecl *To,
                        const Complaint &Error) {
  for (const FunctionDecl *D : To->redecls())
    add(Added, D->getLocation(), Error);
}

void SpaceRepairer::merge(const Complaint &Error, const FunctionDecl *Old) {
  // An explicit instantiation that matches no template leaves no declaration.
  const FunctionDecl *New = Functions.namedAt(Error.Loc);
  // Code for Clang may have one body for each side.
  if (Old->hasAttr<CUDAGlobalAttr>() ||
      (New && !New->isInvalidDecl() && New->isDefined() && Old->isDefined()))
    return;
  unsigned All = spacesOf(Old);
  if (New && spacesOf(New) != HostSpace)
    All |= spacesOf(New);
  add(All, Error.Loc, Error);
  if (All != spacesOf(Old))
    add(All, Old, Error);
}

void SpaceRepairer::repair(const Complaint &Error) {
  for (const SourceLocation Name : Error.Redeclared)
    if (const FunctionDecl *Old = Functions.namedAt(Name))
      merge(Error, Old);
  if (Error.Callees.empty() || !Error.In)
    return;
  // A function of both sides may call either, and either may call it.
  if (const FunctionDecl *Caller = Functions.namedAt(Error.In->getLocation());
      Caller && spacesOf(Caller) == DeviceSpace)
    return add(HostSpace, Caller, Error);
  for (const SourceLocation Name : Error.Callees)
    if (const FunctionDecl *Callee = Functions.namedAt(Name);
        Callee && (spacesOf(Callee) == DeviceSpace || Callee->isDefaulted() ||
                   Callee->isConstexpr()))
      add(HostSpace | DeviceSpace, Callee, Error);
}

static bool repairText(bool (*Repair)(std::string &, unsigned),
                       SourceLocation At, const SourceManager &SM,
                       FileCache &Files, Repairs &Texts) {
  const SourceLocation Loc = SM.getFileLoc(At);
  SmallString<256> Path(SM.getFilename(Loc));
  SM.getFileManager().makeAbsolutePath(Path);
  const FileCache::Entry &File = Files.look(Path);
  return File.Text &&
         Repair(Texts.try_emplace(File.RealPath, File.Text->getBuffer())
                    .first->second,
                SM.getFileOffset(Loc));
}

std::optional<Remedies> findRepairs(const Remedies &Given, const ParseLog &Log,
                                    ASTContext &Ctx, FileCache &Files) {
  const SourceManager &SM = Ctx.getSourceManager();
  Remedies Found = Given;
  SpaceRepairer Repairer(Log, Ctx, Found);
  bool HasChanged = false;
  for (const Complaint &Error : Log.Obstacles)
    if (Error.Id == diag::err_shared_var_init)
      HasChanged |= repairText(makeSharedVariableStatic, Error.Loc, SM, Files,
                               Found.Texts);
    else if (Error.Id == diag::err_variable_object_no_init)
      HasChanged |=
          repairText(dropLiteralInitializer, Error.Loc, SM, Files, Found.Texts);
    else if (Error.Id == diag::err_auto_not_allowed)
      HasChanged |= Found.AutoParameters.emplace(Error.Loc, SM).second;
    else
      Repairer.repair(Error);
  if (!HasChanged && !Repairer.HasChanged)
    return std::nullopt;
  return Found;
}

std::optional<Remedies> findRejections(const Remedies &Given,
                                       const ParseLog &Log, ASTContext &Ctx) {
  const SourceManager &SM = Ctx.getSourceManager();
  const UserFunctions Functions(Ctx);
  Remedies Found = Given;
  for (const Complaint &Error : Log.Obstacles) {
    if (Error.Id == diag::warn_offload_incompatible_redeclare)
      continue;
    SourceLocation Loc = Error.Loc;
    const FunctionDecl *Holder = Functions.around(Loc);
    for (const SourceLocation Request : Error.Requests)
      if (!Holder)
        Holder = Functions.around(Loc = Request);
    if (!Holder) {
      if (suggestsMissingFlags(Error))
        return std::nullopt;
      continue;
    }
    // A function's later errors may follow from its first.
    const Remedies::Rejection New{
        {{Loc, SM}, Error.Message},
        {SM.getExpansionRange(Holder->getEndLoc()).getEnd(), SM}};
    if (!Found.Rejected.try_emplace({Holder->getLocation(), SM}, New).second)
      continue;
    // nvcc hardly reads a template that nothing instantiates.
    const bool IsIdle =
        Holder->isTemplated() && !Log.Instantiated.contains(Holder);
    if (Holder->isMain() || (suggestsMissingFlags(Error) && !IsIdle))
      return std::nullopt;
  }
  if (Found.Rejected.size() == Given.Rejected.size())
    return std::nullopt;
  return Found;
}

} // namespace memshift
