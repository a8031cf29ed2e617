// RUN: reaxis-opt --show-dialects | FileCheck %s
// RUN: mlir-opt --load-dialect-plugin=%{plugin} --show-dialects | FileCheck %s

// CHECK: reaxis
