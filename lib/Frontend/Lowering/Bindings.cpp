//===- Bindings.cpp - Names and scopes of one unit ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/Bindings.h"
#include "Frontend/Lowering/Getters.h"
#include "Frontend/Lowering/LayoutUses.h"
#include "Frontend/Lowering/UnitLowering.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/TypeLoc.h"
#include "clang/Lex/PPCallbacks.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/xxhash.h"

namespace memshift::lowering {

using clang::CXXRecordDecl;
using clang::Decl;
using clang::DeclContext;
using clang::FunctionDecl;
using clang::NamedDecl;
using clang::SourceLocation;
using llvm::ArrayRef;
using llvm::cast;
using llvm::dyn_cast;
using llvm::isa;
using llvm::SaveAndRestore;
using llvm::StringRef;

class BindingRecorder::Listener : public clang::PPCallbacks {
public:
  explicit Listener(BindingRecorder &Owner) : Owner(Owner) {}

  void FileChanged(SourceLocation Loc, FileChangeReason Reason,
                   clang::SrcMgr::CharacteristicKind, clang::FileID) override {
    if (Reason == EnterFile)
      Owner.Files.push_back(Owner.PP.getSourceManager().getFileID(Loc));
  }

  void MacroExpands(const clang::Token &Name,
                    const clang::MacroDefinition &Macro, clang::SourceRange,
                    const clang::MacroArgs *) override {
    if (Owner.Sources.isUserCode(Name.getLocation()))
      Owner.Expansions.push_back({Name.getIdentifierInfo()->getName(),
                                  Name.getLocation(),
                                  Macro.getMacroInfo()->getDefinitionLoc()});
  }

private:
  BindingRecorder &Owner;
};

namespace {

/// What the two walks below add to.
struct Collected {
  Collected(clang::ASTContext &Ctx, const SourceMap &Sources)
      : Ctx(Ctx), Sources(Sources), Policy(Ctx.getPrintingPolicy()) {
    Policy.SuppressUnwrittenScope = true;
    // An edit moves the lambdas below it.
    Policy.AnonymousTagLocations = false;
  }

  EntityId entity(const NamedDecl *D);
  EntityId macro(StringRef Name, SourceLocation Definition);
  void refer(SourceLocation Loc, EntityId Target, bool IsUnqualified);
  /// Whether a walk of the user's code leaves out D.
  bool isForeign(const Decl *D) const {
    return !D || !Sources.isUserCode(D->getLocation());
  }

  clang::ASTContext &Ctx;
  const SourceMap &Sources;
  Bindings Out;

private:
  uint64_t signatureOf(const NamedDecl *D, bool IsLibrary) const;

  clang::PrintingPolicy Policy;
  llvm::DenseMap<const Decl *, EntityId> Entities;
  llvm::DenseMap<SourceLocation, EntityId> Macros;
};

/// Records the names that the user's code has, in each instantiation.
class ReferenceFinder : public clang::ConstDynamicRecursiveASTVisitor {
public:
  explicit ReferenceFinder(Collected &Unit) : Unit(Unit) {
    ShouldVisitTemplateInstantiations = true;
  }

  bool TraverseDecl(const Decl *D) override {
    return Unit.isForeign(D) || DynamicRecursiveASTVisitorBase::TraverseDecl(D);
  }
  /// The source has the parameter's name there, not the argument's.
  bool TraverseSubstNonTypeTemplateParmExpr(
      const clang::SubstNonTypeTemplateParmExpr *) override {
    return true;
  }

  bool TraverseNestedNameSpecifierLoc(
      clang::NestedNameSpecifierLoc Qualifier) override {
    if (const auto [Space, Prefix] = Qualifier.getAsNamespaceAndPrefix(); Space)
      add(Qualifier.getLocalBeginLoc(), Space, !Prefix);
    return DynamicRecursiveASTVisitorBase::TraverseNestedNameSpecifierLoc(
        Qualifier);
  }

  bool VisitDeclRefExpr(const clang::DeclRefExpr *E) override {
    return add(E->getLocation(), E->getDecl(), !E->hasQualifier());
  }
  bool VisitMemberExpr(const clang::MemberExpr *E) override {
    return add(E->getMemberLoc(), E->getMemberDecl(),
               E->getBeginLoc() == E->getMemberLoc());
  }
  bool VisitCXXConstructExpr(const clang::CXXConstructExpr *E) override {
    return E->getConstructor()->isCopyOrMoveConstructor() ||
           add(E->getLocation(), E->getConstructor(), false);
  }

  bool VisitTagTypeLoc(clang::TagTypeLoc Type) override {
    return add(Type.getNameLoc(), Type.getDecl(), !Type.getQualifierLoc());
  }
  bool VisitTypedefTypeLoc(clang::TypedefTypeLoc Type) override {
    return add(Type.getNameLoc(), Type.getDecl(), !Type.getQualifierLoc());
  }
  bool VisitUsingTypeLoc(clang::UsingTypeLoc Type) override {
    return add(Type.getNameLoc(), Type.getDecl(), !Type.getQualifierLoc());
  }
  bool
  VisitTemplateTypeParmTypeLoc(clang::TemplateTypeParmTypeLoc Type) override {
    return add(Type.getNameLoc(), Type.getDecl(), true);
  }
  bool VisitTemplateSpecializationTypeLoc(
      clang::TemplateSpecializationTypeLoc Type) override {
    return add(Type.getTemplateNameLoc(),
               Type.getTypePtr()->getTemplateName().getAsTemplateDecl(),
               !Type.getQualifierLoc());
  }

private:
  bool add(SourceLocation Loc, const NamedDecl *D, bool IsUnqualified) {
    if (D && D->getDeclName() && Loc.isValid())
      Unit.refer(Loc, Unit.entity(D), IsUnqualified && D->getIdentifier());
    return true;
  }

  Collected &Unit;
};

/// Records the scopes of the user's code as it is written, and their names.
class ScopeFinder : public clang::ConstDynamicRecursiveASTVisitor {
public:
  explicit ScopeFinder(Collected &Unit) : Unit(Unit), Out(Unit.Out) {}

  void addFile(Span Text) {
    Out.Scopes.push_back({Text, 0, tableOf(Unit.Ctx.getTranslationUnitDecl())});
  }
  bool TraverseDecl(const Decl *D) override;
  bool TraverseStmt(const clang::Stmt *S) override;

private:
  unsigned newTable() {
    Out.Tables.emplace_back();
    return Out.Tables.size() - 1;
  }
  unsigned tableOf(const DeclContext *Context);
  void fillClass(unsigned Table, const CXXRecordDecl *Class);
  void put(unsigned Table, const Decl *D);
  void declare(const Decl *D);
  void open(Span Text, unsigned Table);
  void openOutOfLine(Span Text, const DeclContext *Semantic,
                     const DeclContext *Lexical);
  void openParameters(Span Text, const clang::TemplateParameterList *List);
  void noteOverloads(const FunctionDecl *Func);

  Collected &Unit;
  Bindings &Out;
  llvm::DenseMap<const DeclContext *, unsigned> Tables;
  /// The table of the innermost block or function.
  unsigned Block = NoId;
  unsigned Depth = 0;
};

} // namespace

/// The one declaration that stands for all that lookup finds as D.
static const NamedDecl *representative(const NamedDecl *D) {
  if (const auto *Shadow = dyn_cast<clang::UsingShadowDecl>(D))
    D = Shadow->getTargetDecl();
  if (const auto *Indirect = dyn_cast<clang::IndirectFieldDecl>(D))
    D = Indirect->getAnonField();
  if (const auto *Instance =
          dyn_cast<clang::ClassTemplateSpecializationDecl>(D))
    D = Instance->getSpecializedTemplate();
  if (const auto *Template = dyn_cast<clang::RedeclarableTemplateDecl>(D))
    D = Template->getTemplatedDecl();
  return cast<NamedDecl>(D->getCanonicalDecl());
}

uint64_t Collected::signatureOf(const NamedDecl *D, bool IsLibrary) const {
  const auto *Func = dyn_cast<FunctionDecl>(D);
  // It passes its arguments on to a kernel, whether they are lvalues or not.
  if (!Func || (IsLibrary && D->getNameAsString().ends_with("LaunchKernelEx")))
    return 0;
  std::string Text;
  llvm::raw_string_ostream Stream(Text);
  if (const auto *Arguments = Func->getTemplateSpecializationArgs())
    clang::printTemplateArgumentList(Stream, Arguments->asArray(), Policy);
  // Whether std::function's constructor may throw depends on the closure.
  if (IsLibrary && Func->getType()->isFunctionProtoType())
    Ctx.getFunctionTypeWithExceptionSpec(Func->getType(), clang::EST_None)
        .getCanonicalType()
        .print(Stream, Policy);
  return Text.empty() ? 0 : llvm::xxh3_64bits(Text);
}

EntityId Collected::entity(const NamedDecl *D) {
  D = representative(D);
  const auto [Entry, IsNew] = Entities.try_emplace(D, Out.Entities.size());
  if (!IsNew)
    return Entry->second;
  Entity &New = Out.Entities.emplace_back(D->getNameAsString());
  New.K = isa<clang::FieldDecl>(D)   ? Entity::Field
          : isa<FunctionDecl>(D)     ? Entity::Function
          : isa<clang::ValueDecl>(D) ? Entity::Value
                                     : Entity::Type;
  if (!D->isTemplateParameter() && !isa<clang::ParmVarDecl>(D) &&
      (!D->getParentFunctionOrMethod() || D->isLocalExternDecl())) {
    llvm::raw_string_ostream Name(New.QualifiedName);
    D->printQualifiedName(Name, Policy);
  }
  // A namespace may be declared any number of times, and has its name alone.
  if (isa<clang::NamespaceDecl>(D))
    return Entry->second;
  for (const Decl *Declared : D->redecls())
    if (const Location Loc = Sources.locate(Declared->getLocation());
        Loc && !Declared->isImplicit() && (!New.Loc || Loc < New.Loc))
      New.Loc = Loc;
  // What the compiler declares for a function or a class, such as `__func__`.
  if (!New.Loc && New.QualifiedName.empty())
    New.Loc = Sources.locate(D->getLocation());
  New.Signature = signatureOf(D, !New.Loc);
  New.HasLibraryName =
      New.Loc && D->getIdentifier() &&
      llvm::any_of(Ctx.getTranslationUnitDecl()->lookup(D->getDeclName()),
                   [&](const NamedDecl *Other) {
                     return isForeign(Other) && representative(Other) != D;
                   });
  return Entry->second;
}

EntityId Collected::macro(StringRef Name, SourceLocation Definition) {
  const auto [Entry, IsNew] =
      Macros.try_emplace(Definition, Out.Entities.size());
  if (!IsNew && Out.Entities[Entry->second].Name == Name)
    return Entry->second;
  Out.Entities.push_back({.Name = Name.str(),
                          .K = Entity::Macro,
                          .Loc = Sources.locate(Definition)});
  return Out.Entities.size() - 1;
}

void Collected::refer(SourceLocation Loc, EntityId Target, bool IsUnqualified) {
  const clang::SourceManager &SM = Ctx.getSourceManager();
  const SourceLocation Letters = SM.getSpellingLoc(Loc);
  const Location Spelled = Sources.locate(Letters);
  // The body of a library's macro is the library's code.
  if (const Location At = Sources.locate(Loc);
      At && (Spelled || SM.isWrittenInScratchSpace(Letters)))
    Out.References.push_back({At, Spelled, Target, IsUnqualified});
}

unsigned ScopeFinder::tableOf(const DeclContext *Context) {
  Context = Context->getRedeclContext()->getPrimaryContext();
  if (const auto Found = Tables.find(Context); Found != Tables.end())
    return Found->second;
  const unsigned Table = Tables[Context] = newTable();
  if (const auto *Class = dyn_cast<CXXRecordDecl>(Context))
    fillClass(Table, Class);
  if (const auto *Space = dyn_cast<clang::NamespaceDecl>(Context);
      Space && (Space->isInline() || Space->isAnonymousNamespace())) {
    const unsigned Outer = tableOf(Space->getParent());
    Out.Tables[Outer].Inherited.push_back(Table);
  }
  return Table;
}

void ScopeFinder::fillClass(unsigned Table, const CXXRecordDecl *Class) {
  Out.Tables[Table].IsUnordered = true;
  if (!Class->hasDefinition())
    return;
  for (const Decl *Member : Class->decls()) {
    put(Table, Member);
    if (const auto *Enum = dyn_cast<clang::EnumDecl>(Member);
        Enum && !Enum->isScoped())
      for (const Decl *Enumerator : Enum->enumerators())
        put(Table, Enumerator);
  }
  // Lookup does not enter a base that depends on a template's parameter.
  for (const clang::CXXBaseSpecifier &Specifier : Class->bases())
    if (const CXXRecordDecl *Base = Specifier.getType()->getAsCXXRecordDecl();
        Base && !Specifier.getType()->isDependentType()) {
      const unsigned Inherited = tableOf(Base);
      Out.Tables[Table].Inherited.push_back(Inherited);
    }
}

void ScopeFinder::put(unsigned Table, const Decl *D) {
  const auto *Named = dyn_cast<NamedDecl>(D);
  const bool IsAlias = isa<clang::UsingShadowDecl, clang::IndirectFieldDecl>(D);
  if (!Named || !Named->getIdentifier() || (D->isImplicit() && !IsAlias) ||
      isa<clang::BaseUsingDecl, clang::LabelDecl>(D))
    return;
  const EntityId Id = Unit.entity(Named);
  Out.Tables[Table].Names.emplace(Named->getName(), Id);
}

/// Puts D in the table of its block or namespace. A class has its own already.
void ScopeFinder::declare(const Decl *D) {
  if (const auto *Directive = dyn_cast<clang::UsingDirectiveDecl>(D)) {
    const unsigned Nominated = tableOf(Directive->getNominatedNamespace());
    const unsigned Ancestor = tableOf(Directive->getCommonAncestor());
    Out.Tables[Ancestor].Inherited.push_back(Nominated);
    return;
  }
  if (const auto *Using = dyn_cast<clang::BaseUsingDecl>(D))
    for (const Decl *Shadow : Using->shadows())
      declare(Shadow);
  const DeclContext *Context = D->getDeclContext()->getRedeclContext();
  if (D->isTemplateParameter())
    return;
  if (Context->isFunctionOrMethod() || D->isLocalExternDecl() ||
      isa<clang::ParmVarDecl>(D)) {
    // The parameters of a function's type are in no scope of ours.
    const auto *Parameter = dyn_cast<clang::ParmVarDecl>(D);
    const auto *Func = dyn_cast<FunctionDecl>(Context);
    if (Block != NoId &&
        (!Parameter || (Func && is_contained(Func->parameters(), Parameter))))
      put(Block, D);
  } else if (Context->isFileContext()) {
    put(tableOf(Context), D);
  }
}

void ScopeFinder::open(Span Text, unsigned Table) {
  if (Text)
    Out.Scopes.push_back({Text, ++Depth, Table});
}

/// The body of `void ns::S::f() {}` is inside ns and S.
void ScopeFinder::openOutOfLine(Span Text, const DeclContext *Semantic,
                                const DeclContext *Lexical) {
  if (Semantic->isFunctionOrMethod() || Semantic->Encloses(Lexical))
    return;
  openOutOfLine(Text, Semantic->getParent(), Lexical);
  open(Text, tableOf(Semantic));
}

void ScopeFinder::openParameters(Span Text,
                                 const clang::TemplateParameterList *List) {
  const unsigned Table = newTable();
  for (const NamedDecl *Parameter : *List)
    put(Table, Parameter);
  open(Text, Table);
}

void ScopeFinder::noteOverloads(const FunctionDecl *Func) {
  uint64_t Arities = 0;
  for (const NamedDecl *Found :
       Func->getDeclContext()->getRedeclContext()->lookup(
           Func->getDeclName())) {
    const auto *Other = dyn_cast<FunctionDecl>(representative(Found));
    if (!Other || Other == representative(Func))
      continue;
    Other = Other->getMostRecentDecl();
    const bool IsOpen =
        Other->isVariadic() || any_of(Other->parameters(), [](const Decl *D) {
          return D->isParameterPack();
        });
    for (unsigned Count = Other->getMinRequiredArguments();
         Count < 64 && (IsOpen || Count <= Other->getNumParams()); ++Count)
      Arities |= uint64_t(1) << Count;
  }
  if (const Location Loc = Unit.Sources.locate(Func->getLocation());
      Loc && Arities != 0)
    Out.OverloadArities[Loc] |= Arities;
}

bool ScopeFinder::TraverseDecl(const Decl *D) {
  if (Unit.isForeign(D))
    return true;
  declare(D);
  const SaveAndRestore OuterDepth(Depth);
  const SaveAndRestore OuterBlock(Block);
  const auto *Func = dyn_cast<FunctionDecl>(D);
  const auto *Class = dyn_cast<CXXRecordDecl>(D);
  const Span Text = Unit.Sources.cover(D->getSourceRange());
  if (const auto *Template = dyn_cast<clang::TemplateDecl>(D))
    openParameters(Text, Template->getTemplateParameters());
  if (const auto *Partial =
          dyn_cast<clang::ClassTemplatePartialSpecializationDecl>(D))
    openParameters(Text, Partial->getTemplateParameters());
  if (Func)
    for (unsigned Index = 0; Index < Func->getNumTemplateParameterLists();
         ++Index)
      openParameters(Text, Func->getTemplateParameterList(Index));
  if (Func || Class)
    openOutOfLine(Text, D->getDeclContext(), D->getLexicalDeclContext());

  if (Func) {
    open(Text, Block = newTable());
    if (Func->doesThisDeclarationHaveABody())
      noteOverloads(Func);
  } else if (isa<clang::NamespaceDecl>(D)) {
    open(Text, tableOf(cast<DeclContext>(D)));
  } else if (Class && Class->isThisDeclarationADefinition()) {
    open(Text, tableOf(Class));
  }

  notePrivateField(D, Unit.Sources, Unit.Out);
  // The pattern of a template hides what each of its instances does.
  if (const auto *Field = dyn_cast<clang::FieldDecl>(D))
    if (const auto *Derived = dyn_cast<CXXRecordDecl>(Field->getParent()))
      Derived->forallBases([&](const CXXRecordDecl *Base) {
        if (!Base->lookup(Field->getDeclName()).empty())
          Out.HiddenFields.emplace(Field->getName(), recordHash(Base));
        return true;
      });
  return DynamicRecursiveASTVisitorBase::TraverseDecl(D);
}

bool ScopeFinder::TraverseStmt(const clang::Stmt *S) {
  if (!llvm::isa_and_present<clang::CompoundStmt, clang::ForStmt,
                             clang::CXXForRangeStmt, clang::IfStmt,
                             clang::WhileStmt, clang::SwitchStmt,
                             clang::CXXCatchStmt, clang::LambdaExpr>(S))
    return DynamicRecursiveASTVisitorBase::TraverseStmt(S);
  const SaveAndRestore OuterDepth(Depth);
  const SaveAndRestore OuterBlock(Block, newTable());
  const Span Text = Unit.Sources.cover(S->getSourceRange());
  open(Text, Block);
  if (const auto *Lambda = dyn_cast<clang::LambdaExpr>(S))
    if (const auto *List = Lambda->getTemplateParameterList())
      openParameters(Text, List);
  return DynamicRecursiveASTVisitorBase::TraverseStmt(S);
}

/// The offset in File from which what happens at Loc holds: 0 if that is before
/// the file, and its size if after.
static unsigned offsetIn(const clang::SourceManager &SM, clang::FileID File,
                         SourceLocation Loc) {
  for (SourceLocation Outer = Loc; Outer.isValid();
       Outer = SM.getIncludeLoc(SM.getFileID(Outer)))
    if (SM.getFileID(Outer) == File)
      return SM.getFileOffset(Outer);
  return Loc.isValid() && SM.isBeforeInTranslationUnit(
                              Loc, SM.getLocForStartOfFile(File))
             ? 0
             : SM.getFileIDSize(File);
}

/// An object-like macro hides a declared name from #define to #undef.
static void addMacroScopes(Collected &Unit, clang::Preprocessor &PP,
                           ArrayRef<std::pair<clang::FileID, FileId>> Files) {
  const clang::SourceManager &SM = PP.getSourceManager();
  std::set<std::string> Declared;
  for (const Entity &Named : Unit.Out.Entities)
    if (Named.Loc && Named.K != Entity::Macro)
      Declared.insert(Named.Name);
  for (const std::string &Name : Declared) {
    const clang::MacroDirective *Latest =
        PP.getLocalMacroDirectiveHistory(PP.getIdentifierInfo(Name));
    if (!Latest)
      continue;
    for (auto Defined = Latest->getDefinition(); Defined;
         Defined = Defined.getPreviousDefinition()) {
      const clang::MacroInfo &Macro = *Defined.getMacroInfo();
      if (Macro.isFunctionLike())
        continue;
      const unsigned Table = Unit.Out.Tables.size();
      const EntityId Id = Unit.macro(Name, Macro.getDefinitionLoc());
      Unit.Out.Tables.push_back({.Names = {{Name, Id}}, .IsUnordered = true});
      for (const auto &[File, Known] : Files)
        if (const Span Text{Known, offsetIn(SM, File, Defined.getLocation()),
                            offsetIn(SM, File, Defined.getUndefLocation())};
            Text.Begin < Text.End)
          Unit.Out.Scopes.push_back({Text, NoId, Table});
    }
  }
}

BindingRecorder::BindingRecorder(clang::Preprocessor &PP,
                                 const SourceMap &Sources)
    : PP(PP), Sources(Sources) {
  PP.addPPCallbacks(std::make_unique<Listener>(*this));
}

Bindings BindingRecorder::record(clang::ASTContext &Ctx) const {
  const clang::SourceManager &SM = Ctx.getSourceManager();
  Collected Unit(Ctx, Sources);
  ReferenceFinder References(Unit);
  ScopeFinder Scopes(Unit);
  std::vector<std::pair<clang::FileID, FileId>> UserFiles;
  for (const clang::FileID File : Files)
    if (const Location Start = Sources.locate(SM.getLocForStartOfFile(File))) {
      UserFiles.emplace_back(File, Start.File);
      Scopes.addFile({Start.File, 0, NoId});
    }
  // Looking up a name may load more declarations from a precompiled header.
  for (const Decl *D :
       llvm::to_vector(Ctx.getTranslationUnitDecl()->noload_decls())) {
    References.TraverseDecl(D);
    Scopes.TraverseDecl(D);
    findLayoutUses(D, Sources, Unit.Out.LayoutUses);
  }
  for (const Expansion &Called : Expansions)
    Unit.refer(Called.Loc, Unit.macro(Called.Name, Called.Definition), true);
  addMacroScopes(Unit, PP, UserFiles);
  return std::move(Unit.Out);
}

} // namespace memshift::lowering
