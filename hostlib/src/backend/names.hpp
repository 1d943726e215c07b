#pragma once

#include <string>
#include <unordered_map>

#include "satlin/net/net.hpp"

namespace satlin {

/// Hands out identifiers that are distinct, and safe in C, C++ and SystemVerilog.
/// They are ASCII, start with a letter, and have no doubled or final underscore.
class Identifiers {
public:
    /// `taken` lists the names that the surrounding code uses itself.
    Identifiers(std::initializer_list<std::string_view> taken = {});

    /// A new identifier, as close to `text` as may be: "q[0]" gives q_0, "3" gives n3, a keyword
    /// such as "wire" gives wire_2, and so does a repeat.
    std::string claim(std::string_view text);

private:
    /// Each name that is taken, with the last number that was put after it.
    std::unordered_map<std::string, std::size_t> taken_;
};

/// An identifier for each of a net's inputs, neurons and lets.
struct SignalNames {
    SignalNames(const Net& net, Identifiers& identifiers);

    const std::string& operator[](Signal signal) const;

    std::vector<std::string> inputs;
    std::vector<std::string> neurons;
    std::vector<std::string> lets;
};

/// `text` as one line of ASCII that cannot end or continue a comment of either kind, or be taken
/// for a tool's directive.
std::string comment_text(std::string_view text);

/// `text` as `//` comment lines of about 100 columns, each after `indent` and ending in a newline.
std::string comment_lines(std::string_view text, std::string_view indent = "");

}  // namespace satlin
