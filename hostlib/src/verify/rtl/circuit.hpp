#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <string_view>
#include <vector>

#include "satlin/support/numbers.hpp"

namespace satlin::checking {

/// Runs an and-inverter graph that Yosys wrote, to see what a counterexample of ABC's does.
class Circuit {
public:
    /// From `write_aiger -ascii -zinit -map`.
    Circuit(const std::filesystem::path& graph, const std::filesystem::path& map);

    std::size_t inputs() const { return inputs_.size(); }

    /// Returns to power-on. With `strictly`, an input that is neither a port nor a register's
    /// power-on value is taken as unknown: it stands for something that the model leaves out.
    void power_on(bool strictly);
    /// Moves to the next cycle, whose inputs are these 0s and 1s.
    void step(std::string_view bits);
    /// A port's bits that are known to be 1.
    Integer value(const std::string& output) const;
    /// Whether a copy's registers will be the same in the next cycle.
    bool has_state_of(const Circuit& other) const { return next_ == other.next_; }

private:
    /// So that NOT is `high - level`, and AND is the lesser.
    enum Level : std::uint8_t { low, unknown, high };

    Level level(std::size_t literal) const {
        return literal % 2 == 0 ? levels_[literal / 2]
                                : static_cast<Level>(high - levels_[literal / 2]);
    }

    // AIGER's literals: twice a variable, plus 1 if it is inverted.
    std::vector<std::size_t> inputs_;
    std::vector<std::array<std::size_t, 2>> latches_;
    std::vector<std::size_t> outputs_;
    std::vector<std::array<std::size_t, 3>> gates_;

    std::vector<bool> is_real_input_;
    /// Each bit's place among the outputs.
    std::map<std::string, std::map<std::size_t, std::size_t>> outputs_by_name_;
    bool strictly_ = false;
    std::vector<Level> levels_;
    std::vector<Level> next_;
};

}  // namespace satlin::checking
