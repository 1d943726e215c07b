#include "verify/rtl/circuit.hpp"

#include <algorithm>

#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"

namespace satlin::checking {

Circuit::Circuit(const std::filesystem::path& graph, const std::filesystem::path& map) {
    std::ifstream text = open_input(graph);
    std::string word;
    std::array<std::size_t, 5> counts{};
    text >> word >> counts[0] >> counts[1] >> counts[2] >> counts[3] >> counts[4];
    levels_.resize(counts[0] + 1);
    inputs_.resize(counts[1]);
    latches_.resize(counts[2]);
    outputs_.resize(counts[3]);
    gates_.resize(counts[4]);
    for (std::size_t& input : inputs_) text >> input;
    for (auto& [latch, next] : latches_) text >> latch >> next;
    for (std::size_t& output : outputs_) text >> output;
    for (auto& [gate, left, right] : gates_) text >> gate >> left >> right;
    if (!text) throw LimitError("cannot read the graph that Yosys wrote");

    is_real_input_.resize(inputs_.size());
    std::ifstream names = open_input(map);
    std::string name;
    for (std::size_t place = 0, bit = 0; names >> word >> place >> bit >> name;) {
        if (word == "input" || word == "init") is_real_input_.at(place) = true;
        if (word == "output") outputs_by_name_[name][bit] = place;
    }
}

void Circuit::power_on(bool strictly) {
    strictly_ = strictly;
    next_.assign(latches_.size(), low);
}

void Circuit::step(std::string_view bits) {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
        const Level given = bits.at(i) == '1' ? high : low;
        levels_[inputs_[i] / 2] = strictly_ && !is_real_input_[i] ? unknown : given;
    }
    for (std::size_t i = 0; i < latches_.size(); ++i) levels_[latches_[i][0] / 2] = next_[i];
    for (const auto& [gate, left, right] : gates_)
        levels_[gate / 2] = std::min(level(left), level(right));
    for (std::size_t i = 0; i < latches_.size(); ++i) next_[i] = level(latches_[i][1]);
}

Integer Circuit::value(const std::string& output) const {
    Integer number;
    const auto port = outputs_by_name_.find(output);
    if (port == outputs_by_name_.end()) return number;
    for (const auto& [bit, place] : port->second) {
        if (level(outputs_.at(place)) == high) mpz_setbit(number.get_mpz_t(), bit);
    }
    return number;
}

}  // namespace satlin::checking
