#include "keywords.hpp"

#include "commands.hpp"
#include "frontend/text/text.hpp"

namespace satlin::cli {
namespace {

std::string keyword_for(const CLI::Option& option) {
    std::string name = lower_case(option.get_single_name());
    std::ranges::replace(name, '-', '_');
    return name;
}

/// One command's options, with nothing yet in their values.
class Declared {
public:
    explicit Declared(const std::string& name) {
        app.set_help_flag();
        const auto command = std::ranges::find(commands, name, &Command::name);
        if (command != commands.end()) {
            action = command->declare(options_, console);
            return;
        }
        source = &SourceOptions::declare(options_);
        if (name == "arrays") {
            options_.add("--dump", request.dump, "Give every neuron's last value");
            declare_target(options_, request, *source);
        } else {
            source->with_cells(options_).with_layout(options_);
        }
    }

    void parse(const std::string& file, const Keywords& keywords) {
        std::vector<std::string> words;
        std::vector<std::string> positional{"--"};
        if (app.get_option_no_throw("SRC") != nullptr) positional.push_back(file);
        for (const auto& [name, value] : keywords) {
            const std::string flag = flag_for(name);
            if (value && app.get_option_no_throw(flag) == nullptr) {
                positional.push_back(*value);
            } else if (value && !value->empty()) {
                words.push_back(flag + "=" + *value);
            } else {
                words.push_back(flag);
                if (value) words.emplace_back();
            }
        }
        if (positional.size() > 1) words.insert(words.end(), positional.begin(), positional.end());
        try {
            app.parse(std::vector(words.rbegin(), words.rend()));
            options_.refuse_to_replace_files();
        } catch (const std::runtime_error& error) {
            throw InputError("{}", with_keywords(error.what()));
        }
    }

    CLI::App app;
    Console console{app};
    Action action;
    SourceOptions* source = nullptr;
    RunRequest request;

private:
    std::string with_keywords(std::string message) const {
        for (std::size_t at = 0; (at = message.find("--", at)) != message.npos; ++at) {
            const std::string flag = message.substr(at, message.find_first_of(" :,;", at) - at);
            if (const CLI::Option* const option = app.get_option_no_throw(flag))
                message.replace(at, flag.size(), "`" + keyword_for(*option) + "`");
        }
        return message;
    }

    Options options_{app};
};

}  // namespace

std::map<std::string, Keyword> keywords_of(const std::string& command) {
    Declared declared(command);
    std::map<std::string, Keyword> keywords;
    for (const CLI::Option* option : declared.app.get_options())
        keywords[keyword_for(*option)] = {option->get_description(), option->get_expected() == 0};
    keywords.erase("src");
    return keywords;
}

std::pair<Settings, RunRequest> read_keywords(const std::string& command,
                                              const Keywords& keywords) {
    Declared declared(command);
    declared.parse("-", keywords);
    return {declared.source->settings, declared.request};
}

Result call(const std::string& command, const std::string& source, const Keywords& keywords,
            const std::function<Compilation(const Settings&)>& open) {
    Declared declared(command);
    declared.parse(source, keywords);
    Console& console = declared.console;
    console.open = open;
    console.is_json = true;
    Result result = declared.action();
    console.add_trace(result.fields);
    return result;
}

}  // namespace satlin::cli
