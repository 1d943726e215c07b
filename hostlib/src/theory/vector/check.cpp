#include "satlin/vector/check.hpp"

#include "satlin/engine/exact.hpp"
#include "satlin/support/error.hpp"
#include "satlin/vector/interpreter.hpp"
#include "satlin/vector/run.hpp"

namespace satlin {
namespace {

class VectorChecker {
public:
    VectorChecker(const VectorProgram& program, const VectorNet& compiled)
        : program_(program),
          compiled_(compiled),
          interpreter_(program, compiled.decode(ExactEngine(compiled.net)).registers.front()),
          step_began_(compiled.setup_ticks()) {}

    CheckResult check(const CheckLimits& limits) && {
        const auto start = [this](const VectorNet& compiled) {
            auto engine = std::make_unique<ExactEngine>(compiled.net);
            engine_ = engine.get();
            return engine;
        };
        const auto should_stop = [&](const VectorNet& compiled, std::uint64_t ticks) {
            // No shift has more rounds than the setup has ticks.
            if (ticks - step_began_ >= compiled_.setup_ticks() + 2) expect(compiled_.busy, 0);
            return found_ || limits.expired() || is_long_trial(compiled, ticks);
        };
        const auto on_step = [this](const VectorState& state) {
            if (state.steps > 0) follow_step();
        };
        const VectorRun run =
            run_vector_net(compiled_, start, {.should_stop = should_stop, .on_step = on_step});
        if (run.status != Status::running && !found_) follow_stop();

        if (found_) return {Verdict::refuted, "The net departs from the interpreter.", found_};
        return {Verdict::tested,
                fmt::format("On this input, with registers of {} bits, the net agrees with the "
                            "interpreter for {} steps, and then {}.",
                            compiled_.bits, run.end.steps,
                            run.status == Status::running ? "is still running"
                            : run.overflowed()            ? "rightly overflows"
                                                          : "halts")};
    }

private:
    void expect(std::size_t neuron, const Rational& value) {
        if (found_ || engine_->value(neuron) == value) return;
        found_ = {.tick = engine_->ticks(),
                  .neuron = compiled_.net.neurons[neuron].name,
                  .expected = value,
                  .actual = engine_->value(neuron)};
    }

    bool must_overflow() const {
        if (program_.constant_bits() > compiled_.bits) return true;
        if (interpreter_.halted()) return false;
        const VectorState& state = interpreter_.state();
        const VectorInstruction& next = program_.instructions[state.next];
        return next.op == VectorOp::shift_left &&
               shifted_bits(state.value(next.left), state.value(next.right)) > compiled_.bits;
    }

    void expect_registers() {
        for (std::size_t r = 0; r < compiled_.registers.size(); ++r) {
            expect(compiled_.registers[r], compiled_.encode(interpreter_.state().registers[r]));
        }
    }

    void expect_halt(bool halts) {
        if (const auto& halt = compiled_.net.halt) expect(*halt, halts ? 1 : 0);
    }

    void follow_step() {
        if (must_overflow()) return expect(compiled_.overflow, 1);
        interpreter_.step();
        step_began_ = engine_->ticks();
        expect_registers();
        for (std::size_t i = 0; i < compiled_.places.size(); ++i) {
            expect(compiled_.places[i], i == interpreter_.state().next ? 1 : 0);
        }
        expect_halt(interpreter_.halted());
    }

    void follow_stop() {
        if (engine_->status() == Status::zero_denominator) expect_halt(true);
        expect(compiled_.overflow, must_overflow() ? 1 : 0);
        expect_halt(must_overflow() || interpreter_.halted());
        expect_registers();
    }

    const VectorProgram& program_;
    const VectorNet& compiled_;
    VectorInterpreter interpreter_;
    const Engine* engine_ = nullptr;
    std::uint64_t step_began_;
    std::optional<Counterexample> found_;
};

}  // namespace

CheckResult check_vector(const VectorProgram& program, const VectorNet& compiled,
                         const CheckLimits& limits) {
    const auto time = limits.time_left();
    return VectorChecker(program, compiled).check(time ? CheckLimits::within(*time / 2) : limits);
}

}  // namespace satlin
