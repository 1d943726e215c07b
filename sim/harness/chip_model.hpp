// An FPGA's netlist under Verilator. It follows the netlist's glue, which defines `find_port`.
#pragma once

#include "context.hpp"
#include "model.hpp"

namespace satlin::sim {

class VerilatorChip final : public Chip {
public:
    VerilatorChip() { netlist_.eval(); }
    ~VerilatorChip() override { Verilated::threadContextp(&context_); }

    std::uint8_t* port(const char* name) override { return find_port(netlist_, name); }

    void cycle(std::uint8_t& clock) override {
        for (const std::uint8_t level : {0, 1}) {
            clock = level;
            netlist_.eval();
        }
    }

    void wake_ram() override { netlist_.ram_awake = 1; }

    double pll_ratio() const override {
        return static_cast<double>(netlist_.pll_times) / netlist_.pll_over;
    }

private:
    SerialContext context_;
    Vnet netlist_{&context_};
};

}  // namespace satlin::sim

satlin::sim::Chip* satlin_make_chip() {
    return new satlin::sim::VerilatorChip;
}
