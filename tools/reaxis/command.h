// The part of CLI11 that the subcommands use. That library is one large header, which this keeps to
// one translation unit.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace CLI {
class App;
class Option;
} // namespace CLI

namespace reaxis::cli {

inline constexpr int exit_failure = 1;
inline constexpr int exit_bad_input = 2;

/// Prints a line to standard error.
void warn(const std::string &message);

class Argument {
public:
  explicit Argument(CLI::Option *option = nullptr) : option_(option) {}

  Argument &required();
  /// Lower-case words, of which the user may type any in any case.
  Argument &one_of(const std::vector<std::string> &choices);
  Argument &within(double least, double most);
  Argument &excludes(const Argument &other);

  /// If the command line has this, warns that it has no effect, which `when` goes on to explain.
  void warn_unused(const std::string &when) const;

private:
  friend class Command;

  CLI::Option *option_;
};

class Command {
public:
  /// Where a value goes. What it holds beforehand is the default. A list of numbers is separated by
  /// commas, and one of texts repeats its option.
  using Variable = std::variant<std::string *, int64_t *, double *, std::vector<int64_t> *,
                                std::vector<std::string> *>;

  Command(const std::string &name, const std::string &summary, const std::string &version);

  /// `details` ends its help.
  Command subcommand(const std::string &name, const std::string &summary,
                     const std::string &details = {});
  /// `names` is like "-o,--output", or has no dash for a positional argument.
  Argument option(const std::string &names, const std::string &value_name, Variable variable,
                  const std::string &help);
  Argument flag(const std::string &names, bool &variable, const std::string &help);

  /// Refuses `argument` together with any option that has been added so far.
  void stands_alone(const Argument &argument);

  /// Returns the default `Arguments` for options to fill in, which `run` gets once they have.
  template <typename Arguments>
  Arguments &runs(void (*run)(const Arguments &)) {
    auto arguments = std::make_shared<Arguments>();
    on_parsed([arguments, run] { run(*arguments); });
    return *arguments;
  }

  /// Runs the subcommand that the command line names, and lets its exceptions through. Returns the
  /// exit status, having printed any help or usage error.
  int parse_and_run(int argc, char **argv);

private:
  Command(std::shared_ptr<CLI::App> app) : app_(std::move(app)) {}
  void on_parsed(std::function<void()> run);

  std::shared_ptr<CLI::App> app_;
};

} // namespace reaxis::cli
