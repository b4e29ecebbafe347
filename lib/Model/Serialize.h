//===- Serialize.h - Values as bytes, for the cache -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_MODEL_SERIALIZE_H
#define MEMSHIFT_MODEL_SERIALIZE_H

#include "Model/Fields.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/LEB128.h"
#include <array>

namespace memshift {
namespace bytes {

template <typename T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

using Pools = decltype(Program::Pools);

/// What a container is filled with: the key of a map's value_type is constant.
template <typename T> struct Item : std::type_identity<T> {};
template <typename K, typename V>
struct Item<std::pair<const K, V>> : std::type_identity<std::pair<K, V>> {};

class Writer {
public:
  explicit Writer(std::string &Bytes) : Bytes(Bytes) {}

  /// Adding 1 makes NoId a single byte.
  void write(unsigned Value) { append(Value + 1); }
  void write(Number auto Value) { append(uint64_t(Value)); }

  void write(const std::string &Text) {
    write(Text.size());
    Bytes += Text;
  }

  template <typename T>
    requires(!Leaf<T>)
  void write(const T &Whole) {
    if constexpr (Container<T>)
      write(size_t(Whole.size()));
    else if constexpr (requires { Whole.index(); })
      write(Whole.index());
    else if constexpr (!Struct<T>)
      write(Whole.has_value());
    forEachPart(Whole, [&](const auto &Part) { write(Part); });
  }

  /// An expression stands where it is first used, and has a number from then
  /// on. So those that nothing uses are left out.
  void write(const Pools &) {}
  void write(const Expr *E) {
    const auto [Entry, IsNew] = Numbers.try_emplace(E, Numbers.size());
    write(Entry->second);
    if (IsNew)
      write(*E);
  }

private:
  void append(uint64_t Value) {
    std::array<uint8_t, 10> Encoded{};
    const unsigned Size = llvm::encodeULEB128(Value, Encoded.data());
    Bytes.append(Encoded.begin(), Encoded.begin() + Size);
  }

  std::string &Bytes;
  llvm::DenseMap<const Expr *, size_t> Numbers{{nullptr, 0}};
};

class Reader {
public:
  Reader(llvm::StringRef Bytes, llvm::StringRef Root)
      : Rest(Bytes), Root(Root) {
    OldRoot = text();
  }

  bool isAtEnd() const { return !HasFailed && Rest.empty(); }

  void read(unsigned &Value) { Value = unsigned(number()) - 1; }
  template <typename T> void read(IdOf<T> &Id) { Id = unsigned(number()) - 1; }
  template <Number T> void read(T &Value) { Value = T(number()); }

  /// Keys and the names of unnamed types hold places, as in "(lambda at
  /// F:1:2)".
  void read(std::string &Text) {
    Text = text();
    if (Root == OldRoot)
      return;
    llvm::SmallVector<llvm::StringRef> Parts;
    llvm::StringRef(Text).split(Parts, (" at " + OldRoot + "/").str());
    Text = llvm::join(Parts, (" at " + Root + "/").str());
  }

  void read(SourceFile &File) {
    auto &[Path, Text] = File;
    llvm::StringRef Stored = text();
    Path = Stored.consume_front((OldRoot + "/").str())
               ? (Root + "/" + Stored).str()
               : Stored.str();
    Text = text();
  }

  void read(Struct auto &Whole) {
    forEachPart(Whole, [&](auto &Member) { read(Member); });
  }

  template <Container T> void read(T &Items) {
    const size_t Count = below(Rest.size());
    if constexpr (requires { Items.resize(Count); }) {
      Items.resize(Count);
      for (auto &Each : Items)
        read(Each);
    } else {
      for (size_t Index = 0; Index < Count; ++Index) {
        typename Item<typename T::value_type>::type Each{};
        read(Each);
        Items.insert(std::move(Each));
      }
    }
  }

  template <typename T> void read(std::optional<T> &Value) {
    Value.reset();
    if (number() != 0)
      read(Value.emplace());
  }

  template <typename... Ts> void read(std::variant<Ts...> &Choice) {
    size_t Index = below(sizeof...(Ts));
    ((Index-- == 0 ? read(Choice.template emplace<Ts>()) : void()), ...);
  }

  void read(Pools &Owner) { Owner.push_back(std::move(NewPool)); }
  void read(const Expr *&E) {
    const size_t Index = below(Exprs.size() + 1);
    if (Index == Exprs.size()) {
      Expr &New = Pool.nodes().emplace_back();
      Exprs.push_back(&New);
      read(New);
    }
    E = Exprs[Index];
  }

private:
  /// Gives 0 from the first failure on, which ends every list.
  uint64_t number() {
    const char *Problem = nullptr;
    unsigned Length = 0;
    // On a longer one, LLVM shifts by more than 64 bits.
    constexpr size_t MaxBytes = 10;
    const uint64_t Value =
        llvm::decodeULEB128(Rest.bytes_begin(), &Length,
                            Rest.take_front(MaxBytes).bytes_end(), &Problem);
    Rest = Rest.substr(Length);
    HasFailed |= Problem != nullptr;
    return HasFailed ? 0 : Value;
  }

  size_t below(size_t Limit) {
    const uint64_t Value = number();
    HasFailed |= Value >= Limit;
    return HasFailed ? 0 : Value;
  }

  llvm::StringRef text() {
    const size_t Length = below(Rest.size());
    const llvm::StringRef Text = Rest.take_front(Length);
    Rest = Rest.substr(Length);
    return Text;
  }

  llvm::StringRef Rest;
  llvm::StringRef Root;
  llvm::StringRef OldRoot;
  /// The Program that is read takes it over.
  std::unique_ptr<ExprPool> NewPool = std::make_unique<ExprPool>();
  ExprPool &Pool = *NewPool;
  std::vector<const Expr *> Exprs{nullptr};
  bool HasFailed = false;
};

} // namespace bytes

/// Only the same build of this program can read the bytes. Root is the folder
/// of the project. Value may hold one Program at most.
std::string serialize(const auto &Value, llvm::StringRef Root = "") {
  std::string Bytes;
  bytes::Writer Out(Bytes);
  Out.write(Root.rtrim('/').str());
  Out.write(Value);
  return Bytes;
}

/// If the project has moved to another Root, so do the paths in a Program.
/// Gives nothing if Bytes end too soon or too late.
template <typename T = Program>
std::optional<T> deserialize(llvm::StringRef Bytes, llvm::StringRef Root = "") {
  T Value;
  bytes::Reader In(Bytes, Root.rtrim('/'));
  In.read(Value);
  if (!In.isAtEnd())
    return std::nullopt;
  return Value;
}

} // namespace memshift

#endif // MEMSHIFT_MODEL_SERIALIZE_H
