// Modules share one registry, though the dynamic linker keeps their symbols
// apart: by a version script, and by dlopen with no -rdynamic.
//
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: echo '{ global: make; locate; local: *; };' > exports
// DEFINE: %{cxx} = clang++ -xc++ -D__HIP_PLATFORM_AMD__ -I %runtime_include %s
// DEFINE: %{library} = %{cxx} -DLIBRARY -O1 -shared -fPIC -Wl,--version-script=exports,--gc-sections,-z,lazy
// RUN: %{library} -o first.so && cp first.so second.so
// RUN: %{cxx} -o program
// RUN: ./program ./first.so ./second.so | FileCheck %s
// CHECK: second finds it: 1
// CHECK: after the first has gone: 1
//
// A runtime whose records may differ is not joined.
//
// RUN: cp -r %runtime_include other && sed -i 's/define MEMSHIFT_NOTE_VERSION /&9/' other/memshift/detail/Slots.h
// RUN: %{library} -iquote other -o other.so
// RUN: not --crash ./program ./first.so ./other.so 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: memshift: cannot share buffers between libraries: they have runtimes of different releases or vendors

#ifdef LIBRARY

#include "memshift/runtime.h"

// A mirror needs no device.
extern "C" void *make() {
  static int Variable;
  return &memshift::mirror(Variable);
}

extern "C" int locate(void *Pointer) { return memshiftIsTracked(Pointer); }

#else

#include <cstdio>
#include <dlfcn.h>

template <class Function>
static Function *find(void *Library, const char *Name) {
  return reinterpret_cast<Function *>(dlsym(Library, Name));
}

int main(int, char **Argv) {
  void *First = dlopen(Argv[1], RTLD_LAZY);
  void *Second = dlopen(Argv[2], RTLD_LAZY);
  void *Buffer = find<void *()>(First, "make")();
  const auto Locate = find<int(void *)>(Second, "locate");
  std::printf("second finds it: %d\n", Locate(Buffer));
  dlclose(First);
  First = dlopen(Argv[1], RTLD_LAZY);
  std::printf("after the first has gone: %d\n",
              find<int(void *)>(First, "locate")(Buffer));
}

#endif
