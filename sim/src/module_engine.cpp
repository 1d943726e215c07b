#include "module_engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "backend/engine/datapath.hpp"
#include "build.hpp"
#include "probes.hpp"

namespace satlin {
namespace {

/// The codes of all inputs, or of all outputs.
using Codes = std::vector<Integer>;

/// No folded array's tick is longer.
constexpr std::uint64_t module_patience = 1 << 23;
constexpr std::size_t burst_words = 256;

/// The result of sending words to a module.
struct Exchange {
    std::vector<Codes> words;
    /// What the module did wrong instead of giving the next word. It is empty if the module only
    /// refused the tick.
    std::string fault;
};

/// One copy of the module, with the two sides of its word port.
class Driver {
public:
    Driver(const std::filesystem::path& library, std::size_t outputs)
        : model_(static_cast<sim::WordPortModel*>(sim::model_maker(library)())),
          outputs_(outputs) {}

    void reset() {
        model_->set_reset(true);
        model_->offer(false, false);
        model_->clock(1);
        model_->set_reset(false);
        model_->offer(false, false);
    }

    sim::StatusPins flags() const { return model_->pins(); }

    Exchange exchange(std::span<const Codes> rows, bool stalls) {
        Exchange done;
        std::size_t sent = 0;
        bool offers = false, was_stalled = false;
        for (std::uint64_t waited = 0; done.words.size() < rows.size(); ++waited) {
            if (!offers && sent < rows.size() && !(stalls && is_stalled(0))) {
                offers = true;
                for (std::size_t i = 0; i < rows[sent].size(); ++i)
                    model_->set_input(i, rows[sent][i].get_ui());
            }
            const bool accepts = !(stalls && is_stalled(1));
            const sim::Handshake pins = model_->offer(offers, accepts);
            if (offers && pins.in_ready) std::tie(sent, offers) = std::pair(sent + 1, false);
            if (pins.has_finished) done.fault = "ends the simulation";
            if (pins.out_valid && done.words.size() == sent) done.fault = verilog::port_faults[0];
            if (!pins.out_valid && was_stalled) done.fault = verilog::port_faults[2];
            if (waited == module_patience)
                done.fault = fmt::format("gives no word in {} clocks", waited);
            if (!done.fault.empty() || (!pins.out_valid && flags().out_of_space)) return done;
            was_stalled = pins.out_valid && !accepts;
            if (pins.out_valid && accepts) {
                Codes& word = done.words.emplace_back();
                for (std::size_t i = 0; i < outputs_; ++i)
                    word.push_back(sim::number_in(model_->probe(i)));
                waited = 0;
            }
            model_->clock(1);
        }
        model_->offer(false, false);
        return done;
    }

private:
    /// Each side has spells of no stalls, of some and of many.
    bool is_stalled(std::size_t side) {
        if (random_() % 64 == 0) odds_.at(side) = random_() % 3;
        return random_() % 8 < odds_.at(side) * 3;
    }

    std::unique_ptr<sim::WordPortModel> model_;
    std::size_t outputs_;
    std::minstd_rand random_;
    std::array<std::uint64_t, 2> odds_{0, 1};
};

class VerilatedModule final : public ModuleEngine {
public:
    VerilatedModule(const Datapath& datapath, const std::filesystem::path& library, bool compares)
        : datapath_(datapath),
          net_(datapath_.net()),
          ports_(datapath),
          driver_(library, net_.outputs.size()),
          row_(net_.inputs.size()) {
        if (compares)
            shadow_.emplace(Shadow{DatapathEngine(datapath), Driver(library, net_.outputs.size())});
        reset();
    }

    void reset() override {
        send_burst();
        if (fault_) return;
        driver_.reset();
        if (shadow_) {
            shadow_->reference.reset();
            shadow_->driver.reset();
        }
        ticks_ = 0;
        status_ = Status::running;
        word_.clear();
    }

    void set_inputs(std::span<const Rational> inputs) override {
        row_ = input_codes(datapath_, inputs);
        if (shadow_) shadow_->reference.set_inputs(inputs);
    }

    Status run(std::uint64_t count) override {
        for (; count > 0 && status() == Status::running; --count) tick();
        return status();
    }

    Status status() const override { return fault_ ? Status::halted : status_; }
    std::uint64_t ticks() const override { return ticks_; }

    State state() const override {
        throw InputError("a `module` shows only its outputs, so run it on a `signal`");
    }

    Rational value(std::size_t neuron) const override {
        const auto output = std::ranges::find(net_.outputs, neuron);
        if (output == net_.outputs.end()) return state().at(neuron);
        if (word_.empty()) return net_.neurons[neuron].init;
        const std::size_t i = output - net_.outputs.begin();
        return scaled(word_[i], -ports_.outputs[i].fraction);
    }

    std::optional<std::string> finish() override {
        send_burst();
        return fault_;
    }

private:
    struct Shadow {
        DatapathEngine reference;
        Driver driver;
        /// The ticks that `driver` has yet to be given.
        std::vector<Codes> rows, words;
    };

    void fail(std::uint64_t tick, std::string_view what, std::string_view when = "") {
        if (!fault_) fault_ = fmt::format("tick {}{}: {}", tick, when, what);
    }

    /// What is wrong with an exchange's word number `index`, or nothing.
    std::string difference(const Exchange& done, std::size_t index, const Codes& expected) const {
        if (index == done.words.size())
            return "the module " +
                   (done.fault.empty() ? std::string(verilog::port_faults[5]) : done.fault);
        const auto [actual, wanted] = std::ranges::mismatch(done.words[index], expected);
        if (wanted == expected.end()) return "";
        return fmt::format("{} is {}, but should be {}",
                           ports_.outputs[wanted - expected.begin()].name, actual->get_str(),
                           wanted->get_str());
    }

    void tick() {
        const Exchange done = driver_.exchange({&row_, 1}, false);
        if (!done.fault.empty()) return fail(ticks_ + 1, "the module " + done.fault);
        if (done.words.empty()) {
            status_ =
                datapath_.plan->horizon() == ticks_ ? Status::past_horizon : Status::out_of_space;
        } else {
            word_ = done.words.front();
            ++ticks_;
            if (driver_.flags().halted) status_ = Status::halted;
        }
        if (shadow_) compare(done, *shadow_);
    }

    void compare(const Exchange& done, Shadow& shadow) {
        const std::uint64_t tick = shadow.reference.ticks() + 1;
        const Status expected = shadow.reference.run(1);
        if (shadow.reference.ticks() < tick) {
            if (!done.words.empty())
                fail(tick, "the module gives a word for a tick that the core refuses");
            status_ = expected;
            return;
        }
        const State values = shadow.reference.state();
        Codes word;
        for (std::size_t i = 0; i < net_.outputs.size(); ++i)
            word.push_back(floor(scaled(values[net_.outputs[i]], ports_.outputs[i].fraction)));
        if (const std::string wrong = difference(done, 0, word); !wrong.empty())
            return fail(tick, wrong);
        if (status_ != expected)
            return fail(tick, fmt::format("the module {}",
                                          verilog::port_faults[status_ == Status::halted ? 3 : 4]));
        shadow.rows.push_back(row_);
        shadow.words.push_back(std::move(word));
        if (shadow.rows.size() == burst_words) send_burst();
    }

    void send_burst() {
        if (!shadow_ || fault_) return;
        const std::vector<Codes> words = std::exchange(shadow_->words, {});
        const Exchange done = shadow_->driver.exchange(std::exchange(shadow_->rows, {}), true);
        for (std::size_t i = 0; i < words.size() && !fault_; ++i) {
            if (const std::string wrong = difference(done, i, words[i]); !wrong.empty())
                fail(ticks_ - words.size() + i + 1, wrong, ", in a burst with stalls");
        }
    }

    const Datapath datapath_;
    const Net& net_;
    const verilog::SignalPorts ports_;
    Driver driver_;
    std::optional<Shadow> shadow_;
    Codes row_, word_;
    std::uint64_t ticks_ = 0;
    Status status_ = Status::running;
    std::optional<std::string> fault_;
};

}  // namespace

std::unique_ptr<ModuleEngine> make_module_engine(const Datapath& datapath,
                                                 const verilog::UserModule& module, bool compares,
                                                 const SimOptions& options) {
    return std::make_unique<VerilatedModule>(datapath, sim::build_module(datapath, module, options),
                                             compares);
}

}  // namespace satlin
