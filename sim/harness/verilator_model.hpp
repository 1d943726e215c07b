// The array under plain Verilator, in a bench that makes its clock.
#pragma once

#include "common.hpp"

namespace satlin::sim {

class VerilatorModel final : public Model {
public:
    VerilatorModel() { array_.eval(); }
    ~VerilatorModel() override { Verilated::threadContextp(&context_); }

    void set_reset(bool level) override { array_.i_rst = level; }

    void set_input(std::size_t index, std::uint64_t code) override { inputs_[index](code); }

    std::uint64_t clock(std::uint64_t count) override {
        const std::uint64_t before = array_.bench_tried;
        std::uint64_t tried = 0;
        do {
            array_.bench_wanted = array_.bench_tried + std::min(count - tried, most_at_once);
            array_.i_clk = !array_.i_clk;
            array_.eval();
            tried = array_.bench_tried - before;
        } while (tried < count && tried > 0 && array_.o_ready);
        return tried;
    }

    StatusPins pins() const override {
        return {array_.o_loading != 0, array_.o_halted != 0, array_.o_out_of_space != 0};
    }

    Probe probe(std::size_t index) const override { return probe_of(array_.rootp, index); }

private:
    /// Each clock is one of the rounds that --converge-limit counts.
    static constexpr std::uint64_t most_at_once = 1 << 16;

    SerialContext context_;
    Vnet array_{&context_};
    Setters inputs_ = input_setters(
        array_, [](auto& port) -> auto& { return port; });
};

}  // namespace satlin::sim

satlin::sim::Model* satlin_make_model() {
    return new satlin::sim::VerilatorModel;
}
