//===- Arguments.h - Structured kernel arguments ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_ARGUMENTS_H
#define MEMSHIFT_DETAIL_ARGUMENTS_H

#include "Captures.h"
#include "Temporaries.h"

MEMSHIFT_BEGIN_NAMESPACE

/// In place of a stream: some stream of the current device.
enum AnyStream { anyStream = 1 }; // NOLINT(readability-identifier-naming)

namespace detail {

template <size_t Slots> struct ArgumentArray {
  /// One more, because a kernel may take none.
  void *Addresses[Slots + 1];

  operator void **() { return Addresses; }
};

template <size_t Slots> struct WrittenBuffers {
  const volatile void *Pointers[Slots + 1];
};

template <size_t Slots> struct BufferNames {
  /// The last is 0.
  uint64_t Hashes[Slots + 1];
};

template <class Left, class Right> struct Same {
  static constexpr bool Holds = false;
};
template <class Type> struct Same<Type, Type> {
  static constexpr bool Holds = true;
};

Stream takeStream(Stream);

/// A stream, anyStream or ahead(stream), as a parameter.
class StreamChoice {
public:
  StreamChoice(Stream Queue = nullptr) : When{Queue, false} {}
  StreamChoice(AnyStream) : When{unknownStream(), true} {}
  StreamChoice(Order Given) : When(Given) {}
  /// For a class that converts to a stream.
  template <class Wrapper, class = decltype(takeStream(someValue<Wrapper &>()))>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload)
  StreamChoice(Wrapper &&Queue) : When{Queue, false} {}

  /// Zero is what stream 0 means to the caller.
  Order resolve(Stream Zero) const {
    return Order{When.Queue ? When.Queue : Zero, When.IsAhead};
  }
  /// For a use that is taken to be in its launch's full expression.
  Stream streamFor(Stream Zero) const {
    return When.IsAhead ? unknownStream() : resolve(Zero).Queue;
  }

private:
  Order When;
};

/// The type of the parameter that a kernel would deduce from Argument.
template <class Argument>
using Passed = decltype(decayed(someValue<Argument>()));

/// Readies all that the pointers in an object lead to, and translates them.
MEMSHIFT_ENTRY void prepareObject(void *Object, const Layout *Shape, Work Kind,
                                  Depth Extent, Order When, ArgumentUse &Use);

/// The same for those of the Copies that are part of the object at Whole.
MEMSHIFT_ENTRY void prepareCaptures(const Array<CopiedCapture> &Copies,
                                    Range Whole, Work Kind, Depth Extent,
                                    Order When, ArgumentUse &Use);

/// The copy is made as the launch would have made it, from host addresses, and
/// becomes the kernel's parameter.
template <class Argument>
Passed<Argument> passDeep(Argument &&Value, Work Kind, Depth Extent, Order When,
                          ArgumentUse &Use) {
  using Object = Passed<Argument>;
  CaptureLog Log;
  Object Translated(static_cast<Argument &&>(Value));
  Log.stop();
  const uintptr_t Start = addressOf(placeOf(Translated));
  // NOLINTNEXTLINE(bugprone-sizeof-expression)
  prepareCaptures(Log.Copies, Range{Start, Start + sizeof(Object)}, Kind,
                  Extent, When, Use);
  prepareObject(placeOf(Translated), layoutOf<typename Bare<Object>::Type>(),
                Kind, Extent, When, Use);
  return Translated;
}

template <class Argument, size_t Slots>
Passed<Argument> passWriting(Argument &&Value,
                             const WrittenBuffers<Slots> &Written, Order When,
                             ArgumentUse &Use) {
  for (const volatile void *Pointer : Written.Pointers)
    if (Pointer)
      Use.prepare(flatNeed(Pointer, Work::Writing), When);
  return passDeep(static_cast<Argument &&>(Value), Work::Reading, Depth::Deep,
                  When, Use);
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_ARGUMENTS_H
