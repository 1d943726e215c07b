#pragma once

#include "report/sections.hpp"

namespace satlin::page {

/// Space-time pictures: a strip for each tape or stack, with a row for each state that is added.
class Pictures {
public:
    explicit Pictures(const Study& study);

    /// Reads the neurons, and returns the machine's step and state in words if they show one.
    std::string add(std::size_t frame, const State& state, std::uint64_t tick);

    /// The rows of these frames. Null if there are none.
    json draw(const std::string& title, const std::vector<std::size_t>& frames) const;

private:
    struct Strip {
        std::string title;
        /// The first is the blank, or the space above a stack's top.
        std::vector<std::string> symbols;
        bool is_tape = false;
    };

    struct Row {
        std::uint64_t step = 0;
        /// By strip. A stack's head is 0, on its top.
        std::vector<Tape> contents;
    };

    void add_machine_strips();
    std::optional<Row> claimed_stacks(const State& state, std::uint64_t tick) const;
    json draw_strip(std::size_t strip, const std::vector<const Row*>& rows) const;

    const Net& net_;
    /// Null unless the neurons can be read as its configurations.
    const CompiledMachine* machine_ = nullptr;
    std::vector<Strip> strips_;
    /// Without a machine: each stack claim's value, in neurons.
    std::vector<Form> claims_;
    /// By frame.
    std::map<std::size_t, Row> rows_;
};

}  // namespace satlin::page
