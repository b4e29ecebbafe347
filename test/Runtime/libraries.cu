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
// No symbol can be bound to that of another release or vendor.
//
// RUN: %{cxx} -DLIBRARY -shared -fPIC -o visible.so
// RUN: llvm-readelf --dyn-syms visible.so | grep -i memshift | grep -v visible.so > symbols
// RUN: grep 'memshift_v[0-9]*_hip' symbols
// RUN: not grep -v 'memshift_v[0-9]*_hip\|PROTECTED' symbols
//
// With the library, a file reads and holds none of the slow paths.
//
// RUN: %{cxx} -DLIBRARY -DMEMSHIFT_HIP_LIBRARY -include memshift/prefetch.h -include memshift/system.h -MD -c -o thin.o
// RUN: not grep 'Globals.h\|Vendor.h' thin.d
// RUN: llvm-nm -u thin.o | grep mirrorOf
//
// A runtime whose records may differ is not joined.
//
// RUN: cp -r %runtime_include other && sed -i 's/define MEMSHIFT_VERSION /&9/' other/memshift/detail/Version.h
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
