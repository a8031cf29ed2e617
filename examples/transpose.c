/* The C API: plan once for any number of rows, run, and undo. */

#include <reaxis/reaxis.h>

#include <stdio.h>
#include <stdlib.h>

static void check(reaxis_status status) {
  if (status != REAXIS_OK) {
    fprintf(stderr, "reaxis: %s\n", reaxis_error_message());
    exit(EXIT_FAILURE);
  }
}

int main(void) {
  const int64_t shape[] = {REAXIS_DYNAMIC, 3};
  const int64_t axes[] = {1, 0};
  const reaxis_tensor type = {.dtype = REAXIS_F32, .rank = 2, .shape = shape};

  reaxis_request *request;
  check(reaxis_request_create(&type, &request));
  check(reaxis_request_permute(request, axes, 2));

  reaxis_plan *plan, *inverse;
  check(reaxis_plan_create(request, NULL, &plan));
  check(reaxis_plan_inverse(plan, NULL, NULL, NULL, &inverse));
  reaxis_request_destroy(request);

  const float input[2][3] = {{0, 1, 2}, {3, 4, 5}};
  float output[3][2], restored[2][3];
  const int64_t rows = 2;
  const reaxis_call call = {.size = sizeof call, .extents = &rows, .extent_count = 1};
  check(reaxis_plan_run(plan, input, output, &call));
  check(reaxis_plan_run(inverse, output, restored, &call));
  reaxis_plan_destroy(inverse);
  reaxis_plan_destroy(plan);

  int right = 1;
  for (int row = 0; row < 3; ++row) {
    printf("%g %g\n", output[row][0], output[row][1]);
    for (int column = 0; column < 2; ++column)
      right &=
          output[row][column] == input[column][row] && restored[column][row] == input[column][row];
  }
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
