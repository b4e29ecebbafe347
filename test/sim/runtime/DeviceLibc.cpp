//===- DeviceLibc.cpp - printf, assert and the heap in kernels ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Kernels.h"
#include "Memory.h"

#include <cstdio>
#include <cstring>
#include <string>

namespace memshift::sim {

static std::string readString(const char *Pointer) {
  std::string Text;
  while (char Next = deviceObject(Pointer++))
    Text += Next;
  return Text;
}

template <typename T> static T nextArgument(const char *&Cursor) {
  Cursor += -reinterpret_cast<std::uintptr_t>(Cursor) % sizeof(T);
  T Value = deviceObject(reinterpret_cast<const T *>(Cursor));
  Cursor += sizeof(T);
  return Value;
}

static void printConversion(std::string Spec, const char *&Arguments) {
  for (std::size_t Star = 0; (Star = Spec.find('*')) != std::string::npos;)
    Spec.replace(Star, 1, std::to_string(nextArgument<int>(Arguments)));
  const char *Format = Spec.c_str();
  if (Spec.back() == '%') {
    std::putchar('%');
  } else if (Spec.back() == 's') {
    const auto *Text = nextArgument<const char *>(Arguments);
    std::printf(Format, Text ? readString(Text).c_str() : "(null)");
  } else if (std::strchr("aAeEfFgG", Spec.back())) {
    std::printf(Format, nextArgument<double>(Arguments));
  } else if (Spec.find_first_of("lzjtp") != std::string::npos) {
    std::printf(Format, nextArgument<long>(Arguments));
  } else {
    std::printf(Format, nextArgument<int>(Arguments));
  }
}

/// The arguments lie side by side, each aligned to its size.
SIM_DEVICE(int, vprintf, (const char *Pointer, const char *Arguments)) {
  std::string Format = readString(Pointer);
  int Conversions = 0;
  for (std::size_t At = 0; At < Format.size(); ++At) {
    std::size_t End = Format[At] == '%'
                          ? Format.find_first_of("%aAcdeEfFgGiopsuxX", At + 1)
                          : std::string::npos;
    if (End == std::string::npos) {
      std::putchar(Format[At]);
      continue;
    }
    printConversion(Format.substr(At, End - At + 1), Arguments);
    Conversions += Format[End] != '%';
    At = End;
  }
  return Conversions;
}

SIM_DEVICE(void, assertfail,
           (const char *Condition, const char *File, unsigned Line)) {
  fatal("%s:%u: assertion `%s` failed in kernel '%s'", readString(File).c_str(),
        Line, readString(Condition).c_str(), runningKernel());
}

// HIP's assert sends these a format, the file, the line, the function and the
// condition, and then traps.
SIM_DEVICE(long, ockl_fprintf_stderr_begin, ()) { return 0; }
SIM_DEVICE(long, ockl_fprintf_append_string_n,
           (long Position, const char *Text, long, int IsLast)) {
  if (Position)
    std::fprintf(stderr, IsLast ? "assertion `%s` failed\n" : "%s:",
                 readString(Text).c_str());
  return Position + 1;
}
SIM_DEVICE(long, ockl_fprintf_append_args, (long Position, int, long Line)) {
  std::fprintf(stderr, "%ld:", Line);
  return Position + 1;
}

SIM_DEVICE(void *, malloc, (std::size_t Bytes)) {
  Region *R = allocate(RegionKind::Device, Bytes ? Bytes : 1, runningDevice());
  return R ? R->Begin : nullptr;
}

SIM_DEVICE(void, free, (void *Pointer)) {
  if (!Pointer)
    return;
  Region *R = findRegion(Pointer);
  if (!R || R->Begin != Pointer || R->Kind != RegionKind::Device || R->Name)
    fatal("kernel '%s' freed %p, which it cannot have allocated",
          runningKernel(), Pointer);
  release(*R);
}

} // namespace memshift::sim
