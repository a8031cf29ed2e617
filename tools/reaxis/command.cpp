#include "tools/reaxis/command.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <CLI/CLI.hpp>

#include <iostream>

namespace reaxis::cli {
namespace {

/// CLI11 would read 010 as eight. Returns what is wrong with `value`, if anything.
std::string make_decimal(std::string &value) {
  try {
    core::Scanner scanner(value, "");
    const int64_t number = scanner.integer();
    scanner.expect_end();
    value = std::to_string(number);
    return "";
  } catch (const core::Error &) {
    return core::quote(value) + " is not a decimal integer of 64 bits";
  }
}

} // namespace

void warn(const std::string &message) { std::cerr << "reaxis: warning: " << message << '\n'; }

Argument &Argument::required() {
  option_->required();
  return *this;
}

Argument &Argument::one_of(const std::vector<std::string> &choices) {
  const std::string list = core::join(choices, ", ", std::identity());
  auto check = [choices, list](std::string &value) {
    value = core::lower_case(value);
    const bool known = std::ranges::count(choices, value) != 0;
    return known ? "" : core::quote(value) + " is not one of " + list;
  };
  option_->transform(CLI::Validator(check, ""));
  option_->description(option_->get_description() + ": " + list);
  return *this;
}

Argument &Argument::within(double least, double most) {
  option_->check([least, most](const std::string &text) {
    double value = 0;
    const bool fits = CLI::detail::lexical_cast(text, value) && value >= least && value <= most;
    return fits ? "" : core::concat(core::quote(text), " is not from ", least, " to ", most);
  });
  return *this;
}

Argument &Argument::excludes(const Argument &other) {
  option_->excludes(other.option_);
  return *this;
}

void Argument::warn_unused(const std::string &when) const {
  if (option_ && option_->count() > 0)
    warn(option_->get_name() + " has no effect " + when);
}

Command::Command(const std::string &name, const std::string &summary, const std::string &version)
    : app_(std::make_shared<CLI::App>(summary, name)) {
  app_->set_version_flag("--version", name + " " + version);
  app_->failure_message([name](const CLI::App *, const CLI::Error &error) {
    return name + ": " + error.what() + "\nRun with --help for the usage.\n";
  });
}

Command Command::subcommand(const std::string &name, const std::string &summary,
                            const std::string &details) {
  // Not `require_subcommand`, whose message would hide a misspelt name.
  on_parsed([app = app_.get()] {
    if (app->get_subcommands().empty())
      throw CLI::RequiredError("A subcommand");
  });
  app_->require_subcommand(0, 1);
  CLI::App *child = app_->add_subcommand(name, summary)->footer(details);
  return {std::shared_ptr<CLI::App>(app_, child)};
}

Argument Command::option(const std::string &names, const std::string &value_name, Variable variable,
                         const std::string &help) {
  CLI::Option *option =
      std::visit([&](auto *value) { return app_->add_option(names, *value, help); }, variable);
  if (std::holds_alternative<std::vector<std::string> *>(variable))
    option->allow_extra_args(false);
  if (std::holds_alternative<int64_t *>(variable) ||
      std::holds_alternative<std::vector<int64_t> *>(variable))
    option->transform(CLI::Validator(make_decimal, ""));
  if (std::holds_alternative<std::vector<int64_t> *>(variable))
    option->delimiter(',')->allow_extra_args(false);
  else
    option->capture_default_str();
  // An empty value, most likely a shell variable that is not set, looks the same as none.
  if (const auto *text = std::get_if<std::string *>(&variable); text && (*text)->empty())
    option->each([option](const std::string &value) {
      if (value.empty() && option->nonpositional() && !option->get_required())
        Argument(option).warn_unused("when it is empty");
    });
  return Argument(option->type_name(value_name));
}

Argument Command::flag(const std::string &names, bool &variable, const std::string &help) {
  return Argument(app_->add_flag(names, variable, help));
}

void Command::stands_alone(const Argument &argument) {
  // Not `excludes`, which the help would spell out for each.
  const std::vector<CLI::Option *> others = app_->get_options();
  argument.option_->each([alone = argument.option_, others](const std::string &) {
    for (const CLI::Option *other : others)
      if (other != alone && other->nonpositional() && other->count() > 0)
        throw CLI::ExcludesError(alone->get_name(), other->get_name());
  });
}

void Command::on_parsed(std::function<void()> run) { app_->callback(std::move(run)); }

int Command::parse_and_run(int argc, char **argv) {
  try {
    app_->parse(argc, argv);
    return 0;
  } catch (const CLI::ParseError &error) {
    return app_->exit(error) == 0 ? 0 : exit_bad_input;
  }
}

} // namespace reaxis::cli
