#include "satlin/sim/rtl_engine.hpp"

#include <pthread.h>

#include <cstring>
#include <future>
#include <mutex>

#include "backend/verilog/verilog.hpp"
#include "build.hpp"
#include "ir/input_grid.hpp"
#include "probes.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

using sim::Simulator;

/// What a model may take of its caller's stack.
constexpr std::size_t spare_stack = std::size_t{1} << 20;

/// Verilator keeps every wide intermediate result on the stack. An addend has a few of them.
std::size_t stack_bytes(const Datapath& datapath) {
    return datapath.widest_sum() <= 64 ? 0 : 2 * array_size(datapath).adder_bits;
}

void call_with_stack(std::size_t bytes, std::packaged_task<void()> task) {
    std::future<void> outcome = task.get_future();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, bytes);
    const auto start = [](void* job) -> void* {
        (*static_cast<std::packaged_task<void()>*>(job))();
        return nullptr;
    };
    pthread_t thread{};
    const int failure = pthread_create(&thread, &attributes, start, &task);
    pthread_attr_destroy(&attributes);
    if (failure != 0) throw LimitError("cannot start the simulator: {}", std::strerror(failure));
    pthread_join(thread, nullptr);
    outcome.get();
}

/// All of an engine but how its model is built and read.
class RtlEngine : public Engine {
public:
    RtlEngine(Datapath datapath, Simulator simulator)
        : datapath_(std::move(datapath)), simulator_(simulator) {}

    ~RtlEngine() override {
        const auto turn = take_turn();
        model_.reset();
    }

    void reset() override {
        std::size_t longest = 0;
        for (const Tail& tail : datapath_.tails) longest = std::max(longest, tail.init.size());
        simulate([&] {
            model_->set_reset(true);
            model_->clock(1);
            model_->set_reset(false);
            for (std::size_t i = 0; i <= longest && model_->pins().loading; ++i) model_->clock(1);
        });
        if (model_->pins().loading) throw LimitError("the RTL is faulty: it does not leave reset");
        ticks_ = 0;
    }

    void set_inputs(std::span<const Rational> inputs) override {
        set_codes(input_codes(datapath_, inputs));
    }

    Status run(std::uint64_t count) override {
        if (count == 0 || status() != Status::running) return status();
        simulate([&] { ticks_ += model_->clock(count); });
        if (model_->pins().out_of_space) --ticks_;
        return status();
    }

    Status status() const override {
        const sim::StatusPins pins = model_->pins();
        if (pins.out_of_space)
            return datapath_.plan->horizon() == ticks_ ? Status::past_horizon
                                                       : Status::out_of_space;
        return pins.halted ? Status::halted : Status::running;
    }

    std::uint64_t ticks() const override { return ticks_; }

protected:
    const Datapath& datapath() const { return datapath_; }
    sim::Model& model() const { return *model_; }

    /// The model needs `stack_bytes` of stack, and a reset.
    void load(const std::filesystem::path& library, std::size_t stack_bytes) {
        stack_bytes_ = stack_bytes;
        auto* const make = sim::model_maker(library);
        simulate([&] { model_.reset(make()); });
        set_codes(lowest_codes());
    }

private:
    std::unique_lock<std::mutex> take_turn() const {
        static std::mutex systemc;
        return simulator_ == Simulator::systemc ? std::unique_lock(systemc)
                                                : std::unique_lock<std::mutex>();
    }

    template <typename Job>
    void simulate(const Job& job) {
        const auto turn = take_turn();
        if (stack_bytes_ <= spare_stack) return job();
        call_with_stack(stack_bytes_ + spare_stack, std::packaged_task<void()>(job));
    }

    /// Each input's least value that is on its grid and in the range.
    std::vector<Integer> lowest_codes() const {
        std::vector<Integer> codes;
        codes.reserve(datapath_.inputs.size());
        for (const Input& input : datapath_.net().inputs) {
            codes.emplace_back(input_grid(input, datapath_.plan->input_range).first);
        }
        return codes;
    }

    void set_codes(const std::vector<Integer>& codes) {
        const auto turn = take_turn();
        for (std::size_t i = 0; i < codes.size(); ++i) model_->set_input(i, codes[i].get_ui());
    }

    const Datapath datapath_;
    const Simulator simulator_;
    std::size_t stack_bytes_ = 0;
    std::unique_ptr<sim::Model> model_;
    std::uint64_t ticks_ = 0;
};

class ParallelEngine final : public RtlEngine {
public:
    ParallelEngine(const Datapath& source, Simulator simulator, const SimOptions& options)
        : RtlEngine(source, simulator), probes_(datapath()) {
        load(sim::build_model(source, simulator, probes_.paths(), options), stack_bytes(source));
        reset();
    }

    Status status() const override {
        const Status pins = RtlEngine::status();
        const bool faulted = pins == Status::out_of_space && probes_.has_faulted(model());
        return faulted ? Status::zero_denominator : pins;
    }

    State state() const override { return neuron_values(datapath(), probes_.read_state(model())); }

    Rational value(std::size_t neuron) const override {
        if (probes_.is_live(model(), neuron)) return state()[neuron];
        return scaled(probes_.read_register(model(), neuron),
                      -datapath().registers[neuron].format.fraction);
    }

private:
    const sim::Probes probes_;
};

class FoldedEngine final : public RtlEngine {
public:
    FoldedEngine(const Datapath& source, const FoldedArray& array, const SimOptions& options)
        : RtlEngine(source, Simulator::verilator),
          first_tail_item_(array.shape.neurons),
          clocks_per_tick_(array.clocks_per_tick) {
        load(sim::build_model(source, array.shape, options), 0);
        for (const auto& [address, data] : weight_image(array)) folded().write(address, data);
        reset();
    }

    Status run(std::uint64_t count) override {
        const std::uint64_t before = ticks();
        const Status status = RtlEngine::run(count);
        if (ticks() > before && folded().busy_clocks() + 1 != clocks_per_tick_) {
            throw LimitError("the RTL is faulty: a tick took {} clocks, not {}",
                             folded().busy_clocks() + 1, clocks_per_tick_);
        }
        return status;
    }

    State state() const override {
        DatapathState state;
        for (std::size_t i = 0; i < datapath().registers.size(); ++i) {
            auto [bits, is_live] = read_neuron(i);
            state.registers.push_back(std::move(bits));
            state.live.push_back(is_live);
        }
        for (std::size_t t = 0; t < datapath().tails.size(); ++t) {
            const std::size_t item = first_tail_item_ + 2 * t;
            Digits& digits = state.tails.emplace_back(
                std::min<std::uint64_t>(folded().peek(item, 0), datapath().tails[t].capacity));
            for (std::size_t i = 0; i < digits.size(); ++i) digits[i] = folded().peek(item + 1, i);
        }
        return neuron_values(datapath(), state);
    }

    Rational value(std::size_t neuron) const override {
        const auto [bits, is_live] = read_neuron(neuron);
        if (is_live) return state()[neuron];
        return scaled(bits, -datapath().registers[neuron].format.fraction);
    }

private:
    sim::FoldedModel& folded() const { return static_cast<sim::FoldedModel&>(model()); }

    /// The register and its live bit.
    std::pair<Integer, bool> read_neuron(std::size_t neuron) const {
        const Register& target = datapath().registers.at(neuron);
        const Bits width = target.format.width;
        Integer bits;
        for (Bits word = (width - (target.copy ? 0 : 1)) / 32; word >= 0; --word) {
            bits = (bits << 32) + folded().peek(neuron, word);
        }
        const bool is_live = target.copy && bits >> width != 0;
        if (is_live) bits -= Integer(1) << width;
        return {bits, is_live};
    }

    const std::size_t first_tail_item_;
    const std::uint64_t clocks_per_tick_;
};

}  // namespace

std::unique_ptr<Engine> make_verilator_engine(const Datapath& datapath, const SimOptions& options) {
    return std::make_unique<ParallelEngine>(datapath, Simulator::verilator, options);
}

std::unique_ptr<Engine> make_systemc_engine(const Datapath& datapath, const SimOptions& options) {
    return std::make_unique<ParallelEngine>(datapath, Simulator::systemc, options);
}

std::unique_ptr<Engine> make_folded_engine(const Datapath& datapath, const FoldedArray& array,
                                           const SimOptions& options) {
    return std::make_unique<FoldedEngine>(datapath, array, options);
}

}  // namespace satlin
