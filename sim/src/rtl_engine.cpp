#include "satlin/sim/rtl_engine.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <cstring>
#include <future>
#include <mutex>

#include "build.hpp"
#include "probes.hpp"
#include "satlin/emit/verilog.hpp"
#include "satlin/net/input_grid.hpp"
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

/// The library stays loaded, since SystemC and thread-local destructors may point into it.
auto* model_maker(const std::filesystem::path& library) {
    void* const handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* const symbol = handle != nullptr ? dlsym(handle, "satlin_make_model") : nullptr;
    if (symbol == nullptr) {
        throw LimitError("cannot load the simulator: {}; delete {} to have it built again",
                         dlerror(), library.parent_path().string());
    }
    return reinterpret_cast<decltype(&satlin_make_model)>(symbol);
}

class RtlEngine final : public Engine {
public:
    RtlEngine(Datapath datapath, Simulator simulator, const SimOptions& options)
        : datapath_(std::move(datapath)),
          simulator_(simulator),
          stack_bytes_(stack_bytes(datapath_)),
          probes_(datapath_) {
        auto* const make = model_maker(build_model(datapath_, simulator, probes_.paths(), options));
        simulate([&] { model_.reset(make()); });
        set_codes(lowest_codes());
        reset();
    }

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
        if (pins.out_of_space) return Status::out_of_space;
        return pins.halted ? Status::halted : Status::running;
    }

    std::uint64_t ticks() const override { return ticks_; }

    State state() const override { return neuron_values(datapath_, probes_.read_state(*model_)); }

    Rational value(std::size_t neuron) const override {
        if (probes_.is_live(*model_, neuron)) return state()[neuron];
        return scaled(probes_.read_register(*model_, neuron),
                      -datapath_.registers[neuron].format.fraction);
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
    const std::size_t stack_bytes_;
    const sim::Probes probes_;
    std::unique_ptr<sim::Model> model_;
    std::uint64_t ticks_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_verilator_engine(const Datapath& datapath, const SimOptions& options) {
    return std::make_unique<RtlEngine>(datapath, Simulator::verilator, options);
}

std::unique_ptr<Engine> make_systemc_engine(const Datapath& datapath, const SimOptions& options) {
    return std::make_unique<RtlEngine>(datapath, Simulator::systemc, options);
}

}  // namespace satlin
