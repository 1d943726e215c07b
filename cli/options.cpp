#include "options.hpp"

#include <fmt/format.h>

#include "frontend/text/number_text.hpp"
#include "support/files.hpp"

namespace satlin::cli {
namespace {

bool are_one_file(const std::filesystem::path& first, const std::filesystem::path& second,
                  bool must_exist) {
    namespace fs = std::filesystem;
    std::error_code unknown;
    if (fs::exists(first, unknown))
        return fs::is_regular_file(first, unknown) && fs::equivalent(first, second, unknown);
    return !must_exist && first.lexically_normal() == second.lexically_normal();
}

}  // namespace

void parse(const std::string& text, std::string& value) {
    value = text;
}

void parse(const std::string& text, Rational& value) {
    value = parse_rational(text);
}

Integer parse_count(const std::string& text, const Integer& most) {
    const Rational value = parse_rational(text);
    if (value.get_den() != 1 || value < 0 || value > most)
        throw InputError("'{}' is not a whole number from 0 to {}", text, most.get_str());
    return value.get_num();
}

void parse(const std::string& text, Range& value) {
    const std::size_t colon = text.find(':');
    if (colon == std::string::npos) throw InputError("'{}' is not of the form LO:HI", text);
    value = {parse_rational(text.substr(0, colon)), parse_rational(text.substr(colon + 1))};
}

void parse(const std::string& text, std::chrono::milliseconds& value) {
    constexpr long longest = 1'000'000'000;
    const Rational seconds = parse_rational(text);
    if (seconds < 0 || seconds > longest)
        throw InputError("'{}' is not from 0 to {} seconds", text, longest);
    value = std::chrono::milliseconds(floor(1000 * seconds).get_si());
}

CLI::Option* Options::call(const std::string& spec, const std::string& shown,
                           const std::string& help,
                           const std::function<void(const std::string&)>& take) {
    const auto take_or_explain = [spec, take](const CLI::results_t& given) {
        try {
            take(given.front());
        } catch (const InputError& error) {
            throw InputError("{}: {}", spec.substr(spec.rfind(',') + 1), error.what());
        }
        return true;
    };
    return command_.add_option(spec, take_or_explain, help)->type_name(shown)->group(heading_);
}

void Options::add(const std::string& spec, bool& flag, const std::string& help) {
    command_.add_flag(spec, flag, help)->group(heading_);
}

void Options::examples(const std::vector<std::string>& lines) {
    command_.footer(fmt::format("Examples:\n  {}", fmt::join(lines, "\n  ")));
}

bool Options::writes_standard_output() const {
    return std::ranges::any_of(outputs_, [](const CLI::Option* output) {
        return output->count() > 0 && is_standard_output(output->results().front());
    });
}

void Options::refuse_to_replace_files() const {
    const auto is_written = [&](const CLI::Option* option) {
        return std::ranges::count(outputs_, option) > 0;
    };
    for (const CLI::Option* output : command_.parse_order()) {
        for (const CLI::Option* other : command_.parse_order()) {
            if (other == output || !is_written(output)) continue;
            const std::string& path = output->results().front();
            if (path == "-" || !are_one_file(path, other->results().front(), !is_written(other)))
                continue;
            throw InputError("{}: {} would replace the file of {}", path, output->get_name(),
                             other->get_name());
        }
    }
}

}  // namespace satlin::cli
