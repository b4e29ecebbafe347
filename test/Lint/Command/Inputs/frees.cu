#include <cstdlib>

void first() {
  int *a;
  cudaMallocManaged(&a, 4);
  free(a);
}

void second() {
  int *a;
  cudaMallocManaged(&a, 4);
  free(a);
}

int main() {
  first();
  second();
}
