#include "target/link/engine.hpp"

#include <algorithm>

#include "backend/verilog/verilog.hpp"
#include "ir/datapath/step.hpp"
#include "ir/input_grid.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

using link::Command;

constexpr Bits word_bits = 32;

std::size_t words_for(std::uint64_t bits) {
    return (bits + word_bits - 1) / word_bits;
}

std::size_t register_words(const Register& neuron) {
    return words_for(neuron.format.width + (neuron.copy ? 1 : 0));
}

std::uint32_t low_bits(std::uint64_t value, Bits count) {
    return value & ((std::uint64_t{1} << count) - 1);
}

class LinkEngine final : public Engine {
public:
    LinkEngine(Datapath datapath, LinkClient client)
        : datapath_(std::move(datapath)), client_(std::move(client)) {
        const std::uint32_t found = client_.ask(Command::name).data;
        if (const std::uint32_t wanted = net_name(datapath_); found != wanted) {
            throw InputError(
                "the board holds net {:08x}, and this is net {:08x}; run `satlin flash` with the "
                "same source and options",
                found, wanted);
        }
        std::vector<Integer> lowest;
        for (const Input& input : datapath_.net().inputs) {
            lowest.emplace_back(input_grid(input, datapath_.plan->input_range).first);
        }
        pack_inputs(lowest);
        reset();
    }

    ~LinkEngine() override {
        try {
            if (answers_) client_.ask(Command::release);
        } catch (const Error&) {
            // A board that was unplugged needs no release.
        }
    }

    void reset() override {
        wait_after(ask(Command::reset));
        ticks_ = 0;
        outputs_.reset();
    }

    void set_inputs(std::span<const Rational> inputs) override {
        pack_inputs(input_codes(datapath_, inputs));
    }

    Status run(std::uint64_t count) override {
        while (count > 0 && status_ == Status::running) {
            const std::uint64_t part = std::min(count, std::uint64_t{1} << link::count_bits);
            const std::uint64_t tried = part == 1 ? step() : run_part(part);
            ticks_ += tried - (status_ == Status::running || status_ == Status::halted ? 0 : 1);
            count -= part;
            if (status_ == Status::out_of_space && datapath_.plan->horizon() == ticks_)
                status_ = Status::past_horizon;
        }
        return status_;
    }

    Status status() const override { return status_; }
    std::uint64_t ticks() const override { return ticks_; }

    State state() const override {
        DatapathState state;
        for (std::size_t i = 0; i < datapath_.registers.size(); ++i) {
            auto [value, live] = read_register(i);
            state.registers.push_back(std::move(value));
            state.live.push_back(live);
        }
        for (std::size_t t = 0; t < datapath_.tails.size(); ++t) {
            state.tails.push_back(read_tail(t));
        }
        return neuron_values(datapath_, state);
    }

    Rational value(std::size_t neuron) const override {
        const Bits fraction = datapath_.registers.at(neuron).format.fraction;
        if (const auto code = streamed_output(neuron)) return scaled(*code, -fraction);
        const auto [code, live] = read_register(neuron);
        return live ? state()[neuron] : scaled(code, -fraction);
    }

private:
    link::Frame ask(Command command, std::uint32_t data = 0) const {
        answers_ = false;
        const link::Frame reply = client_.ask_linked(command, data);
        answers_ = true;
        return reply;
    }

    /// Polls while the board is busy, and returns the first reply that is not.
    link::Frame wait_after(link::Frame reply) {
        while ((reply.head & link::busy) != 0) {
            report_progress("running on the board");
            reply = ask(Command::poll);
        }
        const auto has = [&](std::uint8_t flags) { return (reply.head & flags) == flags; };
        status_ = has(link::zero_denominator) ? Status::zero_denominator
                  : has(link::out_of_space)   ? Status::out_of_space
                  : has(link::halted)         ? Status::halted
                                              : Status::running;
        return reply;
    }

    void pack_inputs(const std::vector<Integer>& codes) {
        Integer packed;
        for (std::size_t i = codes.size(); i-- > 0;) {
            packed = (packed << datapath_.inputs[i].width) + codes[i];
        }
        inputs_.resize(packed_input_words(datapath_));
        for (std::uint32_t& word : inputs_) {
            word = low_bits(packed.get_ui(), word_bits);
            packed >>= word_bits;
        }
    }

    std::uint64_t step() {
        for (std::size_t i = 1; i < inputs_.size(); ++i) ask(Command::input, inputs_[i - 1]);
        const link::Frame reply = ask(Command::step, inputs_.empty() ? 0 : inputs_.back());
        outputs_.reset();
        if ((reply.head & link::busy) == 0) outputs_ = reply.data;
        wait_after(reply);
        return 1;
    }

    /// Returns how many ticks the board tried.
    std::uint64_t run_part(std::uint64_t count) {
        for (const std::uint32_t word : inputs_) ask(Command::input, word);
        outputs_.reset();
        ask(Command::run, count - 1);
        const link::Frame reply = wait_after(ask(Command::poll));
        return count - low_bits(reply.data + std::uint64_t{1}, link::count_bits + 1);
    }

    /// The neuron's register, if the last step's reply holds all of its value.
    std::optional<std::uint32_t> streamed_output(std::size_t neuron) const {
        if (!outputs_ || datapath_.registers[neuron].copy) return {};
        Bits place = 0;
        for (const std::size_t output : datapath_.net().outputs) {
            const Bits width = datapath_.registers[output].format.width;
            if (place + width > word_bits) break;
            if (output == neuron) return low_bits(*outputs_ >> place, width);
            place += width;
        }
        return {};
    }

    std::uint32_t read(std::size_t item, std::size_t word) const {
        return ask(Command::read, link::read_address(item, word)).data;
    }

    std::pair<Integer, bool> read_register(std::size_t index) const {
        const Register& neuron = datapath_.registers[index];
        Integer bits;
        for (std::size_t word = register_words(neuron); word-- > 0;) {
            bits = (bits << word_bits) + read(index, word);
        }
        const bool live = neuron.copy && mpz_tstbit(bits.get_mpz_t(), neuron.format.width) != 0;
        mpz_fdiv_r_2exp(bits.get_mpz_t(), bits.get_mpz_t(), neuron.format.width);
        return {bits, live};
    }

    std::vector<std::uint32_t> read_tail(std::size_t index) const {
        const Tail& tail = datapath_.tails[index];
        const std::size_t item = datapath_.registers.size() + 2 * index;
        const std::uint32_t depth = read(item, 0);
        if (depth > tail.capacity) {
            throw LimitError("the board is faulty: stack '{}' has {} of {} cells", tail.name, depth,
                             tail.capacity);
        }
        const std::size_t slot = link::slot_bits(stored_bits(tail));
        std::vector<std::uint32_t> digits(depth);
        std::uint32_t word = 0;
        for (std::size_t i = 0; i < depth; ++i) {
            const std::size_t place = i * slot % word_bits;
            if (place == 0) word = read(item + 1, i * slot / word_bits);
            digits[i] = low_bits(word >> place, stored_bits(tail)) << unstored_bits(tail);
        }
        return digits;
    }

    const Datapath datapath_;
    mutable LinkClient client_;
    mutable bool answers_ = true;
    std::vector<std::uint32_t> inputs_;
    /// From the last tick, if it was a step.
    std::optional<std::uint32_t> outputs_;
    Status status_ = Status::running;
    std::uint64_t ticks_ = 0;
};

}  // namespace

std::size_t packed_input_words(const Datapath& datapath) {
    Bits bits = 0;
    for (const Format& format : datapath.inputs) bits += format.width;
    return words_for(bits);
}

void check_link_reaches(const Datapath& datapath) {
    constexpr std::size_t most = link::read_address(1, 0);
    std::size_t words = 0;
    for (const Register& neuron : datapath.registers) {
        words = std::max(words, register_words(neuron));
    }
    for (const Tail& tail : datapath.tails) {
        words = std::max(words, words_for(tail.capacity * link::slot_bits(stored_bits(tail))));
    }
    if (words > most) {
        throw LimitError(
            "a stack or neuron has {} bits, and a board's link reaches {}; ask for fewer cells",
            words * word_bits, most * word_bits);
    }
    if (datapath.registers.size() + 2 * datapath.tails.size() > most) {
        throw LimitError("the net has {} neurons, and a board's link reaches {}",
                         datapath.registers.size(), most - 2 * datapath.tails.size());
    }
}

std::unique_ptr<Engine> make_link_engine(Datapath datapath, LinkClient client) {
    check_link_reaches(datapath);
    return std::make_unique<LinkEngine>(std::move(datapath), std::move(client));
}

}  // namespace satlin
