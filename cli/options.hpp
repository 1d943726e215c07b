#pragma once

#include <CLI/CLI.hpp>

#include "satlin/compilation.hpp"

namespace satlin::cli {

// How an option's text becomes its value. These throw InputError with the cause.
void parse(const std::string& text, std::string& value);
void parse(const std::string& text, Rational& value);
/// Counts may be written 1e9 or 2^20.
Integer parse_count(const std::string& text, const Integer& most);
template <std::integral Count>
void parse(const std::string& text, Count& value) {
    value = static_cast<Count>(parse_count(text, std::numeric_limits<Count>::max()).get_ui());
}
void parse(const std::string& text, Range& value);
/// From a number of seconds.
void parse(const std::string& text, std::chrono::milliseconds& value);

template <typename Value>
void parse(const std::string& text, std::optional<Value>& value) {
    parse(text, value.emplace());
}

template <typename Value>
void parse(const std::string& text, std::vector<Value>& values) {
    std::istringstream list(text + ',');
    for (std::string item; std::getline(list, item, ',');) parse(item, values.emplace_back());
}

/// One command's options, and the values that they fill.
class Options {
public:
    explicit Options(CLI::App& command) : command_(command) {}

    /// A value that lives as long as this does.
    template <typename Value>
    Value& make() {
        return *std::static_pointer_cast<Value>(values_.emplace_back(std::make_shared<Value>()));
    }

    /// Options added from now on are listed under this heading in the help.
    void heading(std::string text) { heading_ = std::move(text); }

    /// `spec` is CLI11's list of names, and `shown` stands for the value in the help. A name
    /// without dashes is positional.
    CLI::Option* call(const std::string& spec, const std::string& shown, const std::string& help,
                      const std::function<void(const std::string&)>& take);
    template <typename Value>
    CLI::Option* add(const std::string& spec, const std::string& shown, Value& target,
                     const std::string& help) {
        return call(spec, shown, help, [&target](const std::string& text) { parse(text, target); });
    }
    void add(const std::string& spec, bool& flag, const std::string& help);
    /// Marks an option as naming a file to write, which no other option may name.
    void writes(const CLI::Option* option) { outputs_.push_back(option); }
    void examples(const std::vector<std::string>& lines);

    bool writes_standard_output() const;
    /// Throws InputError if an output would replace another of the command's files.
    void refuse_to_replace_files() const;

private:
    CLI::App& command_;
    std::string heading_ = "Options";
    std::vector<const CLI::Option*> outputs_;
    std::vector<std::shared_ptr<void>> values_;
};

}  // namespace satlin::cli
