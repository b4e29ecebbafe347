// Buffers that hold the library's objects, or that the library reaches by
// pointers which no text can name.
//
// RUN: %compare --spellings=default %s | FileCheck %s

#include "Scenarios.h"
#include <algorithm>
#include <functional>
#include <list>
#include <map>
#include <new>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

template <typename T> struct Allocator {
  using value_type = T;
  Allocator() = default;
  template <typename U> Allocator(const Allocator<U> &) {}
  T *allocate(size_t count) {
    T *cells;
    cudaMallocManaged(&cells, count * sizeof(T)); // @tracked
    return cells;
  }
  void deallocate(T *cells, size_t) { cudaFree(cells); }
  bool operator==(const Allocator &) const { return true; }
  bool operator!=(const Allocator &) const { return false; }
};
using Vector = std::vector<int, Allocator<int>>;

static void advance(Vector &values) {
  bump<<<1, values.size()>>>(values.data());
  cudaDeviceSynchronize();
}

// CHECK:      memshift::hostWriteAll("cells");
// CHECK-NEXT: std::reverse(first, last);
void iteratorsInVariables() {
  Vector values(N, 2);
  const auto first = values.begin(), last = values.end();
  for (int round = 0; round < 3; ++round) {
    advance(values);
    std::reverse(first, last);
  }
  advance(values);
  show(values.data(), N);
}

struct State {
  Vector mass, speed;
};

void checkpoints() {
  State now{Vector(N, 1), Vector(N, 2)};
  std::vector<State> history;
  // Enough of them to share a slab.
  for (int step = 0; step < 40; ++step) {
    advance(now.mass);
    advance(now.speed);
    history.push_back(now);
    advance(history[step / 2].speed);
  }
  now = history[7];
  advance(now.mass);
  show(now.mass.data(), N);
  show(now.speed.data(), N);
}

void nodesFromTheAllocator() {
  auto &items = *new std::list<int, Allocator<int>>;
  for (int round = 0; round < 3; ++round) {
    items.push_back(round + 5);
    bump<<<1, 1>>>(&items.front());
    bump<<<1, 1>>>(&items.back());
    cudaDeviceSynchronize();
    items.sort(std::greater<int>());
  }
  for (const int item : items)
    printf("%d\n", item);
  delete &items;
}

class Column {
public:
  Column() { cudaMallocManaged(&values, BYTES); } // @tracked
  int *begin() { return values; }
  int *end() { return values + N; }

private:
  int *values;
};

void loopOverAPrivatePointer() {
  Column column;
  bump<<<1, N>>>(column.begin());
  cudaDeviceSynchronize();
  int sum = 0;
  for (const int value : column)
    sum += value;
  printf("%d\n", sum);
}

struct World {
  explicit World(const std::map<std::string, double> &rates) : rates(rates) {}
  ~World() { printf("%d\n", steps); }

  std::map<std::string, double> rates;
  int *first, *second, *third;
  std::unordered_map<int, int> counts;
  std::string title;
  std::function<int(int)> rule;
  std::ostringstream log;
  int steps = 0;
};

__global__ void evolve(World *world, int by) {
  world->third[threadIdx.x] += by;
  if (threadIdx.x == 0)
    ++world->steps;
}

// CHECK:      auto [[BY:argument.*]] = world->counts[step]++;
// CHECK-NEXT: evolve<<<1, N>>>(memshift::deepInout(world), [[BY]]);
void membersBesideAPointer() {
  void *place;
  cudaMallocManaged(&place, sizeof(World)); // @tracked
  World *world = new (place) World({{"heat", 2.5}});
  cudaMallocManaged(&world->third, BYTES); // @tracked
  world->first = world->second = world->third;
  world->title = "short";
  char *letters = world->title.data();
  world->rule = [world](int value) { return value + world->steps; };
  for (int step = 0; step < 3; ++step) {
    evolve<<<1, N>>>(world, world->counts[step]++);
    cudaDeviceSynchronize();
    letters[step] = 'x';
    world->rates[std::to_string(step)] = world->rule(step);
    world->log << world->steps;
  }
  evolve<<<1, N>>>(world, 1);
  cudaDeviceSynchronize();
  for (const auto &[name, rate] : world->rates)
    printf("%s %g\n", name.c_str(), rate);
  printf("%s %s %d\n", world->title.c_str(), world->log.str().c_str(),
         world->counts[2]);
  show(world->third, N);
  world->~World();
}

struct Tally {
  int total = 0;
  std::function<int()> next;
};
__global__ void count(Tally *tally) { ++tally->total; }

void functorChangesItselfAfterALaunch() {
  void *spot;
  cudaMallocManaged(&spot, sizeof(Tally)); // @any
  Tally *tally = new (spot) Tally;
  tally->next = [tally, calls = 0]() mutable {
    count<<<1, 1>>>(tally);
    cudaDeviceSynchronize();
    return ++calls;
  };
  for (int round = 0; round < 3; ++round)
    printf("%d\n", tally->next());
}

struct Queue {
  std::list<long> jobs;
  int done = 0;
};
__global__ void work(Queue *queue, long job) { queue->done += job; }

void launchBetweenTwoSteps() {
  void *slot;
  cudaMallocManaged(&slot, sizeof(Queue)); // @refused
  Queue *queue = new (slot) Queue;
  queue->jobs = {3, 4, 5};
  for (const long job : queue->jobs) {
    work<<<1, 1>>>(queue, job);
    cudaDeviceSynchronize();
  }
  printf("%d\n", queue->done);
}

struct Row {
  Row() { cudaMallocManaged(&items, BYTES); } // @refused
  using Iterator = __gnu_cxx::__normal_iterator<int *, Row>;
  Iterator begin() { return Iterator(items); }
  int *items;
};

// The row does not exist where a need could stand.
void allocatedInTheSameStatement() {
  static Row *row;
  std::fill_n((row = new Row)->begin(), N, 9);
  bump<<<1, N>>>(row->items);
  cudaDeviceSynchronize();
  show(row->items, N);
}

struct Share {
  Share() { cudaMallocManaged(&part, BYTES); } // @refused
  int *part;
};

// A need by name would take the other thread's buffer too.
void eachThreadHasItsOwn() {
  auto run = [] {
    Share share;
    const std::reverse_iterator<int *> last(share.part + N);
    bump<<<1, N>>>(share.part);
    cudaDeviceSynchronize();
    std::sort(last, last + N);
    show(share.part, N);
  };
  std::thread other(run);
  other.join();
}

int *spare;
struct Block {
  static void *operator new(size_t bytes) {
    cudaMallocManaged(&spare, BYTES); // @tracked
    void *block;
    cudaMallocManaged(&block, bytes); // @any
    return block;
  }
  static void operator delete(void *block) { cudaFree(block); }
  int id;
};

void supplierAllocatesASecondBuffer() {
  new Block();
  bump<<<1, N>>>(spare);
  cudaDeviceSynchronize();
  const __gnu_cxx::__normal_iterator<int *, Block> first(spare);
  std::reverse(first, first + 4);
  new Block();
  spare[3] = 70;
  bump<<<1, N>>>(spare);
  cudaDeviceSynchronize();
  show(spare, N);
}

struct Label {
  int length;
  std::string text;
};
__global__ void measure(const char *text, int *length) {
  while (text[*length])
    ++*length;
}

void shortStringGoesToAKernel() {
  void *room;
  cudaMallocManaged(&room, sizeof(Label)); // @tracked
  Label *label = new (room) Label{0, "short"};
  measure<<<1, 1>>>(label->text.c_str(), &label->length);
  cudaDeviceSynchronize();
  printf("%d\n", label->length);
}

void readThroughAStreamBuffer() {
  int *read;
  cudaMallocManaged(&read, BYTES); // @any
  std::istringstream input("abcdefgh");
  bump<<<1, N>>>(read);
  cudaDeviceSynchronize();
  input.rdbuf()->sgetn((char *)read, 8);
  show(read, N);
}

struct Journal {
  int entries = 0;
  std::ostringstream text;
};
struct Constant {
  int value;
  int operator()() const { return value; }
};

void partsThatAreHandedOut() {
  void *desk, *shelf;
  cudaMallocManaged(&desk, sizeof(Journal)); // @any
  cudaMallocManaged(&shelf, sizeof(Tally));  // @any
  Journal *journal = new (desk) Journal;
  Tally *tally = new (shelf) Tally{0, Constant{1}};
  std::ostream output(journal->text.rdbuf());
  Constant *functor = tally->next.target<Constant>();
  for (int round = 0; round < 2; ++round) {
    output << round;
    functor->value = round + 5;
    bump<<<1, 1>>>(&journal->entries);
    bump<<<1, 1>>>(&tally->total);
    cudaDeviceSynchronize();
  }
  printf("%s %d\n", journal->text.str().c_str(), tally->next());
}

struct Timer {
  ~Timer() {
    cudaDeviceSynchronize();
    puts("done");
  }
  int pass(int value) const { return value; }
};
__global__ void report(const int *counts, int old) {
  printf("%d %d\n", old, *counts);
}

void temporaryOutlivesTheLaunch() {
  int *counts;
  cudaMallocManaged(&counts, BYTES); // @any
  report<<<1, 1>>>(counts, Timer().pass(counts[0]++));
  cudaDeviceSynchronize();
}

struct Ledger {
  std::map<std::string, float> prices;
  int total;
};
__global__ void charge(Ledger *ledger, float price) { ledger->total += price; }

void keyIsATemporaryString() {
  Ledger *ledger;
  cudaMallocManaged(&ledger, sizeof(Ledger));
  new (ledger) Ledger{{{"tea", 3.0f}}, 1};
  charge<<<1, 1>>>(ledger, ledger->prices["tea"]);
  cudaDeviceSynchronize();
  printf("%d\n", ledger->total);
}

int *ahead;
struct Slot {
  // NOLINTNEXTLINE(misc-new-delete-overloads)
  static void *operator new(size_t) {
    static int first[Capacity];
    int *const block = ahead ? ahead : first;
    cudaMallocManaged(&ahead, BYTES); // @tracked
    return block;
  }
  int id;
};

void supplierAllocatesAhead() {
  new Slot();
  bump<<<1, N>>>(ahead);
  cudaDeviceSynchronize();
  const __gnu_cxx::__normal_iterator<int *, Slot> first(ahead);
  std::reverse(first, first + 4);
  new Slot();
  ahead[3] = 70;
  bump<<<1, N>>>(ahead);
  cudaDeviceSynchronize();
  show(ahead, N);
}

int main(int argc, char **argv) {
  SCENARIO(iteratorsInVariables);
  SCENARIO(checkpoints);
  SCENARIO(nodesFromTheAllocator);
  SCENARIO(loopOverAPrivatePointer);
  SCENARIO(membersBesideAPointer);
  SCENARIO(functorChangesItselfAfterALaunch);
  SCENARIO(launchBetweenTwoSteps);
  SCENARIO(allocatedInTheSameStatement);
  SCENARIO(eachThreadHasItsOwn);
  SCENARIO(supplierAllocatesASecondBuffer);
  SCENARIO(shortStringGoesToAKernel);
  SCENARIO(readThroughAStreamBuffer);
  SCENARIO(partsThatAreHandedOut);
  SCENARIO(temporaryOutlivesTheLaunch);
  SCENARIO(keyIsATemporaryString);
  SCENARIO(supplierAllocatesAhead);
}
