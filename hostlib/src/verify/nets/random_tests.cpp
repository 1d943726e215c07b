#include <atomic>
#include <thread>

#include "analysis/higher_order.hpp"
#include "satlin/engine/host.hpp"
#include "verify/nets/pairing.hpp"

namespace satlin::checking {
namespace {

/// With more watched neurons than this, reading the whole state is quicker.
constexpr std::size_t few_neurons = 8;

/// A higher-order net's values can double in length at each tick, so its runs are cut short.
Budget test_budget(const Net& net, const Range& input_range) {
    if (net.is_first_order() || first_inexact(net, input_range))
        return {.input_range = input_range};
    return {.cells = default_cells, .error = 0, .input_range = input_range};
}

std::unique_ptr<Engine> checked_engine(const Pairing& pairing) {
    const Net& net = pairing.net;
    if (pairing.bits) return truncated_engine(net, *pairing.bits, pairing.input_range);
    return std::make_unique<HostEngine>(net, test_budget(net, pairing.input_range));
}

/// Runs both nets side by side on the host.
class Runner {
public:
    explicit Runner(const Pairing& pairing)
        : pairing_(pairing),
          reference_(pairing.reference, test_budget(pairing.reference, pairing.input_range)),
          net_(checked_engine(pairing)) {}

    /// The survey's ticks are those on which this one run agreed.
    Survey run(std::uint64_t seed, std::uint64_t ticks, const CheckLimits& limits) {
        reference_.reset();
        net_->reset();
        RandomSignal signal(pairing_.reference, pairing_.input_range, seed);
        Survey survey;
        for (; survey.ticks < ticks && (survey.ticks % 16 != 0 || !limits.expired());
             ++survey.ticks) {
            if (reference_.status() == Status::halted) return {.ticks = for_ever};
            if (!pairing_.inputs.empty()) {
                const Row& row = signal.next();
                reference_.set_inputs(row);
                net_->set_inputs(pairing_.row_for_net(row));
            }
            if (!tick()) break;
            survey.net_faults = net_->status() == Status::zero_denominator;
            survey.failure = survey.net_faults
                                 ? fault_of(pairing_, reader(reference_), reader(*net_))
                                 : pairing_.difference(reader(reference_), reader(*net_));
            if (!survey.failure) continue;
            describe_run(*survey.failure, seed);
            break;
        }
        return survey;
    }

private:
    /// False if the run can go no further.
    bool tick() {
        const Status expected = reference_.run(1);
        if (expected == Status::out_of_space || expected == Status::zero_denominator) return false;
        return net_->run(1) != Status::out_of_space;
    }

    Pairing::Reader reader(const Engine& engine) const {
        if (pairing_.watched.size() <= few_neurons) {
            return [&engine](std::size_t neuron) { return engine.value(neuron); };
        }
        return [state = engine.state()](std::size_t neuron) { return state[neuron]; };
    }

    void describe_run(Counterexample& failure, std::uint64_t seed) const {
        failure.tick = reference_.ticks();
        RandomSignal signal(pairing_.reference, pairing_.input_range, seed);
        while (!pairing_.inputs.empty() && failure.signal.size() < failure.tick) {
            failure.signal.push_back(signal.next());
        }
    }

    const Pairing& pairing_;
    HostEngine reference_;
    std::unique_ptr<Engine> net_;
};

}  // namespace

Survey test_at_random(const Pairing& pairing, std::uint64_t ticks, const CheckLimits& limits) {
    if (pairing.inputs.empty()) return Runner(pairing).run(0, ticks, limits);
    std::atomic<std::uint64_t> seeds = 0;
    std::atomic<std::uint64_t> finished = 0;
    std::atomic<bool> has_failed = false;
    std::atomic<bool> has_faulted = false;
    const auto run_until_stopped = [&](std::size_t) -> std::optional<Counterexample> {
        Runner runner(pairing);
        while (!has_failed && !limits.expired()) {
            Survey run = runner.run(seeds++, ticks, limits);
            if (run.ticks >= ticks) ++finished;
            if (!run.failure) continue;
            if (has_failed.exchange(true)) break;
            has_faulted = run.net_faults;
            return std::move(run.failure);
        }
        return std::nullopt;
    };
    auto failure =
        first_failure(std::max(std::thread::hardware_concurrency(), 1U), run_until_stopped);
    return {std::move(failure), 0, finished, has_faulted};
}

}  // namespace satlin::checking
