#pragma once

#include <fmt/core.h>

#include "satlin/net/builder.hpp"

namespace satlin {

/// A machine's own names may repeat, or be ones that a construction uses. These get a number.
class UniqueNames {
public:
    explicit UniqueNames(const NetBuilder& net) : net_(net) {}

    std::string operator()(const std::string& wanted) {
        std::string name = wanted.empty() ? "state" : wanted;
        while (net_.find(name)) name = fmt::format("{}_{}", wanted, ++repeats_[wanted] + 1);
        return name;
    }

private:
    const NetBuilder& net_;
    std::unordered_map<std::string, std::size_t> repeats_;
};

}  // namespace satlin
