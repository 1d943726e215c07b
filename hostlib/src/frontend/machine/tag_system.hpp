#pragma once

#include "satlin/machine/machine.hpp"

namespace satlin {

/// A 2-tag system. A step deletes the word's first two letters and appends the production of the
/// first. It halts when the word begins with the halting letter or has fewer than two letters.
struct TagSystem {
    /// The last is the halting letter.
    std::vector<std::string> letters;
    /// One for each other letter.
    std::vector<Word> productions;
    Word word;

    bool halts_on(const Word& now) const { return now.size() < 2 || now[0] == productions.size(); }
};

}  // namespace satlin
