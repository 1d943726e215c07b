// A user's module under plain Verilator. The glue also defines `tie_idle_inputs` and `flags_of`.
#pragma once

#include "common.hpp"

namespace satlin::sim {

/// Registers start with seeded noise, so that a missing reset shows.
struct NoisyContext : SerialContext {
    NoisyContext() {
        randReset(2);
        randSeed(1);
        fatalOnError(false);
    }
};

class VerilatedModuleModel final : public WordPortModel {
public:
    VerilatedModuleModel() {
        tie_idle_inputs(module_);
        module_.i_clk = 0;
        module_.i_rst = 1;
        for_each_output(module_, [&](auto& port) { outputs_.push_back({&port, sizeof port}); });
    }
    ~VerilatedModuleModel() override { Verilated::threadContextp(&context_); }

    void set_reset(bool level) override { module_.i_rst = level; }
    void set_input(std::size_t index, std::uint64_t code) override { inputs_[index](code); }

    Handshake offer(bool in_valid, bool out_ready) override {
        Verilated::threadContextp(&context_);
        module_.i_clk = 0;
        module_.i_in_valid = in_valid;
        module_.i_out_ready = out_ready;
        if (!context_.gotFinish()) module_.eval();
        return {module_.o_in_ready != 0, module_.o_out_valid != 0, context_.gotFinish()};
    }

    std::uint64_t clock(std::uint64_t) override {
        module_.i_clk = 1;
        if (!context_.gotFinish()) module_.eval();
        return 1;
    }

    StatusPins pins() const override { return flags_of<StatusPins>(module_); }
    Probe probe(std::size_t index) const override { return outputs_[index]; }

private:
    NoisyContext context_;
    Vnet module_{&context_};
    Setters inputs_ = input_setters(
        module_, [](auto& port) -> auto& { return port; });
    std::vector<Probe> outputs_;
};

}  // namespace satlin::sim

satlin::sim::Model* satlin_make_model() {
    return new satlin::sim::VerilatedModuleModel;
}
