#include "satlin/real/recogniser.hpp"

#include <array>
#include <bit>

#include "satlin/engine/host.hpp"
#include "satlin/net/builder.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

std::string numbered_word(std::size_t number) {
    return fmt::format("{:b}", number).substr(1);
}

void require_words(const Language& language, std::size_t words) {
    const std::size_t length = word_length(words);
    if (language.longest && length > *language.longest) {
        throw InputError(
            "a word of length {} is beyond the table, which ends at length {}: it needs {} digits, "
            "and there are {}",
            length, *language.longest, words, words_up_to(*language.longest));
    }
    language.members.require(words, fmt::format("the word {}", numbered_word(words)));
}

}  // namespace

std::size_t word_number(std::string_view word) {
    if (word.find_first_not_of("01") != word.npos) throw InputError("a word is 0s and 1s");
    std::size_t value = 0;
    for (const char bit : word) value = 2 * value + (bit - '0');
    return words_up_to(word.size()) / 2 + 1 + value;
}

std::size_t word_length(std::size_t number) {
    return std::bit_width(number) - 1;
}

std::size_t words_up_to(std::size_t length) {
    if (length > max_recognised_length) {
        throw LimitError("a word of n symbols needs over 2^n digits, so n may be at most {}",
                         max_recognised_length);
    }
    return (std::size_t{2} << length) - 1;
}

bool Language::contains(std::string_view word) const {
    const std::size_t number = word_number(word);
    require_words(*this, number);
    return members.at(number - 1) == 1;
}

RealNet recogniser_net(const Language& language) {
    NetBuilder net;
    const Signal data = net.input("D");
    const Signal valid = net.input("V");
    const Signal chi = net.let("chi", 0);
    const Signal reading = net.neuron("reading", sat(valid));
    const Signal power = net.neuron("power");
    // At rest every neuron is 0, and x stands for the empty word, so it is never a zero
    // denominator.
    const Signal x = net.let("x", power + (1 - reading) / 4);
    const Signal gated =
        net.let("gated", Operation::product, x, net.let("factor", valid - ratio(3, 4) * data));
    net.update(power, sat(net.let("next", Operation::product, gated, x)));
    const Signal member =
        net.let("member", Operation::quotient, net.let("digit", Operation::bitwise_and, x, chi), x);
    net.output(net.neuron("data", sat(member + reading - valid - 1)));
    net.output(net.neuron("valid", sat(reading - valid)));
    // In base 2 the sequence of a language that has almost every word would end in ones, and AND
    // would see the other expansion of the same number.
    return {std::move(net).build(), {{"chi", language.members, {4, {0, 1}}}}};
}

Truncation truncated_recogniser(const Language& language, std::size_t words) {
    if (words == 0) throw InputError("a recogniser needs a digit");
    require_words(language, words);
    return {recogniser_net(language).truncated({words}), {words}};
}

std::optional<bool> recognise(Engine& engine, const Net& net, std::string_view word,
                              std::uint64_t limit) {
    if (word_number(word) == 1) throw InputError("the lines cannot carry the empty word");
    const auto tick = [&](bool data, bool valid) {
        engine.set_inputs(std::array<Rational, 2>{data ? 1 : 0, valid ? 1 : 0});
        return engine.ticks() < limit && engine.run(1) == Status::running;
    };
    for (const char bit : word) {
        if (!tick(bit == '1', true)) return std::nullopt;
    }
    if (!tick(false, false) || engine.value(net.outputs.at(1)) != 1) return std::nullopt;
    return engine.value(net.outputs[0]) == 1;
}

CheckResult check_recogniser(const Language& language, const Truncation& truncation,
                             const CheckLimits& limits) {
    const Net& net = truncation.net;
    const std::size_t words = truncation.digits.at(0);
    HostEngine engine(net);
    for (std::size_t number = 2; number <= words; ++number) {
        if (limits.expired()) return out_of_time();
        const std::string word = numbered_word(number);
        engine.reset();
        const std::optional<bool> answer = recognise(engine, net, word);
        if (answer == language.contains(word)) continue;
        const std::size_t neuron = net.outputs[answer ? 0 : 1];
        return {Verdict::refuted, "The net's answer is not the table's.",
                Counterexample{word,
                               {},
                               engine.ticks(),
                               net.neurons[neuron].name,
                               !answer || !*answer ? 1 : 0,
                               engine.value(neuron)}};
    }
    return {
        Verdict::proved,
        fmt::format("From rest, the net gives the table's answer for each of the {} words up to "
                    "{}, which are all that its digits are for.",
                    words - 1, numbered_word(words))};
}

}  // namespace satlin
