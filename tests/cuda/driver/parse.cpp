#include "tests/cuda/driver/ptx.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <optional>
#include <ranges>
#include <utility>

namespace reaxis::test::gpu {
namespace {

using Kind = Instruction::Kind;

constexpr size_t most_parameter_bytes = 32764, most_shared_bytes = 48 << 10;

std::optional<Type> parse_type(const std::string &word) {
  if (word == "pred")
    return Type{'b', 1};
  if (word.size() < 2 || !std::strchr("busf", word[0]) || !std::isdigit(word[1]))
    return std::nullopt;
  return Type{word[0], std::stoi(word.substr(1)), word.ends_with("x2")};
}

/// Puts the code in reverse postorder, so that the place where two paths meet comes after both.
void order_by_flow(std::vector<Instruction> &code) {
  std::vector<int64_t> order, places(code.size(), -1);
  const std::function<void(int64_t)> visit = [&](int64_t index) {
    if (std::exchange(places.at(index), 0) == 0)
      return;
    const Instruction &step = code[index];
    if (step.kind == Kind::branch)
      visit(step.offset);
    if (step.guard >= 0 || (step.kind != Kind::branch && step.kind != Kind::exit))
      visit(code[index].next = index + 1);
    order.push_back(index);
  };
  visit(0);
  std::vector<Instruction> ordered;
  for (const int64_t index : std::views::reverse(order)) {
    places[index] = std::ssize(ordered);
    ordered.push_back(std::move(code[index]));
  }
  for (Instruction &step : ordered) {
    step.next = places[step.next];
    step.offset = step.kind == Kind::branch ? places[step.offset] : step.offset;
  }
  code = std::move(ordered);
}

class Parser {
public:
  explicit Parser(std::string_view text) : text_(text) {}

  Program run() {
    for (std::string token; !(token = next()).empty();) {
      if (token == ".version" || token == ".address_size")
        next();
      else if (token == ".target")
        program_.capability = std::stoi(next().substr(3));
      else if (token == ".global")
        read_global();
      else if (token == ".entry")
        read_kernel();
      else if (token != ".visible")
        throw Fault("unknown directive " + token);
    }
    return std::move(program_);
  }

private:
  struct Variable {
    std::string name;
    size_t alignment, bytes;
  };

  /// A word, or one mark of punctuation.
  std::string next() {
    while (true) {
      place_ = std::min(text_.find_first_not_of(" \t\r\n", place_), text_.size());
      if (!text_.substr(place_).starts_with("//"))
        break;
      place_ = std::min(text_.find('\n', place_), text_.size());
    }
    const size_t end =
        std::min(text_.find_first_of(" \t\r\n,;:()[]{}<>@!+=", place_), text_.size());
    const std::string_view token = text_.substr(place_, std::max<size_t>(end - place_, 1));
    place_ += token.size();
    return std::string(token);
  }

  bool accept(std::string_view token) {
    const size_t before = place_;
    return next() == token || (place_ = before, false);
  }

  void expect(std::string_view token) {
    if (!accept(token))
      throw Fault("expected " + std::string(token) + " before " + next());
  }

  Variable read_variable() {
    Variable variable{"", 0, 0};
    bool is_pointer = false;
    for (std::string token; (token = next()).starts_with('.') || (variable.name = token).empty();) {
      if (token == ".align") {
        const size_t alignment = std::stoul(next());
        variable.alignment = is_pointer ? variable.alignment : alignment;
      } else if (const std::optional<Type> type = parse_type(token.substr(1))) {
        variable.bytes = type->bits / 8;
        variable.alignment = std::max(variable.alignment, variable.bytes);
      } else if (token == ".ptr") {
        is_pointer = true;
      } else if (token != ".global") {
        throw Fault("unknown attribute " + token);
      }
    }
    if (accept("[")) {
      variable.bytes *= std::stoul(next());
      expect("]");
    }
    return variable;
  }

  /// Gives it the next offset that is aligned as it asks, and no better.
  size_t place_variable(const Variable &variable, size_t &end, bool is_grudging) {
    end += -end % variable.alignment;
    if (is_grudging && variable.alignment < 16 && end % (2 * variable.alignment) == 0)
      end += variable.alignment;
    symbols_[variable.name] = end;
    return std::exchange(end, end + variable.bytes);
  }

  void read_global() {
    const Variable variable = read_variable();
    std::vector<uint8_t> &bytes = program_.globals[variable.name];
    expect("=");
    expect("{");
    do
      bytes.push_back(uint8_t(std::stoi(next())));
    while (accept(","));
    expect("}");
    expect(";");
    if (bytes.size() != variable.bytes)
      throw Fault("the array " + variable.name + " has another length than its values");
  }

  void read_kernel() {
    const std::string name = next();
    kernel_ = &program_.kernels[name];
    kernel_->name = name;
    registers_ = {{"%tid.x", Kernel::thread_register},
                  {"%ctaid.x", Kernel::block_register},
                  {"_", Kernel::discard_register}};
    symbols_.clear();
    labels_.clear();
    branches_.clear();
    expect("(");
    while (accept(".param")) {
      const Variable variable = read_variable();
      kernel_->parameters.push_back(
          {place_variable(variable, kernel_->parameter_bytes, false), variable.bytes});
      accept(",");
    }
    expect(")");
    if (accept(".maxntid")) {
      kernel_->most_threads = std::stoul(next());
      while (accept(","))
        kernel_->most_threads *= std::stoul(next());
    }
    expect("{");
    read_statements();
    for (const auto &[index, label] : branches_)
      kernel_->instructions[index].offset = labels_.at(label);
    order_by_flow(kernel_->instructions);
    if (kernel_->parameter_bytes > most_parameter_bytes ||
        kernel_->shared_bytes > most_shared_bytes + 16)
      throw Fault(name + " has too many bytes of parameters or of shared memory");
  }

  void read_statements() {
    for (std::string token; (token = next()) != "}";) {
      if (token == "{") {
        read_statements();
      } else if (token == ".reg" || token == ".pragma") {
        place_ = text_.find(';', place_) + 1;
      } else if (token == ".shared") {
        place_variable(read_variable(), kernel_->shared_bytes, true);
        expect(";");
      } else if (accept(":")) {
        labels_[token] = std::ssize(kernel_->instructions);
      } else {
        read_instruction(token);
      }
    }
  }

  int constant(uint64_t value) {
    const auto [entry, is_new] = kernel_->constants.try_emplace(value, kernel_->register_count);
    kernel_->register_count += is_new ? 1 : 0;
    return entry->second;
  }

  int read_operand() {
    const std::string token = next();
    if (token.starts_with("0f") || token.starts_with("0d"))
      return constant(std::stoull(token.substr(2), nullptr, 16));
    if (std::isdigit(token[0]) || token[0] == '-')
      return constant(std::stoull(token, nullptr, 0));
    if (const auto symbol = symbols_.find(token); symbol != symbols_.end())
      return constant(symbol->second);
    if (!registers_.contains(token) && token.find('.') != std::string::npos)
      throw Fault("unknown register " + token);
    const auto [entry, is_new] = registers_.try_emplace(token, kernel_->register_count);
    kernel_->register_count += is_new ? 1 : 0;
    return entry->second;
  }

  /// One operand, or a list in braces.
  std::vector<int> read_group() {
    if (!accept("{"))
      return {read_operand()};
    std::vector<int> group;
    do
      group.push_back(read_operand());
    while (accept(","));
    expect("}");
    return group;
  }

  void read_address(Instruction &instruction) {
    expect("[");
    instruction.address = read_operand();
    instruction.offset = accept("+") ? std::stoll(next()) : 0;
    expect("]");
  }

  void read_sources(Instruction &instruction) {
    while (accept(","))
      for (const int source : read_group())
        instruction.sources.at(instruction.source_count++) = source;
  }

  static Instruction::Space find_space(const std::vector<std::string> &words) {
    for (const std::string &word : std::vector(words.begin() + 2, words.end()))
      if (word != "v2" && word != "v4" && !(word == "nc" && words[0] == "ld"))
        throw Fault("unknown modifier " + word);
    if (words[1] != "global" && words[1] != "shared" && words[1] != "param")
      throw Fault("unknown state space " + words[1]);
    return words[1] == "global"   ? Instruction::Space::global
           : words[1] == "shared" ? Instruction::Space::shared
                                  : Instruction::Space::parameter;
  }

  void read_instruction(std::string mnemonic) {
    Instruction instruction;
    if (mnemonic == "@") {
      instruction.guard_is_negated = accept("!");
      instruction.guard = read_operand();
      mnemonic = next();
    }
    instruction.text =
        mnemonic + std::string(text_.substr(place_, text_.find(';', place_) - place_));
    std::vector<std::string> words;
    for (size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
      const std::string word = mnemonic.substr(start, (end = mnemonic.find('.', start)) - start);
      if (const std::optional<Type> type = parse_type(word))
        (instruction.type.bits == 0 ? instruction.type : instruction.source_type) = *type;
      else
        words.push_back(word);
    }
    try {
      read_operands(instruction, words);
      expect(";");
    } catch (const Fault &fault) {
      throw Fault(std::string(fault.what()) + " in '" + instruction.text + "'");
    }
    kernel_->instructions.push_back(std::move(instruction));
  }

  void read_operands(Instruction &instruction, const std::vector<std::string> &words) {
    const std::string &name = words.front();
    if (name == "ret") {
      instruction.kind = Kind::exit;
    } else if (name == "bra") {
      instruction.kind = Kind::branch;
      branches_.emplace_back(kernel_->instructions.size(), next());
    } else if (words == std::vector<std::string>{"bar", "sync"}) {
      instruction.kind = Kind::barrier;
      expect("0");
    } else if (name == "ld" && words.size() > 1) {
      instruction.kind = Kind::load;
      instruction.space = find_space(words);
      instruction.results = read_group();
      expect(",");
      read_address(instruction);
    } else if (name == "st" && words.size() > 1) {
      instruction.kind = Kind::store;
      instruction.space = find_space(words);
      read_address(instruction);
      read_sources(instruction);
    } else {
      instruction.results = read_group();
      read_sources(instruction);
      if (name == "mov" && instruction.results.size() + instruction.source_count > 2)
        instruction.kind = instruction.source_count > 1 ? Kind::pack : Kind::unpack;
      else
        choose_operation(instruction, words);
    }
  }

  std::string_view text_;
  size_t place_ = 0;
  Program program_;

  Kernel *kernel_ = nullptr;
  std::map<std::string, int> registers_;
  std::map<std::string, uint64_t> symbols_;
  std::map<std::string, int64_t> labels_;
  std::vector<std::pair<size_t, std::string>> branches_;
};

} // namespace

Program parse_ptx(std::string_view text) { return Parser(text).run(); }

} // namespace reaxis::test::gpu
