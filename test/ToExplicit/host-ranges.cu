// The host asks for just the columns, members and prefixes that it uses, and a
// loop through an accessor has one need before it.
//
// RUN: %compare %s | FileCheck %s

#include "Scenarios.h"

#include <algorithm>
#include <numeric>
#include <vector>

// A grid has 32768 bytes. The limits allow for it to come down once.
constexpr int W = 128, H = 64, CELLS = W * H, STEPS = 4;

__global__ void stir(int *p, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x)
    p[i] = (p[i] * 3 + i) % 1009;
}

#define STEP(p)                                                                \
  stir<<<1, 2>>>(p, CELLS);                                                    \
  cudaDeviceSynchronize()

void digest(const int *p) {
  unsigned sum = 0;
  for (int i = 0; i < CELLS; ++i)
    sum = sum * 31 + p[i];
  printf("%u\n", sum);
}

// CHECK-LABEL: == default
// CHECK-LABEL: void edgeColumns
// CHECK-DAG:   hostWriteRows(g, 0, 1, w * sizeof *g, h);
// CHECK-DAG:   hostOverwriteRows(g, w - 1, 1, w * sizeof *g, h);
void edgeColumns() {
  int *g, w = opaque(W), h = opaque(H);
  cudaMallocManaged(&g, w * h * sizeof *g); // @tracked
  for (int t = 0; t < STEPS; ++t) {
    STEP(g);
    for (int y = 0; y < h; ++y) {
      int *row = g + y * w;
      row[0] += t;
      row[w - 1] = y;
    }
  }
  digest(g);
}

int cell(int x, int y, int w) { return y * w + x; }

void stamp(int *g, int w, int left, int top, int side) {
  for (int y = top; y < top + side; ++y)
    for (int x = left; x < left + side; ++x)
      g[cell(x, y, w)] ^= x + y;
}

void rectangle() {
  int *g;
  cudaMallocManaged(&g, CELLS * sizeof *g);
  for (int t = 0; t < STEPS; ++t) {
    STEP(g);
    stamp(g, W, 3 * t, t, opaque(8));
  }
  digest(g);
}

void otherLoops() {
  int *g, w = opaque(W);
  cudaMallocManaged(&g, CELLS * sizeof *g);
  for (int t = 0; t < STEPS; ++t) {
    STEP(g);
    for (int i = 5; i < CELLS; i += w)
      g[i] = t;
    for (int y = H - 1; y >= 0; --y)
      g[y * w + 9] += y;
    for (int y = 0; y < H; ++y)
      g[(H - 1 - y) * w + 20] -= y;
  }
  digest(g);
}

struct Window {
  int *first;
  int length;
  int *begin() const { return first; }
  int *end() const { return first + length; }
};

void steppedPointers() {
  int *g, w = opaque(W), sum = 0;
  cudaMallocManaged(&g, CELLS * sizeof *g);
  for (int t = 0; t < STEPS; ++t) {
    STEP(g);
    for (int *p = g + 3; p < g + CELLS; p += w)
      *p = t;
    for (int *p = g; p != g + 2; ++p)
      p[1] += *p;
    const Window read{g + 50, 10}, written{g + 70, t};
    for (int x : read)
      sum += x;
    for (int &x : written)
      x = sum;
  }
  digest(g);
}

// CHECK-LABEL: void pointerToRows
// CHECK:       hostOverwriteRows(rows[1], 7, 1, sizeof *rows, H - 2);
void pointerToRows() {
  int (*rows)[W];
  cudaMallocManaged(&rows, H * sizeof *rows);
  for (int t = 0; t < STEPS; ++t) {
    STEP(rows[0]);
    for (int y = 1; y < H - 1; ++y)
      rows[y][7] = t;
  }
  digest(rows[0]);
}

void rowsThatAreSkipped() {
  int *g, w = opaque(W);
  cudaMallocManaged(&g, CELLS * sizeof *g);
  for (int t = 0; t < STEPS; ++t) {
    STEP(g);
    for (int y = -2; y < H + 2; ++y)
      if (y >= 0 && y < H && y % 3)
        g[y * w + 1] = 0;
    STEP(g);
    for (int y = 0; y < H; ++y) {
      if (y == 40)
        break;
      g[y * w] = 0;
    }
    STEP(g);
    for (int y = 0; y < H; y += 2)
      g[y * w + 2] = 0;
    STEP(g);
    for (int y = 0; y < H; ++y)
      for (int x = 0; x < t - 2; ++x)
        g[y * w + x] = 1;
  }
  digest(g);
}

void oddStrides() {
  int *g;
  cudaMallocManaged(&g, CELLS * sizeof *g);
  for (int stride : {0, 1, -1, 2, W, -W}) {
    STEP(g);
    for (int y = 0; y < 30; ++y)
      g[CELLS / 2 + y * stride] = y;
    STEP(g);
    const unsigned wrapping = stride;
    for (unsigned y = 0; y < 30; ++y)
      g[CELLS / 2 + y * wrapping] += y;
    STEP(g);
    for (unsigned i = CELLS / 2; i < (stride ? CELLS : 0); i += wrapping)
      g[i] = 3;
  }
  digest(g);
}

void boundsThatWrap() {
  int *g, w = opaque(W), minusOne = opaque(-1);
  cudaMallocManaged(&g, CELLS * sizeof *g);
  const size_t first = opaque(0);
  STEP(g);
  for (size_t y = 5; y > first - 1; --y)
    g[y * w] = 0;
  STEP(g);
  for (unsigned y = 50; y > minusOne; --y)
    g[y + 1] = 0;
  STEP(g);
  for (unsigned i = minusOne; i < CELLS; i += w)
    g[i + 4] = 0;
  digest(g);
}

struct Table {
  int hits;
  int cells[H][W];
  int tail[W];
};

__global__ void tally(Table *t) {
  t->hits += 1 + t->tail[0] % 2;
  for (int i = 0; i < CELLS; ++i)
    t->cells[i / W][i % W] += t->tail[i % W] + t->hits;
}

void clear(int (&row)[W], int n) {
  for (int x = 0; x < n; ++x)
    row[x] = 0;
}

// CHECK-LABEL: void membersOfALargeRecord
// CHECK:       hostWrite(&t->hits, 1) += 1;
// CHECK:       hostRead(&t->hits, 1);
// CHECK:       hostWrite(t->tail, t->hits);
// CHECK:       hostWriteRows(t->cells[0], 2, 1, sizeof *t->cells, H);
void membersOfALargeRecord() {
  Table *t;
  cudaMallocManaged(&t, sizeof *t); // @tracked
  for (int step = 0; step < STEPS; ++step) {
    tally<<<1, 1>>>(t);
    cudaDeviceSynchronize();
    t->hits += 1;
    tally<<<1, 1>>>(t);
    cudaDeviceSynchronize();
    for (int i = 0; i < t->hits; ++i)
      t->tail[i] += i + 1;
    for (int y = 0; y < H; ++y)
      t->cells[y][2] += y;
    clear(t->cells[step], 5);
    (*t->cells)[3] += 1;
  }
  digest(t->cells[0]);
}

__global__ void push(int *queue, int *count) {
  queue[atomicAdd(count, 1)] = *count * 7;
}

// CHECK-LABEL: void boundInABuffer
// CHECK:       hostRead(count);
// CHECK-NEXT:  hostRead(queue, *count);
void boundInABuffer() {
  int *queue, *count, sum = 0;
  cudaMallocManaged(&queue, CELLS * sizeof *queue);
  cudaMallocManaged(&count, sizeof *count);
  for (int t = 0; t < STEPS; ++t) {
    push<<<1, 1>>>(queue, count);
    cudaDeviceSynchronize();
    for (int i = 0; i < *count; ++i)
      sum += queue[i];
  }
  printf("%d\n", sum);
}

struct List {
  int *items;
  int count;
};

__global__ void append(List *list) { list->items[list->count++] = 4; }

void boundBesideThePointer() {
  List *list;
  cudaMallocManaged(&list, sizeof *list);
  cudaMallocManaged(&list->items, CELLS * sizeof(int));
  int sum = 0;
  for (int t = 0; t < STEPS; ++t) {
    append<<<1, 1>>>(list);
    cudaDeviceSynchronize();
    for (int i = 0; i < list->count; ++i)
      sum += list->items[i]++;
  }
  printf("%d\n", sum);
}

__global__ void grow(int *count) { *count += *count < 40; }

int drain(const int *queue, int *count) {
  grow<<<1, 1>>>(count);
  cudaDeviceSynchronize();
  int sum = 0;
  for (int i = 0; i < *count; ++i)
    sum += queue[i];
  return sum;
}

void boundThatChanges() {
  int *queue, *count, sum = 0;
  cudaMallocManaged(&queue, CELLS * sizeof *queue);
  cudaMallocManaged(&count, sizeof *count);
  for (int t = 0; t < STEPS; ++t) {
    STEP(queue);
    *count = 2;
    sum += drain(queue, count);
    STEP(queue);
    for (int i = 0; i < *count; ++i) {
      sum += queue[i];
      grow<<<1, 1>>>(count);
      cudaDeviceSynchronize();
    }
    STEP(queue);
    int *alias = count;
    for (int i = 0; i < *count; ++i) {
      sum += queue[i];
      *alias = 50;
    }
  }
  printf("%d\n", sum);
}

// CHECK-LABEL: void algorithms
// CHECK:       hostRead(g, 16);
// CHECK:       hostOverwrite(g, 100, t);
void algorithms() {
  int *g, sum = 0;
  cudaMallocManaged(&g, CELLS * sizeof *g); // @tracked
  for (int t = 0; t < STEPS; ++t) {
    STEP(g);
    sum += std::accumulate(g, g + 16, 0);
    std::fill_n(g + 100, t, sum);
    std::sort(g + 200, g + 240,
              [](const int &a, const int &b) { return a > b; });
    std::copy(g + 300, g + 310, g + 400);
    std::transform(g + 500, g + 520, g + 500, [](int x) { return x / 2; });
    std::vector<int> kept(g + 700, g + 710);
    kept.insert(kept.end(), g + 720, g + 730);
    std::copy(g + 740, g + 745, kept.begin());
    sum += std::accumulate(kept.begin(), kept.end(), 0);
    std::copy_if(g, g + 16, g + 600, [](int x) { return x % 2; });
  }
  digest(g);
}

void algorithmsThatGoFurther() {
  int *g, sum = 0;
  cudaMallocManaged(&g, CELLS * sizeof *g);
  for (int t = 0; t < STEPS; ++t) {
    STEP(g);
    std::for_each(g, g + 4, [&](const int &x) { sum += (&x)[1000]; });
    STEP(g);
    std::generate(g, g + 4, [&] { return g[2] + g[2000]; });
    STEP(g);
    std::transform(g, g + 4, g + 8,
                   [](const int &x) -> const int & { return (&x)[3000]; });
    STEP(g);
    const char *bytes = reinterpret_cast<char *>(g);
    std::copy(bytes, bytes + 40, g + 4000);
    STEP(g);
    std::fill(g, g + 4, g[5000]);
  }
  printf("%d\n", sum);
  digest(g);
}

// CHECK-LABEL: class Field
// CHECK:       &operator[](int i) { return cells[i]; }
// CHECK:       int at(int x, int y) const { return cells[y * w + x]; }
// CHECK:       const decltype(cells) &memshift_cells() const { return cells; }
class Field {
public:
  Field(int w, int h) : w(w), n(w * h) {
    cudaMallocManaged(&cells, n * sizeof *cells);
  }
  int size() const { return n; }
  int &operator[](int i) { return cells[i]; }
  int at(int x, int y) const { return cells[y * w + x]; }
  void step() { STEP(cells); }

private:
  int *cells;
  int w, n;
};

// CHECK-LABEL: void accessors
// CHECK:       hostOverwrite(f.memshift_cells(), f.size());
// CHECK-NEXT:  for (
// CHECK-NEXT:  f[i] = i + t;
// CHECK:       hostReadRows(f.memshift_cells(), 3, 1, f.memshift_w() * sizeof
void accessors() {
  Field f(W, H);
  int sum = 0;
  for (int t = 0; t < STEPS; ++t) {
    for (int i = 0; i < f.size(); ++i)
      f[i] = i + t;
    f.step();
    for (int y = 0; y < H; ++y)
      sum += f.at(3, y);
  }
  printf("%d\n", sum);
}

template <class T> class Store {
public:
  explicit Store(int n) : n(n) { cudaMallocManaged(&items, n * sizeof(T)); }
  T *data() const { return items; }
  int size() const { return n; }
  T &operator[](int i) { return items[i]; }

private:
  T *items;
  int n;
};

struct Halved : Store<int> {
  using Store::Store;
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  int size() const { return 1; }
  int length() const { return Store::size(); }
};

void gettersThatMislead() {
  Halved s(CELLS);
  for (int t = 0; t < STEPS; ++t) {
    STEP(s.data());
    for (int i = 0; i < s.length(); ++i)
      s[i] += t;
  }
  digest(s.data());
}

int main(int argc, char **argv) {
  SCENARIO(edgeColumns);     // at most 36000 bytes, 20 copies
  SCENARIO(rectangle);       // at most 36000 bytes, 20 copies
  SCENARIO(otherLoops);      // at most 38000 bytes, 30 copies
  SCENARIO(steppedPointers); // at most 35000 bytes
  SCENARIO(pointerToRows);   // at most 34000 bytes, 10 copies
  SCENARIO(rowsThatAreSkipped);
  SCENARIO(oddStrides);
  SCENARIO(boundsThatWrap);
  SCENARIO(membersOfALargeRecord); // at most 42000 bytes
  SCENARIO(boundInABuffer);        // at most 100 bytes
  SCENARIO(boundBesideThePointer); // at most 300 bytes
  SCENARIO(boundThatChanges);
  SCENARIO(algorithms); // at most 38000 bytes
  SCENARIO(algorithmsThatGoFurther);
  SCENARIO(accessors); // at most 133000 bytes, 8 copies
  SCENARIO(gettersThatMislead);
}
