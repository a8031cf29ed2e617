#include "tests/compiler/random_function.h"

#include "tests/compiler/function_writer.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace reaxis::test {
namespace {

using Kind = Type::Kind;

/// Applies `change` to each element.
auto elementwise(const std::function<Value(Value)> &change) {
  return [change](DenseTensor tensor) {
    std::ranges::transform(tensor.elements, tensor.elements.begin(), change);
    return tensor;
  };
}

std::string names_and_types(const std::vector<Tensor> &tensors) {
  return list_of(tensors, &Tensor::name) + " : " + list_of(tensors, &Tensor::type);
}

class Generator : FunctionWriter {
public:
  Generator(Random &random, const Type &element, Ops ops)
      : FunctionWriter(random, element), ops_(ops), hides_extents_(random.one_in(3)) {
    choose_kinds();
  }

  RandomFunction generate() {
    // Mostly squares, so that tensors fit many ops. The large ones have whole tiles.
    std::vector<Numbers> shapes{{4, 4}, {4, 4}, {2, 2}, {6, 6}, {2, 3}, {2, 2, 2}, {3, 2, 3},
                                {4, 1}, {5},    {1, 1}, {},     {0, 3}, {2, 0, 2}};
    if (ops_ == Ops::all)
      shapes.insert(shapes.end(), {{16, 16}, {18, 10}});
    const Numbers shape = random.pick(shapes);

    RandomFunction function{.element = element};
    std::vector<Tensor> inputs;
    for (int64_t left = random.between(1, 3); left > 0; --left) {
      inputs.push_back(new_tensor(hide_some(shape)));
      function.input_shapes.push_back(shape);
      for (const Extent extent : inputs.back().extents)
        if (extent.is_dynamic)
          function.dynamic_extents.push_back(extent.size);
    }
    const Block body = write_function("@f", inputs);
    function.text = module_;
    function.evaluate = [body](const Tensors &values) { return body.evaluate({}, values); };
    return function;
  }

private:
  using Choice = void (Generator::*)();

  /// A function with few kinds of op is likelier to bring any two of them together.
  void choose_kinds() {
    std::vector<Choice> kinds{&Generator::permute, &Generator::flip,       &Generator::reshape,
                              &Generator::scale,   &Generator::round_trip, &Generator::fused,
                              &Generator::add,     &Generator::add,        &Generator::transpose,
                              &Generator::tosa,    &Generator::collapse,   &Generator::pack};
    if (ops_ == Ops::all) {
      kinds.insert(kinds.end(),
                   {&Generator::transpose, &Generator::extract, &Generator::insert,
                    &Generator::insert, &Generator::tiled_loop, &Generator::turning_loop});
      plain_kinds_ = {&Generator::update};
      for (int64_t left = random.between(1, 3); left > 0; --left)
        nesting_kinds_.push_back(random.pick<Choice>(
            {&Generator::for_loop, &Generator::while_loop, &Generator::branch, &Generator::call}));
    }
    for (int64_t left = random.between(2, 10); left > 0; --left)
      plain_kinds_.push_back(random.pick(kinds));
  }

  void write_ops(int64_t count) {
    for (; count > 0; --count) {
      const bool nests =
          !nesting_kinds_.empty() && depth_ < 2 && random.one_in(depth_ == 0 ? 3 : 6);
      (this->*random.pick(nests ? nesting_kinds_ : plain_kinds_))();
      if (nests && random.one_in(2))
        update();
    }
  }

  Extents hide_some(const Numbers &shape) {
    Extents extents;
    for (const int64_t size : shape)
      extents.push_back({size, hides_extents_ && random.one_in(2)});
    return extents;
  }

  /// Any of which may be the same.
  std::vector<Tensor> pick_some() {
    std::vector<Tensor> tensors;
    for (int64_t left = random.between(1, 3); left > 0; --left)
      tensors.push_back(pick());
    return tensors;
  }

  std::vector<Tensor> renamed(std::vector<Tensor> tensors) {
    for (Tensor &tensor : tensors)
      tensor.name = new_name();
    return tensors;
  }

  // The dialect's own ops.

  Tensor permute(const Tensor &source, const Numbers &axes) {
    const Tensor result = new_tensor(reordered(source.extents, axes));
    return write(result,
                 text_of("reaxis.permute ", source.name, " [", list_of(axes), "] : ", source.type(),
                         " -> ", result.type()),
                 source, [axes](const DenseTensor &value) { return permuted(value, axes); });
  }

  void permute() {
    const Tensor source = pick();
    permute(source, random.permutation(source.rank()));
  }

  void flip() {
    const Tensor source = pick();
    Numbers axes = random.permutation(source.rank());
    axes.resize(random.between(0, source.rank()));
    write(new_tensor(source.extents),
          text_of("reaxis.flip ", source.name, " [", list_of(axes), "] : ", source.type()), source,
          [axes](const DenseTensor &value) {
            return std::accumulate(axes.begin(), axes.end(), value, flipped);
          });
  }

  void reshape() {
    const Tensor source = pick();
    const int64_t count = count_of(source.shape());
    std::vector<Numbers> shapes{{count}, {1, count}, source.shape()};
    shapes.push_back(reordered(source.shape(), random.permutation(source.rank())));
    if (count % 2 == 0)
      shapes.push_back({count / 2, 2});
    if (count == 1)
      shapes.emplace_back();
    conform(source, hide_some(random.pick(shapes)));
  }

  auto scaling(double factor) {
    return elementwise([factor, type = element](Value value) {
      return cast(multiply(value, factor, type), "f64", type);
    });
  }

  void scale() {
    const Tensor source = pick();
    if (element.kind == Kind::complex && random.one_in(2)) {
      write(new_tensor(source.extents), "reaxis.conjugate " + source.typed(), source,
            elementwise([](Value value) { return std::conj(value); }));
      return;
    }
    const auto factor = random.pick<double>({2, -1, 0.5, 1});
    write(new_tensor(source.extents),
          text_of("reaxis.scale ", source.name, " by ", std::fixed, factor, " : ", source.type()),
          source, scaling(factor));
  }

  Tensor convert(const Tensor &source, const Type &to) {
    const Tensor result{new_name(), to, source.extents};
    return write(
        result, text_of("reaxis.cast ", source.typed(), " -> ", result.type()), source,
        elementwise([from = source.element, to](Value value) { return cast(value, from, to); }));
  }

  void round_trip() {
    std::vector<Type> types{"f32", "f64"};
    if (element.kind == Kind::complex)
      types = {"c64", "c128"};
    else if (ops_ == Ops::all)
      types.insert(types.end(), {"f16", "i8", "u8", "i64", "bool"});
    const Tensor source = pick();
    convert(convert(source, random.pick(types)), element);
  }

  void fused() {
    const Tensor source = pick();
    const Tensor result = new_tensor({source.extents.rbegin(), source.extents.rend()});
    Numbers axes(source.rank());
    std::iota(axes.rbegin(), axes.rend(), 0);
    write(result,
          text_of("reaxis.fused \"scale(2) transpose()\" ", source.typed(), " -> ", result.type()),
          source, [axes, twice = scaling(2)](const DenseTensor &value) {
            return permuted(twice(value), axes);
          });
  }

  // Upstream's ops, which the import converts.

  Tensor transpose(const Tensor &source, const Tensor &outs, const Numbers &axes) {
    return write(new_tensor(outs.extents),
                 text_of("linalg.transpose ins(", source.typed(), ") outs(", outs.typed(),
                         ") permutation = [", list_of(axes), "]"),
                 source, [axes](const DenseTensor &value) { return permuted(value, axes); });
  }

  void transpose() {
    const Tensor source = pick();
    const Numbers axes = random.permutation(source.rank());
    if (!axes.empty())
      transpose(source, destination(reordered(source.extents, axes)), axes);
  }

  void tosa() {
    const Tensor source = pick();
    if (source.rank() == 0 || count_of(source.shape()) == 0 || element.kind == Kind::complex ||
        element.kind == Kind::unsigned_int)
      return;
    const Numbers axes = random.permutation(source.rank());
    const Tensor moved = new_tensor(reordered(source.extents, axes));
    write(moved,
          text_of("tosa.transpose ", source.name, " {perms = array<i32: ", list_of(axes), ">} : (",
                  source.type(), ") -> ", moved.type()),
          source, [axes](const DenseTensor &value) { return permuted(value, axes); });
    write(new_tensor(moved.extents),
          text_of("tosa.reverse ", moved.name, " {axis = 0 : i32} : (", moved.type(), ") -> ",
                  moved.type()),
          moved, [](const DenseTensor &value) { return flipped(value, 0); });
  }

  /// Joins all axes, and may split them again.
  void collapse() {
    const Tensor source = pick();
    if (source.rank() < 2)
      return;
    Numbers axes(source.rank());
    std::iota(axes.begin(), axes.end(), 0);
    const Tensor flat = new_tensor(
        {{count_of(source.shape()), std::ranges::any_of(source.extents, &Extent::is_dynamic)}});
    write(flat,
          text_of("tensor.collapse_shape ", source.name, " [[", list_of(axes),
                  "]] : ", source.type(), " into ", flat.type()),
          source, std::identity());
    if (random.one_in(2))
      return;
    const Tensor split = new_tensor(reordered(source.extents, random.permutation(source.rank())));
    const std::string shape = list_of(split.extents, [&](Extent extent) {
      return extent.is_dynamic ? index(extent.size) : text_of(extent.size);
    });
    write(split,
          text_of("tensor.expand_shape ", flat.name, " [[", list_of(axes), "]] output_shape [",
                  shape, "] : ", flat.type(), " into ", split.type()),
          flat, std::identity());
  }

  /// Packs a matrix in tiles of two rows, or unpacks it.
  void pack() {
    const Tensor source = pick();
    if (source.rank() != 2 || source.extents[0].size % 2 != 0 || count_of(source.shape()) == 0)
      return;
    const int64_t pairs = source.extents[0].size / 2, columns = source.extents[1].size;
    const Extents plain{{2 * pairs}, {columns}}, packed{{columns}, {pairs}, {2}};
    const bool packs = random.one_in(2);
    const Tensor from = conform(source, packs ? plain : packed);
    const Tensor outs = destination(packs ? packed : plain);
    write(new_tensor(outs.extents),
          text_of(packs ? "linalg.pack " : "linalg.unpack ", from.name,
                  " outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [2] into ",
                  outs.name, " : ", from.type(), " -> ", outs.type()),
          from, [=](const DenseTensor &value) {
            return packs ? permuted({{pairs, 2, columns}, value.elements}, {2, 0, 1})
                         : permuted(value, {1, 2, 0});
          });
  }

  // Upstream's other ops.

  void add() {
    if (element.kind == Kind::boolean || element.kind == Kind::unsigned_int)
      return;
    const Tensor left = pick();
    const Tensor right = pick(left.extents);
    const std::string op =
        element.kind == Kind::real && random.one_in(2)
            ? text_of("arith.addf ", left.name, ", ", right.typed())
            : text_of("linalg.add ins(", names_and_types({left, right}), ") outs(",
                      destination(left.extents).typed(), ") -> ", left.type());
    write({new_tensor(left.extents)}, op, [left, right, type = element](const Frame &frame) {
      DenseTensor sum = frame.at(left.name);
      std::ranges::transform(
          sum.elements, frame.at(right.name).elements, sum.elements.begin(),
          [&](Value a, Value b) { return cast(test::add(a, b, type), type, type); });
      return Tensors{sum};
    });
  }

  Window random_window(const Tensor &whole) {
    Window window;
    for (const int64_t size : whole.shape()) {
      const int64_t step = size > 2 && random.one_in(4) ? 2 : 1;
      const int64_t extent = random.one_in(2) ? size / step : (size + 1) / 2;
      window.offsets.push_back(random.between(0, extent == 0 ? 0 : size - 1 - (extent - 1) * step));
      window.extents.push_back(extent);
      window.steps.push_back(step);
    }
    return window;
  }

  static std::string brackets(const Window &window) {
    return text_of("[", list_of(window.offsets), "] [", list_of(window.extents), "] [",
                   list_of(window.steps), "]");
  }

  Tensor extract(const Tensor &whole, const Window &window) {
    const Tensor part = new_tensor(static_extents(window.extents));
    return write(part,
                 text_of("tensor.extract_slice ", whole.name, brackets(window), " : ", whole.type(),
                         " to ", part.type()),
                 whole, [window](const DenseTensor &value) { return extracted(value, window); });
  }

  void extract() {
    const Tensor whole = pick();
    if (count_of(whole.shape()) > 1)
      extract(whole, random_window(whole));
  }

  /// Takes a slice, works on it, and puts it back.
  void insert() {
    const Tensor whole = pick();
    if (count_of(whole.shape()) <= 1)
      return;
    const Window window = random_window(whole);
    const Tensor slice = extract(whole, window);
    ++depth_;
    write_ops(depth_ < 3 ? random.between(0, 2) : 0);
    --depth_;
    const Numbers axes = random.permutation(slice.rank());
    Extents from(slice.rank());
    for (int64_t axis = 0; axis < slice.rank(); ++axis)
      from[axes[axis]] = slice.extents[axis];
    const Tensor part = random.one_in(2) ? pick(slice.extents) : transpose(pick(from), slice, axes);
    write({new_tensor(whole.extents)},
          text_of("tensor.insert_slice ", part.name, " into ", whole.name, brackets(window), " : ",
                  part.type(), " into ", whole.type()),
          [=](const Frame &frame) {
            return Tensors{inserted(frame.at(part.name), frame.at(whole.name), window)};
          });
  }

  /// Copies the first element of one tensor over the last of another, which shows up any buffer
  /// that two values share by mistake.
  void update() {
    const Tensor from = pick(), to = pick();
    if (count_of(from.shape()) == 0 || count_of(to.shape()) == 0)
      return;
    const std::string first = list_of(from.shape(), [&](int64_t) { return index(0); });
    const std::string last = list_of(to.shape(), [&](int64_t size) { return index(size - 1); });
    const std::string scalar =
        write(text_of("tensor.extract ", from.name, "[", first, "] : ", from.type()));
    write({new_tensor(to.extents)},
          text_of("tensor.insert ", scalar, " into ", to.name, "[", last, "] : ", to.type()),
          [from, to](const Frame &frame) {
            DenseTensor result = frame.at(to.name);
            result.elements.back() = frame.at(from.name).elements.front();
            return Tensors{result};
          });
  }

  // Control flow.

  /// Transposes a matrix in strips of columns.
  void tiled_loop() {
    const Tensor source = pick();
    if (source.rank() != 2 || count_of(source.shape()) == 0)
      return;
    const int64_t rows = source.extents[0].size, columns = source.extents[1].size;
    const int64_t width = random.between(1, columns);
    const Tensor outs = destination(reordered(source.extents, {1, 0}));
    const Extent strip{width, columns % width != 0};
    const Tensor carried = new_tensor(outs.extents);
    const Tensor from = new_tensor({{rows}, strip}), to = new_tensor({strip, {rows}});
    const std::string at = new_name();
    const bool is_parallel = random.one_in(2);

    const Block body = nest({}, [&] {
      const std::string size = strip.is_dynamic
                                   ? write(text_of("affine.min affine_map<(i) -> (", width, ", ",
                                                   columns, " - i)>(", at, ")"))
                                   : text_of(width);
      const std::string window = text_of("[", at, ", 0] [", size, ", ", rows, "] [1, 1] : ");
      const std::string ins =
          write(text_of("tensor.extract_slice ", source.name, "[0, ", at, "] [", rows, ", ", size,
                        "] [1, 1] : ", source.type(), " to ", from.type()));
      const std::string slice = write(text_of("tensor.extract_slice ", carried.name, window,
                                              carried.type(), " to ", to.type()));
      const std::string moved =
          write(text_of("linalg.transpose ins(", ins, " : ", from.type(), ") outs(", slice, " : ",
                        to.type(), ") permutation = [1, 0]"));
      const std::string insertion = text_of("insert_slice ", moved, " into ", carried.name, window,
                                            to.type(), " into ", carried.type());
      const std::string terminator =
          is_parallel ? text_of("scf.forall.in_parallel { tensor.parallel_", insertion, " }")
                      : text_of("scf.yield ", write("tensor." + insertion), " : ", carried.type());
      block.text += "  " + terminator + "\n";
      return std::vector<Tensor>();
    });
    const std::string begin = index(0), end = index(columns), step = index(width);
    const std::string head = is_parallel ? text_of("scf.forall (", at, ") = (", begin, ") to (",
                                                   end, ") step (", step, ") shared_outs")
                                         : text_of("scf.for ", at, " = ", begin, " to ", end,
                                                   " step ", step, " iter_args");
    write(new_tensor(outs.extents),
          text_of(head, "(", carried.name, " = ", outs.name, ") -> (", outs.type(), ") {\n",
                  body.text, "  }"),
          source, [](const DenseTensor &value) { return permuted(value, {1, 0}); });
  }

  /// A loop that permutes what it carries, so that the shape changes at each turn.
  void turning_loop() {
    const Tensor source = pick();
    Extents hidden = source.extents;
    for (Extent &extent : hidden)
      extent.is_dynamic = true;
    const Tensor initial = conform(source, hidden), carried = new_tensor(hidden);
    const Numbers axes = random.permutation(source.rank());
    const int64_t turns = random.between(0, 3);
    for (int64_t turn = 0; turn < turns; ++turn)
      hidden = reordered(hidden, axes);
    const std::string begin = index(0), end = index(turns), counter = new_name();
    const Block body = nest({carried}, [&] { return std::vector{permute(carried, axes)}; });
    write(new_tensor(hidden),
          text_of("scf.for ", counter, " = ", begin, " to ", end, " step %one iter_args(",
                  carried.name, " = ", initial.name, ") -> ", carried.type(), " {\n", body.text,
                  "  scf.yield ", names_and_types(body.results), "\n  }"),
          initial, [axes, turns](DenseTensor value) {
            for (int64_t turn = 0; turn < turns; ++turn)
              value = permuted(value, axes);
            return value;
          });
  }

  /// A few ops, and then a result with the extents of each of `models`.
  Block region(const std::vector<Tensor> &arguments, const std::vector<Tensor> &models) {
    return nest(arguments, [&] {
      ++depth_;
      write_ops(random.between(0, 3));
      --depth_;
      std::vector<Tensor> results;
      results.reserve(models.size());
      for (const Tensor &model : models)
        results.push_back(!results.empty() && results.back().extents == model.extents &&
                                  random.one_in(2)
                              ? results.back()
                              : pick(model.extents));
      return results;
    });
  }

  static std::string bindings(const std::vector<Tensor> &names, const std::vector<Tensor> &values) {
    auto value = values.begin();
    return list_of(names, [&](const Tensor &name) { return name.name + " = " + value++->name; });
  }

  void for_loop() {
    const std::vector<Tensor> initial = pick_some();
    const int64_t turns = random.between(0, 3);
    const std::string begin = index(0), end = index(turns), counter = new_name();
    const Block body = region(renamed(initial), initial);
    write(renamed(initial),
          text_of("scf.for ", counter, " = ", begin, " to ", end, " step %one iter_args(",
                  bindings(body.arguments, initial), ") -> (", list_of(initial, &Tensor::type),
                  ") {\n", body.text, "  scf.yield ", names_and_types(body.results), "\n  }"),
          [=](const Frame &frame) {
            Tensors carried = values_of(initial, frame);
            for (int64_t turn = 0; turn < turns; ++turn)
              carried = body.evaluate(frame, carried);
            return carried;
          });
  }

  void while_loop() {
    const std::vector<Tensor> initial = pick_some();
    const int64_t turns = random.between(0, 3);
    const std::string begin = index(0), end = index(turns), id = new_name();
    const Block test = region(renamed(initial), initial);
    const Block body = region(renamed(initial), initial);
    const std::string types = list_of(initial, &Tensor::type) + ", index";
    std::string op = text_of("scf.while (", bindings(test.arguments, initial), ", ", id,
                             "i = ", begin, ") : (", types, ") -> (", types, ") {\n", test.text);
    op += text_of("  ", id, "go = arith.cmpi ult, ", id, "i, ", end, " : index\n  scf.condition(",
                  id, "go) ", list_of(test.results, &Tensor::name), ", ", id, "i : ", types, "\n");
    op += text_of("  } do {\n  ^body(", list_of(body.arguments, &Tensor::typed), ", ", id,
                  "j : index):\n", body.text);
    op += text_of("  ", id, "next = arith.addi ", id, "j, %one : index\n  scf.yield ",
                  list_of(body.results, &Tensor::name), ", ", id, "next : ", types, "\n  }");
    write(renamed(initial), op, [=](const Frame &frame) {
      Tensors carried = test.evaluate(frame, values_of(initial, frame));
      for (int64_t turn = 0; turn < turns; ++turn)
        carried = test.evaluate(frame, body.evaluate(frame, carried));
      return carried;
    });
    // The loop also returns its counter.
    block.text.insert(block.text.rfind(" = " + op), ", " + id);
  }

  void branch() {
    const std::vector<Tensor> models = pick_some();
    const bool is_taken = random.one_in(2);
    const std::string condition =
        write(text_of("arith.cmpi eq, %one, ", index(is_taken ? 1 : 0), " : index"));
    const Block yes = region({}, models), no = region({}, models);
    write(renamed(models),
          text_of("scf.if ", condition, " -> (", list_of(models, &Tensor::type), ") {\n", yes.text,
                  "  scf.yield ", names_and_types(yes.results), "\n  } else {\n", no.text,
                  "  scf.yield ", names_and_types(no.results), "\n  }"),
          [taken = is_taken ? yes : no](const Frame &frame) { return taken.evaluate(frame, {}); });
  }

  Block write_function(const std::string &symbol, const std::vector<Tensor> &arguments) {
    std::vector<Tensor> outside = std::exchange(block.visible, {});
    Block body = nest(arguments, [&] {
      write_ops(random.between(0, depth_ == 0 ? 9 : 3));
      std::vector<Tensor> results = pick_some();
      // Otherwise most ops would be dead.
      for (const Tensor &tensor : block.visible)
        if (depth_ == 0 && random.one_in(4))
          results.push_back(tensor);
      return results;
    });
    block.visible = std::move(outside);
    module_ += text_of("func.func ", symbol, "(%one : index, ", list_of(arguments, &Tensor::typed),
                       ") -> (", list_of(body.results, &Tensor::type), ") {\n", body.text,
                       "  return ", names_and_types(body.results), "\n}\n");
    return body;
  }

  /// Writes a function, and calls it once or twice.
  void call() {
    std::vector<Tensor> operands = pick_some();
    const std::string symbol = "@" + new_name().substr(1);
    ++depth_;
    const Block body = write_function("private " + symbol, renamed(operands));
    --depth_;
    for (int64_t left = random.between(1, 2); left > 0; --left) {
      write(renamed(body.results),
            text_of("func.call ", symbol, "(%one, ", list_of(operands, &Tensor::name),
                    ") : (index, ", list_of(operands, &Tensor::type), ") -> (",
                    list_of(body.results, &Tensor::type), ")"),
            [body, operands](const Frame &frame) {
              return body.evaluate({}, values_of(operands, frame));
            });
      if (left > 1)
        for (Tensor &operand : operands)
          operand = pick(operand.extents);
    }
  }

  const Ops ops_;
  const bool hides_extents_;
  std::vector<Choice> plain_kinds_, nesting_kinds_;
  int depth_ = 0;
  std::string module_;
};

} // namespace

RandomFunction random_function(Random &random, Ops ops) {
  std::vector<Type> types{"f32", "f32", "f64", "c64"};
  if (ops == Ops::all)
    types.insert(types.end(), {"f16", "i8", "i16", "i32", "u8", "bool"});
  return Generator(random, random.pick(types), ops).generate();
}

DenseTensor random_tensor(Random &random, const Type &element, const Numbers &shape) {
  const int64_t lowest = element.is_inexact() || element.kind == Kind::signed_int ? -60 : 0;
  const int64_t highest = element.kind == Kind::boolean ? 1 : 60;
  DenseTensor tensor{shape, std::vector<Value>(count_of(shape))};
  for (Value &value : tensor.elements) {
    value.real(static_cast<long double>(random.between(lowest, highest)));
    if (element.kind == Kind::complex)
      value.imag(static_cast<long double>(random.between(lowest, highest)));
  }
  return tensor;
}

} // namespace reaxis::test
