// RUN: reaxis-opt --split-input-file --verify-diagnostics %s

func.func @f(%b: memref<?xi8>, %i: index) {
  // expected-error @+1 {{expected}}
  reaxis.copy "bytes4 [4:4]" from %b[%i] to %b[%i]
      : memref<?xi8>, memref<?xi8>
  return
}

// -----

func.func @f(%b: memref<?xi8>, %i: index) {
  // expected-error @+1 {{moves elements of 3 bytes}}
  reaxis.copy "bytes3 [4:3:3]" from %b[%i] to %b[%i]
      : memref<?xi8>, memref<?xi8>
  return
}

// -----

func.func @f(%b: memref<?xi8>, %i: index) {
  // expected-error @+1 {{needs a positive extent and destination stride in loop 1}}
  reaxis.copy "bytes4 [2:16:16, 4:4:-4]" from %b[%i] to %b[%i]
      : memref<?xi8>, memref<?xi8>
  return
}

// -----

func.func @f(%b: memref<?xi8>, %i: index) {
  // expected-error @+1 {{uses 1 symbols but is given 0 extents}}
  reaxis.copy "bytes4 [?0:4:4]" from %b[%i] to %b[%i]
      : memref<?xi8>, memref<?xi8>
  return
}

// -----

func.func @f(%b: memref<?xi8>, %i: index) {
  // expected-error @+1 {{needs 2 factor operands but is given 0}}
  reaxis.copy "f32 [4:4:4] scale" from %b[%i] to %b[%i]
      : memref<?xi8>, memref<?xi8>
  return
}

// -----

func.func @f(%b: memref<?xi8>, %i: index) {
  // expected-error @+1 {{exactly when it returns the task count}}
  reaxis.copy "bytes4 [4:4:4]" from %b[%i] to %b[%i] tasks(%i, %i)
      : memref<?xi8>, memref<?xi8>
  return
}

// -----

func.func @f(%b: memref<?xi8>, %i: index) {
  // expected-error @+1 {{can be nontemporal only as a tile}}
  reaxis.copy "bytes4 [16:4:4]" from %b[%i] to %b[%i] {nontemporal}
      : memref<?xi8>, memref<?xi8>
  return
}

// -----

func.func @f(%b: memref<?xi8>, %i: index) {
  // expected-error @+1 {{can have no schedule and no tasks}}
  reaxis.copy "bytes4 [4:4:4]" from %b[%i] to %b[%i] {vector_bytes = 16, schedule = ""}
      : memref<?xi8>, memref<?xi8>
  return
}

// -----

func.func @f(%b: memref<?xi8>, %i: index) {
  // expected-error @+1 {{its extents must be constant}}
  reaxis.copy "bytes4 [?0:4:4]" from %b[%i] to %b[%i] extents(%i) {vector_bytes = 16}
      : memref<?xi8>, memref<?xi8>
  return
}

// -----

func.func @f(%b: memref<?xi8>, %i: index) {
  // expected-error @+1 {{which are not whole cache lines}}
  reaxis.copy "bytes4 [4:4:4]" from %b[%i] to %b[%i] {vector_bytes = 16, nontemporal}
      : memref<?xi8>, memref<?xi8>
  return
}

// -----

func.func @f(%b: memref<?xi8>, %i: index) {
  // expected-error @+1 {{tile}}
  reaxis.copy "bytes4 [65536:4:4]" from %b[%i] to %b[%i] {vector_bytes = 16}
      : memref<?xi8>, memref<?xi8>
  return
}

// -----

func.func @f(%b: memref<?xi8>, %i: index) {
  // expected-error @+1 {{schedule}}
  reaxis.copy "bytes4 [4:4:4]" from %b[%i] to %b[%i] {schedule = "twirl(2)"}
      : memref<?xi8>, memref<?xi8>
  return
}

// -----

func.func @f(%b: memref<?xi8, strided<[2]>>, %i: index) {
  // expected-error @+1 {{needs buffers with the identity layout}}
  reaxis.copy "bytes1 [4:1:1]" from %b[%i] to %b[%i]
      : memref<?xi8, strided<[2]>>, memref<?xi8, strided<[2]>>
  return
}
