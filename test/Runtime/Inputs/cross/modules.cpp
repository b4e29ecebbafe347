// Passes a buffer between three builds of module.cpp, which the arguments name.
// The third is HOST_ONLY. With a fourth argument, the program reads stale
// bytes.

#include <cstdio>

#ifdef _WIN32
#include <windows.h>
static HMODULE load(const char *Path) { return LoadLibraryA(Path); }
static void unload(HMODULE Library) { FreeLibrary(Library); }
#define FIND(Library, Name)                                                    \
  reinterpret_cast<void *>(GetProcAddress(Library, Name))
#else
#include <dlfcn.h>
static void *load(const char *Path) { return dlopen(Path, RTLD_LAZY); }
static void unload(void *Library) { dlclose(Library); }
#define FIND dlsym
#endif

#define CALL(Library, Name, Type) reinterpret_cast<Type>(FIND(Library, Name))

int main(int Argc, char **Argv) {
  auto *First = load(Argv[1]);
  auto *Second = load(Argv[2]);
  auto *Host = load(Argv[3]);
  const auto Add = CALL(Second, "addOnDevice", void (*)(int *));
  int *Values = CALL(First, "make", int *(*)())();
  Add(Values);
  if (Argc > 4)
    return Values[1];
  std::printf("%d", CALL(Host, "readOnHost", int (*)(int *))(Values));
  std::printf(" %d", CALL(First, "useTheRest", int (*)())());
  unload(First);
  Add(Values);
  std::printf(" %d\n", CALL(Second, "readOnHost", int (*)(int *))(Values));
  CALL(Second, "dispose", void (*)(int *))(Values);
}
