#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "satlin/support/numbers.hpp"

namespace CLI {
class App;
}

namespace satlin::cli {

enum class Exit : int { done = 0, refuted = 1, bad_input = 2, limit = 3 };

/// It may be written 1e9 or 2^20.
std::uint64_t parse_whole_number(const std::string& text);

/// A command's options. It keeps CLI11, which is slow to compile, in one file.
class Options {
public:
    explicit Options(CLI::App& app) : app_(app) {}

    /// Options added from now on are listed under this heading in the help.
    void heading(std::string text) { heading_ = std::move(text); }

    /// `spec` is CLI11's list of names, and `value` stands for the value in the help. `take` may
    /// throw InputError. An option's name without dashes makes it positional.
    void add(const std::string& spec, const std::string& value, const std::string& help,
             const std::function<void(const std::string&)>& take, bool required = false);

    void flag(const std::string& spec, bool& target, const std::string& help);
    void text(const std::string& spec, const std::string& value, std::optional<std::string>& target,
              const std::string& help);
    void required(const std::string& spec, const std::string& value, std::string& target,
                  const std::string& help);
    /// A whole number, which may be written 1e9 or 2^20.
    void count(const std::string& spec, std::optional<std::uint64_t>& target,
               const std::string& help);
    /// Any number of seconds from 0 up. What `target` holds is the default.
    void seconds(const std::string& spec, std::chrono::milliseconds& target,
                 const std::string& help);
    /// Required if `target` is empty; otherwise that is the default.
    void choice(const std::string& spec, const std::vector<std::string>& choices,
                std::string& target, const std::string& help);
    void examples(const std::vector<std::string>& lines);

    /// Once the arguments are parsed, names the first of some options that was given.
    using Given = std::function<std::optional<std::string>()>;
    /// Watches the options that `declare` adds. Any heading that it sets ends with it.
    Given watch(const std::function<void()>& declare);

private:
    CLI::App& app_;
    std::string heading_ = "Options";
};

class Report;

class Command {
public:
    virtual ~Command() = default;
    virtual void declare(Options& options) = 0;
    virtual Exit run(Report& report) = 0;
};

struct CommandEntry {
    std::string name;
    std::string summary;
    std::shared_ptr<Command> command;
};

CommandEntry compile_command();
CommandEntry run_command();
CommandEntry analyze_command();
CommandEntry check_command();
CommandEntry emit_command();
CommandEntry build_command();
CommandEntry flash_command();
CommandEntry report_command();
CommandEntry system_command();
CommandEntry universal_command();
CommandEntry doctor_command();

/// Parses the arguments and runs the command that they name.
Exit dispatch(const std::vector<CommandEntry>& commands, int argc, char** argv);

}  // namespace satlin::cli
