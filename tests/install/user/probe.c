/* Succeeds only if a kernel is compiled here and now, and gives the right result. */

#include <reaxis/reaxis.h>

#include <stdio.h>
#include <stdlib.h>

enum { rows = 60, columns = 100 };

static void report(void *compiled, const reaxis_stage_info *stage) {
  *(int *)compiled = stage->origin == REAXIS_ORIGIN_COMPILED;
  fprintf(stderr, "%s\n", stage->reason);
}

int main(void) {
  static float input[rows][columns], output[columns][rows];
  for (int i = 0; i < rows * columns; ++i)
    input[i / columns][i % columns] = (float)i;

  reaxis_request *request = NULL;
  reaxis_plan *plan = NULL;
  int compiled = 0;
  if (reaxis_request_parse("f32[60,100] transpose()", NULL, &request) ||
      reaxis_plan_create(request, NULL, &plan) || reaxis_plan_run(plan, input, output, NULL) ||
      reaxis_plan_describe(plan, report, &compiled)) {
    fprintf(stderr, "%s\n", reaxis_error_message());
    return EXIT_FAILURE;
  }
  int right = compiled && reaxis_plan_tier(plan) == REAXIS_BACKEND_MLIR;
  for (int i = 0; i < rows * columns; ++i)
    right &= output[i % columns][i / columns] == (float)i;
  reaxis_plan_destroy(plan);
  reaxis_request_destroy(request);
  printf("%s\n", reaxis_version());
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
