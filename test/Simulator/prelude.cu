// The precompiled prelude gives way to flags that would change it.
//
// RUN: rm -rf %t && mkdir -p %t/own
// RUN: %sim %s -DANSWER=7 -o %t/plain && %t/plain | FileCheck %s
// CHECK: 7 usual
// RUN: %sim %s -DANSWER=8 -D_FILE_OFFSET_BITS=64 -o %t/large
// RUN: %t/large | FileCheck %s --check-prefix=LARGE
// LARGE: 8 large
// RUN: echo '#error hidden' > %t/own/stdio.h
// RUN: not %sim %s -DANSWER=7 -I %t/own -o %t/hidden 2>&1 \
// RUN:   | FileCheck %s --check-prefix=HIDDEN
// HIDDEN: error: hidden

#ifdef __USE_FILE_OFFSET64
#define OFFSETS "large"
#else
#define OFFSETS "usual"
#endif

int main() { printf("%d %s\n", ANSWER, OFFSETS); }
