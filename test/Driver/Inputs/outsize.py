"""outsize.py SHAPE N: prints a managed program in which one measure is N."""

import sys
from collections.abc import Callable

USE = "bump<<<1, 32>>>(x); cudaDeviceSynchronize(); x[0] += 1;"


def repeat(pattern: str, count: int) -> str:
    """The pattern for each i from 1, with h for the number before."""
    return "".join(pattern.format(i=i, h=i - 1) + "\n" for i in range(1, count + 1))


def parts(shape: str, n: int) -> tuple[str, str]:
    """What stands before main, and in it."""
    shapes: dict[str, Callable[[], tuple[str, str]]] = {
        "sum": lambda: ("", "x[1] = 0" + " + x[2]" * n + ";" + USE),
        "commas": lambda: ("", "x[1] = 0" + ", x[2] = 1" * n + ";"),
        "choices": lambda: ("", "x[1] = " + "argc ? 1 : " * n + "0;"),
        "negations": lambda: ("", "x[1] = " + "!" * n + "argc;"),
        "flat": lambda: (
            "int table[] = {"
            + "1 + 2, " * n
            + "};"
            + repeat("void f{i}() {{}}", n // 10),
            "x[1] = 0" + (" + " + " * ".join(["argc"] * 10)) * (n // 100) + ";" + USE,
        ),
        "branches": lambda: (
            "",
            repeat("if (argc == {i}) x[{i}] = 1; else", n) + ";" + USE,
        ),
        "loops": lambda: (
            "",
            repeat("for (int i{i} = 0; i{i} < 2; ++i{i})", n) + f"{{{USE}}}",
        ),
        "calls": lambda: (
            f"void f0(int *x) {{ {USE} }}"
            + repeat("void f{i}(int *x) {{ f{h}(x); }}", n),
            f"f{n}(x);",
        ),
        "classes": lambda: (
            "struct S0 { int *p; };" + repeat("struct S{i} {{ S{h} a, b; }};", n),
            f"static S{n} s; s.a = s.b;" + USE,
        ),
        "squares": lambda: (
            "",
            "int a0 = argc;"
            + repeat("int a{i} = a{h} * a{h} + a{h} * a{h};", n)
            + f"for (int i = 0; i < a{n}; ++i) x[i] = 1;"
            + USE,
        ),
    }
    return shapes[shape]()


if __name__ == "__main__":
    before, inside = parts(sys.argv[1], int(sys.argv[2]))
    print("__global__ void bump(int *x) { ++x[threadIdx.x]; }", before, sep="\n")
    print("int main(int argc, char **) {\nint *x;\ncudaMallocManaged(&x, 1 << 20);")
    print(inside, "return x[0];\n}", sep="\n")
