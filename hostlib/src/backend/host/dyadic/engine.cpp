#include "backend/host/dyadic/engine.hpp"

#include <algorithm>
#include <array>

#include "backend/host/dyadic/dyadic.hpp"
#include "ir/operations.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"

namespace satlin::host {
namespace {

class DyadicEngine final : public PlannedEngine {
public:
    DyadicEngine(const std::shared_ptr<const Plan>& plan, OnRemainder remainder)
        : PlannedEngine(plan),
          net_(plan->net),
          remainder_(remainder),
          values_(net_.slots() + net_.neurons.size()) {
        for (std::size_t bank = 0; bank < banks_.size(); ++bank) {
            for (std::size_t i = 0; i < net_.lets.size(); ++i) add_let(i, bank);
            for (std::size_t i = 0; i < net_.neurons.size(); ++i) {
                const NeuronPlan& neuron = plan->neurons[i];
                banks_[bank].neurons.push_back({terms_of(net_.neurons[i].form, bank),
                                                &at(neuron_signal(i), 1 - bank),
                                                neuron.fraction_bits, neuron.low_bits});
            }
        }
    }

    void reset() override {
        ticks_ = 0;
        enter(net_.initial_state());
    }

    Status run(std::uint64_t count) override {
        for (std::size_t i = 0; i < inputs_.size(); ++i) {
            values_[i].set(inputs_[i], -net_.inputs[i].fraction_bits);
        }
        for (; count > 0 && status_ == Status::running; --count) {
            if (rationals_.empty() && tick()) continue;
            if (status_ == Status::running) tick_in_rationals();
        }
        return status_;
    }

    Rational value(std::size_t neuron) const override {
        if (!rationals_.empty()) return rationals_.at(neuron);
        return banks_[1 - bank_].neurons.at(neuron).result->rational();
    }

private:
    struct Job {
        std::vector<Dyadic::Term> terms;
        Dyadic* result;
        Bits places = 0;
        LowBits low_bits = LowBits::zero;
        Operation operation = Operation::sum;
    };

    /// A tick that reads one copy of the neurons, and writes the other.
    struct Bank {
        std::vector<Job> lets;
        std::vector<Job> neurons;
    };

    Dyadic& at(Signal signal, std::size_t bank) {
        const bool is_second = bank == 1 && signal.kind == Signal::Kind::neuron;
        return values_[is_second ? net_.slots() + signal.index : net_.slot(signal)];
    }

    std::vector<Dyadic::Term> terms_of(const Form& form, std::size_t bank) {
        std::vector<Dyadic::Term> terms;
        terms.reserve(form.terms.size() + 1);
        for (const Term& term : form.terms) {
            terms.push_back({&at(term.source, bank), Dyadic(term.weight)});
        }
        if (form.bias != 0) terms.push_back({&one_, Dyadic(form.bias)});
        return terms;
    }

    void add_let(std::size_t index, std::size_t bank) {
        const Let& let = net_.lets[index];
        Job& job = banks_[bank].lets.emplace_back(
            Job{terms_of(let.form, bank), &at(let_signal(index), bank)});
        job.operation = let.operation;
        if (let.operation != Operation::quotient) return;
        job.places = plan_->lets.at(index).fraction_bits;
        job.low_bits = plan_->lets.at(index).low_bits;
    }

    /// False if the tick was not taken. If the status is still `running`, it needs rationals.
    bool tick() {
        for (const Job& job : banks_[bank_].lets) {
            if (job.operation == Operation::sum) {
                job.result->set_sum(job.terms, held_);
            } else if (!operate(job, *job.terms[0].value, *job.terms[1].value)) {
                return false;
            }
        }
        for (const Job& job : banks_[bank_].neurons) {
            job.result->set_sum(job.terms, held_);
            job.result->saturate();
            if (job.result->places() > job.places && !cut(job)) return false;
        }
        ++ticks_;
        bank_ = 1 - bank_;
        if (!net_.halt) return true;
        const Dyadic& halt = at(neuron_signal(*net_.halt), bank_);
        if (!halt.is_zero() && halt.places() == 0) status_ = Status::halted;
        return true;
    }

    bool operate(const Job& job, const Dyadic& left, const Dyadic& right) {
        if (job.operation == Operation::product) {
            job.result->set_product(left, right, held_);
        } else if (job.operation == Operation::bitwise_and) {
            job.result->set_and(left, right, held_);
        } else if (right.is_zero()) {
            status_ = Status::zero_denominator;
        } else if (job.low_bits == LowBits::truncated) {
            job.result->set_quotient(left, right, job.places, held_);
        } else if (!job.result->set_exact_quotient(left, right, held_)) {
            if (remainder_ == OnRemainder::out_of_space) status_ = Status::out_of_space;
            return false;
        }
        return status_ == Status::running;
    }

    bool cut(const Job& job) {
        if (job.low_bits == LowBits::truncated) {
            job.result->round_down(job.places);
            return true;
        }
        // The plan counts the places of values that are exact in binary. After a tick in rationals
        // a value may have more, which is allowed when there is no limit on space.
        if (remainder_ == OnRemainder::rationals) {
            require_value_fits(job.result->places());
            return true;
        }
        status_ = Status::out_of_space;
        return false;
    }

    void tick_in_rationals() {
        State inputs;
        for (std::size_t i = 0; i < inputs_.size(); ++i) inputs.push_back(values_[i].rational());
        try {
            enter(step(net_, state(), inputs));
            ++ticks_;
        } catch (const FaultError&) {
            status_ = Status::zero_denominator;
        }
    }

    void enter(State state) {
        status_ = is_halted(net_, state) ? Status::halted : Status::running;
        rationals_ = std::move(state);
        if (!std::ranges::all_of(rationals_, is_dyadic)) return;
        for (std::size_t i = 0; i < rationals_.size(); ++i) {
            at(neuron_signal(i), bank_).set(rationals_[i]);
        }
        rationals_.clear();
    }

    const Net& net_;
    const OnRemainder remainder_;
    const Dyadic one_{1};
    /// By slot, and then the neurons' second copies.
    std::vector<Dyadic> values_;
    std::array<Bank, 2> banks_;
    /// The copy that holds the state, unless `rationals_` does.
    std::size_t bank_ = 0;
    State rationals_;
    Bits held_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_dyadic_engine(const std::shared_ptr<const Plan>& plan,
                                           OnRemainder remainder) {
    auto engine = std::make_unique<DyadicEngine>(plan, remainder);
    engine->reset();
    return engine;
}

}  // namespace satlin::host
