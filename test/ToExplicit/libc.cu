// The C library reads and writes buffers.
//
// RUN: %compare %s

#include "Scenarios.h"
#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <unistd.h>

void memsetReplacesAll() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  memset(a, 1, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void memsetReplacesHalf() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  memset(a, 1, BYTES / 2);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void copiesAndComparisons() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  int local[Capacity];
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  memcpy(b, a, BYTES);
  memmove(a + 1, a, BYTES - 4);
  bump<<<1, N>>>(b);
  cudaDeviceSynchronize();
  memcpy(local, b, BYTES);
  show(local, N);
  printf("%d\n", memcmp(a, b, BYTES) < 0);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void files() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  FILE *file = tmpfile();
  bump<<<1, N>>>(a);
  bump<<<1, N>>>(b);
  cudaDeviceSynchronize();
  fwrite(a, sizeof(int), 100, file);
  rewind(file);
  // The file is too short, so the rest must keep its values.
  printf("%zu\n", fread(b, 1, BYTES, file));
  bump<<<1, N>>>(b);
  cudaDeviceSynchronize();
  show(b, N);
}

void descriptors() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int ends[2];
  if (pipe(ends))
    return;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  printf("%zd\n", write(ends[1], a, 40));
  printf("%zd\n", read(ends[0], a + 50, 400));
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

int descending(const void *left, const void *right) {
  return *(const int *)right - *(const int *)left;
}

void sortAndSearch() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  qsort(a, N, sizeof(int), descending);
  int key = 9;
  int *found = (int *)bsearch(&key, a, N, sizeof(int), descending);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  *found = 0;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

__global__ void shift(char *text) {
  if (text[threadIdx.x] >= 'a')
    ++text[threadIdx.x];
}

void strings() {
  char *text;
  cudaMallocManaged(&text, 64);
  strcpy(text, "abc def");
  shift<<<1, 64>>>(text);
  cudaDeviceSynchronize();
  puts(text);
  strcat(text, " ghi");
  char *space = strchr(text, ' ');
  shift<<<1, 64>>>(text);
  cudaDeviceSynchronize();
  printf("%s\n", space);
  snprintf(text, 3, "%s", "xyz");
  shift<<<1, 64>>>(text);
  cudaDeviceSynchronize();
  printf("%zu %s\n", strlen(text), text + 4);
}

void strtokKeepsThePointer() {
  char *text;
  cudaMallocManaged(&text, 64); // @converted
  strcpy(text, "ab cd");
  puts(strtok(text, " "));
  shift<<<1, 64>>>(text);
  cudaDeviceSynchronize();
  puts(strtok(nullptr, " "));
}

void endPointer() {
  char *text, *end;
  cudaMallocManaged(&text, 64); // @converted
  strcpy(text, "12abc");
  printf("%ld\n", strtol(text, &end, 10));
  shift<<<1, 64>>>(text);
  cudaDeviceSynchronize();
  puts(end);
}

void outputParameters() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  sscanf("41 x", "%d %d", &a[3], a + 4);
  frexp(1024.0, &a[5]);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void tokensWithACursor() {
  char *line, *rest;
  cudaMallocManaged(&line, 64); // @converted
  strcpy(line, "1.5,2.5,3.5");
  char *word = strtok_r(line, ",-.", &rest);
  while (word) {
    printf("%g %zu\n", strtod(word, nullptr), strcspn(rest, "45"));
    shift<<<1, 3>>>(line + 8);
    cudaDeviceSynchronize();
    word = strtok_r(nullptr, ",-.", &rest);
  }
}

static jmp_buf recovery;

static int checkedSize(int size) {
  if (setjmp(recovery))
    return N;
  if (size < 0)
    longjmp(recovery, 1);
  return size;
}

void jumpThatMeetsNoBuffer() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @converted
  bump<<<1, checkedSize(-1)>>>(a);
  cudaDeviceSynchronize();
  show(a, checkedSize(-2));
}

static void fillUntil(int *values, int stop) {
  if (setjmp(recovery))
    return;
  for (int i = 0; i < N; ++i)
    i == stop ? longjmp(recovery, 1) : void(values[i] = 0);
}

void jumpOutOfALoop() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @refused
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  fillUntil(a, 9);
  show(a, N);
}

void roundedAddresses() {
  char *block, *page;
  cudaMallocManaged(&block, 2 * BYTES); // @converted
  cudaMallocManaged(&page, 8192);       // @refused
  int *a = (int *)(((uintptr_t)(block + 4) + 64 - 1) / 64 * 64);
  int *b = (int *)(((uintptr_t)page + 4095) & ~(uintptr_t)4095);
  ramp(a, N);
  twice<<<1, N>>>(a, b);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show((int *)block, N);
  show(b, N);
}

struct Job {
  long id;
  int verbosity;
  long sent[2], received[2];
  int *values;

  void print() const;
  void report() const { print(); }
};

static void setOption(void *place) { *(int *)place = 2; }

static void reduce(const void *from, void *to, size_t bytes) {
  memcpy(to, from, bytes);
}

void numbersBesideAPointer() {
  Job job = {1, 0, {3, 4}, {}, nullptr};
  cudaMallocManaged(&job.values, BYTES); // @converted
  setOption(&job.verbosity);
  reduce(job.sent, job.received, sizeof job.sent);
  bump<<<1, N>>>(job.values);
  cudaDeviceSynchronize();
  show(job.values, job.verbosity + job.received[1]);
}

struct Tail {
  long id, size;
  int *values;
};

void copyOfTheRestOfARecord() {
  Tail from = {1, N, nullptr}, to = {};
  cudaMallocManaged(&from.values, BYTES); // @refused
  reduce(&from.size, &to.size, sizeof(Tail) - sizeof(long));
  bump<<<1, N>>>(from.values);
  cudaDeviceSynchronize();
  show(to.values, to.size);
}

void launchOnWhatASearchFinds() {
  char *text;
  cudaMallocManaged(&text, 128); // @converted
  strcpy(text, "abc def");
  shift<<<1, 3>>>(strchr(text, ' ') + 1);
  cudaDeviceSynchronize();
  puts(text);
}

void generatorUpdatesItsState() {
  int *state;
  cudaMallocManaged(&state, BYTES); // @converted
  for (int round = 0; round < 2; ++round) {
    bump<<<1, N>>>(state);
    cudaDeviceSynchronize();
    printf("%ld\n", nrand48((unsigned short *)state));
  }
  show(state, N);
}

int main(int argc, char **argv) {
  SCENARIO(memsetReplacesAll); // at most 2048 bytes
  SCENARIO(memsetReplacesHalf);
  SCENARIO(copiesAndComparisons);
  SCENARIO(files);
  SCENARIO(descriptors);
  SCENARIO(sortAndSearch);
  SCENARIO(strings);
  SCENARIO(strtokKeepsThePointer);
  SCENARIO(endPointer);
  SCENARIO(outputParameters);
  SCENARIO(tokensWithACursor);
  SCENARIO(jumpThatMeetsNoBuffer);
  SCENARIO(jumpOutOfALoop);
  SCENARIO(roundedAddresses);
  SCENARIO(numbersBesideAPointer);
  SCENARIO(copyOfTheRestOfARecord);
  SCENARIO(launchOnWhatASearchFinds);
  SCENARIO(generatorUpdatesItsState);
}
