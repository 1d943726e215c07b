#include <fmt/format.h>

#include <algorithm>

#include "backend/c/kernel_text.hpp"

namespace satlin::c {
namespace {

constexpr Signal sample{Signal::Kind::input, 0};
constexpr Bits sample_bits = 16;
constexpr Bits most_output_guard_bits = 8;

/// One or two neurons that read only each other and the sample.
struct Section {
    std::vector<Signal> states;
    /// Whether the first is all that needs a sum.
    bool is_direct = true;
    Bits lift = 0;
};

/// A filter in parallel form, laid out for SATLIN_SECTIONS of firmware/net/satlin_sections.h.
class SectionsWriter {
public:
    SectionsWriter(const Datapath& datapath, const StateLayout& layout)
        : datapath_(datapath), layout_(layout), output_(neuron_signal(datapath.net().outputs[0])) {}

    std::optional<SectionsText> write() && {
        const OutputCode code(datapath_, layout_, 0);
        if (!is_power_of_two(code.step) || code.step > 1 || !find_sections()) return {};
        while (!find_lifts()) {
            if (++guard_ > most_output_guard_bits) return {};
        }
        const Integer start = floor((code.offset + ratio(1, 2)) / code.step);
        const Bits shift = guard_ - lowest_bit(code.step);
        if (shift > 31 || bit_length(abs(start) + (Integer(1) << code.bits)) + guard_ > 31)
            return {};

        add_word(weight(output_, sample, lift_));
        add_constant(output_, start << (32 + guard_));
        std::string steps;
        for (const Section& section : sections_) steps += add_section(section);
        const std::string name = layout_.prefix + "_sections_";
        const Variable& y = layout_[output_];
        return SectionsText{
            fmt::format("\n#ifdef SATLIN_ARMV7EM\nSATLIN_SECTIONS({}, {}, {},{})\n#endif\n", name,
                        lift_, shift, steps),
            fmt::format("    int32_t frame[{0} + 3];\n    (void)inputs;\n    if (count == 0) "
                        "return SATLIN_RUNNING;\n{1}"
                        "    satlin_frame_end(frame, {0}, in, out, count);\n    spilled = "
                        "{2}(frame, in);\n{3}"
                        "    {4} = ({5})((frame[0] >> {6}) - {7});\n    s->ticks += count;\n",
                        words_, load_, name, save_, y.text, y.type(), guard_, start.get_str())};
    }

private:
    bool find_sections() {
        std::vector<Signal> rest;
        for (std::size_t i = 0; i < datapath_.registers.size(); ++i) {
            std::optional<Row> row = row_of(datapath_, {}, neuron_signal(i));
            if (!row || may_saturate(datapath_, i) || row->format.width > 32) return false;
            if (row->target != output_) rest.push_back(row->target);
            rows_.emplace(row->target, std::move(*row));
        }
        const auto reads = [&](Signal reader, Signal source) {
            return rows_.at(reader).weights.contains(source);
        };
        for (std::size_t i = 0; i < rest.size(); ++i) {
            Section& section = sections_.emplace_back(Section{{rest[i]}});
            if (i + 1 < rest.size() &&
                (reads(rest[i], rest[i + 1]) || reads(rest[i + 1], rest[i]))) {
                section.states.push_back(rest[++i]);
                section.is_direct = delayed_source(datapath_, rest[i].index) == rest[i - 1];
            }
            for (const Signal state : section.states) {
                for (const auto& entry : rows_.at(state).weights) {
                    if (entry.first != sample &&
                        std::ranges::count(section.states, entry.first) == 0)
                        return false;
                }
            }
        }
        return !reads(output_, output_);
    }

    /// Of the source's code times 2^lift, in a total whose high word is the reader's.
    Rational weight(Signal reader, Signal source, Bits lift) const {
        const auto& weights = rows_.at(reader).weights;
        if (!weights.contains(source)) return 0;
        return scaled(weights.at(source), 32 + (reader == output_ ? guard_ : 0) - lift);
    }

    /// The least at which all weights of these sources are whole and fit 32 bits.
    std::optional<Bits> lift_of(const std::vector<Signal>& sources) const {
        Bits least = 0, most = 31;
        for (const Signal source : sources) {
            most = std::min(
                most, source == sample ? 32 - sample_bits : 31 - datapath_.format(source).width);
            for (const auto& entry : rows_) {
                const Rational own = weight(entry.first, source, 0);
                if (own == 0 || is_moved(entry.first)) continue;
                least = std::max(least, bit_length(floor(abs(own))) - 31);
                most = std::min(most, lowest_bit(own));
            }
        }
        return least <= most ? std::optional(least) : std::nullopt;
    }

    bool is_moved(Signal state) const {
        return std::ranges::any_of(sections_, [&](const Section& section) {
            return section.is_direct && section.states.size() == 2 && section.states[1] == state;
        });
    }

    bool find_lifts() {
        for (Section& section : sections_) section.lift = lift_of(section.states).value_or(-1);
        lift_ = lift_of({sample}).value_or(-1);
        return lift_ >= 0 && std::ranges::count(sections_, -1, &Section::lift) == 0;
    }

    void add_word(const std::string& value) {
        load_ += fmt::format("    frame[{}] = {};\n", words_++, value);
    }
    void add_word(const Rational& value) { add_word(signed_literal(value.get_num(), 32)); }

    /// The kernel multiplies the sample itself, which is its code less 2^15.
    void add_constant(Signal reader, const Integer& added) {
        const Integer constant =
            added + floor(scaled(rows_.at(reader).bias, 32 + (reader == output_ ? guard_ : 0)) +
                          scaled(weight(reader, sample, 0), sample_bits - 1));
        add_word(signed_literal(constant, 32));
        add_word(signed_literal(constant >> 32, 32));
    }

    void add_weights(Signal reader, const Section& section) {
        for (std::size_t i = 0; i < 2; ++i)
            add_word(i < section.states.size() ? weight(reader, section.states[i], section.lift)
                                               : Rational(0));
    }

    void add_sum(Signal state, const Section& section) {
        add_constant(state, 0);
        add_word(weight(state, sample, lift_));
        add_weights(state, section);
    }

    std::string add_section(const Section& section) {
        add_sum(section.states[0], section);
        add_weights(output_, section);
        for (const Signal state : section.states) {
            const Variable& own = layout_[state];
            save_ += fmt::format("    {} = ({})(frame[{}] >> {});\n", own.text, own.type(), words_,
                                 section.lift);
            add_word(fmt::format("(int32_t){} << {}", own.text, section.lift));
        }
        if (section.states.size() == 1) add_word(Rational(0));
        if (!section.is_direct) add_sum(section.states[1], section);
        return fmt::format("\n    SATLIN_{}({})", section.is_direct ? "DIRECT" : "COUPLED",
                           section.lift);
    }

    const Datapath& datapath_;
    const StateLayout& layout_;
    Signal output_;
    std::map<Signal, Row> rows_;
    std::vector<Section> sections_;
    /// Of the sample, and the bits that the output's high word has below the output's last place.
    Bits lift_ = 0, guard_ = 0;
    std::string load_, save_;
    std::size_t words_ = 0;
};

}  // namespace

std::optional<SectionsText> sections_text(const Datapath& datapath, const StateLayout& layout) {
    const Net& net = datapath.net();
    const ModelPorts& ports = *layout.options.ports;
    const bool takes_pcm = net.inputs.size() == 1 && net.inputs[0].fraction_bits == sample_bits &&
                           ports.inputs[0] == Scaling{-32768, 65536};
    if (layout.options.cpu != Cpu::cortex_m4 || !takes_pcm || net.outputs.size() != 1 ||
        !net.lets.empty() || layout.can_stop || !layout.kernels.lines.empty() ||
        !gives_every_row(ports) || ports.steps || datapath.plan->horizon())
        return {};
    return SectionsWriter(datapath, layout).write();
}

}  // namespace satlin::c
