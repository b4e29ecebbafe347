//===- Members.h - Takes any plain struct apart -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SUPPORT_MEMBERS_H
#define MEMSHIFT_SUPPORT_MEMBERS_H

#include <cstddef>
#include <utility>

namespace memshift {

/// Stands for the initializer of any member.
struct AnyInitializer {
  template <typename T> operator T() const;
};

/// The most initializers that T takes. A wrong count cannot go unseen, since
/// the binding below then does not compile.
template <typename T, typename... Given> constexpr size_t countMembers() {
  if constexpr (requires { std::tuple_size<T>::value; })
    return std::tuple_size_v<T>;
  else if constexpr (requires { T{Given()..., AnyInitializer()}; })
    return countMembers<T, Given..., AnyInitializer>();
  else
    return sizeof...(Given);
}

/// Takes an aggregate with no base class, a pair or a std::array.
template <typename T> void forEachMember(T &Whole, auto Visit) {
  constexpr size_t Count = countMembers<std::remove_const_t<T>>();
  static_assert(Count >= 1 && Count <= 32, "add a line below");
  auto VisitAll = [&](auto &...Members) { (Visit(Members), ...); };
  // Before C++26, a structured binding cannot be a pack.
#define EIGHT(N) N##0, N##1, N##2, N##3, N##4, N##5, N##6, N##7
#define BIND(COUNT, ...)                                                       \
  if constexpr (Count == (COUNT)) {                                            \
    auto &[__VA_ARGS__] = Whole;                                               \
    VisitAll(__VA_ARGS__);                                                     \
  }
  BIND(1, S)
  BIND(2, S, R)
  BIND(3, S, R, U)
  BIND(4, S, R, U, V)
  BIND(5, S, R, U, V, W)
  BIND(6, S, R, U, V, W, X)
  BIND(7, S, R, U, V, W, X, Y)
  BIND(8, EIGHT(A))
  BIND(9, EIGHT(A), S)
  BIND(10, EIGHT(A), S, R)
  BIND(11, EIGHT(A), S, R, U)
  BIND(12, EIGHT(A), S, R, U, V)
  BIND(13, EIGHT(A), S, R, U, V, W)
  BIND(14, EIGHT(A), S, R, U, V, W, X)
  BIND(15, EIGHT(A), S, R, U, V, W, X, Y)
  BIND(16, EIGHT(A), EIGHT(B))
  BIND(17, EIGHT(A), EIGHT(B), S)
  BIND(18, EIGHT(A), EIGHT(B), S, R)
  BIND(19, EIGHT(A), EIGHT(B), S, R, U)
  BIND(20, EIGHT(A), EIGHT(B), S, R, U, V)
  BIND(21, EIGHT(A), EIGHT(B), S, R, U, V, W)
  BIND(22, EIGHT(A), EIGHT(B), S, R, U, V, W, X)
  BIND(23, EIGHT(A), EIGHT(B), S, R, U, V, W, X, Y)
  BIND(24, EIGHT(A), EIGHT(B), EIGHT(C))
  BIND(25, EIGHT(A), EIGHT(B), EIGHT(C), S)
  BIND(26, EIGHT(A), EIGHT(B), EIGHT(C), S, R)
  BIND(27, EIGHT(A), EIGHT(B), EIGHT(C), S, R, U)
  BIND(28, EIGHT(A), EIGHT(B), EIGHT(C), S, R, U, V)
  BIND(29, EIGHT(A), EIGHT(B), EIGHT(C), S, R, U, V, W)
  BIND(30, EIGHT(A), EIGHT(B), EIGHT(C), S, R, U, V, W, X)
  BIND(31, EIGHT(A), EIGHT(B), EIGHT(C), S, R, U, V, W, X, Y)
  BIND(32, EIGHT(A), EIGHT(B), EIGHT(C), EIGHT(D))
#undef BIND
#undef EIGHT
}

} // namespace memshift

#endif // MEMSHIFT_SUPPORT_MEMBERS_H
