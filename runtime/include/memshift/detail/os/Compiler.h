//===- Compiler.h - Attributes ----------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// What GCC and Clang spell in one way and MSVC in another.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_OS_COMPILER_H
#define MEMSHIFT_DETAIL_OS_COMPILER_H

#ifdef _MSC_VER
#define MEMSHIFT_NOINLINE __declspec(noinline)
#define MEMSHIFT_ALWAYS_INLINE __forceinline
#define MEMSHIFT_ALWAYS_EMIT __declspec(dllexport)
#else
#define MEMSHIFT_NOINLINE __attribute__((noinline))
#define MEMSHIFT_ALWAYS_INLINE __attribute__((__always_inline__)) inline
#define MEMSHIFT_ALWAYS_EMIT __attribute__((__used__))
#endif

#if defined(__GNUC__) || defined(__clang__)
#define MEMSHIFT_MAY_ALIAS __attribute__((__may_alias__))
#define MEMSHIFT_MAYBE_UNUSED __attribute__((__unused__))
#else
#define MEMSHIFT_MAY_ALIAS
#define MEMSHIFT_MAYBE_UNUSED
#endif

// Whether the dynamic linker may merge the copies that modules have of a
// function and its statics. That of Windows never does.
#ifdef _WIN32
#define MEMSHIFT_VISIBLE
#define MEMSHIFT_HIDDEN
#define MEMSHIFT_PROTECTED
#else
#define MEMSHIFT_VISIBLE __attribute__((__visibility__("default")))
#define MEMSHIFT_HIDDEN __attribute__((__visibility__("hidden")))
#define MEMSHIFT_PROTECTED __attribute__((__visibility__("protected")))
#endif

#endif // MEMSHIFT_DETAIL_OS_COMPILER_H
