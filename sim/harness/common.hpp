// What both simulators' models need. It follows the net's glue, which defines `places`,
// `for_each_input` and `for_each_output`.
#pragma once

#include "context.hpp"
#include "model.hpp"

namespace satlin::sim {

/// Writes a code to a variable or a signal of any type.
struct Setter {
    void* target;
    void (*write)(void* target, std::uint64_t code);

    void operator()(std::uint64_t code) const { write(target, code); }
};

using Setters = std::vector<Setter>;

template <typename Array, typename TargetOf>
Setters input_setters(Array& array, TargetOf target_of) {
    Setters setters;
    for_each_input(array, [&](auto& port) {
        auto& target = target_of(port);
        using Target = std::remove_reference_t<decltype(target)>;
        setters.push_back(
            {&target, [](void* to, std::uint64_t code) { *static_cast<Target*>(to) = code; }});
    });
    return setters;
}

inline Probe probe_of(const Vnet___024root* root, std::size_t index) {
    return {reinterpret_cast<const char*>(root) + places[index][0], places[index][1]};
}

}  // namespace satlin::sim
