//===- ExprMaterializer.cpp - Expressions as source text ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Symbolic/ExprMaterializer.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift {

ExprMaterializer::ExprMaterializer(const Analysis &Facts, FunctionId In,
                                   Location At)
    : Facts(Facts), In(In), At(At) {}

bool ExprMaterializer::mentions(const Expr *E) const {
  auto Holds = [&](const Expr *Whole) {
    return Whole && anyPart(Whole, [&](const Expr *Part) {
             return Part->K == E->K && Part->Text == E->Text &&
                    Part->Value == E->Value && Part->Size == E->Size &&
                    !Part->has(Expr::IsInlined);
           });
  };
  return anyStmt(Facts.Prog.Functions[In].Body, [&](const Stmt &S) {
    if (S.Counter && (Holds(S.Counter->First) || Holds(S.Counter->Limit)))
      return true;
    return any_of(S.Ops, [&](const Op &O) {
      const auto *Launched = O.as<Launch>();
      return any_of(O.pointers(), Holds) ||
             (Launched && (any_of(Launched->Grid, Holds) ||
                           any_of(Launched->Block, Holds))) ||
             std::visit(
                 [&](const auto &What) {
                   if constexpr (requires { What.Bytes; })
                     return Holds(What.Bytes);
                   return false;
                 },
                 O.What);
    });
  });
}

const Entity *ExprMaterializer::meaningOf(StringRef Name) const {
  const auto Found = Facts.Prog.Names.lookUp(Name, At);
  return Found.empty() ? nullptr : Found.front();
}

bool ExprMaterializer::mean(const Entity *Meant) const {
  Facts.Meant.emplace(At, Meant);
  return true;
}

static bool isLocal(const Variable &V) {
  return V.Owner != NoId || V.isAutomatic();
}

/// Whether some build that compiles At may lack the local of F that is Declared
/// under an #if. A use outside such branches shows that all builds have it.
static bool mayBeUndeclared(const Analysis &Facts, FunctionId In,
                            Location Declared, Location At) {
  const Program &Prog = Facts.Prog;
  const Function &F = Prog.Functions[In];
  if (!F.Text.contains(Declared) || !F.Text.contains(At) || At < Declared)
    return false;
  auto Holds = [](const Stmt &Branch, Location Loc) {
    return anyStmt(Branch,
                   [&](const Stmt &S) { return S.Text.Range.contains(Loc); });
  };
  auto IsOptional = [&](Location Loc) {
    return any_of(Facts.Index.conditionalsIn(In), [&](const Stmt *S) {
      return Holds(*S, Loc) && !Holds(*S, At);
    });
  };
  return IsOptional(Declared) &&
         Prog.text({At.File, Declared.Offset, At.Offset}).contains("endif") &&
         all_of(Prog.Names.referencesIn(F.Text), [&](const Reference &Use) {
           return Prog.Names.Entities[Use.Target].Loc != Declared ||
                  IsOptional(Use.Loc);
         });
}

bool ExprMaterializer::isInScope(VariableId Var) const {
  const Variable &V = Facts.Prog.Variables[Var];
  if (V.Name.empty())
    return false;
  if (isLocal(V))
    return V.Owner == In && V.Scope.contains(At) &&
           !mayBeUndeclared(Facts, In, V.Loc, At);
  return V.Scope.contains(At) || any_of(V.Reads, [&](Location Read) {
           return Facts.Prog.Functions[In].Text.contains(Read);
         });
}

/// Whether lookup of the first part of the name ends in the global namespace.
bool ExprMaterializer::findsGlobal(StringRef QualifiedName) const {
  const StringRef First =
      QualifiedName.take_until([](char C) { return C == ':' || C == '<'; });
  for (const Entity *Found : Facts.Prog.Names.lookUp(First, At))
    // Before `::`, lookup passes over all but types and namespaces.
    if (First == QualifiedName || Found->K == Entity::Type ||
        Found->K == Entity::Macro)
      return Found->QualifiedName == First && mean(Found);
  return true;
}

std::optional<std::string>
ExprMaterializer::global(StringRef QualifiedName) const {
  const bool HasMacro = any_of(split(QualifiedName, "::"), [&](StringRef Part) {
    const Entity *Found = meaningOf(Part);
    return Found && Found->K == Entity::Macro;
  });
  if (HasMacro)
    return std::nullopt;
  if (findsGlobal(QualifiedName))
    return QualifiedName.str();
  if (Facts.Prog.Functions[In].Unit.IsC)
    return std::nullopt;
  return "::" + QualifiedName.str();
}

std::optional<std::string> ExprMaterializer::variable(VariableId Var) const {
  const Variable &V = Facts.Prog.Variables[Var];
  if (!isInScope(Var))
    return std::nullopt;
  if (V.Name == "this")
    return V.Name;
  const Entity *Found = meaningOf(V.Name);
  if (Found && Found->K == Entity::Value && Found->Loc == V.Loc && mean(Found))
    return V.Name;
  return isLocal(V) ? std::nullopt : global(V.Name);
}

bool ExprMaterializer::canName(VariableId Var) const {
  return variable(Var) == Facts.Prog.Variables[Var].Name;
}

bool ExprMaterializer::canRepeat(Span Text) const {
  const Program &Prog = Facts.Prog;
  return all_of(Prog.Names.referencesIn(Text), [&](const Reference &Use) {
    const Entity &Meant = Prog.Names.Entities[Use.Target];
    if (!Use.IsUnqualified || Text.contains(Meant.Loc))
      return true;
    if (Meant.K == Entity::Macro)
      return !Prog.isRedefined(Meant.Name) &&
             (Meant.Loc.File != At.File || Meant.Loc < At) && mean(&Meant);
    // Another method may run on another object.
    if (Meant.K == Entity::Field && !Prog.Functions[In].Text.contains(Use.Loc))
      return false;
    if (mayBeUndeclared(Facts, In, Meant.Loc, At))
      return false;
    const Entity *Found = meaningOf(Meant.Name);
    // The tables hold none of the libraries' global names.
    return (Found ? Found->isSameName(Meant) : !Meant.Loc) && mean(&Meant);
  });
}

/// A macro, an enumerator or a template's parameter. The model has only its
/// name and value, so the function's own uses of the name say which it is.
std::optional<std::string> ExprMaterializer::constant(const Expr *E) const {
  const Bindings &Names = Facts.Prog.Names;
  if (!mentions(E))
    return std::nullopt;
  const StringRef Name = StringRef(E->Text).substr(E->Text.rfind(':') + 1);
  const Entity *Found = meaningOf(Name);
  bool IsFound = Found && Found->K == Entity::Value;
  for (const Reference &Use :
       Names.referencesIn(Facts.Prog.Functions[In].Text)) {
    const Entity &Used = Names.Entities[Use.Target];
    if (Used.Name == E->Text && Used.K == Entity::Macro)
      return canRepeat({Use.Loc.File, Use.Loc.Offset, Use.Loc.Offset + 1})
                 ? std::optional(E->Text)
                 : std::nullopt;
    if (Used.QualifiedName == E->Text && Used.K == Entity::Value)
      return global(E->Text);
    if (Used.Name == Name && Use.IsUnqualified)
      IsFound = IsFound && Used.isSameName(*Found);
  }
  return IsFound && mean(Found) ? std::optional(Name.str()) : std::nullopt;
}

std::string fieldInPlaceOf(const Analysis &Facts, Location Use,
                           StringRef Name) {
  const Bindings &Names = Facts.Prog.Names;
  for (const Reference &Old : Names.referencesAt(Use)) {
    const Entity &Field = Names.Entities[Old.Target];
    if (Field.K != Entity::Field || !Old.IsUnqualified)
      continue;
    const auto Found = Names.lookUp(Name, Use);
    if (Found.empty() || Found.front()->K != Entity::Field)
      return "this->" + Name.str();
    // A derived class may have a field of that name.
    const StringRef Class =
        StringRef(Field.QualifiedName).drop_back(Field.Name.size());
    if (Found.size() > 1 && Found[1]->K == Entity::Field &&
        Found.front()->QualifiedName != (Class + Name).str())
      return (Class + Name).str();
    Facts.Meant.emplace(Use, Found.front());
  }
  return Name.str();
}

bool canTakeName(const Program &Prog, VariableId Var, VariableId Removed) {
  const Variable &V = Prog.Variables[Var];
  const Variable &Gone = Prog.Variables[Removed];
  // A field or a global of that name would be hidden from V's declaration on.
  const bool HidesOther =
      any_of(Prog.Names.referencesIn(V.Scope), [&](const Reference &Use) {
        const Entity &Meant = Prog.Names.Entities[Use.Target];
        return Use.IsUnqualified && Meant.Name == Gone.Name &&
               Meant.Loc != Gone.Loc;
      });
  return !HidesOther &&
         none_of(Prog.Names.entitiesNamed(Gone.Name), [&](const Entity &Other) {
           return Other.K == Entity::Macro ||
                  (Other.Loc != Gone.Loc &&
                   Prog.Functions[V.Owner].Text.contains(Other.Loc));
         });
}

/// Whether S is sure to set Var, or to leave the function.
static bool sets(const Stmt &S, VariableId Var) {
  const bool IsSequence =
      S.K == Stmt::Block || (S.K == Stmt::Loop && !S.isLoop());
  return any_of(S.Ops,
                [&](const Op &O) {
                  const auto *Made = O.as<Allocate>();
                  const auto *Assigned = O.as<Assign>();
                  const Expr *Target = Made ? Made->Target
                                       : Assigned && Assigned->Value
                                           ? Assigned->Target
                                           : nullptr;
                  return Target && !O.IsConditional &&
                         Target->K == Expr::Address && Target->Id == Var;
                }) ||
         (IsSequence && any_of(S.Children, [&](const Stmt &Child) {
            return sets(Child, Var);
          }));
}

bool ExprMaterializer::isSet(VariableId Var) const {
  const Stmt &Body = Facts.Prog.Functions[In].Body;
  if (Facts.Prog.Variables[Var].HasInitializer || Set.test(Var))
    return true;
  auto Holds = [&](const Stmt &S) { return S.Text.Range.contains(At); };
  return !mayEnter(Body) && anyStmt(Body, [&](const Stmt &Block) {
    const auto Here = find_if(Block.Children, Holds);
    return Block.K == Stmt::Block && Here != Block.Children.end() &&
           std::any_of(Block.Children.begin(), Here,
                       [&](const Stmt &S) { return sets(S, Var); });
  });
}

/// The place of E, which is about to be read through.
std::optional<ExprMaterializer::Place>
ExprMaterializer::dereferenceable(const Expr *E) {
  std::optional<Place> Found = place(E);
  if (!Found || Found->IsObject || Found->Text == "this")
    return Found;
  const VariableId Var = E->loadedVariable();
  if (Var != NoId && !isSet(Var))
    return std::nullopt;
  if (Facts.Pointers.mayBeNull(E) && !is_contained(Guards, Found->Text))
    Guards.push_back(Found->Text);
  return Found;
}

/// Text, so that `.`, `->` or a subscript can follow.
static std::string asPostfix(const std::string &Text) {
  return Text.starts_with('*') ? '(' + Text + ')' : Text;
}

/// Whether Var is a parameter that is of another class in another instantiation
/// of In, as the functor of a loop helper is.
static bool variesInClass(const Analysis &Facts, FunctionId In,
                          VariableId Var) {
  const Program &Prog = Facts.Prog;
  const Function &F = Prog.Functions[In];
  if (!F.SharesText || !is_contained(F.Parameters, Var))
    return false;
  const Variable &Own = Prog.Variables[Var];
  return Own.Loc &&
         any_of(Facts.Index.functionsAt(Own.Loc), [&](FunctionId Other) {
           return any_of(Prog.Functions[Other].Parameters, [&](VariableId Id) {
             return Prog.Variables[Id].Loc == Own.Loc &&
                    Prog.Variables[Id].PointeeType != Own.PointeeType;
           });
         });
}

std::optional<ExprMaterializer::Place>
ExprMaterializer::placeByGetter(const Expr *Field) {
  const auto &Known = Facts.Prog.Names.PrivateFields;
  const auto Classes = Known.find({Field->Text, Field->Size});
  const Expr *Object = Field->base();
  const bool IsOfBase = Object->K == Expr::Field && Object->Text.empty();
  if (!MayUseGetters || Classes == Known.end() ||
      variesInClass(Facts, In, Object->loadedVariable()) ||
      (IsOfBase && Facts.Prog.Names.HiddenFields.contains(Classes->first)))
    return std::nullopt;
  const std::optional<Place> Base = dereferenceable(Object);
  if (!Base)
    return std::nullopt;
  // A derived class may have a method of the same name.
  std::string Name = Classes->second.begin()->second;
  const bool IsAdded = Name.empty() || IsOfBase ||
                       Facts.Prog.Macros.contains(Name) ||
                       !all_equal(make_second_range(Classes->second));
  if (IsAdded)
    Name = addedGetterOf(Field->Text);
  Getters.emplace_back(Field, IsAdded);
  return Place{asPostfix(Base->Text) + (Base->IsObject ? "." : "->") + Name +
                   "()",
               /*IsObject=*/true, /*IsResult=*/!IsAdded};
}

std::optional<ExprMaterializer::Place> ExprMaterializer::place(const Expr *E) {
  if (E->K == Expr::Address && Renamed && Renamed->contains(E->Id))
    return Place{Renamed->at(E->Id), !Facts.Prog.Variables[E->Id].IsArray};
  if (E->K == Expr::Load && E->base()->has(Expr::IsElements)) {
    // The library's own way from the vector to that field has no names.
    const Expr *Vector = E->base()->base();
    while (Vector->K == Expr::Field &&
           (Vector->Text.empty() || Vector->Text == "_M_impl"))
      Vector = Vector->base();
    const std::optional<Place> Found = dereferenceable(Vector);
    if (!Found)
      return std::nullopt;
    return Place{asPostfix(Found->Text) +
                 (Found->IsObject ? ".data()" : "->data()")};
  }
  if (E->K == Expr::Address) {
    const std::optional<std::string> Name = variable(E->Id);
    return Name ? std::optional(Place{*Name, true}) : std::nullopt;
  }
  if (E->has(Expr::IsElements))
    return std::nullopt;
  if (E->has(Expr::IsPrivate) && (E->Text.empty() || !mentions(E)))
    return placeByGetter(E);
  if (E->K == Expr::Field &&
      variesInClass(Facts, In, E->base()->loadedVariable()) && !mentions(E))
    return std::nullopt;
  const Entity *Namesake = E->K == Expr::Field ? meaningOf(E->Text) : nullptr;
  if (Namesake && Namesake->K == Entity::Macro)
    return std::nullopt;
  if (E->has(Expr::IsCapture)) {
    const bool IsHidden =
        Namesake && (Namesake->K != Entity::Value ||
                     any_of(Facts.localsOf(In), [&](VariableId Id) {
                       const Variable &V = Facts.Prog.Variables[Id];
                       return V.Name == E->Text && V.Loc == Namesake->Loc;
                     }));
    if (IsHidden || (Namesake && !mean(Namesake)))
      return std::nullopt;
    return Place{E->Text, true};
  }
  if (E->K != Expr::Load && E->K != Expr::Field && E->K != Expr::Index)
    return std::nullopt;

  std::optional<Place> Base = dereferenceable(E->base());
  if (!Base)
    return std::nullopt;
  const std::string Postfix = asPostfix(Base->Text);
  if (E->K == Expr::Load)
    return Place{Base->IsObject ? Base->Text : '*' + Base->Text,
                 E->has(Expr::IsReference)};
  if (E->K == Expr::Index) {
    const std::optional<Polynomial> Index = Polynomial::of(E->Operands[1]);
    const std::optional<std::string> Text =
        Index ? integer(*Index) : std::nullopt;
    // An object is indexed only if it is an array, and `(&a[i])[j]` is not.
    if (!Text || (E->base()->K == Expr::Index && E->base()->Value == E->Value))
      return std::nullopt;
    return Place{Postfix + '[' + *Text + ']', true};
  }
  if (E->Text.empty())
    return Base;
  // The text has no cast to the base class, so it would find the derived one's.
  if (E->base()->isDerived() && E->base()->K != Expr::Index &&
      E->base()->Text.empty() &&
      Facts.Prog.Names.HiddenFields.contains({E->Text, E->Size}))
    return std::nullopt;
  if (Base->Text == "this" && !Facts.Prog.Functions[In].IsTemplate &&
      Namesake && Namesake->K == Entity::Field && mean(Namesake))
    return Place{E->Text, true};
  return Place{Postfix + (Base->IsObject ? "." : "->") + E->Text, true};
}

std::optional<std::string> ExprMaterializer::pointer(const Expr *E) {
  const std::optional<Place> Found = place(E);
  if (!Found || Found->IsResult)
    return std::nullopt;
  return Found->IsObject ? '&' + Found->Text : Found->Text;
}

/// Whether the text of Operand would make Operator do what it does in the
/// source, whose conversions the model leaves out.
static bool hasTypeOf(const Polynomial &Operand, const Expr *Operator,
                      bool IsLeft) {
  if (const std::optional<int64_t> Constant = Operand.constant();
      Constant && !IsLeft)
    return *Constant >= 0 && *Constant <= INT32_MAX &&
           !Operand.anyFactor([&](const Expr *Factor) {
             return Factor->has(Expr::IsUnsigned) &&
                    !Operator->has(Expr::IsUnsigned);
           });
  return !Operand.literal() && std::abs(Operand.literalPart()) <= INT32_MAX &&
         !Operand.anyFactor([&](const Expr *Factor) {
           return Factor->Size != Operator->Size ||
                  Factor->has(Expr::IsUnsigned) !=
                      Operator->has(Expr::IsUnsigned);
         });
}

std::optional<std::string> ExprMaterializer::factor(const Expr *E) {
  if (E->K == Expr::Load)
    return pointer(E);
  if (E->K == Expr::Thread) {
    static constexpr StringLiteral Names[] = {"threadIdx.", "blockIdx.",
                                              "blockDim.", "gridDim."};
    const Coordinate Which = Coordinate::decode(E->Value);
    if (Facts.Prog.Functions[In].Runs == Function::Host ||
        meaningOf(Names[Which.K].drop_back()))
      return std::nullopt;
    return Names[Which.K].str() + char('x' + Which.Axis);
  }
  if (E->K == Expr::Named)
    return E->Id != NoId ? variable(E->Id) : constant(E);
  SmallVector<std::string, 2> Parts;
  for (const Expr *Operand : E->Operands) {
    const std::optional<Polynomial> Value = Polynomial::of(Operand);
    const bool IsFaithful = Value && (E->Operands.size() == 1 ||
                                      hasTypeOf(*Value, E, Parts.empty()));
    const std::optional<std::string> Text =
        IsFaithful ? integer(*Value) : std::nullopt;
    if (!Text)
      return std::nullopt;
    Parts.push_back(StringRef(*Text).contains(' ') ? '(' + *Text + ')' : *Text);
  }
  if (Parts.size() == 1)
    return '(' + E->Text + ')' + Parts[0];
  const bool Divides = E->Text == "/" || E->Text == "%";
  if (Divides && !MayDivide && constantValue(E->Operands[1]).value_or(0) <= 0)
    return std::nullopt;
  return '(' + Parts[0] + ' ' + E->Text + ' ' + Parts[1] + ')';
}

std::optional<std::string> ExprMaterializer::integer(const Polynomial &P,
                                                     bool KeepSign) {
  // Such a sum would be taken apart, and made in another type.
  const bool IsWidened = KeepSign || P.isWide() ||
                         P.anyFactor([](const Expr *E) { return E->Size > 4; });
  if (P.mayWrap() && IsWidened &&
      P.terms().size() > 1U + (P.literalPart() != 0))
    return std::nullopt;
  // Sums come before differences, and the literal comes last.
  SmallVector<Polynomial::Term> Terms(P.terms());
  std::ranges::stable_sort(Terms, [](const auto &A, const auto &B) {
    return std::pair(A.second < 0, A.first.empty()) <
           std::pair(B.second < 0, B.first.empty());
  });
  const bool MayBeNegative = P.mayBeNegative();

  std::string Sum;
  for (const auto &[Keys, Coefficient] : Terms) {
    SmallVector<std::string, 3> Factors;
    if (Keys.empty() || std::abs(Coefficient) != 1)
      Factors.push_back(std::to_string(std::abs(Coefficient)));
    // Widest first, so that no product is made in a narrower type.
    SmallVector<const Expr *, 3> Named(
        map_range(Keys, [](ExprKey Key) { return Key.Node; }));
    std::ranges::stable_sort(
        Named, [](const Expr *A, const Expr *B) { return A->Size > B->Size; });
    for (const Expr *Factor : Named) {
      const std::optional<std::string> Text = factor(Factor);
      if (!Text)
        return std::nullopt;
      const bool IsNarrow = Factor->Size < 8;
      const bool Overflows =
          P.isWide() && IsNarrow && Factor == Named.front() &&
          (std::abs(Coefficient) != 1 || Named.size() > 1 ||
           (Sum.empty() && Terms.size() > 1 + (P.literalPart() != 0)));
      const bool Wraps = MayBeNegative && Factor->has(Expr::IsUnsigned) &&
                         (KeepSign || (IsNarrow && P.isWide()));
      Factors.push_back(Overflows || Wraps ? "(long long)" + *Text : *Text);
    }
    if (!Sum.empty())
      Sum += Coefficient < 0 ? " - " : " + ";
    else if (Coefficient < 0)
      Sum += '-';
    Sum += join(Factors, " * ");
  }
  // One operator needs no parentheses of its own.
  if (Terms.size() == 1 && Terms[0].second == 1 && Terms[0].first.size() == 1 &&
      Terms[0].first[0].Node->Operands.size() == 2 &&
      !StringRef(Sum).starts_with("(long long)"))
    return Sum.substr(1, Sum.size() - 2);
  return Sum.empty() ? "0" : Sum;
}

std::optional<ExprMaterializer::RangeText>
ExprMaterializer::range(const BufferUse &U) {
  if (!U.Part)
    return std::nullopt;
  const auto Size = int64_t(U.Root->Size);
  const std::optional<Range> Elements = U.Part->inElements(Size);
  // Offsets and sizes in bytes would go stale when a type changes.
  const bool IsPlainCount = U.Part->First == 0 && !U.Part->Count.literal() &&
                            all_of(U.Part->Count.terms(), [](const auto &Term) {
                              return std::abs(Term.second) == 1;
                            });
  if (!Elements && !IsPlainCount)
    return std::nullopt;
  const Range &Chosen = Elements ? *Elements : *U.Part;
  const std::optional<std::string> First = integer(Chosen.First, !U.IsCertain);
  // A count that wraps is clamped, which is harmless unless bytes are
  // discarded.
  const std::optional<std::string> Count =
      integer(Chosen.Count, U.How == Mode::Overwrite);
  if (!First || !Count)
    return std::nullopt;
  return RangeText{*First, *Count, !Elements,
                   !Elements || Elements->Count * Size == U.Part->Count};
}

} // namespace memshift
