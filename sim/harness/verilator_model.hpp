// The array under plain Verilator.
#pragma once

#include "common.hpp"

namespace satlin::sim {

class VerilatorModel final : public Model {
public:
    VerilatorModel() {
        array_.i_tick = 1;
        array_.eval();
    }
    ~VerilatorModel() override { Verilated::threadContextp(&context_); }

    void set_reset(bool level) override { array_.i_rst = level; }

    void set_input(std::size_t index, std::uint64_t code) override { inputs_[index](code); }

    std::uint64_t clock(std::uint64_t count) override {
        Vnet___024root* const root = array_.rootp;
        root->i_clk = 1;
        Vnet___024root___eval(root);
        const std::uint64_t given = 1 + more_edges(root, count - 1);
        root->i_clk = 0;
        Vnet___024root___eval(root);
        return given;
    }

    StatusPins pins() const override {
        return {array_.o_loading != 0, array_.o_halted != 0, array_.o_out_of_space != 0};
    }

    Probe probe(std::size_t index) const override { return probe_of(array_.rootp, index); }

private:
    /// The array has one clock, and its inputs have settled. So each further rising edge is one
    /// pass of Verilator's clocked logic, which costs half as much without the scheduler.
    static std::uint64_t more_edges(Vnet___024root* root, std::uint64_t count) {
        auto& triggers = root->__VnbaTriggered;
        std::uint64_t given = 0;
        std::memset(&triggers, 1, sizeof triggers);
        for (; given < count && root->o_ready; ++given) Vnet___024root___eval_nba(root);
        std::memset(&triggers, 0, sizeof triggers);
        return given;
    }

    SerialContext context_;
    Vnet array_{&context_};
    Setters inputs_ = input_setters(
        array_, [](auto& port) -> auto& { return port; });
};

}  // namespace satlin::sim

satlin::sim::Model* satlin_make_model() {
    return new satlin::sim::VerilatorModel;
}
