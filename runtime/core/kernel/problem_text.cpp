#include "runtime/core/kernel/problem.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

namespace reaxis::core {
namespace {

Loop parse_loop(Scanner &scanner) {
  Loop loop;
  loop.extent = scanner.size();
  if (loop.extent.factor < 0)
    fail(Fault::input, "problem: the extent ", to_string(loop.extent), " is negative");
  scanner.expect(':');
  loop.src_stride_bytes = scanner.size();
  scanner.expect(':');
  loop.dst_stride_bytes = scanner.size();
  return loop;
}

Epilogue parse_epilogue(Scanner &scanner, ElementType source) {
  Epilogue epilogue{source};
  while (!scanner.at_end() && !epilogue.accumulate) {
    if (scanner.accept_word("cast")) {
      scanner.expect('(');
      epilogue.ops.push_back(
          {ElementOp::Kind::cast, parse_element_type(scanner.word("an element type"))});
      scanner.expect(')');
    } else if (scanner.accept_word("scale")) {
      epilogue.ops.push_back({ElementOp::Kind::scale, epilogue.result()});
    } else if (scanner.accept_word("conj")) {
      epilogue.ops.push_back({ElementOp::Kind::conjugate, epilogue.result()});
    } else if (scanner.accept_word("accumulate")) {
      epilogue.accumulate = true;
    } else {
      scanner.expected("cast, scale, conj or accumulate");
    }
  }
  check_types(epilogue);
  return epilogue;
}

std::string loop_text(const Loop &loop) {
  return to_string(loop.extent) + ":" + to_string(loop.src_stride_bytes) + ":" +
         to_string(loop.dst_stride_bytes);
}

std::string op_text(const ElementOp &op) {
  switch (op.kind) {
  case ElementOp::Kind::cast:
    return " cast(" + to_string(op.result) + ")";
  case ElementOp::Kind::scale:
    return " scale";
  case ElementOp::Kind::conjugate:
    return " conj";
  }
  fail(Fault::internal, "problem: an operation is of no known kind");
}

} // namespace

Problem parse_problem(std::string_view text) {
  Scanner scanner(text, "problem");
  const ElementType source = parse_element_type(scanner.word("an element type"));
  Problem problem{.src_element_bytes = source.bytes};
  scanner.list('[', ']', [&] { problem.loops.push_back(parse_loop(scanner)); });
  if (!scanner.at_end())
    problem.epilogue = parse_epilogue(scanner, source);
  scanner.expect_end();
  return problem;
}

std::string to_string(const Problem &problem) {
  const Epilogue epilogue =
      problem.epilogue.value_or(Epilogue{{ElementType::Kind::opaque, problem.src_element_bytes}});
  return to_string(epilogue.source) + " [" + join(problem.loops, ", ", loop_text) + "]" +
         join(epilogue.ops, "", op_text) + (epilogue.accumulate ? " accumulate" : "");
}

} // namespace reaxis::core
