// A refusal is a warning in Clang's form, and an exit of 1 only under --strict.
//
// RUN: %memshift to-explicit %s 2>&1 | FileCheck %s
// RUN: sh %S/Inputs/exits.sh 1 %memshift to-explicit --strict %s | FileCheck %s
// RUN: %memshift to-explicit --format=json %s | FileCheck %s --check-prefix=JSON

// CHECK: refusal.cu:{{[0-9]+:[0-9]+}}: warning: {{.*}}'values'{{.*}} [{{[a-z-]+}}]
// CHECK-NEXT: {{[0-9]+}} |
// CHECK-NEXT: | {{ *}}^
// CHECK: memshift: 0 buffers converted, 1 refused

// JSON: "verdict": "refused"
// JSON: "rule": "{{[a-z-]+}}"
// JSON: "diff": ""

void unseen(int *values);

int main() {
  int *values;
  cudaMallocManaged(&values, sizeof(int));
  unseen(values);
}
