"""The statements of random programs that use managed memory.

Every buffer has at least $n elements, $n is at least 64, and no device work is
pending between two statements of the tables. In a table, a lower-case name has one
value for the whole line, and a capital is drawn anew each time:

    $a $b  two distinct buffers        $p $m  any pointer, and its length
    $i     a fresh name                $k     a constant below 24
    $V $C  a value, a condition        $I     an index below 32
    $R     a loop of $i within $m      $G $D  a launch's shape, device work
    $B $S  statements, one statement   $L     statements that may leave a loop
    $W     a wait                      $F $H  a helper, a helper's call on globals
    $J $X  a loop's jump, any jump     $A $O  statements that use the alias $i
    $P     statements that never free  $Y $Z  the body of a [&], a [=] lambda
    $s     the stream of $G and $W     $x $y  a grid's width and height
"""

import re
from dataclasses import dataclass, replace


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
class Cells { T *p; int n, w; public: Cells(T *p, int n) : p(p), n(n), w(64) {}
  int size() const { return n; } T &operator[](int i) { return p[i]; }
  T get(int y, int x) const { return p[y * w + x]; } };
struct Tile { T count; T cells[20][64]; T tail[40]; };
int place(int y, int x, int w) { return y * w + x; }
void border(T *p, int w, int h) {
  for (int y = 0; y < h; ++y) { T *row = p + y * w; row[0] += y; row[w - 1] = sum; } }
T head(const T *p, const T *n) { T s = 0; for (T i = 0; i < *n % 32; ++i) s += p[i];
  return s; }
__global__ void shift(View v) { EACH(i, v.n) v.p[i] += i; }
template <class F> void visit(T *p, int n, F f) { while (n--) f(p[n]); }
void start(T *p, cudaStream_t s) { poke<<<1, 2, 0, s>>>(p + 1, p[0]); }
void after(cudaStream_t first, cudaStream_t second) { cudaEvent_t e; cudaEventCreate(&e);
  cudaEventRecord(e, first); cudaStreamWaitEvent(second, e, 0); cudaEventDestroy(e); }
__global__ void paint(T *p, int w, int h, T v) { CELLS p[y * w + x] = v + x * 7 + y; }
__global__ void scale(T *p, int w, int h, T v) { CELLS p[x + w * y] *= v | 1; }
__global__ void rim(T *p, int w, int h) { CELLS if (!x || y == 1) p[y * w + x] += x; }
__global__ void smear(T *p, const T *q, int w, int h) {
  CELLS if (x > 0 && y < h - 1) p[y * w + x] += q[y * w + x - 1] ^ q[(y + 1) * w + x]; }
__global__ void wrap(T *p, const T *q, int w, int h) {
  CELLS if (y < h - 1) p[y * w + x] = q[y * w + x + 3] + 1; }
__global__ void flip(T *p, T *q, int w, int h) {
  CELLS { int i = (h - 1 - y) * w + x; p[i] += q[y * w + (w - 1 - x)]; } }
__global__ void stretch(T *p, int lo, int hi) {
  for (int i = lo + threadIdx.x; i < hi; i += blockDim.x) p[i] = p[i] * 5 + i; }
__global__ void halo(T *p, const T *q, int lo, int hi, int n) {
  int i = lo + blockIdx.x * blockDim.x + threadIdx.x; if (i >= hi) return;
  p[i] += (i > 0 ? q[i - 1] : 0) ^ (i + 1 < n ? q[i + 1] : 0); }
__global__ void tile(T *p, size_t at) { p[at + blockIdx.x * blockDim.x + threadIdx.x] *= 7; }
__global__ void modular(T *p, T lo, T hi) { T i = lo + threadIdx.x; if (i < hi) p[i] += 3; }
__global__ void behind(T *p, int n, int by) {
  if (!threadIdx.x) for (int i = n - 1; i >= 0; --i) p[i * by] += i + 1; }
template <bool W> __global__ void maybe(T *p, T *q, int n) {
  EACH(i, n) if (W) p[i] += 11; else atomicAdd(q, p[i]); }
template <bool W> void perhaps(T *p, T *q, int n, cudaStream_t s) {
  maybe<W><<<1, 2, 0, s>>>(p, q, n); }
void obtain(T **p, int n) { cudaMallocManaged(p, n * sizeof(T)); }
""")
INDICES = table("0 @ 1 @ $k @ $K @ k @ k + 1 @ $t @ $t + k @ sum % 32 @ !$b[2] % 32")
VALUES = table("""
$K @ sum @ k @ $p[$I] @ $p[$I] @ *$p @ $p[$m - 1] @ $a[$I] + $b[$I] @ peek($p, $I)
total($p, $m) @ total($p + $k, 8) @ (sum & 8 ? $a[$I] : $b[$I]) @ !at($p, $I)
std::max($a[$I], $b[$I]) @ ((unsigned char *)$p)[$I] @ $p[(unsigned char)(k + 250) / 8]
next($p) @ $p[$p[0] % 32] @ ($p + $m)[-1 - k] @ ((T (*)[8])$p)[($I) / 8][3]
$p[k * ($m / 24)] @ $p[$m / 2 + $I]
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
$p[k * ($m / 24)] = $V; @ $p[$m / 2 + $I] += sum;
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
for (int $i = 0; $i < $m / 64; ++$i) $p[$i * 64 + $k] = $V; @ border($p, 64 + k, $m / 88);
for (int $i = 0; $i < $m / 88; ++$i) note($p[place($i, k, 64 + k)]);
for (int $i = $m / 64 - 1; $i >= 0; --$i) $p[$i * 64 + $k] += $p[$i * 64 + k];
for (int $i = k; $i < $m; $i += 64 + k) $p[$i] = sum;
for (int $i = $k; $i < $m; $i += 70) if ($C) $p[$i] = $i;
for (int $i = 0; $i < $m / 64; ++$i) $p[$m - 1 - $i * (k & 1 ? 64 : 1)] = $i;
for (int $i = 1; $i < $m / 64; ++$i) for (int j = 3; j < k; ++j) $p[$i * 64 - j] = j;
for (int $i = 0; $i < $m / 64; ++$i) { $p[$i * 64] = sum; if ($C) $J; }
{ T (*$i)[64] = (T (*)[64])$p; for (int j = 1; j < $m / 64; ++j) $i[j][k] = sum; }
if ($m >= 1400) { Tile *$i = (Tile *)$p; $i->count += 1;
  for (int j = 0; j < 20; ++j) $i->cells[j][$k] = $i->tail[j]; }
if ($m >= 1400) { Tile *$i = (Tile *)$p;
  for (T j = 0; j < $i->count % 40; ++j) $i->tail[j] = $i->cells[k / 2][j]; }
for (T $i = 0; $i < $b[$k] % 32; ++$i) $a[$i] = sum; @ note(head($a, $b + $I));
for (T $i = $b[0] % 8; $i < $b[1] % 32; ++$i) $p[$i] += 1;
!{ Cells $i($p, $m); for (int j = 0; j < $i.size() - k; ++j) $i[j] = sum + j; }
!{ Cells $i($p, $m); for (int j = 0; j < $i.size() / 64; ++j) note($i.get(j, k)); }
for (T *$i = $p + k; $i < $p + $m - 88; $i += 64 + k) *$i = sum;
for (T *$i = $p + k; $i < $p + 20; ++$i) $i[1] = *$i + 1;
note(std::accumulate($p + $k, $p + 32, sum)); @ std::iota($p + k, $p + 30, sum);
std::transform($a, $a + k, $p + $k, [](T x) { return x / 3; }); @ std::copy_n($a, k, $b);
std::for_each($p, $p + k, [](T &x) { x += (&x)[15]; }); @ std::reverse($p + k, $p + 40);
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
stretch$G($p, k, $m - $K) @ stretch$G($p + $m / 2, -k, 8) @ behind$G($p + 32, k, k % 3 - 1)
halo<<<3, 4, 0, $s>>>($a, $b, k, k + $K, $n) @ tile<<<2, 4, 0, $s>>>($p + 8, k - 8)
modular<<<1, 16, 0, $s>>>($p + k, k - 12, $K) @ perhaps<true>($a, $b, $n, $s)
perhaps<false>($a + k, $b, 32, $s)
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
bump$G($p, $m, 3); $W; note($p[k * ($m / 24)]); step(k); note($p[k * ($m / 24)]);
odd$G($p, $m); $W; $p[k * ($m / 24)] += 1; k = 23 - k; $p[k * ($m / 24)] = sum;
for (int $i = 0; $i < 2; ++$i, $W) $D; @ for ($p[0] = 0; $p[0] < 2; ++$p[0]) {
  bump$G($p + 1, 9, $p[0]); $W; } @ for ($D, $W; k < 9; k += 5) note($V);
TWICE(($D, $W)); @ { T $i[4]; bump$G($p, $m, 4);
  cudaMemcpyAsync($i, $p + $k, sizeof $i, cudaMemcpyDeviceToHost, $s); $W; note($i[3]); }
{ cudaEvent_t $i; cudaEventCreate(&$i); bump$G($a, $n, 2); cudaEventRecord($i, $s);
  odd$G($b, $n); cudaEventSynchronize($i); $a[$k] += 1; $W; cudaEventDestroy($i); }
bump<<<1, 2, 0, side>>>($a, $n, 6); odd$G($b, $n); cudaStreamSynchronize(side);
  $a[$k] += 1; $W; @ bump<<<1, 2, 0, side>>>($p, $m, k); after(side, $s); odd$G($p, $m); $W;
$D; after($s, side); blend<<<1, 2, 0, side>>>($a, $b, $n); cudaStreamSynchronize(side);
bump$G($p, 32, 8); set<<<1, 2, 0, side>>>($p + 32, $m - 32, k); cudaDeviceSynchronize();
fold$G($a, $b, $n); fold<<<1, 2, 0, side>>>($a + 1, $b, $n); cudaDeviceSynchronize();
cudaMemsetAsync($p + $k, 5, 40, side); after(side, $s); odd$G($p, $m); $W;
for (int $i = 0; $i < 4; ++$i) bump<<<1, 2, 0, $i & 1 ? side : $s>>>($p + $i * 12, 12, $i);
  cudaStreamSynchronize(side); note($p[12 + $K % 12]); $W;
for (int $i = 0; $i < 2; ++$i) halo<<<8, 4, 0, $i ? side : $s>>>($a, $b, $i * 32,
  $i * 32 + 32, $n); $W; $a[$k] += 1; cudaStreamSynchronize(side);
stretch<<<1, 2, 0, side>>>($p, 32, $m); for (int $i = 0; $i < 32; ++$i) $p[$i] += sum;
  stretch$G($p, 0, 32); cudaDeviceSynchronize();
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
class Grammar:
    """The tables that depend on the kind of memory and on the buffers' shape."""

    device: list[str]
    copies: list[str]
    work: list[str]
    control: list[str]
    swaps: list[str]
    allocations: list[str]
    frees: list[str]
    checks: list[str]
    starts: list[str]
    # What is added to a buffer's name to give each of its pointers.
    suffixes: tuple[str, ...] = ("",)
    # Every buffer then has just $x * $y elements, and every alias is of its start.
    is_grid: bool = False


def without(pattern: str, rows: list[str]) -> list[str]:
    return [row for row in rows if not re.search(pattern, row)]


FLAT = Grammar(DEVICE, COPIES, WORK, CONTROL, SWAPS, ALLOCATIONS, FREES, CHECKS, STARTS)
GRID = replace(
    FLAT,
    device=table("""
paint$G($p, $x, $y, $V) @ scale$G($p, $x, $y, $V) @ rim$G($p, $x, $y)
smear$G($a, $b, $x, $y) @ wrap$G($a, $b, $x, $y) @ flip$G($a, $b, $x, $y)
paint$G($p, $x, $y - 1, k) @ odd$G($p, $m)
"""),
    work=without(r"\$G", WORK),
    control=without(r"\$O|Managed", CONTROL),
    allocations=without(r"\+ 5", ALLOCATIONS),
    checks=without(r"\$G", CHECKS),
    starts=table("paint$G($a, $x, $y, sum); $W; @ tail($a, $n); @ ;"),
    is_grid=True,
)
