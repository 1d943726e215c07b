// A microcontroller and the array as two SystemC modules, with five wires between them.
#pragma once

#include "microcontroller.hpp"
#include "system.hpp"
#include "systemc_model.hpp"

namespace satlin::sim {

using Wires = std::array<sc_core::sc_signal<bool>, line_count>;

class ChipModule : public sc_core::sc_module {
public:
    SC_HAS_PROCESS(ChipModule);

    ChipModule(const sc_core::sc_module_name& name, System& system, Wires& wires)
        : sc_module(name), system_(system), wires_(wires), chip_(system.chip) {
        chip_.read_pins = [this] { return read_pins(); };
        chip_.write_pins = [this](Pins levels) { write_pins(levels); };
        SC_THREAD(run);
        set_stack_size(1 << 20);
    }

    void trace(sc_core::sc_trace_file* file) {
        sc_trace(file, chip_.pc, "chip.pc");
        sc_trace(file, pins_out_, "chip.pins_out");
        sc_trace(file, pins_in_, "chip.pins_in");
        sc_trace(file, printed_, "chip.uart_out");
    }

private:
    static constexpr std::uint64_t slice = 256;

    void run() {
        for (bool goes_on = true; goes_on;) {
            try {
                chip_.run(slice);
            } catch (const std::runtime_error& error) {
                system_.fault = error.what();
                break;
            }
            catch_up();
            const std::string printed(chip_.outgoing.begin(), chip_.outgoing.end());
            chip_.outgoing.clear();
            if (!printed.empty()) printed_ = printed.back();
            std::string typed;
            goes_on = system_.on_console(printed, chip_.instructions, typed);
            chip_.incoming.insert(chip_.incoming.end(), typed.begin(), typed.end());
        }
        sc_core::sc_pause();
    }

    /// The chip runs ahead, and lets the array catch up before each use of a pin.
    void catch_up() {
        wait(cycle_ * static_cast<double>(chip_.cycles() - waited_));
        waited_ = chip_.cycles();
    }

    Pins read_pins() {
        catch_up();
        pins_in_ = 0;
        for (const Line line : {line_data, line_valid}) {
            const Pins pin = system_.pins[line];
            pins_in_ |= ((wires_[line].read() ? pin : 0) ^ system_.inverted) & pin;
        }
        return pins_in_;
    }

    void write_pins(Pins levels) {
        catch_up();
        pins_out_ = levels;
        for (const Line line : {line_d, line_v, line_strobe})
            wires_[line].write(((levels ^ system_.inverted) & system_.pins[line]) != 0);
    }

    System& system_;
    Wires& wires_;
    Microcontroller chip_;
    const sc_core::sc_time cycle_{1e9 / chip_.hz, sc_core::SC_NS};
    std::uint64_t waited_ = 0;
    Pins pins_out_ = 0, pins_in_ = 0;
    unsigned char printed_ = 0;
};

/// The array on a 12 MHz clock of its own, behind a synchroniser.
class ArrayModule : public sc_core::sc_module {
public:
    SC_HAS_PROCESS(ArrayModule);

    ArrayModule(const sc_core::sc_module_name& name, System& system, Wires& wires)
        : sc_module(name), system_(system), wires_(wires) {
        array_.i_clk(clock_);
        std::size_t line = line_d;
        for_each_input(array_, [&](auto& port) { port(taken_[line++]); });
        line = line_data;
        for_each_output(array_, [&](auto& port) { port(wires_[line++]); });
        signals_.add(array_.i_peek, array_.i_peek_item, array_.i_peek_index, array_.o_peek_data,
                     array_.o_ready, array_.o_loading, array_.o_halted, array_.o_out_of_space);
        SC_METHOD(on_clock);
        sensitive << clock_.posedge_event();
        dont_initialize();
    }

    void trace(sc_core::sc_trace_file* file) {
        for (std::size_t line = 0; line < line_count; ++line)
            sc_trace(file, wires_[line], std::string("wires.") + line_names[line]);
        sc_trace(file, tick_, "array.i_tick");
        for (std::size_t i = 0; i < system_.probe_names.size(); ++i) {
            const Probe probe = probe_of(array_.rootp, i);
            const std::string name = "array.neurons." + system_.probe_names[i];
            if (probe.size == 1)
                sc_trace(file, *static_cast<const std::uint8_t*>(probe.data), name);
            if (probe.size == 2)
                sc_trace(file, *static_cast<const std::uint16_t*>(probe.data), name);
            if (probe.size == 4)
                sc_trace(file, *static_cast<const std::uint32_t*>(probe.data), name);
        }
    }

private:
    void on_clock() {
        reset_.write(++clocks_ < 3);
        if (has_ticked_) {
            system_.out_of_space = array_.o_out_of_space.read();
            system_.on_tick({last_[line_d], last_[line_v], true, wires_[line_data].read(),
                             wires_[line_valid].read()});
        }
        has_ticked_ = tick_.read();
        last_ = {taken_[line_d].read(), taken_[line_v].read()};
        tick_.write(stages_[0][line_strobe] && !stages_[1][line_strobe]);
        for (const Line line : {line_d, line_v}) taken_[line].write(stages_[0][line]);
        stages_[1] = stages_[0];
        for (const Line line : {line_d, line_v, line_strobe})
            stages_[0][line] = wires_[line].read();
    }

    System& system_;
    Wires& wires_;
    Signals signals_;
    sc_core::sc_clock clock_{"clock", 1e3 / 12, sc_core::SC_NS};
    std::array<sc_core::sc_signal<bool>, 2> taken_;
    net_array array_{"array"};
    sc_core::sc_signal<bool>& reset_ = signals_(array_.i_rst);
    sc_core::sc_signal<bool>& tick_ = signals_(array_.i_tick);
    std::array<Levels, 2> stages_{};
    Levels last_{};
    bool has_ticked_ = false;
    std::uint64_t clocks_ = 0;
};

}  // namespace satlin::sim

void satlin_run_system(satlin::sim::System& system) {
    using namespace satlin::sim;
    using namespace sc_core;
    SerialContext context;
    Verilated::threadContextp(&context);
    auto kernel = std::make_unique<sc_simcontext>();
    const Turn turn(kernel.get());
    sc_report_handler::set_actions(SC_INFO, SC_DO_NOTHING);
    {
        Wires wires;
        ChipModule chip("chip", system, wires);
        ArrayModule array("fpga", system, wires);
        sc_trace_file* file = nullptr;
        if (!system.vcd_stem.empty()) {
            file = sc_create_vcd_trace_file(system.vcd_stem.c_str());
            chip.trace(file);
            array.trace(file);
        }
        sc_start();
        if (file != nullptr) sc_close_vcd_trace_file(file);
    }
    kernel.reset();
}
