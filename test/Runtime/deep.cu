// Buffers that hold pointers to buffers.
//
// RUN: %sim --extended-lambda -I %runtime_include %s -o %t
// RUN: %t | FileCheck %s
// RUN: env MEMSHIFT_SIM_DEVICES=2 MEMSHIFT_CHECK=1 %t | FileCheck %s
// CHECK: passed 22

#include "Inputs/Harness.h"
#include "Inputs/Structures.h"

using namespace memshift;

static __global__ void scaleRows(int **Rows, int Height, int Width) {
  for (int Y = 0; Y < Height; ++Y)
    for (int X = 0; X < Width; ++X)
      Rows[Y][X] *= Y + 2;
}

static int **rowsOf(int Height, int Width, int Value) {
  int **Rows = nullptr;
  OK(allocate(&Rows, Height * sizeof(int *)));
  for (int Y = 0; Y < Height; ++Y)
    hostWrite(Rows)[Y] = written(Width, Value);
  return Rows;
}

static void rows() {
  int **Rows = rowsOf(40, 64, 1);
  int *const Third = Rows[3];
  scaleRows<<<1, 1>>>(deepInout(Rows), 40, 64);
  EXPECT(hostRead(Rows)[3] == Third);
  for (int Y = 0; Y < 40; ++Y)
    EXPECT(allAre(Rows[Y], 64, Y + 2));
}

static __global__ void sumPlanes(const int *const *const *Planes, int *Sum) {
  *Sum = Planes[0][1][2] + Planes[1][0][3];
}

static void threeLevels() {
  int ***Planes = nullptr;
  OK(allocate(&Planes, 2 * sizeof(int **)));
  hostWrite(Planes)[0] = rowsOf(2, 4, 5);
  Planes[1] = rowsOf(2, 4, 7);
  int *Sum = tracked(1);
  Stream Queue = nonBlockingStream();
  sumPlanes<<<1, 1, 0, Queue>>>(deepIn(Planes, Queue), inout(Sum, Queue));
  EXPECT(allAre(Sum, 1, 12));
}

static void cycle() {
  Node *Head = listOf(30);
  Node *Last = Head;
  while (Last->Next)
    Last = Last->Next;
  hostWrite(Last)->Next = Head;
  addToList<<<1, 1>>>(deepInout(Head), 45, 1);
  EXPECT(hostRead(Head)->Value == 2 && hostRead(Last)->Value == 30);
  EXPECT(Last->Next == Head);
}

static void hostRelinks() {
  Node *Head = listOf(20);
  EXPECT(deviceSum(Head) == 190 && deviceSum(Head) == 190);
  hostWrite(Head->Next->Next)->Next = listOf(5);
  EXPECT(deviceSum(Head) == 3 + 10);
  Node *Second = Head->Next;
  hostWrite(&Head->Next, 1);
  Head->Next = Second->Next;
  OK(release(Second));
  EXPECT(deviceSum(Head) == 2 + 10);
}

static void smallEdits() {
  Node *Head = listOf(40);
  Node *Second = Head->Next;
  EXPECT(deviceSum(Head) == 780);
  const detail::ReachableSet *Known = detail::processState().CachedSets[0];
  hostWrite(Second)->Value += 100;
  EXPECT(deviceSum(Head) == 880);
  EXPECT(detail::processState().CachedSets[0] == Known);
  // An insertion visits the new node and its successor, and no others.
  Node *Added = push(Second, 1000);
  hostWrite(Head)->Next = Added;
  EXPECT(deviceSum(Head) == 1880);
  const auto WalkOf = [](Node *Each) {
    return detail::lookUp(detail::addressOf(Each)).Found->Walk;
  };
  EXPECT(WalkOf(Second) == WalkOf(Added) &&
         WalkOf(Second->Next) != WalkOf(Added));
  // What is cut off stays with the host.
  hostWrite(Added)->Next = nullptr;
  hostWrite(Second)->Value = 7;
  addToList<<<1, 1>>>(deepInout(Head), 2, 1);
  Second->Value = 8;
  EXPECT(hostSum(Head) == 1002 && deviceSum(Second) == 787);
}

static void sharedEdits() {
  Node *Tail = listOf(20);
  Node *First = push(Tail, 0);
  Node *Second = push(Tail, 0);
  Node *Apart = listOf(2);
  EXPECT(deviceSum(First) == 190 && deviceSum(Second) == 190);
  EXPECT(deviceSum(Apart) == 1);
  Node *Added = push(Tail->Next, 5);
  hostWrite(Tail)->Next = Added;
  // This launch leaves Apart with the host, which goes on writing it.
  hostWrite(Apart);
  EXPECT(deviceSum(First) == 195 && deviceSum(Second) == 195);
  Apart->Next = listOf(4);
  EXPECT(deviceSum(Apart) == 6);
}

static void sparedByName() {
  int **Rows = nullptr;
  OK(allocate(&Rows, 2 * sizeof(int *), "rows"));
  hostWrite(Rows);
  OK(allocate(&Rows[0], 1 << 16, "scaled"));
  OK(allocate(&Rows[1], 1 << 16, "kept"));
  hostWrite(Rows[0])[0] = hostWrite(Rows[1])[0] = 3;
  scaleRows<<<1, 1>>>(deepInout(Rows, onlyReading("kept", "rows")), 1, 1);
  // MEMSHIFT_CHECK would stop these, were they stale.
  EXPECT(Rows[1][0] == 3 && hostRead(Rows[0])[0] == 6);
}

static __global__ void append(Node *Head, Node *Added) {
  while (Head->Next)
    Head = Head->Next;
  Head->Next = Added;
}

static void deviceRelinks() {
  Node *Head = listOf(20);
  Node *Tail = listOf(3);
  EXPECT(deviceSum(Head) == 190);
  append<<<1, 1>>>(deepRelink(Head), deepIn(Tail));
  // Only a walk that knows of the new link uploads this.
  hostWrite(Tail->Next)->Value = 101;
  EXPECT(deviceSum(Head) == 190 + 103);
  EXPECT(hostSum(Head) == 190 + 103);
}

namespace {
struct Span {
  int *First;
  int *End;
  MEMSHIFT_POINTERS(First, End);
};
} // namespace

static __global__ void halve(Span *Whole) {
  Whole->First += (Whole->End - Whole->First) / 2;
}

static void interiorPointers() {
  for (const int Count : {64, 1 << 16}) {
    int *Values = tracked(Count);
    Span *Whole = hostWrite(made<Span>());
    *Whole = Span{Values, Values + Count};
    halve<<<1, 1>>>(deepRelink(Whole));
    // Half of a pointer has no translation of its own.
    hostReadBytes(Whole, 2, 3);
    hostRead(Whole);
    EXPECT(Whole->First == Values + Count / 2 && Whole->End == Values + Count);
  }
}

namespace {
struct Fields {
  int *Position;
  const int *Speed;
  int Count;
  MEMSHIFT_POINTERS(Position, Speed);
};
} // namespace

static __global__ void drift(Fields State) {
  for (int I = 0; I < State.Count; ++I)
    State.Position[I] += State.Speed[I];
}

static void byValue() {
  const Fields State = {written(10, 1), written(10, 2), 10};
  Stream Queue = nonBlockingStream();
  drift<<<1, 1>>>(deepInout(State));
  drift<<<1, 1>>>(deepIn(State, writing(State.Position)));
  EXPECT(allAre(State.Position, 10, 5));
  drift<<<1, 1, 0, Queue>>>(deepIn(State, Queue, writing(State.Position)));
  EXPECT(allAre(State.Position, 10, 7));
}

namespace {
/// Counts its copies, and its destructor frees what it holds.
class Owner {
public:
  explicit Owner(int Value) : Values(written(1, Value)) {}
  Owner(const Owner &Other) : Values(written(1, *hostRead(Other.Values))) {
    ++Copies;
  }
  Owner &operator=(const Owner &) = delete;
  __host__ __device__ ~Owner() {
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
    OK(release(Values));
#endif
  }
  __device__ int value() const { return *Values; }

  static int Copies;

private:
  int *Values;
  MEMSHIFT_POINTERS(Values);
};
int Owner::Copies;
} // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param)
static __global__ void readOwner(Owner Given, int *Result) {
  *Result = Given.value();
}

static void copyConstructors() {
  const Owner Original(42);
  int *Result = tracked(1);
  readOwner<<<1, 1>>>(deepIn(Original), inout(Result));
  EXPECT(allAre(Result, 1, 42) && Owner::Copies == 1);
}

static __global__ void compare(const Span *Given, Span Wanted, int *Same) {
  *Same = Given->First == Wanted.First && Given->End == Wanted.End;
}

static void foreignPointers() {
  int *Device = nullptr;
  OK(GPU(Malloc)(&Device, 4));
  int Local = 0;
  int *Same = tracked(1);
  for (int *Other : {&Local, static_cast<int *>(nullptr),
                     reinterpret_cast<int *>(0xDEADBEEFDEADBEEF)}) {
    Span *Given = hostWrite(made<Span>());
    *Given = Span{Device, Other};
    compare<<<1, 1>>>(deepRelink(Given), Span{Device, Other}, inout(Same));
    EXPECT(allAre(Same, 1, 1));
    EXPECT(hostRead(Given)->First == Device && Given->End == Other);
  }
}

static void flatAndDeep() {
  Node *Head = listOf(3);
  Node *const Second = Head->Next;
  addToList<<<1, 1>>>(inout(Head), 1, 10);
  EXPECT(deviceSum(Head) == 13);
  hostWrite(Head)->Value = 20;
  addToList<<<1, 1>>>(inout(Head), 1, 10);
  EXPECT(deviceSum(Head) == 33);
  EXPECT(hostRead(Head)->Value == 30 && Head->Next == Second);
}

static void statements() {
  Node *Head = listOf(30);
  Stream Queue = nonBlockingStream();
  inout(Head, anyStream);
  deepIn(Head, anyStream);
  addToList<<<1, 1, 0, Queue>>>(address(Head), 1, 5);
  EXPECT(hostSum(Head) == 435 + 5);

  Node *Other = listOf(30);
  deepInout(Head, ahead(Queue));
  deepIn(Other, anyStream);
  addToList<<<1, 1, 0, Queue>>>(address(Head), 30, 1);
  EXPECT(hostSum(Head) == 435 + 35);
}

static void copiesOfHolders() {
  Node *Head = listOf(4);
  addToList<<<1, 1>>>(deepInout(Head), 4, 1);
  Node Outside = {};
  OK(copy(&Outside, Head, sizeof(Node), GPU(MemcpyDeviceToHost)));
  EXPECT(Outside.Value == 1 && hostSum(Outside.Next) == 9);

  addToList<<<1, 1>>>(deepInout(Head), 4, 1);
  Node *Twin = made<Node>();
  OK(copyAsync(Twin, Head, sizeof(Node), GPU(MemcpyDeviceToDevice)));
  EXPECT(hostSum(Twin) == 14 && deviceSum(Twin) == 14);

  Outside = Node{listOf(3), 100};
  OK(copyAsync(Twin, &Outside, sizeof(Node), GPU(MemcpyHostToDevice)));
  EXPECT(deviceSum(Twin) == 103);
}

static void throughDeviceMemory() {
  Node *Head = listOf(4);
  Node *Twin = listOf(1);
  EXPECT(deviceSum(Head) == 6 && deviceSum(Twin) == 0);
  Node *Device = nullptr;
  OK(GPU(Malloc)(&Device, sizeof(Node)));
  OK(copy(Device, Head, sizeof(Node), GPU(MemcpyDefault)));
  OK(copy(Twin, Device, sizeof(Node), GPU(MemcpyDefault)));
  EXPECT(hostRead(Twin)->Next == Head->Next && deviceSum(Twin) == 6);
}

static void fillsOfHolders() {
  Node *Head = listOf(4);
  addToList<<<1, 1>>>(deepInout(Head), 4, 1);
  OK(fillAsync(&hostRead(Head)->Next->Next, 0, sizeof(Node *)));
  EXPECT(deviceSum(Head) == 3 && hostSum(Head) == 3);
}

static __global__ void viaVoid(void **Slot, int *Sum) {
  *Sum = static_cast<Node *>(*Slot)->Next->Value;
}

static void knownHolderBehindVoid() {
  Node *Head = listOf(2);
  EXPECT(deviceSum(Head) == 1);
  hostWrite(Head->Next)->Value = 9;
  void **Slot = hostWrite(made<void *>());
  *Slot = Head;
  int *Sum = tracked(1);
  viaVoid<<<1, 1>>>(deepIn(Slot), inout(Sum));
  EXPECT(allAre(Sum, 1, 9));
}

static void everyDevice() {
  Node *Head = listOf(30);
  for (int Round = 0; Round < 4; ++Round) {
    OK(GPU(SetDevice)(Round % deviceCount()));
    addToList<<<1, 1>>>(deepInout(Head), 30, 1);
  }
  OK(GPU(SetDevice)(0));
  EXPECT(hostSum(Head) == 435 + 120);
}

static void deviceAddresses() {
  for (int Round = 0; Round < 20; ++Round) {
    int *Values = tracked(64);
    int *OnDevice = address(Values);
    EXPECT(hostAddress(OnDevice + 3) == Values + 3);
    EXPECT(hostAddress(OnDevice + 64) == Values + 64);
    EXPECT(hostAddress(Values) == Values && hostAddress(&Round) == &Round);
    if (Round % 2 == 0)
      continue;
    OK(release(OnDevice));
    EXPECT(address(Values) == Values);
  }
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel takes copies.
template <class Body> static __global__ void runBody(Body Run) { Run(); }

static void captures() {
  int *const From = written(1, 5);
  int *const To[2] = {written(1, 0), written(1, 0)};
  auto &Source = captureIn(From);
  auto &Targets = captureInout(To);
  auto Add = [=] __host__ __device__() {
    captured(Targets)[1][0] += captured(Source)[0];
  };
  runBody<<<1, 1>>>(deepInout(Add));
  EXPECT(hostWrite(To[1])[0] == 5);
  Add();
  runBody<<<1, 1>>>(deepInout(Add));
  EXPECT(hostRead(To[1])[0] == 15);
}

static void managedCalls() {
  int *Managed = nullptr;
  int *Tracked = nullptr;
  OK(allocate(&Managed, stayManaged(64)));
  OK(allocate(&Tracked, 64));
  EXPECT(address(Managed) == Managed && address(Tracked) != Tracked);
  OK(release(Managed));
}

int main(int Argc, char **Argv) {
  return runScenarios(
      Argc, Argv, {SCENARIO(flatAndDeep),     SCENARIO(interiorPointers),
                   SCENARIO(deviceAddresses), SCENARIO(rows),
                   SCENARIO(threeLevels),     SCENARIO(cycle),
                   SCENARIO(hostRelinks),     SCENARIO(deviceRelinks),
                   SCENARIO(byValue),         SCENARIO(copyConstructors),
                   SCENARIO(foreignPointers), SCENARIO(statements),
                   SCENARIO(copiesOfHolders), SCENARIO(throughDeviceMemory),
                   SCENARIO(fillsOfHolders),  SCENARIO(knownHolderBehindVoid),
                   SCENARIO(everyDevice),     SCENARIO(captures),
                   SCENARIO(managedCalls),    SCENARIO(smallEdits),
                   SCENARIO(sharedEdits),     SCENARIO(sparedByName)});
}
