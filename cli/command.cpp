#include "command.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>

#include "frontend/text/number_text.hpp"
#include "report.hpp"
#include "satlin/support/error.hpp"

namespace satlin::cli {

namespace {

/// `compile` may rewrite a net in place, so its OUT is not among these.
bool is_written(const CLI::Option& option) {
    const std::string name = option.get_name();
    return name == "--vcd" || name == "--worst-input" ||
           (name == "--output" && option.get_type_name() != "OUT");
}

bool are_one_file(const std::filesystem::path& first, const std::filesystem::path& second,
                  bool must_exist) {
    namespace fs = std::filesystem;
    std::error_code unknown;
    if (fs::exists(first, unknown)) {
        return fs::is_regular_file(first, unknown) && fs::equivalent(first, second, unknown);
    }
    return !must_exist && first.lexically_normal() == second.lexically_normal();
}

void refuse_to_replace_files(const CLI::App& command) {
    for (const CLI::Option* output : command.parse_order()) {
        for (const CLI::Option* other : command.parse_order()) {
            if (other == output || !is_written(*output)) continue;
            const std::string& path = output->results().front();
            if (!are_one_file(path, other->results().front(), !is_written(*other))) continue;
            throw InputError("{}: {} would replace the file of {}", path, output->get_name(),
                             other->get_name());
        }
    }
}

}  // namespace

std::uint64_t parse_whole_number(const std::string& text) {
    const Rational value = parse_rational(text);
    if (value.get_den() != 1 || !value.get_num().fits_ulong_p())
        throw InputError("'{}' is not a whole number from 0 to 2^64 - 1", text);
    return value.get_num().get_ui();
}

void Options::add(const std::string& spec, const std::string& value, const std::string& help,
                  const std::function<void(const std::string&)>& take, bool required) {
    const auto take_or_explain = [spec, take](const CLI::results_t& given) {
        try {
            take(given.front());
        } catch (const InputError& error) {
            throw InputError("{}: {}", spec.substr(spec.rfind(',') + 1), error.what());
        }
        return true;
    };
    app_.add_option(spec, take_or_explain, help)
        ->type_name(value)
        ->group(heading_)
        ->required(required);
}

void Options::flag(const std::string& spec, bool& target, const std::string& help) {
    app_.add_flag(spec, target, help)->group(heading_);
}

void Options::text(const std::string& spec, const std::string& value,
                   std::optional<std::string>& target, const std::string& help) {
    add(spec, value, help, [&target](const std::string& given) { target = given; });
}

void Options::required(const std::string& spec, const std::string& value, std::string& target,
                       const std::string& help) {
    add(
        spec, value, help, [&target](const std::string& given) { target = given; }, true);
}

void Options::count(const std::string& spec, std::optional<std::uint64_t>& target,
                    const std::string& help) {
    add(spec, "N", help,
        [&target](const std::string& given) { target = parse_whole_number(given); });
}

void Options::seconds(const std::string& spec, std::chrono::milliseconds& target,
                      const std::string& help) {
    constexpr long longest = 1'000'000'000;
    const double fallback = std::chrono::duration<double>(target).count();
    add(spec, "SECONDS", fmt::format("{} (default {})", help, fallback),
        [&target, longest](const std::string& given) {
            const Rational value = parse_rational(given);
            if (value < 0 || value > longest) {
                throw InputError("'{}' is not from 0 to {} seconds", given, longest);
            }
            target = std::chrono::milliseconds(floor(1000 * value).get_si());
        });
}

void Options::choice(const std::string& spec, const std::vector<std::string>& choices,
                     std::string& target, const std::string& help) {
    const auto take = [&target, choices](const std::string& given) {
        if (std::find(choices.begin(), choices.end(), given) == choices.end()) {
            throw InputError("'{}' is not one of {}", given, fmt::join(choices, ", "));
        }
        target = given;
    };
    const std::string fallback = target.empty() ? "" : fmt::format(" (default {})", target);
    add(spec, fmt::format("{}", fmt::join(choices, "|")), help + fallback, take, target.empty());
}

void Options::examples(const std::vector<std::string>& lines) {
    app_.footer(fmt::format("Examples:\n  {}", fmt::join(lines, "\n  ")));
}

Options::Given Options::watch(const std::function<void()>& declare) {
    const std::string heading = heading_;
    const std::size_t before = app_.get_options().size();
    declare();
    heading_ = heading;
    std::vector<CLI::Option*> added = app_.get_options();
    added.erase(added.begin(), added.begin() + static_cast<std::ptrdiff_t>(before));
    return [added]() -> std::optional<std::string> {
        for (const CLI::Option* option : added)
            if (option->count() > 0) return option->get_name();
        return std::nullopt;
    };
}

Exit dispatch(const std::vector<CommandEntry>& commands, int argc, char** argv) {
    CLI::App app("Runs saturated-linear nets in fixed point, and proves how many bits they need.",
                 "satlin");
    app.set_version_flag("--version", "satlin " SATLIN_VERSION);
    app.get_formatter()->column_width(28);
    app.require_subcommand(0, 1);
    app.footer(
        "'satlin COMMAND --help' lists a command's options.\n"
        "Exit status: 0 done; 1 refuted, or the bound cannot be met; 2 bad input or usage;\n"
        "3 a limit, a missing tool, or undecided.");
    bool json = false;
    for (const CommandEntry& entry : commands) {
        Options options(*app.add_subcommand(entry.name, entry.summary));
        options.flag("--json", json, "Print one JSON object in place of text");
        entry.command->declare(options);
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& help) {
        app.exit(help);
        return Exit::done;
    } catch (const CLI::ParseError& error) {
        throw InputError("{}; see --help", error.what());
    }
    for (const CommandEntry& entry : commands) {
        if (!app.got_subcommand(entry.name)) continue;
        refuse_to_replace_files(*app.get_subcommand(entry.name));
        Report report(json);
        try {
            const Exit status = entry.command->run(report);
            report.finish();
            return status;
        } catch (const UnmetError& error) {
            // That is an answer, not a fault, so a script gets its object.
            if (json) report.text("unmet", error.what());
            report.finish();
            throw;
        }
    }
    std::cerr << app.help();
    return Exit::bad_input;
}

}  // namespace satlin::cli
