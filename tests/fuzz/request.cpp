#include "runtime/core/request/normalise.h"
#include "tests/fuzz/fuzzer.h"

using namespace reaxis::core;

void fuzz(std::string_view input) {
  const Request request = parse_request(input);
  require("a request reads back", [&] { return parse_request(to_string(request)) == request; });
  for (const Stage &stage : normalise(request).stages)
    require("a problem reads back",
            [&] { return parse_problem(to_string(stage.problem)) == stage.problem; });
  const Request back = inverse(request);
  require("an inverse restores the shape",
          [&] { return back.output().shape == request.input().shape; });
}
