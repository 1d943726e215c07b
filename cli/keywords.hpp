#pragma once

// The commands, for a language that has keywords in the place of flags. A keyword is an option's
// name with _ for -, so each new option is one with no more work.

#include <map>

#include "satlin/compilation.hpp"

namespace satlin::cli {

/// Each value is as the command line has it. A flag has none.
using Keywords = std::map<std::string, std::optional<std::string>>;

struct Keyword {
    std::string help;
    bool is_flag = false;
};

/// Besides the commands, there are "settings", for a source alone, and "arrays", for a run on them.
std::map<std::string, Keyword> keywords_of(const std::string& command);

/// What the keywords of "settings" or "arrays" ask for.
std::pair<Settings, RunRequest> read_keywords(const std::string& command, const Keywords& keywords);

/// What the command would print with --json. `open` is asked for the Compilation of `source`.
Result call(const std::string& command, const std::string& source, const Keywords& keywords,
            const std::function<Compilation(const Settings&)>& open);

}  // namespace satlin::cli
