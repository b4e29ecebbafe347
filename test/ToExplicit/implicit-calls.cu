// The language makes calls that the source does not show, some of them many
// times for one statement.
//
// RUN: %compare --spellings=default,tracked %s -- -std=c++17

#include "Scenarios.h"

static void advance(int *values) {
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
}

static int *constructed;
struct Element {
  Element() {
    printf("%d\n", constructed[5]);
    advance(constructed);
  }
};

void arrayOfObjects() {
  cudaMallocManaged(&constructed, BYTES);
  ramp(constructed, N);
  [[maybe_unused]] Element elements[3];
  show(constructed, N);
}

static int *filled;
static int readAndAdvance() {
  const int old = filled[5];
  advance(filled);
  return old;
}

void arrayFiller() {
  struct Sample {
    int value = readAndAdvance();
  };
  cudaMallocManaged(&filled, BYTES);
  ramp(filled, N);
  const Sample samples[4] = {};
  printf("%d\n", samples[3].value);
}

static int *cleared;
struct Clear {
  Clear() {
    for (int i = 0; i < N; ++i)
      cleared[i] = 0;
  }
};

void emptyArray() {
  cudaMallocManaged(&cleared, BYTES);
  advance(cleared);
  delete[] new Clear[opaque(0)];
  show(cleared, N);
}

struct Step {
  int *values;
  ~Step() { advance(values); }
};

void temporaryOfAnEarlierDeclarator() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  const int isSet = Step{a}.values ? 1 : 0, later = a[5];
  printf("%d %d\n", isSet, later);
}

void localOfAStatementExpression() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  const int one = ({
    Step step{a};
    1;
  });
  show(a, N - one);
}

static int *guarded;
static int advanceAndThrow() {
  advance(guarded);
  if (N > 0)
    throw 1;
  return guarded[0];
}

void handlerOfAConstructor() {
  struct Guarded {
    int value;
    Guarded() try : value(advanceAndThrow()) {
    } catch (int) {
      show(guarded, N);
    }
  };
  cudaMallocManaged(&guarded, BYTES);
  ramp(guarded, N);
  try {
    [[maybe_unused]] Guarded object;
  } catch (int) {
  }
}

static int *generic;

void genericLambdaAsAPointer() {
  cudaMallocManaged(&generic, BYTES);
  void (*step)(int) = [](auto i) {
    generic[i] += 1;
    bump<<<1, N>>>(generic);
    cudaDeviceSynchronize();
  };
  step(3);
  show(generic, N);
}

void pseudoDestructor() {
  using Item = int;
  int *a;
  cudaMallocManaged(&a, BYTES);
  advance(a);
  for (int i = 0; i < N; ++i) {
    a[i] = 1;
    a[i++].~Item();
  }
  show(a, N);
}

struct Refusing {
  Refusing() {
    if (opaque(1))
      throw 1;
  }
  static void *operator new(size_t bytes, int *) { return malloc(bytes); }
  static void operator delete(void *memory, int *values) {
    show(values, N);
    free(memory);
  }
};

void placementDelete() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  advance(a);
  try {
    new (a) Refusing;
  } catch (int) {
  }
}

int main(int argc, char **argv) {
  SCENARIO(arrayOfObjects);
  SCENARIO(arrayFiller);
  SCENARIO(emptyArray);
  SCENARIO(temporaryOfAnEarlierDeclarator);
  SCENARIO(localOfAStatementExpression);
  SCENARIO(handlerOfAConstructor);
  SCENARIO(genericLambdaAsAPointer);
  SCENARIO(pseudoDestructor);
  SCENARIO(placementDelete);
}
