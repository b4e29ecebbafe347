"""Prints a random, valid and deterministic program that uses managed memory.

Each seed gives one scenario, in a namespace of its own, whose output lines start
with that seed. Given a seed as its argument, the program runs that one alone.

Every buffer has at least $n elements, $n is at least 64, and no device work is
pending between two statements of the tables below. In a table, a lower-case name
has one value for the whole line, and a capital is drawn anew each time:

    $a $b  two distinct buffers        $p $m  any pointer, and its length
    $i     a fresh name                $k     a constant below 24
    $V $C  a value, a condition        $I     an index below 32
    $R     a loop of $i within $m      $G $D  a launch's shape, device work
    $B $S  statements, one statement   $L     statements that may leave a loop
    $W     a wait                      $F $H  a helper, a helper's call on globals
    $J $X  a loop's jump, any jump     $A $O  statements that use the alias $i
    $P     statements that never free  $Y $Z  the body of a [&], a [=] lambda
"""

import argparse
import random
import re
from dataclasses import dataclass, replace

PRELUDE = """\
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#define CHECK(call) do { if ((call) != cudaSuccess) abort(); } while (0)
#define EACH(i, n) for (int i = threadIdx.x; i < (n); i += blockDim.x)
#define TWICE(x) do { x; x; } while (0)
typedef unsigned T;
static T sum;
static void note(T v) { sum = (sum ^ sum >> 15) * 2654435761u + v; }
"""


def table(text: str) -> list[str]:
    """Rows end at a line break or ' @ '. Simple scenarios lack the '!' rows."""
    return re.split(r"\n(?! )| @ ", text.strip())


FUNCTIONS = table("""
__global__ void set(T *p, int n, T v) { EACH(i, n) p[i] = v + i; }
__global__ void bump(T *p, int n, T v) { EACH(i, n) p[i] = p[i] * 3 + v; }
__global__ void odd(T *p, int n) { EACH(i, n) if (i & 1) p[i] = i; }
__global__ void poke(T *p, T v) { if (threadIdx.x == 0) *p += v + 1; }
__global__ void blend(T *p, T *q, int n) { EACH(i, n) p[i] += q[i] * 5 + 1; }
__global__ void mirror(T *p, const T *q, int n) { EACH(i, n) p[i] = q[n - 1 - i]; }
__global__ void fold(T *p, T *q, int n) { EACH(i, n) atomicAdd(p, q[i] * (i + 1)); }
T total(const T *p, int n) { T s = 0; while (n--) s = s * 3 + *p++; return s; }
T peek(const T *p, int i) { return p[i]; }
T &at(T *p, int i) { return p[i]; }
T *either(T *p, T *q) { return sum & 64 ? p : q; }
T *skip(T *p, int i) { return p + i; }
T *make(int n) { T *p; CHECK(cudaMallocManaged(&p, n * sizeof(T))); return p; }
__global__ void choose(T *p, T *q, int w) { T *r = w ? p : q; r[threadIdx.x] += 9; }
T next(const T *p) { static int i; return p[i++ % 32]; }
int step(int &k) { return k = (k + 5) % 24; }
void tail(T *p, int n) { p += 3; n -= 5; for (int i = 0; i < n; ++i) p[i] = i; }
void halves(T *p, int n) { if (n > 8) halves(p + n / 2, n / 2); *p += n; }
void sweep(T *p, T *q, int n) { for (int i = 0; i < n; ++i) p[i] = q[n - 1 - i] + 1; }
struct Later { T *p; ~Later() { note(p[5]++); } };
struct View { T *p; int n; T &operator[](int i) { return p[i]; } };
__global__ void shift(View v) { EACH(i, v.n) v.p[i] += i; }
template <class F> void visit(T *p, int n, F f) { while (n--) f(p[n]); }
void start(T *p, cudaStream_t s) { poke<<<1, 2, 0, s>>>(p + 1, p[0]); }
void obtain(T **p, int n) { cudaMallocManaged(p, n * sizeof(T)); }
""")
INDICES = table("0 @ 1 @ $k @ $K @ k @ k + 1 @ $t @ $t + k @ sum % 32 @ !$b[2] % 32")
VALUES = table("""
$K @ sum @ k @ $p[$I] @ $p[$I] @ *$p @ $p[$m - 1] @ $a[$I] + $b[$I] @ peek($p, $I)
total($p, $m) @ total($p + $k, 8) @ (sum & 8 ? $a[$I] : $b[$I]) @ !at($p, $I)
std::max($a[$I], $b[$I]) @ ((unsigned char *)$p)[$I] @ $p[(unsigned char)(k + 250) / 8]
next($p) @ $p[$p[0] % 32] @ ($p + $m)[-1 - k] @ ((T (*)[8])$p)[($I) / 8][3]
""")
CONDITIONS = table("""
sum >> $K & 1 @ sum >> $K & 1 @ k & 1 @ $t == 1 @ ($V) % 3 == 0 @ ($V) & 1
(sum & 16 && ($V) & 1) @ (sum & 32 || ($V) % 3) @ $n > 100
""")
RANGES = table("""
int $i = 0; $i < $m; ++$i @ int $i = 0; $i < $m; $i++ @ int $i = 0; $i != $m; ++$i
size_t $i = 0; $i < (size_t)$m; ++$i @ T $i = 0; $i < (T)$m; $i += 1
int $i = 1; $i < $m - 1; ++$i @ int $i = 0; $i < $m / 2; ++$i
int $i = $m - 1; $i >= 0; --$i @ int $i = $m - 1; $i > $k; $i -= 2
int $i = 0; $i < $m; $i += 3 @ int $i = 0; $i <= $m - 1; ++$i @ T $i = $m; $i-- > 0;
int $i = 0; $i < k; ++$i @ int $i = k; $i < 12; ++$i @ int $i = 0; $i <= $k; ++$i
int $i = 1; $i < $m; $i *= 2 @ int $i = 0; $i < $m && $i < 40; ++$i
T $i = 12; $i < (T)k; ++$i @ int $i = 0; $i < $m - k; ++$i
int $i = 0; $i < (int)($p[0] % 32); ++$i @ int $i = 0; $i < $m; $i += 1 + $p[$i] % 2
int $i = 0; $i < k - 12; ++$i @ int $i = 0; $i < $m; ++$i, ++$i @ int $i = -1; ++$i < 9;
""")
HOST = table("""
note($V); @ note($V); @ $p[$I] = $V; @ $p[$I] += $V; @ $p[$m - 1] = $V; @ ++*$p;
k = (k * 5 + 3) % 24; @ $p[k] = sum, k = (k + 7) % 24; @ note($p[k = sum % 24]);
for ($R) $p[$i] = $i + sum; @ for ($R) $p[$i] = $K; @ for ($R) $p[$i] += $i;
for ($R) note($p[$i]); @ for ($R) $p[$i] = $V; @ for ($R) if ($i % 3) $p[$i] = sum;
for ($R) { if ($i == $K) $J; $p[$i] = sum; } @ for ($R) { $p[$i] = k; if ($C) $J; }
for ($R) { note($p[$i]); $p[$i] = sum; } @ for ($R) { $p[$i] = 7; note($p[$I]); }
for ($R) $p[$m - 1 - $i] = $i; @ for ($R) $p[$i / 2] = $i;
for (int $i = 0; $i < $n; ++$i) $a[$i] = $b[$i] + 1;
for (int $i = 0; $i < $n; ++$i) { $a[$i] = $i; $b[$i] = $a[$n - 1 - $i]; }
for (int $i = 1; $i < $m; ++$i) $p[$i] = $p[$i - 1] + 1;
for (int $i = 0; $i < $m; ++$i) { $p[$i] = sum; if ($i == $k) $i += 2; }
for (int $i = 0; $i < $m / 8; ++$i) for (int j = 0; j < 8; ++j) $p[$i * 8 + j] = j;
for (int $i = 0; $i < $m / 8; ++$i) for (int j = 0; j < k % 8; ++j) $p[$i * 8 + j] = j;
for (int $i = 0; $i < 4; ++$i) for (int j = 0; j <= $i; ++j) $p[$i * 4 + j] = sum;
for (int $i = 0; $i < 4; ++$i) for (int j = 0; j < $m / 4; ++j) $p[j * 4 + $i] = j;
for (int $i = 0; $i < k % 3; ++$i) for (int j = 0; j < $m; ++j) $p[j] = sum;
for (T *$i = $p; $i != $p + $m; ++$i) *$i ^= sum;
memset($p, $K, $m * sizeof(T)); @ memset($p + $I, 1, 10); @ memset($p, 2, k);
memcpy($a, $b, $n * sizeof(T)); @ memcpy($a + $I, $b + $I, 8 * sizeof(T));
memmove($p, $p + 1, ($m - 1) * sizeof(T)); @ std::swap($a[$I], $b[$I]);
!std::copy($a, $a + $n, $b); @ !std::copy($a + 4, $a + 20, $b + k);
std::fill($p, $p + $m, sum); @ std::fill_n($p + $I, k / 4, sum);
std::sort($p, $p + 40); @ !at($p, $I) = sum; @ !($C ? $a : $b)[$I] = sum;
$p[k++] = sum, k %= 24; @ $p[step(k)] += 1; @ $p[k] = step(k); @ $p[$p[0] % 2] += 1;
for (int $i = 0; $i < k; ++$i) { $p[$i] = sum; k -= k > 0; } @ sum & 4 && ($p[$k] = 1);
for (int $i = 0; $i < $m; ++$i) { int j = $i; j /= 2; $p[j] = sum; } @ tail($p, $m);
for (int $i = 0; $i < k - 20; ++$i) for (int j = 0; j < k - 20; ++j)
  $p[$i * (k - 20) + j] = sum;
for ($R) ((unsigned char *)$p)[$i] = 1; @ for ($R) $p[$i] = $p[0] + 1; @ halves($p, $m);
for (T &$i : *(T (*)[16])$p) $i += sum; @ sweep($p, $p, $m); @ sweep($a, $b, $n);
{ int $i = k; step(k); $p[$i] = $p[k] + 1; } @ $p[3] = $p[4] = $p[$I] + 1;
visit($p, $m, [](T &x) { x += sum; }); @ !View{$p, $m}[$I] += 1; @ TWICE($p[step(k)]++);
{ int $i = 0; while ($i < $m) $p[$i++] = sum; } @ TWICE(note($V));
for (int $i = 0; $i < $m; $p[$i++] = sum) continue; @ $p[$k] = $p[$k] / 2 + $p[$m - 2];
for (int $i = 0; $i < $m / 2; ++$i) { $p[2 * $i] = sum; if (k & 1) $p[2 * $i + 1] = 1; }
""")
DEVICE = table("""
set$G($p, $m, $V) @ bump$G($p, $m, $V) @ bump$G($p, $m, 1) @ odd$G($p, $m)
bump$G($p + $I, 8, k) @ set$G($p, $m / 2, sum) @ poke$G(&$p[$I], $V)
blend$G($a, $b, $n) @ mirror$G($a, $b, $n) @ fold$G($a + $I, $b, $n)
bump<<<1, 1 + $p[$I] % 2, 0, $s>>>($p, $m, 2) @ !bump$G($C ? $a : $b, $n, 3)
cudaMemsetAsync($p, $K, $m * sizeof(T), $s)
cudaMemcpyAsync($a + $I, $b, 32, cudaMemcpyDefault, $s)
choose$G($a, $b, k & 1) @ blend$G($p, $p, $m) @ bump$G($p + $m - 8, 8, 1)
start($p, $s) @ !shift$G(View{$p, $m}) @ bump$G($p, $p[$I] % 32, $p[$m - 1])
""")
COPIES = table("""
cudaMemset($p, $K, $m * sizeof(T)); @ CHECK(cudaMemset($p + $I, 3, 18));
cudaMemset($p, 0, $m / 2 * sizeof(T)); @ if ($C) cudaMemset($p, 1, $m * sizeof(T));
CHECK(cudaMemcpy($a, $b, $n * sizeof(T), cudaMemcpyDeviceToDevice));
cudaMemcpy($a + $I, $b + $I, 32, cudaMemcpyDefault);
cudaMemcpy($p + $I, &sum, sizeof sum, cudaMemcpyHostToDevice);
{ T $i; cudaMemcpy(&$i, $p + $I, sizeof(T), cudaMemcpyDeviceToHost); note($i); }
{ T *$i = new T[$m](); $i[3] = sum;
  cudaMemcpy($p, $i, $m * sizeof(T), cudaMemcpyHostToDevice); delete[] $i; }
cudaMemcpy($p, $p + 32, 32 * sizeof(T), cudaMemcpyDefault); @ cudaMemset($p, 7, $m);
cudaMemcpy2D($a, 32, $b, 64, 16, 3, cudaMemcpyDefault);
cudaMemcpy($a, $b, $a[$I] % 9 * sizeof(T), cudaMemcpyDefault);
""")
WORK = table("""
$D; $W; @ $D; $W; @ $D; blend$G($a, $b, $n); $W; @ if ($C) $D; $W;
if ($C) $D; else $D; $W; @ for (int $i = 0; $i < k % 3; ++$i) odd$G($p, $m); $W;
bump$G($a, $n, 5); $b[$k] += 1; $W; @ fold$G($a, $b, $n); note($b[k]); $W;
bump$G($a, $n, 7); $W; note($a[$I]); @ !$D, $W, note($V);
!bump$G($a, $n, 9); for (int $i = 0; $i < $n; ++$i) $b[$i] ^= $i; $W;
for (int $i = 0; $i < 2; ++$i, $W) $D; @ for ($p[0] = 0; $p[0] < 2; ++$p[0]) {
  bump$G($p + 1, 9, $p[0]); $W; } @ for ($D, $W; k < 9; k += 5) note($V);
TWICE(($D, $W)); @ { T $i[4]; bump$G($p, $m, 4);
  cudaMemcpyAsync($i, $p + $k, sizeof $i, cudaMemcpyDeviceToHost, $s); $W; note($i[3]); }
{ cudaEvent_t $i; cudaEventCreate(&$i); bump$G($a, $n, 2); cudaEventRecord($i, $s);
  odd$G($b, $n); cudaEventSynchronize($i); $a[$k] += 1; $W; cudaEventDestroy($i); }
""")
CONTROL = table("""
if ($C) $S @ if ($C) { $B } @ if ($C) { $B } else $S @ { $B }
if ($C) { $B } else if ($C) { $B } else $S @ if (T $i = ($V) % 2) { note($i); $B }
for (int $i = 0; $i < 3; ++$i) { $L } @ for (int $i = 0; $i < k % 3; ++$i) { $L }
for (int $i = 0; $i < 3; ++$i) $S @ for (int $i = 0; $i < 3 && ($C); ++$i) { $L }
for (int $i = 0; $i < 3; ++$i, note($V)) { $L }
for (int $i = ($V) % 2; $i < 3; $p[$i++] += 1) { $L }
{ int $i = 0; while (++$i < 4 && ($C)) { $L } }
{ int $i = 0; do { $L } while (++$i < 3 && ($C)); } @ do { $B } while (0);
{ int $i = 0; for (;;) { if (++$i > 2) break; $L } }
switch (($V) % 4) { case 0: $B case 1: $B break; default: $B }
switch (sum % 3) { case 0: $S break; case 2: $S } @ if ($C) { $B $X; } @ if ($C) $X;
if ($C) goto $i; $B $i: $S @ { int $i = 0; $i: $S $B if (++$i < 2) goto $i; }
!if ($C) goto $i; if ($C) { $B $i: $S } @ { T $i = $V; $B $p[$I] = $i; }
$F($a, $b, $n); @ $F($a, $b, $n); @ if ($C) note($F($a, $b, $n)); @ $H; @ $H;
!if ($F($a, $b, $n) % 2 && $a[$I] % 2) $S @ !note($F($a, $b, $n)), note($V);
!{ auto $i = [&] { $Y }; $i(); $B if ($C) $i(); } @ ![=] { $Z }();
{ T *$i = $p; $A } @ { T *$i = $p + 8; $O } @ !{ T *$i = $C ? $a : $b; $A }
!{ T *$i = either($a, $b); $A } @ !{ T *$i = skip($p, 8); $O }
!{ T *$i = $a; $A $i = $b; $A } @ !{ T *const &$i = $a; $A }
!{ T *$i = $a; for (int j$i = 0; j$i < 3; ++j$i) { $A $i = $i == $a ? $b : $a; } }
{ T &$i = $p[$I]; $P $i += sum; $P note($i); }
!$p[$k] += $F($a, $b, $n); @ !{ T x$i = $V, y$i = $F($a, $b, $n); note(x$i + y$i); }
!note($C ? $F($a, $b, $n) : $V); @ !{ Later $i{$p}; $P } @ if (!($p[$I]++ % 2)) $S
!for (int $i = 0; $i < 2 && $F($a, $b, $n) % 4; ++$i) { $L }
!{ T *x$i[] = {$a, $b}; T *$i = x$i[k & 1]; $A } @ for (int $i : {1, 2}) { $L }
for (int $i = 0; $i < 3 && $p[$i] % 5; ++$i) switch (sum % 3) { case 0: $L default: $S }
{ T *$i; cudaMallocManaged(&$i, $m * sizeof(T)); $A $A cudaFree($i); }
{ static T *$i; if (!$i) cudaMallocManaged(&$i, 5000 * sizeof(T)); $A $A }
{ T *$i = nullptr; if ($C) cudaMallocManaged(&$i, $m * sizeof(T)); $P if ($i) { $A }
  if ($i) { $A } cudaFree($i); }
""")
SWAPS = table("!std::swap($a, $b); @ !{ T *$i = $a; $a = $b; $b = $i; }")
ALLOCATIONS = table("""
cudaMallocManaged(&$a, $n * sizeof(T)); @ !$a = make($n);
CHECK(cudaMallocManaged((void **)&$a, sizeof(T) * $n));
{ size_t $i = $n * sizeof(T); CHECK(cudaMallocManaged(&$a, $i)); }
cudaMallocManaged(&$a, ($n + 5) * sizeof(T)); @ !obtain(&$a, $n);
""")
NULLS = table("; @  = nullptr;")
FREES = table("cudaFree($a); @ CHECK(cudaFree($a)); @ cudaFree($a); $a = nullptr;")
CHECKS = table("""
note(total($a, $n)); @ for (int $i = 0; $i < $n; ++$i) note($a[$i]);
fold$G($b, $a, $n); $W; note($b[0]);
""")
STARTS = table("set$G($a, $n, sum); $W; @ odd$G($a, $n); $W; @ tail($a, $n); @ ;")


@dataclass(frozen=True)
class Scope:
    """What a statement may name and do."""

    buffers: tuple[str, ...]
    size: str
    views: tuple[tuple[str, str], ...] = ()
    counter: str = "k"
    depth: int = 0
    leave: str = "return"
    in_loop: bool = False
    may_swap: bool = True
    may_free: bool = True


class Scenario:
    def __init__(self, seed: int, omitted: frozenset[int] = frozenset()) -> None:
        self.seed, self.omitted = seed, omitted
        self.random = random.Random(seed)
        self.is_hard = self.random.random() < 0.4
        self.storage = self.random.choice(
            ["local", "local", "global"] + ["member"] * self.is_hard
        )
        self.sizing = self.random.choice(["literal", "macro", "const int", "int"])
        self.stream = self.random.choice(["0", "0", "stream"])
        self.names = self.statements = 0
        self.helpers: dict[str, str] = {}
        self.subsets: dict[int, list[str]] = {}
        self.text = self.build()

    def pick(self, rows: list[str]) -> str:
        """Draws from a few of the rows, so that the same ones meet each other."""
        if id(rows) not in self.subsets:
            known = [row.lstrip("!") for row in rows if self.is_hard or row[0] != "!"]
            self.subsets[id(rows)] = self.random.choices(known, k=3 + len(known) // 6)
        return self.random.choice(self.subsets[id(rows)])

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def expand(self, row: str, scope: Scope, **given: str) -> str:
        a, b = self.random.sample(scope.buffers, 2)
        if given.get("a") == b:
            b = a
        p, m = self.random.choice([(a, scope.size), *scope.views])
        names = {"a": a, "b": b, "p": p, "m": m, "n": scope.size, "s": self.stream}
        names |= {"i": self.fresh("i"), "t": scope.counter}
        names |= {"k": str(self.random.randrange(24)), **given}
        return re.sub(
            r"\$(\w)",
            lambda it: names.get(it[1]) or self.draw(it[1], scope, names),
            row,
        )

    def draw(self, letter: str, scope: Scope, names: dict[str, str]) -> str:
        choose = self.random.choice
        inner = replace(scope, depth=scope.depth + 1)
        pinned = replace(inner, may_free=False)
        closure = replace(pinned, leave="return", in_loop=False)
        match letter:
            case "I" | "V" | "C" | "D":
                rows = {"I": INDICES, "V": VALUES, "C": CONDITIONS, "D": DEVICE}
                return self.expand(self.pick(rows[letter]), scope)
            case "R":
                return self.expand(self.pick(RANGES), scope, **names)
            case "K":
                return str(self.random.randrange(24))
            case "G":
                return "<<<1, 2>>>" if self.stream == "0" else "<<<1, 2, 0, stream>>>"
            case "W":
                own = f"cudaStreamSynchronize({self.stream})"
                return choose(["cudaDeviceSynchronize()", own])
            case "J":
                return choose(["break", "continue", scope.leave])
            case "X":
                return choose([scope.leave] + ["break", "continue"] * scope.in_loop * 2)
            case "S":
                host = self.optional(self.expand(self.pick(HOST), inner)) or ";"
                return choose([host, f"{{ {self.block(inner)} }}"])
            case "L":
                return self.block(replace(inner, counter=names["i"], in_loop=True))
            case "A" | "O":
                length = names["m"] if letter == "A" else f"({names['m']} - 8)"
                views = ((names["i"], length),) * 2
                return self.block(replace(pinned, views=scope.views + views))
            case "F" | "H":
                return self.helper(letter, inner)
            case "Z":
                frozen = replace(closure, may_swap=False)
                return f"int k = sum % 24; {self.block(frozen)}"
        return self.block({"B": inner, "P": pinned, "Y": closure}[letter])

    def helper(self, letter: str, scope: Scope) -> str:
        """A function of two buffers (F), or the call of one on the globals (H)."""
        if letter == "H" and (self.storage == "local" or not scope.may_free):
            return self.expand("$F($a, $b, $n)", scope)
        known = [name for name in self.helpers if name[0] == letter]
        if known and self.random.random() < 0.6:
            return self.random.choice(known) + "()" * (letter == "H")
        name = self.fresh(letter)
        if letter == "H":
            body = self.block(Scope(scope.buffers, scope.size, depth=scope.depth))
            self.helpers[name] = f"void {name}() {{ int k = sum % 24; {body} }}"
            return f"{name}()"
        own = Scope(
            ("p", "q"), "n", depth=scope.depth, leave="return 1", may_free=False
        )
        sides = [self.random.choice([HOST, WORK])] * self.random.randrange(2)
        body = f"int k = sum % 24; {self.block(own, sides)} return sum;"
        self.helpers[name] = f"T {name}(T *p, T *q, int n) {{ {body} }}"
        return name

    def optional(self, text: str) -> str:
        """Numbers a statement that the program is valid without."""
        self.statements += 1
        return "" if self.statements in self.omitted else text

    def each(self, rows: list[str], scope: Scope, buffers: tuple[str, ...]) -> str:
        return " ".join(self.expand(self.pick(rows), scope, a=a) for a in buffers)

    def statement(self, scope: Scope, sides: list[list[str]]) -> str:
        roll = self.random.random()
        if roll < 0.05 and scope.may_free:
            resizes = self.sizing == "int" and roll < 0.02
            chosen = scope.buffers if resizes else (self.random.choice(scope.buffers),)
            resize = f"{scope.size} = 64 + sum % 4000;" * resizes
            free = self.each(FREES, scope, chosen)
            return f"{free} {resize} {self.each(ALLOCATIONS, scope, chosen)}"
        if roll < 0.08 and self.sizing == "int" and scope.may_swap:
            return self.expand("if ($n > 80) $n -= 9;", scope)
        if roll < 0.13 and self.is_hard and scope.may_swap:
            return self.expand(self.pick(SWAPS), scope)
        nested = [CONTROL] * max(0, 6 - 2 * scope.depth)
        rows = self.random.choice(sides or [HOST] * 5 + [WORK] * 4 + [COPIES] + nested)
        wait = " cudaDeviceSynchronize();" * (rows is COPIES)
        return self.expand(self.pick(rows) + wait, scope)

    def block(self, scope: Scope, sides: list[list[str]] | None = None) -> str:
        count = self.random.randint(*((1, 3) if scope.depth else (3, 7)))
        parts = [
            self.optional(self.statement(scope, sides or [])) for _ in range(count)
        ]
        return " ".join(filter(None, parts)) or ";"

    def build(self) -> str:
        count = self.random.choice([64, 1500, 2048, 5000])
        tag = f"_{self.seed}" * (self.storage != "local")
        sizes = {"literal": str(count), "macro": f"N_{self.seed}"}
        size = sizes.get(self.sizing, f"n{tag}")
        names = tuple(name + tag for name in "abc"[: self.random.randint(2, 3)])
        pointers = " ".join(f"T *{name}{self.pick(NULLS)}" for name in names)
        if self.storage == "member":
            pointers = f"struct {{ {pointers} }} m{tag};"
            names = tuple(f"m{tag}.{name}" for name in names)
        variables = f"{self.sizing} {size} = {count}; " * (self.sizing not in sizes)
        variables += pointers
        scope = Scope(names, size)
        body = [variables * (self.storage == "local"), "int k = sum % 24;"]
        body += [self.each(ALLOCATIONS, scope, names)]
        body += [self.optional(self.each(STARTS, scope, (name,))) for name in names]
        body.append(self.block(scope))
        body += [self.optional(self.each(CHECKS, scope, (name,))) for name in names]
        body.append(self.each(FREES, scope, names))
        code = " ".join([*self.helpers.values(), "void run() {", *body, "}"])
        used: list[str] = []
        for row in reversed(FUNCTIONS):
            name = re.findall(r"\w+(?=\(| \{)", row)[0]
            if re.search(rf"\b{name}\b", " ".join([code, *used])):
                used.insert(0, row)
        lines = [f"#define {size} {count}"] * (self.sizing == "macro")
        lines += [variables] * (self.storage != "local")
        lines += [f"namespace s_{self.seed} {{", *used, lay_out(code), "}\n"]
        return "\n".join(lines)


def lay_out(code: str) -> str:
    """Puts each statement on a line of its own."""
    lines, line, depth, parentheses = [], "", 0, 0
    for word in code.split():
        line += f" {word}" if line else "  " * (depth - (word[0] == "}")) + word
        parentheses += word.count("(") - word.count(")")
        depth += word.count("{") - word.count("}")
        if word[-1] in ";{}" and not parentheses:
            lines.append(line)
            line = ""
    return "\n".join(lines)


def program(scenarios: dict[int, str], non_blocking: bool) -> str:
    """Runs each scenario several times, so that its branches go both ways."""
    flag = "cudaStreamNonBlocking" if non_blocking else "cudaStreamDefault"
    runs = "".join(
        f"    if (argc < 2 || atoi(argv[1]) == {seed}) {{\n"
        f"      sum = turn * 2654435761u;\n      s_{seed}::run();\n"
        f'      printf("{seed} %u\\n", sum);\n    }}\n'
        for seed in scenarios
    )
    return (
        f"{PRELUDE}static cudaStream_t stream;\n{''.join(scenarios.values())}"
        "int main(int argc, char **argv) {\n"
        f"  cudaStreamCreateWithFlags(&stream, {flag});\n"
        f"  for (T turn = 1; turn <= 12; ++turn) {{\n{runs}  }}\n}}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Prints a random CUDA program.")
    parser.add_argument("seed", type=int, help="of the first scenario")
    parser.add_argument("--count", type=int, default=1, help="how many scenarios")
    parser.add_argument("--non-blocking", action="store_true", help="the stream's kind")
    parser.add_argument(
        "--omit", type=int, nargs="*", default=[], help="statements to leave out"
    )
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.count)
    texts = {seed: Scenario(seed, frozenset(options.omit)).text for seed in seeds}
    print(program(texts, options.non_blocking))


if __name__ == "__main__":
    main()
