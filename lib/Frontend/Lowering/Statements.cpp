//===- Statements.cpp - Bodies and control flow ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/Allocators.h"
#include "Frontend/Lowering/Conditions.h"
#include "Frontend/Lowering/FunctionLowering.h"
#include "Frontend/Lowering/Statuses.h"
#include "Frontend/Lowering/TemplateArguments.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/Attr.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/Support/SaveAndRestore.h"

using llvm::SaveAndRestore;

namespace memshift::lowering {

/// Whether a pointer to some base of Class may differ from one to Class.
static bool hasDisplacedBase(const clang::CXXRecordDecl *Class) {
  if (!Class || !Class->hasDefinition() || Class->getNumBases() == 0)
    return false;
  const clang::CXXRecordDecl *Base =
      Class->bases_begin()->getType()->getAsCXXRecordDecl();
  return Class->getNumBases() > 1 || Class->getNumVBases() ||
         (Class->isDynamicClass() && !Base->isDynamicClass() &&
          !Base->isEmpty()) ||
         hasDisplacedBase(Base);
}

/// The same, for the bases through which a virtual method can be called.
static bool isCalledThroughDisplacedBase(const clang::CXXMethodDecl *Method) {
  const clang::CXXRecordDecl *Class = Method->getParent();
  while (Class->getNumBases() == 1 && !Class->getNumVBases())
    Class = Class->bases_begin()->getType()->getAsCXXRecordDecl();
  return Method->isVirtual() && Class->getNumBases() > 0;
}

/// Whether the callers of Decl may take its result for a displaced base.
static bool hasDisplacedResult(const clang::FunctionDecl *Decl) {
  const auto *Method = dyn_cast<clang::CXXMethodDecl>(Decl);
  const clang::QualType T = Decl->getReturnType();
  return Method && hasDisplacedBase(T->getPointeeCXXRecordDecl()) &&
         any_of(Method->overridden_methods(), [&](const auto *Overridden) {
           return !clang::ASTContext::hasSameType(Overridden->getReturnType(),
                                                  T) ||
                  hasDisplacedResult(Overridden);
         });
}

Function FunctionLowering::lower(const clang::FunctionDecl *Decl) {
  Out.Runs = targetOf(Decl);
  Out.K = Decl->isMain() ? Function::Main : Function::Ordinary;
  // A lambda is constexpr only for as long as its body allows that.
  Out.IsConstexpr = Out.Runs != Function::Host && Decl->isConstexpr() &&
                    !clang::isLambdaCallOperator(Decl);
  Out.AllocatesManaged = Unit.allocationsOf(Decl).Managed;
  Out.IsTemplate = Decl->isTemplateInstantiation();
  if (!Unit.isLibrary(Decl) && !Decl->isDefaulted() && !Decl->isImplicit() &&
      !isElementHook(Decl, Sources))
    Out.Text = Sources.cover(Decl->getSourceRange());
  if (Out.Text && Out.IsTemplate && Out.Runs == Function::Host)
    Out.ArgumentTests = argumentTestsOf(Decl);
  const clang::SourceManager &SM = Ctx.getSourceManager();
  Out.IsExternal = Out.Text && !Out.isMain() &&
                   (Decl->isExternallyVisible() ||
                    !SM.isInMainFile(SM.getExpansionLoc(Decl->getLocation())));
  Out.IsStrong =
      Out.Text && !Decl->isWeak() &&
      Ctx.GetGVALinkageForFunction(Decl) == clang::GVA_StrongExternal;
  InImplicitCode = !Out.Text;
  if (Out.Text)
    Parents.emplace(Decl->getBody());
  IsLibrarys = Unit.isLibrary(Decl);
  ScopeEnd = Out.Text.end();
  lowerParameters(Decl);

  Out.Body.K = Stmt::Block;
  std::vector<Stmt> &List = Out.Body.Children;
  if (hasDisplacedResult(Decl))
    List.push_back(collect(Stmt::Simple, [&] {
      const Expr *Result = Pool.address(Out.Result);
      emit(Assign{Result, slot(Pool.loadPointer(Result), Expr::AnyOffset)});
    }));
  // Like those of an initializer list, their needs fall to the callers.
  for (const clang::ParmVarDecl *Parameter : Decl->parameters())
    if (const clang::QualType T = Parameter->getOriginalType();
        T->isVariablyModifiedType()) {
      List.push_back(collect(Stmt::Simple, [&] { evaluateBounds(T); }));
      List.back().IsInitializerList = true;
    }
  std::vector<Stmt> Parts;
  if (const auto *Constructor = dyn_cast<clang::CXXConstructorDecl>(Decl)) {
    Parts.push_back(
        collect(Stmt::Simple, [&] { constructParts(Constructor); }));
    Parts.back().IsInitializerList = true;
  }
  if (isa<clang::CoroutineBodyStmt>(Decl->getBody()))
    List.push_back(collect(Stmt::Simple, [&] { exposeCoroutine(Decl); }));
  Stmt Body = statement(Decl->getBody());
  // The handlers of `T() try : x(f()) {}` cover the members too.
  const bool IsGuarded = Body.K == Stmt::Try;
  Parts.push_back(std::move(IsGuarded ? Body.Children.front() : Body));
  if (const auto *Constructor = dyn_cast<clang::CXXConstructorDecl>(Decl);
      Constructor && Out.Text && Out.Runs == Function::Host)
    unwindParts(Constructor->getParent(), Parts);
  if (const auto *Destructor = dyn_cast<clang::CXXDestructorDecl>(Decl)) {
    Parts.push_back(collect(Stmt::Simple, [&] {
      destroyParts(Destructor->getParent());
      exposeDeallocator(Destructor);
    }));
    Parts.back().IsCleanup = true;
  }
  if (IsGuarded) {
    Body.Children.front() = {.K = Stmt::Block, .Children = std::move(Parts)};
    List.push_back(std::move(Body));
  } else {
    std::ranges::move(Parts, std::back_inserter(List));
  }
  return std::move(Out);
}

Function FunctionLowering::lowerGlobals(
    llvm::ArrayRef<const clang::VarDecl *> Globals,
    llvm::ArrayRef<const clang::FunctionDecl *> Hooks) {
  Out.K = Function::Initializer;
  Out.Body = collect(Stmt::Simple, [&] {
    for (const clang::VarDecl *Global : Globals) {
      const size_t Earlier = Ops->size();
      declare(Global);
      if (Global->getTLSKind() && !Global->hasConstantInitialization()) {
        const SaveAndRestore Place(Here, Sources.locate(Global->getLocation()));
        exposeLazy(llvm::ArrayRef(*Ops).drop_front(Earlier));
      }
      // `int *q __attribute__((alias("p")))` has the mangled name of p.
      if (const auto *Alias = Global->getAttr<clang::AliasAttr>())
        for (const clang::VarDecl *Other : Globals)
          if (Other == Global ||
              Alias->getAliasee().contains(Other->getNameAsString())) {
            const SaveAndRestore Place(Here,
                                       Sources.locate(Global->getLocation()));
            emit(Escape{Pool.address(Unit.variable(Other)),
                        "is held by a variable that has an alias"});
          }
    }
    for (const clang::FunctionDecl *Hook : Hooks) {
      const SaveAndRestore Place(Here, Sources.locate(Hook->getLocation()));
      const bool RunsAtExit = Hook->hasAttr<clang::DestructorAttr>();
      if (RunsAtExit || Hook->hasAttr<clang::ConstructorAttr>())
        emit(Call{.Callee = Unit.function(Hook), .IsDestructor = RunsAtExit});
      else
        emit(Escape{Unit.function(Hook),
                    "comes from a function that libraries call too"});
    }
  });
  return std::move(Out);
}

void FunctionLowering::lowerParameters(const clang::FunctionDecl *Decl) {
  auto Add = [&](VariableId Id) {
    Variable &V = Unit.Facts.Variables[Id];
    V.Owner = Self;
    V.Scope = Out.Text;
    Out.Parameters.push_back(Id);
    return Pool.address(Id);
  };
  for (const clang::ParmVarDecl *Parameter : Decl->parameters()) {
    Add(Unit.variable(Parameter, In));
    if (isFromPack(Parameter, Decl))
      Unit.Facts.Variables[Out.Parameters.back()].Name.clear();
  }

  ReturnType = Decl->getReturnType();
  auto AddImplicit = [&](clang::QualType Pointee) {
    const VariableId Id = Unit.newVariable(Variable::Parameter, Self);
    Unit.notePointee(Pointee, Unit.Facts.Variables[Id]);
    return Add(Id);
  };
  if (ReturnType->isRecordType())
    ReturnSlot = Pool.loadPointer(AddImplicit(ReturnType));
  else if (Unit.isPointer(ReturnType))
    Out.Result = Unit.newVariable(Variable::Local, Self);

  const auto *Method = dyn_cast<clang::CXXMethodDecl>(Decl);
  if (!Method || !Method->isImplicitObjectMemberFunction())
    return;
  const clang::CXXRecordDecl *Class = Method->getParent();
  This = Object = load(AddImplicit(Method->getFunctionObjectParameterType()),
                       Method->getThisType());
  if (Class->isLambda()) {
    clang::FieldDecl *Captured = nullptr;
    Class->getCaptureFields(Captures, Captured);
    if (Captured && Captured->getType()->isPointerType())
      This = load(member(Object, Captured), Captured->getType());
    else if (Captured)
      This = member(Object, Captured);
    return;
  }
  Unit.Facts.Variables[Out.Parameters.back()].Name = "this";
  // A call through a second base does not point at the start of the object.
  if (isCalledThroughDisplacedBase(Method))
    This = slot(Object, Expr::AnyOffset);
}

Stmt FunctionLowering::collect(Stmt::Kind K, llvm::function_ref<void()> Emit) {
  Stmt S{K};
  const SaveAndRestore Target(Ops, &S.Ops);
  const SaveAndRestore Loads(Inputs, &S.Inputs);
  const SaveAndRestore Reads(DirectReads, &S.DirectReads);
  const SaveAndRestore Depth(Conditions, 0U);
  fullExpression(Emit);
  return S;
}

void FunctionLowering::fullExpression(llvm::function_ref<void()> Emit) {
  const SaveAndRestore Outer(Temporaries, {});
  Emit();
  const SaveAndRestore Perhaps(Conditions, Conditions + 1);
  for (const auto &[Temporary, Type] : std::exchange(Temporaries, {}))
    destroy(Temporary, Type);
}

void FunctionLowering::repeat(llvm::function_ref<void()> Emit) {
  const size_t First = Ops->size();
  const SaveAndRestore Perhaps(Conditions, Conditions + 1);
  Emit();
  // A second turn shows each callee what an earlier turn may have left.
  const std::vector<Op> Turn(Ops->begin() + ptrdiff_t(First), Ops->end());
  if (llvm::any_of(Turn, [](const Op &O) { return O.as<Call>(); }))
    llvm::copy_if(Turn, std::back_inserter(*Ops),
                  [](const Op &O) { return O.as<Call>() || O.as<Access>(); });
}

void FunctionLowering::inlineStatement(const clang::Stmt *S) {
  if (!S || isa<clang::NullStmt>(S))
    return;
  if (const auto *E = dyn_cast<clang::Expr>(S)) {
    fullExpression([&] { evaluate(E); });
    return;
  }
  if (const auto *Group = dyn_cast<clang::DeclStmt>(S)) {
    for (const clang::Decl *D : Group->decls())
      if (const auto *Var = dyn_cast<clang::VarDecl>(D))
        declare(Var);
      else if (const auto *Alias = dyn_cast<clang::TypedefNameDecl>(D))
        evaluateBounds(Alias->getUnderlyingType());
    return;
  }
  forEachStmt(statement(S), [&](const Stmt &Inner) {
    if (Inner.K == Stmt::Goto || Inner.K == Stmt::Label ||
        Inner.K == Stmt::Return || Inner.K == Stmt::Break ||
        Inner.K == Stmt::Continue || Inner.isLoop())
      emit(Event{Event::HiddenJump});
    for (const Op &O : Inner.Ops)
      Ops->push_back({O.What, O.Loc, /*IsConditional=*/true, {}, O.OnlyFor});
  });
}

void FunctionLowering::anchor(const clang::Stmt *S, Stmt &Lowered) {
  Lowered.IsMacro = S->getBeginLoc().isMacroID();
  const Spelling Text =
      InImplicitCode ? Spelling() : Sources.spell(S->getSourceRange());
  if (!Text || Text.In == Spelling::MacroBody)
    return;
  const Span Whole = Sources.withSemicolon(Text.Range);
  // In `TIME(f(x))` the macro makes the statement, and its argument is none.
  const char Last = Unit.Facts.text(Whole).back();
  if (Text.In == Spelling::MacroArgument && Last != ';' && Last != '}')
    return;

  const SourceMap::Pragmas Before = Sources.pragmasBefore(Whole.begin());
  Lowered.Text = {Whole, Text.In};
  Lowered.Lead = Before.Begin;
  Lowered.IsBare = Before.IsBare;
  Lowered.IsParallel = Before.IsParallel;
  if (Before.IsParallel) {
    const SaveAndRestore Target(Ops, &Lowered.Ops);
    exposeClauses({Whole.File, Before.Begin, Whole.Begin});
  }
  if (!Before.IsOffloaded)
    return;
  std::vector<Op> Escapes;
  forEachOp(Lowered, [&](const Op &O) {
    if (!O.as<Assign>())
      for (const Expr *Pointer : O.pointers())
        Escapes.push_back(
            {.What = Escape{Pointer, "is used under an offloading directive"},
             .Loc = O.Loc,
             .OnlyFor = O.OnlyFor});
  });
  llvm::append_range(Lowered.Ops, Escapes);
}

void FunctionLowering::append(const clang::Stmt *S, bool IsBare,
                              std::vector<Stmt> &List) {
  if (const auto *Marked = dyn_cast<clang::AttributedStmt>(S))
    return append(Marked->getSubStmt(), IsBare, List);
  if (const auto *Case = dyn_cast<clang::SwitchCase>(S)) {
    const auto *Valued = dyn_cast<clang::CaseStmt>(S);
    List.push_back({Valued ? Stmt::Case : Stmt::Default});
    if (Valued)
      List.back().Condition =
          condition(Valued->getRHS() ? nullptr : Valued->getLHS());
    return append(Case->getSubStmt(), IsBare, List);
  }
  if (const auto *Label = dyn_cast<clang::LabelStmt>(S)) {
    List.push_back(
        {.K = Stmt::Label,
         .LabelId = Labels.try_emplace(Label->getDecl(), Labels.size())
                        .first->second});
    return append(Label->getSubStmt(), IsBare, List);
  }
  if (isa<clang::NullStmt>(S))
    return;
  Stmt Lowered = statement(S);
  anchor(S, Lowered);
  Lowered.IsBare |= IsBare;
  List.push_back(std::move(Lowered));
}

Stmt FunctionLowering::substatement(const clang::Stmt *S) {
  return scoped([&] {
    Stmt Block{Stmt::Block};
    append(S, /*IsBare=*/true, Block.Children);
    return Block.Children.size() == 1 ? std::move(Block.Children.front())
                                      : Block;
  });
}

Stmt FunctionLowering::destroyAll(llvm::ArrayRef<Cleanup> Objects) {
  Stmt Last = collect(Stmt::Simple, [&] {
    for (const auto &[Local, Type] : llvm::reverse(Objects))
      destroy(Local, Type);
  });
  Last.IsCleanup = true;
  return Last;
}

Stmt FunctionLowering::scoped(llvm::function_ref<Stmt()> Lower) {
  const SaveAndRestore Outer(ScopeCleanups, {});
  Stmt Inner = Lower();
  if (ScopeCleanups.empty())
    return Inner;
  Stmt Block{Stmt::Block};
  Block.Children.push_back(std::move(Inner));
  Block.Children.push_back(destroyAll(ScopeCleanups));
  return Block;
}

void FunctionLowering::groupByBranch(Stmt &Block, Span Container) {
  std::vector<Stmt> Grouped;
  std::vector<Span> Branches;
  for (Stmt &Child : Block.Children) {
    Location Loc = Child.Text.Range.begin();
    if (!Loc && !Child.Ops.empty())
      Loc = Child.Ops.front().Loc;
    const Span Branch = Loc ? Sources.branchAround(Loc, Container) : Span();
    if (Branch && (Branches.empty() || Branches.back() != Branch)) {
      Grouped.push_back({Stmt::PPConditional});
      Branches.push_back(Branch);
    }
    if (Branch) {
      Grouped.back().Children.push_back(std::move(Child));
    } else {
      Grouped.push_back(std::move(Child));
      Branches.emplace_back();
    }
  }
  for (auto [Group, Branch] : llvm::zip_equal(Grouped, Branches))
    if (Branch)
      groupByBranch(Group, Branch);
  Block.Children = std::move(Grouped);
}

Stmt FunctionLowering::loop(const clang::Stmt *S, const clang::Stmt *Init,
                            const clang::Stmt *Declared,
                            const clang::Expr *Test, const clang::Stmt *Body,
                            const clang::Expr *Step) {
  const auto *Ranged = dyn_cast<clang::CXXForRangeStmt>(S);
  auto Hidden = [&](std::initializer_list<const clang::Stmt *> Parts) {
    const SaveAndRestore Implicit(InImplicitCode, InImplicitCode || Ranged);
    for (const clang::Stmt *Part : Parts)
      inlineStatement(Part);
  };

  Stmt Loop{Stmt::Loop};
  Loop.Children.push_back(collect(Stmt::Simple, [&] {
    inlineStatement(Init);
    if (Ranged) {
      inlineStatement(Ranged->getRangeStmt());
      Hidden({Ranged->getBeginStmt(), Ranged->getEndStmt()});
    }
  }));
  const size_t Lasting = ScopeCleanups.size();
  Loop.Children.push_back(collect(Stmt::Simple, [&] {
    Hidden({Declared, Test});
    if (Ranged) {
      ++Conditions;
      bindElement(Ranged);
      Hidden({Ranged->getLoopVarStmt()});
    }
  }));
  Loop.Children.push_back(substatement(Body));
  Loop.Children.push_back(collect(Stmt::Simple, [&] {
    Hidden({Step});
    // What the test declares is destroyed after each turn.
    for (const auto &[Local, Type] : llvm::drop_begin(ScopeCleanups, Lasting))
      destroy(Local, Type);
  }));

  bool Always = true;
  const bool IsFixed =
      !Test ||
      (isa<clang::IntegerLiteral, clang::CXXBoolLiteralExpr>(
           Test->IgnoreParenImpCasts()) &&
       !Unit.Facts.isConfigurable(
           Sources.macroFor(Test->IgnoreParenImpCasts()->getSourceRange())) &&
       !Unit.Facts.isConfigurable(Sources.macroFor(Test->getSourceRange())) &&
       Test->EvaluateAsBooleanCondition(Always, Ctx));
  if (IsFixed && Always)
    Loop.Repeats = Stmt::Forever;
  else if (isa<clang::DoStmt>(S))
    Loop.Repeats = IsFixed ? Stmt::Once : Stmt::TestLast;

  if (Out.Text && !Ranged && !isa<clang::DoStmt>(S))
    assume(Test, true, Loop.IfTrue);
  if (const auto *For = dyn_cast<clang::ForStmt>(S)) {
    Loop.Counter = induction(For, Loop.Children[Stmt::Init].Ops);
    if (!Loop.Counter)
      Loop.Sweep = sweep(For, Loop.Children[Stmt::Init].Ops);
  } else if (Ranged && Out.Runs == Function::Host) {
    Loop.Sweep = sweepOfRange(Loop, Pool);
  }
  return Loop;
}

Stmt FunctionLowering::statement(const clang::Stmt *S) {
  using namespace clang;
  if (!isa<IfStmt, SwitchStmt, ForStmt, CXXForRangeStmt, WhileStmt>(S))
    return unscoped(S);
  const SaveAndRestore Place(Here, Sources.locate(S->getEndLoc()));
  return scoped([&] { return unscoped(S); });
}

Stmt FunctionLowering::unscoped(const clang::Stmt *S) {
  using namespace clang;
  using memshift::Stmt;
  const Location Begin = Sources.locate(S->getBeginLoc());
  const SaveAndRestore Place(Here, Begin);
  const bool OpensScope = !isa<DeclStmt, clang::Expr>(S);
  const SaveAndRestore Scope(
      ScopeEnd,
      OpensScope ? Sources.cover(S->getSourceRange()).end() : ScopeEnd);

  if (const auto *Compound = dyn_cast<CompoundStmt>(S)) {
    const SaveAndRestore Outer(ScopeCleanups, {});
    Stmt Block{Stmt::Block};
    for (const clang::Stmt *Child : Compound->body())
      append(Child, /*IsBare=*/false, Block.Children);
    if (const Span Text = Sources.cover(S->getSourceRange()))
      groupByBranch(Block, Text);
    Here = Sources.locate(Compound->getRBracLoc());
    if (!ScopeCleanups.empty())
      Block.Children.push_back(destroyAll(ScopeCleanups));
    return Block;
  }
  if (const auto *If = dyn_cast<IfStmt>(S)) {
    Stmt Branch = collect(Stmt::If, [&] {
      inlineStatement(If->getInit());
      inlineStatement(If->getConditionVariableDeclStmt());
      inlineStatement(If->getCond());
    });
    if (Out.Text) {
      assume(If->getCond(), true, Branch.IfTrue);
      assume(If->getCond(), false, Branch.IfFalse);
    }
    Branch.Condition = condition(If->getCond());
    for (const clang::Stmt *Arm : {If->getThen(), If->getElse()})
      if (Arm || Branch.Children.empty())
        Branch.Children.push_back(Arm ? substatement(Arm) : Stmt());
    return Branch;
  }
  if (const auto *Switch = dyn_cast<SwitchStmt>(S)) {
    Stmt Branch = collect(Stmt::Switch, [&] {
      inlineStatement(Switch->getInit());
      inlineStatement(Switch->getConditionVariableDeclStmt());
      inlineStatement(Switch->getCond());
    });
    Branch.Condition = condition(Switch->getCond());
    Branch.Children.push_back(substatement(Switch->getBody()));
    return Branch;
  }
  if (const auto *For = dyn_cast<ForStmt>(S))
    return loop(S, For->getInit(), For->getConditionVariableDeclStmt(),
                For->getCond(), For->getBody(), For->getInc());
  if (const auto *For = dyn_cast<CXXForRangeStmt>(S))
    return loop(S, For->getInit(), nullptr, For->getCond(), For->getBody(),
                For->getInc());
  if (const auto *While = dyn_cast<WhileStmt>(S))
    return loop(S, nullptr, While->getConditionVariableDeclStmt(),
                While->getCond(), While->getBody(), nullptr);
  if (const auto *Do = dyn_cast<DoStmt>(S))
    return loop(S, nullptr, nullptr, Do->getCond(), Do->getBody(), nullptr);
  if (const auto *Return = dyn_cast<ReturnStmt>(S)) {
    const clang::Expr *Returned = Return->getRetValue();
    Stmt Leave = collect(Stmt::Return, [&] {
      if (Returned && ReturnSlot)
        initialize(ReturnSlot, ReturnType, Returned);
      else if (Returned && Out.Result != NoId)
        emit(Assign{Pool.address(Out.Result), evaluate(Returned),
                    /*IsDeclaration=*/true});
      else
        inlineStatement(Returned);
    });
    if (Returned && Out.Text && Out.Runs == Function::Host) {
      const QualType T = Returned->IgnoreImpCasts()->getType();
      const bool IsHandle = T->isPointerType() && !Unit.isPointer(T);
      Leave.Returned = T->isIntegerType() || IsHandle
                           ? peekUnconverted(Returned)
                           : Pool.unknown();
      if (T->isBooleanType() && Leave.Returned->K != memshift::Expr::Unknown)
        Leave.Returned = Pool.make({.K = memshift::Expr::Opaque,
                                    .Text = "bool",
                                    .Operands = {Leave.Returned}});
    } else if (Returned && Out.Text && ReturnType->isIntegerType()) {
      Leave.Returned = Pool.make({.AsBuilt = peekUnconverted(Returned)});
    }
    return Leave;
  }
  if (isa<BreakStmt, ContinueStmt>(S))
    return {isa<BreakStmt>(S) ? Stmt::Break : Stmt::Continue};
  if (const auto *Goto = dyn_cast<GotoStmt>(S))
    return {
        .K = Stmt::Goto,
        .LabelId =
            Labels.try_emplace(Goto->getLabel(), Labels.size()).first->second};
  if (const auto *Try = dyn_cast<CXXTryStmt>(S)) {
    Stmt Guarded{Stmt::Try};
    Guarded.Children.push_back(statement(Try->getTryBlock()));
    for (unsigned I = 0; I < Try->getNumHandlers(); ++I) {
      const CXXCatchStmt *Catch = Try->getHandler(I);
      Stmt Handler = collect(Stmt::Block, [&] {
        // What is thrown escapes.
        if (const VarDecl *Caught = Catch->getExceptionDecl()) {
          emit(Assign{slot(Pool.address(Unit.variable(Caught, In)),
                           memshift::Expr::AnyOffset),
                      Pool.make({.K = memshift::Expr::Outside})});
          exposeException(Caught->getType());
        }
      });
      Handler.Children.push_back(statement(Catch->getHandlerBlock()));
      Guarded.Children.push_back(std::move(Handler));
    }
    return Guarded;
  }
  if (isa<LabelStmt, SwitchCase, AttributedStmt>(S))
    return substatement(S);
  const auto *Whole = dyn_cast<clang::Expr>(S);
  Stmt Simple = collect(Stmt::Simple, [&] {
    if (Whole)
      Discarded = Whole->IgnoreUnlessSpelledInSource();
    if (isa<DeclStmt, clang::Expr, NullStmt>(S))
      return inlineStatement(S);
    if (const auto *Assembly = dyn_cast<GCCAsmStmt>(S))
      return assemble(Assembly);
    // A computed goto or a coroutine.
    emit(Event{Event::HiddenJump});
    for (const clang::Stmt *Part : S->children())
      inlineStatement(Part);
  });
  if (Whole && Out.Text)
    if (const auto [Test, Outcome] = guardOf(Whole, Ctx); Test)
      Simple.Condition = Outcome ? condition(Test)
                                 : Pool.make({.K = memshift::Expr::Not,
                                              .Operands = {condition(Test)}});
  return Simple;
}

void FunctionLowering::assemble(const clang::GCCAsmStmt *Assembly) {
  if (llvm::StringRef(Assembly->getAsmString()).contains(".sys"))
    emit(Event{Event::SystemFence});
  else if (Out.Runs == Function::Host)
    emit(Event{});
  for (const clang::Stmt *Part : Assembly->children()) {
    const auto *Operand = cast<clang::Expr>(Part);
    const Expr *Pointer = evaluate(Operand);
    if (Operand->isGLValue())
      emit(Escape{Pointer, "is used by inline assembly"});
    else if (Unit.isPointer(Operand->getType()))
      Out.Runs == Function::Host
          ? emit(Escape{Pointer, "is used by inline assembly"})
          : emit(Access{Pointer, Mode::Write});
  }
}

} // namespace memshift::lowering
