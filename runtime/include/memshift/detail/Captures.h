//===- Captures.h - The pointers in a lambda --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A closure's members have no names that a marker could list. So each capture
// is given a type whose copy constructor says where it is, and a deep argument
// listens while it copies the closure.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_CAPTURES_H
#define MEMSHIFT_DETAIL_CAPTURES_H

#include "Entries.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

struct CopiedCapture {
  Range Place;
  /// Of each element, if the capture is an array.
  const Layout *Shape;
  Work Kind;
};

/// Lists the captures that this thread copies, until it is stopped.
class CaptureLog {
public:
  CaptureLog() : Outer(current()) { current() = this; }
  ~CaptureLog() { stop(); }
  CaptureLog(const CaptureLog &) = delete;
  CaptureLog &operator=(const CaptureLog &) = delete;

  MEMSHIFT_VISIBLE static CaptureLog *&current() {
    static thread_local CaptureLog *Innermost;
    return Innermost;
  }
  void stop() const { current() = Outer; }

  LocalArray<CopiedCapture> Copies;

private:
  CaptureLog *Outer;
};

template <class Object, Work Kind> struct CaptureHook {
  MEMSHIFT_HOST_DEVICE CaptureHook(const CaptureHook &) {
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
    if (CaptureLog *Log = CaptureLog::current())
      Log->Copies.append(CopiedCapture{
          Range{addressOf(this), addressOf(this) + sizeof(Object)},
          layoutOf<typename Bare<Object>::Type>(), Kind});
#endif
  }
};

/// It has the layout of an Object. A lambda copies it straight from the
/// program's variable, so no constructor runs that did not run before.
template <class Object, Work Kind>
struct MEMSHIFT_MAY_ALIAS Captured : CaptureHook<Object, Kind> {
  Object Held;
};

template <Work Kind, class Object>
Captured<Object, Kind> &asCaptured(Object &Value) {
  static_assert(sizeof(Captured<Object, Kind>) == sizeof(Object),
                "the empty base must take no room");
  return *static_cast<Captured<Object, Kind> *>(placeOf(Value));
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_CAPTURES_H
