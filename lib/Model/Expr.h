//===- Expr.h - Pointer and integer values ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// An expression has no effects: it names a value. Memory is spelled out, so the
// pointer variable `p` is Load(Address(p)), and `&s->a[i]` is
// Index(Field(Load(Address(s)), a), Load(Address(i))). References are pointers.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_MODEL_EXPR_H
#define MEMSHIFT_MODEL_EXPR_H

#include "Model/Source.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include <compare>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>

namespace memshift {

/// The text that a rewrite would edit.
struct Spelling {
  enum Context : uint8_t { File, MacroArgument, MacroBody };

  Span Range;
  /// Text in a macro may stand for more than this one use.
  Context In = File;

  explicit operator bool() const { return bool(Range); }
};

/// One of the built-in variables of device code, with an axis from 0 to 2.
struct Coordinate {
  enum Kind : uint8_t { ThreadIndex, BlockIndex, BlockSize, GridSize };

  Kind K = ThreadIndex;
  unsigned Axis = 0;

  static Coordinate decode(int64_t Value) {
    return {Kind(Value / 3), unsigned(Value % 3)};
  }
  int64_t encode() const { return (K * 3) + Axis; }
};

/// Why ValueNumbering stopped tracing a Load. The Value of such a Load numbers
/// the place where it did.
enum class Stamp : uint8_t {
  None,
  /// One operation stores the value, or it is from before the function.
  Store,
  /// Several paths meet, as after `if (c) x = 1;`.
  Join,
  /// It may be from an earlier turn of a loop.
  Turn,
  /// The load is of one byte of something larger.
  Byte,
  /// The address is unknown, a kernel may write there, or a bound was reached.
  Untraced,
};

struct Expr {
  enum Kind : uint8_t {
    /// A value that the model does not follow. It points to nothing.
    Unknown,
    Null,
    /// A pointer made by code that is not seen.
    Outside,
    /// The integer Value.
    Literal,
    /// The constant called Text, equal to Value and defined as Operands[0].
    /// Id is its variable, unless it is a macro or an enumerator.
    Named,
    /// Of the variable Id.
    Address,
    /// The address of the function whose symbol is Id.
    Function,
    Load,
    /// The member called Text, Value bytes into what Operands[0] points to.
    /// A base class or an anonymous member has no name.
    Field,
    /// Operands[1] elements of Value bytes past Operands[0].
    Index,
    /// The same address, with another type.
    Cast,
    /// Any one of the operands.
    Select,
    Add,
    Subtract,
    Multiply,
    /// The binary operator Text, or with one operand a cast to the type Text.
    Opaque,
    /// `threadIdx.x` or its like. Value is a Coordinate.
    Thread,

    // The rest occur only in the Condition of a statement.
    Not,
    And,
    Or,
    Equal,
    NotEqual,
    /// `a > b` is `b < a`.
    Less,
    LessOrEqual,
    /// An Unknown of an enumeration's type, such as the status of a call.
    Status,
  };

  enum Flag : uint32_t {
    IsPointer = 1,
    /// A Load or an Index that the source spells as the object, not as a
    /// pointer to it.
    IsReference = 2,
    IsUnsigned = 4,
    /// A Field that only its own class can name.
    IsPrivate = 8,
    /// A Field that a lambda captured, and names as a variable.
    IsCapture = 16,
    /// A Load that the source spells as an object that converts to it.
    IsConverted = 32,
    /// A Literal that the source spells as a sizeof.
    IsSize = 64,
    /// An Index that the source spells with brackets.
    IsSubscript = 128,
    /// An Index whose elements are arrays, or a Field that is one. Also a Cast
    /// of a member that is an array of numbers to `void *`, and a Field at
    /// AnyOffset that does not leave such an array.
    IsArray = 256,
    /// A Field of a std::vector that holds what its `data()` gives.
    IsElements = 512,
    /// An integer that takes more care than the analyses of managed memory
    /// have: `sizeof(real)` where a build can set `real`, or the inlined result
    /// of `index(i, j)`. `filter` makes it Unknown for those.
    IsTentative = 1024,
    /// An Index that is the new value of `p += n` or `p -= n`.
    IsStep = 2048,
    /// An Index that adds to another of its element size, as in `a + row + x`.
    IsContinued = 4096,
    /// An Unknown that tests a status, as in `bool ok = call == cudaSuccess;`.
    IsStatusTest = 8192,
    /// A Literal that was folded from a sizeof, as `4 * sizeof(int)` is.
    HasSize = 16384,
    /// An IsSize of an expression that is a pointer, as in `sizeof(p)`.
    IsPointerSize = 32768,
    /// A Field or a Named that only a callee spells, as `n` in `v.size()`.
    IsInlined = 65536,
    /// A Field that is the head of the links of a std::map or a std::set.
    IsHead = 131072,
    /// A Cast of such a link to its node, which the head is not.
    IsNode = 262144,
  };

  /// The Value of a Field at no fixed place, such as a member of a union.
  static constexpr int64_t AnyOffset = -1;

  Kind K = Unknown;
  Stamp Stamped = Stamp::None;
  uint32_t Flags = 0;
  /// A SymbolId for a Function, and otherwise a VariableId.
  unsigned Id = NoId;
  /// For a Field or an Index: the size of the object there, or of its elements
  /// if it is an array. 0 if that is not known.
  uint32_t ElementSize = 0;
  /// For a pointer, the size of its element or 0. For an integer, its own size.
  /// For a Field, a hash that tells it from others of its name.
  uint64_t Size = 0;
  int64_t Value = 0;
  std::string Text;
  llvm::SmallVector<const Expr *, 2> Operands;
  /// Where the source spells a Load of a pointer, an Index, a Status, or a
  /// whole Condition.
  Spelling Where;
  /// For an IsStatusTest, its Condition. For another Unknown, a value that
  /// holds in this build alone: what `filter` took for IsTentative, or the
  /// Condition of an `if` in the user's device code.
  const Expr *AsBuilt = nullptr;

  bool has(Flag F) const { return (Flags & F) != 0; }
  const Expr *base() const { return Operands.front(); }
  /// Whether this points into the same allocation as its base.
  bool isDerived() const { return K == Field || K == Index || K == Cast; }
  const Expr *withoutCasts() const {
    return K == Cast ? base()->withoutCasts() : this;
  }
  /// The variable whose value this is, if it is exactly that.
  VariableId loadedVariable() const {
    return K == Load && base()->K == Address ? VariableId(base()->Id) : NoId;
  }
};

/// Owns expressions. They keep their addresses when the pool moves.
class ExprPool {
public:
  const Expr *make(Expr E) { return &Nodes.emplace_back(std::move(E)); }

  const Expr *unknown() { return make({}); }
  const Expr *literal(int64_t Value) {
    return make({.K = Expr::Literal, .Value = Value});
  }
  const Expr *address(VariableId Var) {
    return make({.K = Expr::Address, .Id = Var});
  }
  const Expr *loadPointer(const Expr *From) {
    return make(
        {.K = Expr::Load, .Flags = Expr::IsPointer, .Operands = {From}});
  }
  const Expr *field(const Expr *Base, int64_t Offset) {
    return make({.K = Expr::Field, .Value = Offset, .Operands = {Base}});
  }

  /// E without its spelling. Where Replace gives a node, that node stands in
  /// for the whole subtree. Parts that stay the same are shared.
  const Expr *rewrite(const Expr *E,
                      llvm::function_ref<const Expr *(const Expr *)> Replace);

  std::deque<Expr> &nodes() { return Nodes; }

private:
  std::deque<Expr> Nodes;
};

/// Whether Predicate holds for E or anything in it. The definition of a named
/// constant is not part of it.
bool anyPart(const Expr *E, llvm::function_ref<bool(const Expr *)> Predicate);

/// The pointers that Pointer is an offset from: `a` and `b` for `(c ? a :
/// b)+1`.
llvm::SmallVector<const Expr *, 2> basesOf(const Expr *Pointer);

/// The value of E, if the program's text fixes it.
std::optional<int64_t> constantValue(const Expr *E);

/// The outcome of a Condition where the values that IsZero accepts are zero, if
/// that decides it: false for `status != cudaSuccess && verbose`.
std::optional<bool>
outcomeIfZero(const Expr *Condition,
              llvm::function_ref<bool(const Expr *)> IsZero);

/// An expression, or null, that compares by its structure and not by its
/// address. Flags, sizes and spellings are no part of that.
struct ExprKey {
  const Expr *Node = nullptr;

  std::strong_ordering operator<=>(const ExprKey &Other) const;
  bool operator==(const ExprKey &Other) const { return (*this <=> Other) == 0; }
  /// A text that only equal keys have.
  std::string str() const;
};

inline ExprKey keyOf(const Expr *E) { return {E}; }

/// Whether E, written out as a tree, has more than Limit nodes.
bool isLargerThan(const Expr *E, size_t Limit);

} // namespace memshift

#endif // MEMSHIFT_MODEL_EXPR_H
