#include "satlin/space/curve.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/resize.hpp"
#include "satlin/check/bits.hpp"
#include "satlin/engine/exact.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"
#include "theory/space/engine_cache.hpp"
#include "theory/space/samples.hpp"
#include "verify/nets/pairing.hpp"

namespace satlin {
namespace {

constexpr Bits first_inexact_bits = 32;
constexpr Bits most_inexact_bits = 1 << 14;

struct WordTrial {
    Word word;
    Reply expected;
};

bool has_exact_width(const Net& net) {
    return net.is_first_order() && !net.first_non_dyadic();
}

/// Exact for as long as every neuron fits in `bits`, and then out of space.
std::unique_ptr<Engine> confined(const Net& net, Bits bits) {
    Bits initial = 0;
    for (const Neuron& neuron : net.neurons)
        initial = std::max(initial, fraction_bits(neuron.init));
    if (initial > bits) throw LimitError("the initial state has more than {} bits", bits);
    Plan plan = truncating_plan(net, initial);
    std::ranges::fill(plan.neurons,
                      NeuronPlan{.fraction_bits = bits, .low_bits = LowBits::checked});
    return std::make_unique<HostEngine>(std::move(plan));
}

/// The least size from `size` on that fits, where anything above one that fits does too.
template <typename Fits>
Bits least_fitting(Bits size, const Fits& fits) {
    Bits too_small = size - 1;
    for (Bits stride = 1; !fits(size); stride *= 2) {
        if (size > max_truncation_bits)
            throw LimitError("a word needs more than {} bits or cells", max_truncation_bits);
        too_small = std::exchange(size, size + stride);
    }
    while (size - too_small > 1) {
        const Bits middle = (too_small + size) / 2;
        (fits(middle) ? size : too_small) = middle;
    }
    return size;
}

class Measurer {
public:
    Measurer(const Decider& decider, const CurveOptions& options)
        : decider_(decider),
          options_(options),
          sampler_(
              decider.letters.size(),
              [this](const Word& word) { return exact(word).value_or(Reply{}).accepted; },
              options.seed) {}

    CurvePoint measure(std::size_t length) {
        CurvePoint point{length, sampler_.takes_all(length, options_.words)};
        stage_ = fmt::format("trying widths on words of length {}", length);
        choose_trials(point);
        if (trials_.empty()) return point;
        if (has_width_) {
            point.exact_bits = point.widest_tried = least_size(0, confined_);
            find_proved(point);
        } else {
            point.widest_tried = ample_bits(length);
        }
        find_deciding(point);
        return point;
    }

private:
    std::optional<Reply> exact(const Word& word) {
        if (const auto known = replies_.find(word); known != replies_.end()) return known->second;
        report_progress("running the exact net on sample words");
        const std::uint64_t limit = 20'000 + 32 * word.size() * word.size();
        return replies_[word] = decider_.ask(word, unlimited_.of_size(max_truncation_bits),
                                             options_.ticks.value_or(limit));
    }

    void choose_trials(CurvePoint& point) {
        std::vector<Word> words = sampler_.sample(point.length, options_.words);
        for (const Word& word : options_.given) {
            if (word.size() == point.length && std::ranges::count(words, word) == 0)
                words.push_back(word);
        }
        trials_.clear();
        for (const Word& word : words) {
            const std::optional<Reply> reply = exact(word);
            if (!reply) continue;
            trials_.push_back({word, *reply});
            point.accepted += reply->accepted ? 1 : 0;
            point.ticks = std::max(point.ticks, reply->ticks);
        }
        point.words = trials_.size();
        point.unanswered = words.size() - trials_.size();
    }

    bool decides(const WordTrial& trial, const EngineFactory& make) const {
        report_progress(stage_);
        const std::optional<Reply> reply = decider_.ask(trial.word, make, 2 * trial.expected.ticks);
        return reply && reply->agrees_with(trial.expected);
    }

    /// A word that fails goes to the front, since it is likely to fail again.
    bool decides_all(Bits bits) {
        const auto wrong = std::ranges::find_if_not(trials_, [&](const WordTrial& trial) {
            return decides(trial, truncating_.of_size(bits));
        });
        if (wrong == trials_.end()) return true;
        std::rotate(trials_.begin(), wrong, wrong + 1);
        return false;
    }

    /// For a net that no width makes exact: a width that decides every word, and whose half does
    /// too.
    Bits ample_bits(std::size_t length) {
        for (Bits bits = first_inexact_bits; bits <= most_inexact_bits; bits *= 2)
            if (decides_all(bits / 2) && decides_all(bits)) return bits;
        throw UnmetError("no width tried, up to {} bits, decides the words of length {}",
                         most_inexact_bits, length);
    }

    /// Running out of space is monotone, unlike truncation, so here a search may skip sizes.
    Bits least_size(Bits size, EngineCache& engines) const {
        for (const WordTrial& trial : trials_) {
            size = least_fitting(size, [&](Bits tried) {
                try {
                    return decides(trial, engines.of_size(tried));
                } catch (const LimitError&) {
                    return false;
                }
            });
        }
        return size;
    }

    void find_proved(CurvePoint& point) {
        std::map<Bits, Bits> widest;
        bool grows = false;
        EngineCache planned([&](const Net& net, Bits cells) {
            if (plan_.net != net) plan_ = make_plan(net);
            Plan plan = with_cells(plan_, cells);
            for (const NeuronPlan& neuron : plan.neurons) {
                widest[cells] = std::max(widest[cells], neuron.fraction_bits);
                grows = grows || neuron.growth != Growth::none;
            }
            return std::make_unique<HostEngine>(std::move(plan));
        });
        const Bits cells = least_size(1, planned);
        point.proved_bits = widest[cells];
        if (grows) point.cells = cells;
    }

    void find_deciding(CurvePoint& point) {
        point.least_bits = point.widest_tried;
        for (Bits bits = point.widest_tried - 1; bits >= 0; --bits) {
            if (decides_all(bits)) {
                point.least_bits = bits;
            } else if (point.witness.empty()) {
                point.bits = bits + 1;
                point.witness = trials_.front().word;
            }
        }
    }

    const Decider& decider_;
    const CurveOptions& options_;
    WordSampler sampler_;
    std::map<Word, std::optional<Reply>> replies_;
    bool has_width_ = true;
    EngineCache unlimited_{[this](const Net& net, Bits bits) -> std::unique_ptr<Engine> {
        has_width_ = has_exact_width(net);
        if (has_width_) return confined(net, bits);
        return std::make_unique<ExactEngine>(net);
    }};
    EngineCache confined_{confined};
    EngineCache truncating_{
        [](const Net& net, Bits bits) { return checking::truncated_engine(net, bits); }};
    /// The plan of the net that was run last.
    Plan plan_;
    std::vector<WordTrial> trials_;
    std::string stage_;
};

}  // namespace

std::vector<CurvePoint> precision_curve(const Decider& decider,
                                        const std::vector<std::size_t>& lengths,
                                        const CurveOptions& options) {
    if (options.words == 0) throw InputError("a sample needs at least one word");
    if (options.words > max_curve_words)
        throw LimitError("a sample may have at most {} words", max_curve_words);
    for (const std::size_t length : lengths) {
        if (length == 0) throw InputError("a length must be at least 1");
        if (length > max_curve_length)
            throw LimitError("a length may be at most {}", max_curve_length);
    }
    Measurer measurer(decider, options);
    std::vector<CurvePoint> curve;
    curve.reserve(lengths.size());
    for (const std::size_t length : lengths) curve.push_back(measurer.measure(length));
    return curve;
}

std::vector<std::size_t> doubling_lengths(std::size_t longest) {
    std::vector<std::size_t> lengths;
    for (std::size_t length = 1; length != 0 && length < longest; length *= 2)
        lengths.push_back(length);
    lengths.push_back(longest);
    return lengths;
}

}  // namespace satlin
