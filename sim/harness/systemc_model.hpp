// The array as the SystemC module that users get, in a testbench of its own.
#pragma once

#include "common.hpp"
#include "net_array.hpp"

namespace satlin::sim {

/// Makes and keeps a signal for each port that it is given.
class Signals {
public:
    template <template <typename> class Port, typename Value>
    sc_core::sc_signal<Value>& operator()(Port<Value>& port) {
        auto* const signal = new sc_core::sc_signal<Value>;
        signals_.emplace_back(signal);
        port(*signal);
        return *signal;
    }

    template <typename... Ports>
    void add(Ports&... ports) {
        ((*this)(ports), ...);
    }

private:
    std::vector<std::shared_ptr<void>> signals_;
};

/// Binds the array's ports to signals, and makes its clock.
class Bench : public sc_core::sc_module {
public:
    SC_HAS_PROCESS(Bench);

    explicit Bench(const sc_core::sc_module_name& name) : sc_module(name) {
        signal_for(array.i_tick).write(true);
        signal_for(array.i_peek);
        signal_for(array.i_peek_item);
        signal_for(array.i_peek_index);
        signal_for(array.o_peek_data);
        for (auto* port :
             {&array.o_ready, &array.o_loading, &array.o_halted, &array.o_out_of_space}) {
            signal_for(*port);
        }
        for_each_output(array, [&](auto& port) { signal_for(port); });
        SC_METHOD(half_cycle);
    }

    /// Runs the kernel for one clock, and more while the array is ready, up to `count`.
    std::uint64_t run(std::uint64_t count) {
        wanted_ = count;
        given_ = 0;
        sc_core::sc_start();
        return given_;
    }

private:
    void half_cycle() {
        const bool rises = started_ && !clock_.read();
        if (rises) ++given_;
        if (clock_.read() && (given_ == wanted_ || !array.o_ready.read())) sc_core::sc_pause();
        clock_.write(rises);
        started_ = true;
        next_trigger(half_period_);
    }

    Signals signal_for;

public:
    net_array array{"array"};
    sc_core::sc_signal<bool>& reset = signal_for(array.i_rst);
    Setters inputs = input_setters(
        array, [this](auto& port) -> auto& { return signal_for(port); });

private:
    sc_core::sc_signal<bool>& clock_ = signal_for(array.i_clk);
    const sc_core::sc_time half_period_{5, sc_core::SC_NS};
    bool started_ = false;
    std::uint64_t wanted_ = 0;
    std::uint64_t given_ = 0;
};

/// SystemC elaborates a kernel once, and finds it through a global. So each model has a kernel of
/// its own, which is the global one only while a `Turn` lives.
class Turn {
public:
    explicit Turn(sc_core::sc_simcontext* kernel)
        : former_(std::exchange(sc_core::sc_curr_simcontext, kernel)) {}
    ~Turn() { sc_core::sc_curr_simcontext = former_; }

private:
    sc_core::sc_simcontext* former_;
};

class SystemCModel final : public Model {
public:
    SystemCModel() {
        const Turn turn(kernel_.get());
        bench_ = std::make_unique<Bench>("bench");
    }
    ~SystemCModel() override {
        const Turn turn(kernel_.get());
        Verilated::threadContextp(&context_);
        bench_.reset();
        kernel_.reset();
    }

    void set_reset(bool level) override {
        const Turn turn(kernel_.get());
        bench_->reset.write(level);
    }

    void set_input(std::size_t index, std::uint64_t code) override {
        const Turn turn(kernel_.get());
        bench_->inputs[index](code);
    }

    std::uint64_t clock(std::uint64_t count) override {
        const Turn turn(kernel_.get());
        return bench_->run(count);
    }

    StatusPins pins() const override {
        const net_array& array = bench_->array;
        return {array.o_loading.read(), array.o_halted.read(), array.o_out_of_space.read()};
    }

    Probe probe(std::size_t index) const override { return probe_of(bench_->array.rootp, index); }

private:
    SerialContext context_;
    std::unique_ptr<sc_core::sc_simcontext> kernel_ = std::make_unique<sc_core::sc_simcontext>();
    std::unique_ptr<Bench> bench_;
};

}  // namespace satlin::sim

satlin::sim::Model* satlin_make_model() {
    return new satlin::sim::SystemCModel;
}

/// SystemC's library refers to this, for a `main` that is never called.
[[gnu::visibility("default")]] int sc_main(int /*argc*/, char* /*argv*/[]) {
    return 1;
}
