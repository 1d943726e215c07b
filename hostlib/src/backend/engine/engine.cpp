#include "satlin/engine/engine.hpp"

#include <array>

namespace satlin {

std::string_view to_string(Status status) {
    constexpr std::array names{"running", "halted", "out-of-space", "zero-denominator",
                               "past-horizon"};
    return names.at(static_cast<std::size_t>(status));
}

}  // namespace satlin
