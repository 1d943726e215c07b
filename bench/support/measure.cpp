#include "support/measure.hpp"

#include <sys/resource.h>

#include <chrono>

#include "ir/operations.hpp"

namespace satlin::bench {
namespace {

class GmpStepper final : public Engine {
public:
    explicit GmpStepper(const Net& net)
        : net_(net), signals_(net.slots()), next_(net.neurons.size()) {
        reset();
    }

    void reset() override {
        for (std::size_t i = 0; i < next_.size(); ++i) neuron(i) = net_.neurons[i].init;
        ticks_ = 0;
    }

    void set_inputs(std::span<const Rational> inputs) override {
        std::copy(inputs.begin(), inputs.end(), signals_.begin());
    }

    Status run(std::uint64_t count) override {
        for (; count > 0 && status() == Status::running; --count, ++ticks_) {
            for (std::size_t i = 0; i < net_.lets.size(); ++i) {
                work_out(net_.lets[i], signals_[net_.slot(let_signal(i))]);
            }
            for (std::size_t i = 0; i < next_.size(); ++i) {
                add_up(net_.neurons[i].form, next_[i]);
                if (sgn(next_[i]) < 0) next_[i] = 0;
                if (next_[i] > 1) next_[i] = 1;
            }
            for (std::size_t i = 0; i < next_.size(); ++i) neuron(i).swap(next_[i]);
        }
        return status();
    }

    Status status() const override {
        return net_.halt && value(*net_.halt) == 1 ? Status::halted : Status::running;
    }
    std::uint64_t ticks() const override { return ticks_; }
    Rational value(std::size_t i) const override { return signals_[net_.slot(neuron_signal(i))]; }
    State state() const override {
        const auto first = signals_.begin() + std::ssize(net_.inputs);
        return {first, first + std::ssize(next_)};
    }

private:
    Rational& neuron(std::size_t i) { return signals_[net_.slot(neuron_signal(i))]; }

    void work_out(const Let& let, Rational& value) {
        if (let.operation == Operation::sum) return add_up(let.form, value);
        const Rational& left = signals_[net_.slot(let.left())];
        const Rational& right = signals_[net_.slot(let.right())];
        if (let.operation == Operation::product) {
            value = left * right;
        } else if (let.operation == Operation::quotient) {
            value = left / right;
        } else {
            value = apply(let.operation, left, right);
        }
    }

    void add_up(const Form& form, Rational& sum) {
        sum = form.bias;
        for (const Term& term : form.terms) {
            const Rational& source = signals_[net_.slot(term.source)];
            if (sgn(source) == 0) continue;
            product_ = term.weight * source;
            sum += product_;
        }
    }

    Net net_;
    std::vector<Rational> signals_;
    State next_;
    Rational product_;
    std::uint64_t ticks_ = 0;
};

}  // namespace

double seconds(const std::function<void()>& work, int repeats) {
    double least = std::numeric_limits<double>::infinity();
    for (; repeats > 0; --repeats) {
        const auto start = std::chrono::steady_clock::now();
        work();
        least = std::min(
            least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    return least;
}

double child_seconds(const std::function<void()>& work) {
    const auto so_far = [] {
        rusage usage{};
        getrusage(RUSAGE_CHILDREN, &usage);
        return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
               static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    };
    const double before = so_far();
    work();
    return so_far() - before;
}

double tick_time(Engine& engine, std::uint64_t horizon, double duration) {
    for (std::uint64_t runs = 1;; runs *= 4) {
        const double taken = seconds([&] {
            for (std::uint64_t i = 0; i < runs; ++i) {
                engine.reset();
                engine.run(horizon);
            }
        });
        if (taken >= duration / 2)
            return 1e9 * taken /
                   static_cast<double>(runs * std::max<std::uint64_t>(engine.ticks(), 1));
    }
}

std::unique_ptr<Engine> make_gmp_stepper(const Net& net) {
    return std::make_unique<GmpStepper>(net);
}

}  // namespace satlin::bench
