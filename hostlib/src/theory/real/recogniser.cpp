#include "satlin/real/recogniser.hpp"

#include "satlin/engine/host.hpp"
#include "satlin/net/builder.hpp"
#include "satlin/run/word_lines.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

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
    language.require_words(words);
    return {recogniser_net(language).truncated({words}), {words}};
}

std::optional<bool> recognise(Engine& engine, const Net& net, std::string_view word,
                              std::uint64_t limit) {
    word_number(word);  // Refuses other characters.
    Word letters;
    for (const char bit : word) letters.push_back(bit == '1' ? 1 : 0);
    return put_word(engine, word_lines(net).value_or(WordLines{}), letters, limit);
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
