// Linked into escapes.cu, but never shown to memshift.
#include <stdio.h>

extern int *exported;
static int *kept;

void unseenRead(const int *values) { printf("%d\n", *values); }
void unseenKeep(int *values) { kept = values; }
void unseenUseKept() { unseenRead(kept); }
void unseenCall(void (*function)()) { function(); }
void unseenHolder(void *holder) {
  unseenRead(holder ? *static_cast<int **>(holder) : exported);
}
