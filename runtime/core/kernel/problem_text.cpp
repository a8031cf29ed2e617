#include "runtime/core/kernel/problem.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

namespace reaxis::core {
namespace {

using Kind = ElementOp::Kind;

Loop parse_loop(Scanner &scanner) {
  Loop loop;
  loop.extent = scanner.size();
  if (loop.extent.factor < 0)
    fail(Fault::input, "problem: the extent ", to_string(loop.extent), " is negative");
  scanner.expect(':');
  loop.src_stride_bytes = scanner.size();
  scanner.expect(':');
  loop.dst_stride_bytes = scanner.size();
  while (scanner.accept(':'))
    loop.operand_strides_bytes.push_back(scanner.size());
  return loop;
}

std::vector<Loop> parse_loops(Scanner &scanner) {
  std::vector<Loop> loops;
  scanner.list('[', ']', [&] { loops.push_back(parse_loop(scanner)); });
  return loops;
}

bool names_type(Kind kind) { return kind == Kind::cast || kind == Kind::bitcast; }

ElementOp parse_op(Scanner &scanner, ElementType input) {
  for (int number = 0; number <= int(Kind::take_half); ++number) {
    ElementOp op{Kind(number), input};
    if (!scanner.accept_word(to_string(op.kind)))
      continue;
    if (names_type(op.kind)) {
      scanner.expect('(');
      op.result = parse_element_type(scanner.word("an element type"));
      scanner.expect(')');
    }
    op.has_operand = scanner.accept('$');
    return op;
  }
  scanner.expected("an operation such as cast, scale, conj or accumulate");
}

void check_inner_loops(const Problem &problem) {
  const Epilogue &epilogue = *problem.epilogue;
  const auto is_zero = [](Size stride) { return stride == 0; };
  for (const Loop &loop : problem.summed)
    if (loop.extent == 0 || loop.dst_stride_bytes != 0 ||
        !std::ranges::all_of(loop.operand_strides_bytes, is_zero) ||
        !(epilogue.source.is_float() || epilogue.source.is_complex()) ||
        epilogue.source.is_half_byte())
      fail(Fault::input, "problem: a sum is of floats, and moves only in the source");
  if (problem.halves && (problem.halves->extent != 2 || problem.halves->dst_stride_bytes != 0 ||
                         !epilogue.result().is_half_byte() || !problem.summed.empty()))
    fail(Fault::input, "problem: halves are two 4-bit results for one byte, and no sums");
}

void parse_arithmetic(Scanner &scanner, ElementType source, Problem &problem) {
  if (scanner.accept_word("sum"))
    problem.summed = parse_loops(scanner);
  if (scanner.accept_word("halves")) {
    scanner.expect('[');
    problem.halves = parse_loop(scanner);
    scanner.expect(']');
  }
  Epilogue &epilogue = problem.epilogue.emplace(Epilogue{source});
  while (!scanner.at_end() && !(epilogue.accumulate = scanner.accept_word("accumulate")))
    epilogue.ops.push_back(parse_op(scanner, epilogue.result()));
  check_types(epilogue);
  check_inner_loops(problem);
}

std::string loop_text(const Loop &loop) {
  std::string text = to_string(loop.extent) + ":" + to_string(loop.src_stride_bytes) + ":" +
                     to_string(loop.dst_stride_bytes);
  for (const Size stride : loop.operand_strides_bytes)
    text += ":" + to_string(stride);
  return text;
}

std::string op_text(const ElementOp &op) {
  return concat(" ", to_string(op.kind), op.has_operand ? "$" : "",
                names_type(op.kind) ? "(" + to_string(op.result) + ")" : "");
}

} // namespace

Problem parse_problem(std::string_view text) {
  Scanner scanner(text, "problem");
  const ElementType source = parse_element_type(scanner.word("an element type"));
  Problem problem{parse_loops(scanner), source.bytes};
  if (!scanner.at_end())
    parse_arithmetic(scanner, source, problem);
  scanner.expect_end();
  for (const Loop &loop : problem.all_loops())
    if (loop.operand_strides_bytes.size() != problem.operand_count())
      fail(Fault::input, "problem: the loop ", loop_text(loop), " needs a stride for each of ",
           problem.operand_count(), " operands");
  return problem;
}

std::string to_string(const Problem &problem) {
  const Epilogue epilogue =
      problem.epilogue.value_or(Epilogue{{ElementType::Kind::opaque, problem.src_element_bytes}});
  return to_string(epilogue.source) + " [" + join(problem.loops, ", ", loop_text) + "]" +
         (problem.summed.empty() ? "" : " sum[" + join(problem.summed, ", ", loop_text) + "]") +
         (problem.halves ? " halves[" + loop_text(*problem.halves) + "]" : "") +
         join(epilogue.ops, "", op_text) + (epilogue.accumulate ? " accumulate" : "");
}

} // namespace reaxis::core
