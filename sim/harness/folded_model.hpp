// A folded array under plain Verilator, driven through its ports alone.
#pragma once

#include "common.hpp"

namespace satlin::sim {

class VerilatedFoldedModel final : public FoldedModel {
public:
    VerilatedFoldedModel() { array_.eval(); }
    ~VerilatedFoldedModel() override { Verilated::threadContextp(&context_); }

    void set_reset(bool level) override { array_.i_rst = level; }
    void set_input(std::size_t index, std::uint64_t code) override { inputs_[index](code); }

    std::uint64_t clock(std::uint64_t count) override {
        if (array_.i_rst || array_.o_loading) {
            edge();
            if (!array_.i_rst) wait();
            return 1;
        }
        std::uint64_t tried = 0;
        do {
            array_.i_tick = 1;
            edge();
            array_.i_tick = 0;
            busy_clocks_ = wait();
        } while (++tried < count && array_.o_ready);
        return tried;
    }

    StatusPins pins() const override {
        return {array_.o_loading != 0, array_.o_halted != 0, array_.o_out_of_space != 0};
    }

    Probe probe(std::size_t) const override { return {}; }

    void write(std::uint32_t address, std::uint16_t data) override {
        array_.i_write_address = address;
        array_.i_write_data = data;
        array_.i_write = 1;
        edge();
        array_.i_write = 0;
    }

    std::uint32_t peek(std::uint32_t item, std::uint32_t index) override {
        array_.i_peek_item = item;
        array_.i_peek_index = index;
        array_.i_peek = 1;
        for (int i = 0; i < 3; ++i) edge();
        array_.i_peek = 0;
        return array_.o_peek_data;
    }

    std::uint64_t busy_clocks() const override { return busy_clocks_; }

private:
    /// No program is longer, so an array that is still busy is faulty.
    static constexpr std::uint64_t patience = 1 << 23;

    /// The array was built to take both edges of its clock.
    void edge() {
        array_.i_clk = !array_.i_clk;
        array_.eval();
    }

    std::uint64_t wait() {
        std::uint64_t clocks = 0;
        for (; array_.o_busy && clocks < patience; ++clocks) edge();
        return clocks;
    }

    SerialContext context_;
    Vnet array_{&context_};
    Setters inputs_ = input_setters(
        array_, [](auto& port) -> auto& { return port; });
    std::uint64_t busy_clocks_ = 0;
};

}  // namespace satlin::sim

satlin::sim::Model* satlin_make_model() {
    return new satlin::sim::VerilatedFoldedModel;
}
