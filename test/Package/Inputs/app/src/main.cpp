#include "scale.h"
#include <stdio.h>

int main() {
  int *values = makeValues();
  for (int i = 0; i < COUNT; ++i)
    values[i] = i;
  scale(values);
  printf("result %d at %s:%d\n", values[3], __FILE__, __LINE__);
  cudaFree(values);
}
