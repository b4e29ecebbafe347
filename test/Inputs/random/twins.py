"""The statements of random programs that copy between host and device memory.

The names are those of statements.py, and the device's twin of $a is $a_d. Both are
set when they are allocated, so any copy may be left out or be partial. The rows
that keep twins equal can be merged, and the '!' rows mostly cannot.
"""

from dataclasses import replace

import statements
from statements import Grammar, table, without


def up(name: str, count: str, first: str = "", to: str = "") -> str:
    ends = f"{to or name}_d{first}, {name}{first}"
    return f"$c({ends}, {count} * sizeof(T), cudaMemcpyHostToDevice$z);"


def down(name: str, count: str, first: str = "", to: str = "") -> str:
    ends = f"{to or name}{first}, {name}_d{first}"
    return f"$c({ends}, {count} * sizeof(T), cudaMemcpyDeviceToHost$z); $w"


def grammar(one: str, two: str, part: str, shape: Grammar) -> Grammar:
    """`one` updates $p; `two` updates $a from $b; `part` is a count and an offset."""
    up_p, up_a, up_b = up("$p", "$m"), up("$a", "$n"), up("$b", "$n")
    down_p, down_a, down_b = down("$p", "$m"), down("$a", "$n"), down("$b", "$n")
    count, first = part.split(" from ")
    up_part, down_part = (copy("$p", count, f" + {first}") for copy in (up, down))
    on_side = one.replace("$G", "<<<1, 2, 0, side>>>")
    device = [
        row.replace("($p", "($p_d").replace("($a, $b", "($a_d, $b_d")
        for row in without(r"\$C|View|start|&\$p|\$a \+|\$p, \$p", shape.device)
    ]
    aliases = table("""
{ T *$i = $p; T *$i_d = $p_d; $A }
!{ T *$i = $a; T *$i_d = $a_d; $A $i = $b; $i_d = $b_d; $A }
!{ T *$i = k & 1 ? $a : $b; T *$i_d = k & 1 ? $a_d : $b_d; $A }
""") + ["{ T *$i = $p + 8; T *$i_d = $p_d + 8; $O }"] * (not shape.is_grid)
    size = "$n * sizeof(T)"
    return replace(
        shape,
        suffixes=("", "_d"),
        device=device,
        work=table(f"""
{up_p} {one}; {down_p} @ {up_p} {one}; $W; {down_p} @ {up_p} if ($C) {one}; {down_p}
{up_a} {up_b} {two}; {down_a} @ {up_a} {up_b} {two}; {down_b} {down_a}
{up_p} for (int $i = 0; $i < k % 3; ++$i) {one}; {down_p}
{up_p} after($s, side); {on_side}; after(side, $s); {down_p}
{up_p} {one}; {down_part} note($p[{first}]); {down_p}
{up_p} $W; $p[{first}] += 1; {up_part} {one}; {down_p}
!$D; $W; @ !{up_p} $D; {down_p} @ !{one}; {down_p} @ !{up_p} {one}; $W;
!{up_p} $W; $p[$k] += 1; {one}; {down_p} @ !{up_p} {one}; note($p[$k]); {down_p}
!{up_part} {one}; {down_part} @ !{up_p} {one}; if ($C) {{ {down_p} }} $W;
"""),
        copies=table(f"""
{up_p} @ {up_part} @ {up_p} {down_part} @ cudaMemset($p_d, $K, $m * sizeof(T));
  cudaDeviceSynchronize(); {down_p}
!{down_p} @ !{down_part} @ !{up("$a", "$n", to="$b")} @ !{down("$a", "$n", to="$b")}
!cudaMemcpy($a_d, $b_d, {size}, cudaMemcpyDeviceToDevice); @ !cudaMemset($p_d, 1, 40);
!{{ T $i; cudaMemcpy(&$i, $p_d + $I, sizeof(T), cudaMemcpyDeviceToHost); note($i); }}
"""),
        control=[
            row.replace("($a, $b, $n)", "($a, $a_d, $b, $b_d, $n)")
            for row in without(r"\$[AO]", shape.control)
        ]
        + aliases * 2,
        swaps=table("""
!std::swap($a, $b); std::swap($a_d, $b_d); @ !std::swap($a_d, $b_d);
"""),
        allocations=table(f"""
$a = (T *)malloc({size}); memset($a, 0, {size}); CHECK(cudaMalloc(&$a_d, {size}));
  {up_a} $W;
cudaMalloc((void **)&$a_d, {size}); $a = (T *)malloc({size});
  for (int $i = 0; $i < $n; ++$i) $a[$i] = $i; {up_a} $W;
$a = (T *)calloc($n, sizeof(T)); cudaMalloc(&$a_d, {size}); cudaMemset($a_d, 0, {size});
  cudaDeviceSynchronize();
"""),
        frees=table("cudaFree($a_d); free($a); @ free($a); CHECK(cudaFree($a_d));"),
        checks=[*without(r"\$G", shape.checks), f"!{down_a} note(total($a, $n));"],
        starts=table("tail($a, $n); @ ;"),
    )


def pinned(pageable: Grammar) -> Grammar:
    """Copies of pinned memory are asynchronous in fact."""
    size = "$n * sizeof(T)"
    allocation = (
        f"CHECK(cudaMallocHost(&$a, {size})); memset($a, 1, {size});"
        f" cudaMalloc(&$a_d, {size}); {up('$a', '$n')} $W;"
    )
    frees = ["cudaFree($a_d); cudaFreeHost($a);"]
    return replace(pageable, allocations=[allocation], frees=frees)


FLAT = grammar(
    "bump$G($p_d, $m, k)", "blend$G($a_d, $b_d, $n)", "8 from $k", statements.FLAT
)
GRID = grammar(
    "scale$G($p_d, $x, $y, k)",
    "smear$G($a_d, $b_d, $x, $y)",
    "$x from $x",
    statements.GRID,
)
