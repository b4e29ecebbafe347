//===- UnitLowering.cpp - A unit's variables and symbols ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/UnitLowering.h"
#include "Api/Effects.h"
#include "Frontend/Lowering/FunctionLowering.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/Mangle.h"
#include "clang/AST/TypeLoc.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Index/USRGeneration.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SaveAndRestore.h"

namespace memshift::lowering {

using clang::CXXMethodDecl;
using clang::CXXRecordDecl;
using clang::FunctionDecl;
using clang::QualType;
using clang::VarDecl;
using llvm::ArrayRef;
using llvm::dyn_cast;
using llvm::isa;
using llvm::SmallVector;

static bool isManaged(const VarDecl *Decl) {
  return Decl->hasAttr<clang::HIPManagedAttr>() ||
         any_of(Decl->specific_attrs<clang::AnnotateAttr>(), [](auto *Tag) {
           return Tag->getAnnotation() == "memshift.managed";
         });
}

/// Finds the user's functions and globals, and where variables are named.
class UnitLowering::Collector : public clang::ConstDynamicRecursiveASTVisitor {
public:
  explicit Collector(UnitLowering &Unit) : Unit(Unit) {
    ShouldVisitTemplateInstantiations = true;
  }

  bool TraverseDecl(const clang::Decl *D) override {
    const bool IsSystem = D && !isa<clang::TranslationUnitDecl>(D) &&
                          !Unit.Sources.isUserCode(D->getLocation());
    const llvm::SaveAndRestore Outer(Runs);
    if (const auto *Func = dyn_cast_if_present<FunctionDecl>(D))
      Runs = targetOf(Func);
    return IsSystem || (D && D->isInvalidDecl()) ||
           DynamicRecursiveASTVisitorBase::TraverseDecl(D);
  }

  bool TraverseLambdaExpr(const clang::LambdaExpr *E) override {
    const llvm::SaveAndRestore Outer(Runs);
    if (Runs == Function::Host)
      Runs = targetOf(E->getCallOperator());
    return DynamicRecursiveASTVisitorBase::TraverseLambdaExpr(E);
  }

  bool VisitFunctionDecl(const FunctionDecl *D) override {
    const bool IsWanted = !Unit.IsDevicePass || targetOf(D) != Function::Host;
    if (IsWanted && D->doesThisDeclarationHaveABody() && !D->isTemplated())
      Unit.function(D);
    const bool ReplacesLibrarys =
        D->isReplaceableGlobalAllocationFunction() ||
        (D->isExternC() && !D->getFirstDecl()->isImplicit() &&
         !Unit.Sources.isUserCode(D->getFirstDecl()->getLocation()));
    if (D->doesThisDeclarationHaveABody() && !D->isTemplated() &&
        (ReplacesLibrarys || D->hasAttr<clang::ConstructorAttr>() ||
         D->hasAttr<clang::DestructorAttr>()))
      Hooks.push_back(D);
    return true;
  }

  bool VisitVarDecl(const VarDecl *D) override {
    if (D->isFileVarDecl() && !D->isTemplated() &&
        D->isThisDeclarationADefinition())
      Globals.push_back(D);
    if (isManaged(D) && !D->isTemplated())
      Unit.noteManaged(D);
    return true;
  }

  bool VisitDeclStmt(const clang::DeclStmt *S) override {
    SmallVector<const VarDecl *> Group;
    for (const clang::Decl *D : S->decls())
      Group.push_back(dyn_cast<VarDecl>(D));
    const Spelling Text = Unit.Sources.spell(S->getSourceRange());
    if (Text && Text.In == Spelling::File &&
        all_of(Group, [](const VarDecl *D) { return D && !D->isTemplated(); }))
      Unit.noteDeclaration(Group, Text.Range);
    return true;
  }

  bool VisitBinaryOperator(const clang::BinaryOperator *E) override {
    if (!E->isAssignmentOp())
      return true;
    const clang::Expr *Target = E->getLHS()->IgnoreParens();
    Targets.insert(Target);
    while (const auto *Member = dyn_cast<clang::MemberExpr>(Target))
      Target = Member->getBase();
    Targets.insert(Target);
    return true;
  }

  bool VisitCallExpr(const clang::CallExpr *E) override {
    Targets.insert(E->getCallee()->IgnoreParenImpCasts());
    if (const FunctionDecl *Callee = E->getDirectCallee();
        Callee && Callee->getIdentifier() && E->getNumArgs() > 3 &&
        Callee->getName().contains("Launch"))
      if (const auto *Array =
              dyn_cast<clang::DeclRefExpr>(E->getArg(3)->IgnoreParenCasts()))
        ++Unit.LaunchesWith[Array->getDecl()];
    return true;
  }

  bool VisitMemberExpr(const clang::MemberExpr *E) override {
    if (Variable *V =
            Unit.member(dyn_cast<clang::FieldDecl>(E->getMemberDecl()))) {
      V->Reads.push_back(Unit.Sources.locate(E->getMemberLoc()));
      V->IsReassigned |= Targets.contains(E);
    }
    // The unit that launches this code may only declare the class.
    if (const clang::Expr *Base = E->getBase()->IgnoreParenImpCasts();
        Runs != Function::Host && !Base->isInstantiationDependent())
      Unit.typeOf(QualType(Base->getType()->getPointeeOrArrayElementType(), 0));
    return true;
  }

  bool VisitCXXConstructorDecl(const clang::CXXConstructorDecl *D) override {
    Span Previous;
    SmallVector<const clang::CXXCtorInitializer *> Written(make_filter_range(
        D->inits(), [](auto *Init) { return Init->isWritten(); }));
    std::ranges::sort(Written, {}, &clang::CXXCtorInitializer::getSourceOrder);
    for (const clang::CXXCtorInitializer *Init : Written) {
      const Span Text = Unit.Sources.cover(Init->getSourceRange());
      const clang::Expr *Value = Init->getInit()->IgnoreParenCasts();
      if (Variable *V = Unit.member(Init->getMember())) {
        V->IsReassigned |=
            !Previous || !Value->isNullPointerConstant(
                             Unit.Ctx, clang::Expr::NPC_ValueDependentIsNull);
        V->Field.Initializers.push_back({Text.File, Previous.End, Text.End});
      }
      Previous = Text;
    }
    return true;
  }

  bool VisitDeclRefExpr(const clang::DeclRefExpr *E) override {
    if (const auto *Named = dyn_cast<FunctionDecl>(E->getDecl());
        Named && !Targets.contains(E))
      Unit.AddressTaken.insert(Named->getCanonicalDecl());
    const auto *D = dyn_cast<VarDecl>(E->getDecl());
    if (!D || D->isTemplated())
      return true;
    Variable &V = Unit.Facts.Variables[Unit.variable(D)];
    if (Targets.contains(E))
      V.IsReassigned = true;
    else
      V.Reads.push_back(Unit.Sources.locate(E->getLocation()));
    if (V.Space == Memory::Managed && E->isNonOdrUse() == clang::NOUR_None)
      V.Managed.Mentions.push_back({Runs == Function::Host ? Mention::Host
                                    : Runs == Function::HostAndDevice
                                        ? Mention::Both
                                        : Mention::Device,
                                    Unit.Sources.locate(E->getLocation()),
                                    Unit.Sources.spell(E->getLocation())});
    return true;
  }

  std::vector<const VarDecl *> Globals;
  std::vector<const FunctionDecl *> Hooks;

private:
  UnitLowering &Unit;
  llvm::DenseSet<const clang::Expr *> Targets;
  Function::Target Runs = Function::Host;
};

UnitLowering::UnitLowering(clang::ASTContext &Ctx, const SourceMap &Sources,
                           Program &Facts, const api::Descriptions &Described,
                           llvm::StringRef Path, bool IsDevicePass)
    : Ctx(Ctx), Sources(Sources), Facts(Facts),
      Pool(*Facts.Pools.emplace_back(std::make_unique<ExprPool>())),
      Described(Described), AtUnit(" at " + Path.str()),
      IsDevicePass(IsDevicePass) {}

/// The effects of a library's function that a call through a pointer must show
/// too, as in `retry(cudaGraphLaunch, graph, stream)`. Empty if it is enough
/// that the arguments escape.
static SmallVector<Event, 2> indirectEffects(const UnitLowering &Unit,
                                             const FunctionDecl *Decl) {
  if (!Unit.isLibrary(Decl) || !Decl->getIdentifier() ||
      Decl->isCXXInstanceMember() || targetOf(Decl) != Function::Host)
    return {};
  Event Unknown = Unit.effectsOf(Decl);
  const api::SideEffect Does = api::sideEffectOf({Unknown});
  const api::Row *Row = api::lookUp(Unknown.Name).Found;
  if (Row && llvm::is_contained(Row->Arguments, api::Handle))
    return {{.K = Row->Happens, .MayWait = false, .Name = Unknown.Name}};
  const bool IsStep =
      Row && llvm::is_contained({Event::ResetDevice, Event::BeginCapture,
                                 Event::InstantiateGraph, Event::LaunchGraph,
                                 Event::EditGraph},
                                Row->Happens);
  Unknown.IsOpaque |= Row && Row->Happens == Event::CreateStream;
  if (!IsStep && !Unknown.IsOpaque && Does != api::SideEffect::GatesStream &&
      Does != api::SideEffect::QueuesCallback)
    return {};
  Unknown.MayWait = Unknown.MayQueue = Unknown.IsOpaque = true;
  if (!IsStep)
    return {Unknown};
  const Expr *Any = Unit.Pool.unknown();
  return {
      Unknown,
      {.K = Row->Happens,
       .Value = llvm::is_contained(Row->Arguments, api::Value) ? Any : nullptr,
       .On = {.IsDefault = false, .Value = Any},
       .Name = Unknown.Name}};
}

/// A body for such a function, in which its arguments escape.
static Function makeStub(UnitLowering &Unit, const FunctionDecl *Decl) {
  const auto Self = FunctionId(Unit.Facts.Functions.size());
  Function Stub;
  Stub.Body.K = Stmt::Block;
  std::vector<Op> &Ops = Stub.Body.Children.emplace_back().Ops;
  const QualType Result = Decl->getReturnType();
  // The place for a record that is returned comes as one more argument.
  Stub.Parameters.resize(Decl->getNumParams() + Result->isRecordType());
  for (VariableId &Parameter : Stub.Parameters) {
    Parameter = Unit.newVariable(Variable::Parameter, Self);
    Ops.push_back(
        {Escape{.Pointer = Unit.Pool.loadPointer(Unit.Pool.address(Parameter)),
                .Reason = "is passed to '" + Decl->getNameAsString() +
                          "' through a function pointer"}});
  }
  for (Event &Effect : indirectEffects(Unit, Decl))
    Ops.push_back({.What = std::move(Effect), .IsConditional = true});
  if (Unit.isPointer(Result)) {
    Stub.Result = Unit.newVariable(Variable::Local, Self);
    Ops.push_back({Assign{Unit.Pool.address(Stub.Result),
                          Unit.Pool.make({.K = Expr::Outside})}});
  }
  return Stub;
}

void UnitLowering::run() {
  Collector Found(*this);
  Found.TraverseAST(Ctx);
  for (ArrayRef<const VarDecl *> Rest = Found.Globals; !Rest.empty();) {
    const auto Group = Rest.take_while([&](const VarDecl *D) {
      return D->getBeginLoc() == Rest.front()->getBeginLoc();
    });
    if (const Span Text = Sources.cover(
            {Group.front()->getBeginLoc(), Group.back()->getEndLoc()}))
      noteDeclaration(Group, Sources.withSemicolon(Text));
    Rest = Rest.drop_front(Group.size());
  }

  if (!IsDevicePass) {
    Function Initializer =
        FunctionLowering(*this, 0).lowerGlobals(Found.Globals, Found.Hooks);
    Initializer.Symbol = Facts.Symbols.size();
    Facts.Symbols.push_back({"globals" + AtUnit, "<globals>"});
    Facts.Functions.push_back(std::move(Initializer));
  }
  // Lowering a function finds more of them.
  while (!Pending.empty()) {
    const auto [Decl, In] = Pending.front();
    Pending.pop_front();
    Function F = hasReadableBody(Decl) ? FunctionLowering(*this, In).lower(Decl)
                                       : makeStub(*this, Decl);
    F.Symbol = Symbols.at({Decl->getCanonicalDecl(), In});
    // A weak definition is there for another file to replace.
    if (F.Text && Decl->isWeak())
      Facts.Symbols[F.Symbol].MayBeUnseen = true;
    if (In != 0)
      F.K = Function::Copy;
    Facts.Functions.push_back(std::move(F));
  }
  for (const auto &[Name, Id] : Deleters) {
    Function F = FunctionLowering(*this, 0).lowerDeleter(Name);
    F.Symbol = Id;
    F.K = Function::Copy;
    Facts.Functions.push_back(std::move(F));
  }
  for (const auto &[Key, Id] : Symbols) {
    const FunctionDecl *Decl = Key.first;
    Facts.Symbols[Id].IsAddressTaken = AddressTaken.contains(Decl);
    if (isLibrary(Decl))
      continue;
    const FunctionDecl *Pattern = Decl->getTemplateInstantiationPattern();
    for (const FunctionDecl *Declared : (Pattern ? Pattern : Decl)->redecls()) {
      std::vector<Span> Parameters;
      for (const clang::ParmVarDecl *Parameter : Declared->parameters())
        Parameters.push_back(Sources.parameter(Parameter->getSourceRange()));
      Facts.Symbols[Id].Declarations.insert(std::move(Parameters));
    }
  }
}

Variable *UnitLowering::member(const clang::FieldDecl *Field) {
  if (!Field ||
      !Ctx.getBaseElementType(Field->getType())->isObjectPointerType() ||
      !Sources.isUserCode(Field->getLocation()))
    return nullptr;
  const auto [Entry, IsNew] =
      Members.try_emplace(Field, Facts.Variables.size());
  if (!IsNew)
    return &Facts.Variables[Entry->second];
  Variable &V = Facts.Variables.emplace_back(Field->getNameAsString(),
                                             keyOf(Field), Variable::Member);
  V.Loc = Sources.locate(Field->getLocation());
  V.Field.RecordHash = recordHash(Field->getParent());
  V.Declarator = Field->getType().getAsString();
  // A list of values would fill an aggregate's other fields if this one went.
  const auto *Class = dyn_cast<CXXRecordDecl>(Field->getParent());
  for (const clang::FieldDecl *Other : Field->getParent()->fields())
    if (!Field->getParent()->isUnion() &&
        (!Class || Class->isAggregate() ||
         Other->getBeginLoc() == Field->getBeginLoc()))
      if (const Span Text = Sources.cover(Other->getSourceRange()))
        V.Scope = Sources.withSemicolon(Text);
  if (!Class || Class->isAggregate() || Class->getDescribedClassTemplate() ||
      Class->getTemplateInstantiationPattern())
    return &V;
  for (const clang::FieldDecl *Other : Class->fields())
    if (Other->getBeginLoc() == Field->getBeginLoc())
      if (const Span Text = Sources.cover(Other->getSourceRange()))
        V.Declaration = Sources.withSemicolon(Text);
  return &V;
}

bool UnitLowering::servesOnlyLaunches(const VarDecl *Array) {
  const Variable &V = Facts.Variables[variable(Array)];
  return V.Reads.size() == LaunchesWith.lookup(Array);
}

void UnitLowering::noteDeclaration(ArrayRef<const VarDecl *> Group, Span Text) {
  for (const VarDecl *D : Group) {
    Variable &V = Facts.Variables[variable(D)];
    V.Declaration = Text;
    V.IsDeclaredAlone = Group.size() == 1 && !D->needsDestruction(Ctx) &&
                        (!D->hasInit() || !D->getInit()->HasSideEffects(Ctx));
  }
}

/// The linker's name for Var, which an assembler label may give to another
/// declaration too. Empty for a local, and for what a template declares.
static std::string linkerName(const VarDecl *Var) {
  if (!Var || !(Var->isFileVarDecl() || Var->isLocalExternDecl()) ||
      !Var->getIdentifier() || Var->isTemplated() || Var->isInvalidDecl() ||
      Var->getTemplateSpecializationKind() != clang::TSK_Undeclared ||
      isa<clang::VarTemplateSpecializationDecl>(Var))
    return "";
  const std::unique_ptr<clang::MangleContext> Mangler(
      Var->getASTContext().createMangleContext());
  std::string Name;
  llvm::raw_string_ostream Out(Name);
  if (Mangler->shouldMangleDeclName(Var))
    Mangler->mangleName(Var, Out);
  else
    Out << Var->getName();
  return Name;
}

std::string UnitLowering::keyOf(const clang::NamedDecl *Decl) const {
  const auto *Func = dyn_cast<FunctionDecl>(Decl);
  const auto *Var = dyn_cast<VarDecl>(Decl);
  // `extern int m __attribute__((alias("n")))` is n.
  if (const auto *Alias = Var ? Var->getAttr<clang::AliasAttr>() : nullptr) {
    const bool IsStatic =
        any_of(Ctx.getTranslationUnitDecl()->decls(), [&](const auto *D) {
          const auto *Other = dyn_cast<VarDecl>(D);
          return Other && !Other->isExternallyVisible() &&
                 linkerName(Other) == Alias->getAliasee();
        });
    return Alias->getAliasee().str() + (IsStatic ? AtUnit : "");
  }
  if (const std::string Name = linkerName(Var); !Name.empty())
    return Name + (Var->isExternallyVisible() ? "" : AtUnit);
  if (Func && Func->isExternC())
    return Decl->getName().str();
  llvm::SmallString<128> Key;
  // Lambdas and their like have no name that tells them apart.
  const bool IsNamed = !clang::index::generateUSRForDecl(Decl, Key);
  static const llvm::Regex Unnamed(R"(@Sa([^A-Za-z0-9_]|$)|\$@S@F@)");
  if (!IsNamed || Unnamed.match(Key))
    Key += std::to_string(Decl->getCanonicalDecl()->getID());
  if (!IsNamed || !Decl->isExternallyVisible())
    Key += AtUnit;
  return Key.str().str();
}

void UnitLowering::noteManaged(const VarDecl *Decl) {
  const VariableId Id = variable(Decl);
  const TypeId Type = typeOf(Decl->getType());
  ManagedVariable::Declaration Found;
  const clang::SourceManager &SM = Ctx.getSourceManager();
  // The keywords are macros of the toolkit's.
  auto KeywordOf = [&](const clang::Attr *Tag) {
    clang::SourceLocation Loc = Tag->getLocation();
    while (Loc.isMacroID() && !Sources.isUserCode(SM.getSpellingLoc(Loc)))
      Loc = SM.getImmediateExpansionRange(Loc).getBegin();
    return Sources.spell(SM.getSpellingLoc(Loc));
  };
  for (const clang::Attr *Tag : Decl->attrs())
    if (const Spelling Word =
            Tag->isInherited() ? Spelling() : KeywordOf(Tag)) {
      if (Facts.text(Word.Range) == "__managed__")
        Found.Keyword = Word;
      Found.SaysDevice |= Facts.text(Word.Range) == "__device__";
    }
  // The statement ends with the last of its declarators.
  const clang::Decl *Last = Decl;
  while (Last->getNextDeclInContext() &&
         Last->getNextDeclInContext()->getBeginLoc() == Decl->getBeginLoc())
    Last = Last->getNextDeclInContext();
  if (const Span Text = Sources.cover({Decl->getBeginLoc(), Last->getEndLoc()});
      Text && Decl->isFirstDecl() && Decl->isFileVarDecl() &&
      !Decl->isStaticDataMember() &&
      Decl->getDeclContext() == Decl->getLexicalDeclContext() &&
      !isa<clang::VarTemplateSpecializationDecl>(Decl))
    Found.Whole = Sources.withSemicolon(Text);
  Facts.Variables[Id].Managed.Declarations.push_back(Found);
  Facts.Variables[Id].Managed.Type = Type;
}

void UnitLowering::describe(const VarDecl *Decl, Variable &V) const {
  clang::PrintingPolicy Policy = Ctx.getPrintingPolicy();
  Policy.SuppressUnwrittenScope = true;
  if (Decl->isFileVarDecl()) {
    llvm::raw_string_ostream Name(V.Name);
    Decl->printQualifiedName(Name, Policy);
  } else if (!Decl->isImplicit() && !isa<clang::DecompositionDecl>(Decl)) {
    V.Name = Decl->getNameAsString();
  }
  V.Loc = Sources.locate(Decl->getLocation());
  V.HasInitializer = Decl->getAnyInitializer() || Decl->hasGlobalStorage() ||
                     isa<clang::ParmVarDecl>(Decl);
  const QualType Pointee = Decl->getType()->getPointeeType();
  if (V.Loc && Decl->getType()->isPointerType() && !Decl->getTLSKind() &&
      !Pointee->isFunctionType() && !Pointee->isVariablyModifiedType()) {
    // The name goes where the @ is: `float (*@)[4]`.
    llvm::raw_string_ostream Text(V.Declarator);
    // A printed type has lost its macros, which another build may change.
    const clang::TypeSourceInfo *Written = Decl->getTypeSourceInfo();
    const auto Pointer = Written ? Written->getTypeLoc()
                                       .getUnqualifiedLoc()
                                       .getAs<clang::PointerTypeLoc>()
                                 : clang::PointerTypeLoc();
    const llvm::StringRef Spelled =
        Pointer && !Pointee->isArrayType()
            ? Sources.textWithSetting(Pointer.getPointeeLoc().getSourceRange())
            : "";
    if (Spelled.empty()) {
      Ctx.getPointerType(Pointee).print(Text, Policy, "@");
    } else {
      Pointee.getLocalQualifiers().print(Text, Policy,
                                         /*appendSpaceIfNonEmpty=*/true);
      Text << Spelled << (Spelled.ends_with("*") ? "*@" : " *@");
    }
  }

  notePointee(isa<clang::ParmVarDecl>(Decl) && Decl->getType()->isRecordType()
                  ? Decl->getType()
                  : Pointee,
              V);

  V.IsArray = Decl->getType()->isArrayType();
  if (!Decl->getType()->isDependentType() &&
      !Decl->getType()->isUndeducedType())
    V.Bytes = sizeOf(Decl->getType());
  if (Decl->hasLocalStorage() || Decl->hasAttr<clang::CUDASharedAttr>()) {
    V.Kind =
        isa<clang::ParmVarDecl>(Decl) ? Variable::Parameter : Variable::Local;
    return;
  }
  const auto *Constant = Decl->getAttr<clang::CUDAConstantAttr>();
  const auto *Owner =
      dyn_cast_if_present<FunctionDecl>(Decl->getParentFunctionOrMethod());
  const bool IsOnDevice =
      Decl->hasAttr<clang::CUDADeviceAttr>() ||
      (Owner && Decl->isStaticLocal() && targetOf(Owner) != Function::Host) ||
      (Constant && !Constant->isImplicit());
  V.Kind = IsOnDevice ? Variable::DeviceGlobal : Variable::Global;
  if (IsOnDevice)
    V.Space = isManaged(Decl) ? Memory::Managed : Memory::Device;
  if (V.Space == Memory::Managed)
    V.Managed.Bytes = V.Bytes;
  V.Key = keyOf(Decl);
  V.IsExternal = (Decl->isFileVarDecl() || Decl->isLocalExternDecl()) &&
                 Decl->isExternallyVisible();
  V.IsStrong = V.IsExternal && !Decl->isWeak() &&
               Ctx.GetGVALinkageForVariable(Decl) == clang::GVA_StrongExternal;
  if (V.Loc && Decl->isFileVarDecl() && !Decl->isStaticDataMember())
    V.Scope = {V.Loc.File, V.Loc.Offset, ~0U};
}

VariableId UnitLowering::variable(const VarDecl *Decl, Context In) {
  auto [Entry, IsNew] = Variables.try_emplace(
      {Decl->getCanonicalDecl(), Decl->hasLocalStorage() ? In : 0},
      Facts.Variables.size());
  if (!IsNew)
    return Entry->second;
  // Only the first has been told where it is declared and read.
  const auto First = Variables.find({Decl->getCanonicalDecl(), 0});
  Variable &New = Facts.Variables.emplace_back();
  if (First != Variables.end() && First != Entry)
    New = Facts.Variables[First->second];
  else
    describe(Decl->getDefinition() ? Decl->getDefinition() : Decl, New);
  return Entry->second;
}

VariableId UnitLowering::newVariable(Variable::Storage Kind, FunctionId Owner) {
  Facts.Variables.push_back(
      {.Kind = Kind, .Owner = Owner, .HasInitializer = true});
  return Facts.Variables.size() - 1;
}

/// The body that a lambda's conversion to a function pointer leads to.
static const FunctionDecl *invokedBy(const CXXMethodDecl *Invoker) {
  const CXXMethodDecl *Operator = Invoker->getParent()->getLambdaCallOperator();
  const auto *Arguments = Invoker->getTemplateSpecializationArgs();
  if (!Arguments)
    return Operator;
  void *Position = nullptr;
  const FunctionDecl *Instance =
      Operator->getDescribedFunctionTemplate()->findSpecialization(
          Arguments->asArray(), Position);
  return Instance ? Instance : Invoker;
}

const Expr *UnitLowering::function(const FunctionDecl *Decl, Context In) {
  const auto *Method = dyn_cast<CXXMethodDecl>(Decl);
  if (Method && Method->isLambdaStaticInvoker())
    Decl = invokedBy(Method);
  const Helper Allocates = allocationsOf(Decl);
  if (!isLibrary(Decl) && !Allocates.Managed && !Allocates.Explicit)
    In = 0;
  // Copies of a function that calls `new` would only slow lint down.
  // But with one body for `void *xmalloc(size_t)`, every type would seem to lie
  // in one object, and each read of a string to meet pointers.
  const bool ServesOneKind =
      In != 0 && Allocates.Managed != Allocates.Explicit &&
      !(Allocates.Explicit && Decl->getReturnType()->isVoidPointerType());
  const unsigned Original = ServesOneKind ? function(Decl)->Id : NoId;
  auto [Entry, IsNew] =
      Symbols.try_emplace({Decl->getCanonicalDecl(), In}, Facts.Symbols.size());
  if (IsNew) {
    const std::string Copy =
        In == 0 ? "" : " for " + std::to_string(In) + AtUnit;
    Facts.Symbols.push_back(
        {keyOf(Decl) + Copy, Decl->getNameAsString(),
         Method && Method->isVirtual() ? methodKey(Method) : "",
         isLibrary(Decl)});
    if (ServesOneKind) {
      Facts.Symbols.back().OnlyFor =
          Allocates.Managed ? TrackedMemory::Managed : TrackedMemory::Explicit;
      Facts.Symbols.back().Original = Original;
    }
    if (hasReadableBody(Decl))
      Pending.emplace_back(Decl->getDefinition(), In);
    else if (!indirectEffects(*this, Decl).empty())
      Pending.emplace_back(Decl, In);
    else if (Decl->isDefined() && Decl->getDefinition()->hasSkippedBody())
      Facts.Symbols.back().IsUnread = true;
    else
      Facts.Symbols.back().SuggestedConfig = remedyFor(Decl);
  }
  return Pool.make({.K = Expr::Function, .Id = Entry->second});
}

const Expr *UnitLowering::deleter(const clang::DeclRefExpr *Name) {
  const SymbolId Original =
      function(llvm::cast<FunctionDecl>(Name->getDecl()))->Id;
  const auto Id = SymbolId(Facts.Symbols.size());
  Facts.Symbols.push_back({.Key = "deleter " + std::to_string(Id) + AtUnit,
                           .Name = Name->getDecl()->getNameAsString(),
                           .IsAddressTaken = true,
                           .OnlyFor = TrackedMemory::Managed,
                           .Original = Original});
  Deleters.emplace_back(Name, Id);
  return Pool.make({.K = Expr::Function, .Id = Id});
}

} // namespace memshift::lowering
