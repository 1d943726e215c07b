// The general path. Each neuron is a head, in a machine word, and a remainder below the head's last
// place, which is a big number and is usually absent. The heads decide most clamps, so big numbers
// are touched only for a neuron that is not clamped and reads one that has a remainder.

#include <algorithm>
#include <bit>
#include <utility>

#include "backend/host/paths.hpp"
#include "backend/host/word_sums.hpp"

namespace satlin::host {
namespace {

constexpr Bits least_head_bits = 12;
constexpr std::size_t max_cached_weights = 4'000'000;

/// bits * 2^-length of a head's last place. It is odd, so `length` is 0 only if there is none.
struct Remainder {
    Integer bits;
    Bits length = 0;

    /// Drops all but `allowed` places, and then the zeros at the low end.
    void trim(Bits allowed) {
        if (length > allowed) bits >>= length - allowed;
        length = std::min(length, allowed);
        const Bits zeros = bits == 0 ? length : static_cast<Bits>(mpz_scan1(bits.get_mpz_t(), 0));
        if (zeros > 0) bits >>= zeros;
        length -= zeros;
    }
};

template <typename Word>
class FlatEngine final : public PlannedEngine {
public:
    /// `heads` is the plan's Datapath with no register longer than a head.
    FlatEngine(const std::shared_ptr<const Plan>& plan, const Datapath& heads)
        : PlannedEngine(plan),
          word_sums_(heads),
          signals_(plan->net.slots()),
          next_signals_(signals_.size()),
          sums_(plan->neurons.size()),
          next_heads_(next_signals_.data() + inputs_.size()),
          heads_(signals_.data() + inputs_.size()),
          remainders_(sums_.size()),
          next_remainders_(sums_.size()),
          columns_(sums_.size()),
          reach_(sums_.size()),
          takers_(sums_.size()),
          unsettled_(sums_.size()) {
        for (std::size_t i = 0; i < sums_.size(); ++i) {
            const Register& head = heads.registers[i];
            const NeuronPlan& neuron = plan->neurons[i];
            const Bits drop = head.sum.format.fraction - head.format.fraction;
            const Bits spare = neuron.fraction_bits - head.format.fraction;
            const bool drops_matter = spare > 0 || neuron.low_bits == LowBits::checked;
            units_.push_back({Word{1} << head.sum.format.fraction,
                              drops_matter ? (Word{1} << drop) - 1 : 0, drop, head.format.fraction,
                              spare});
        }
        reset();
    }

    void reset() override {
        with_remainder_.clear();
        for (std::size_t i = 0; i < units_.size(); ++i) {
            const Rational init = scaled(plan_->net.neurons[i].init, units_[i].fraction);
            const Integer head = floor(init);
            const Rational rest = init - head;
            heads_[i] = to_word<Word>(head);
            remainders_[i] = {rest.get_num(), fraction_bits(rest)};
            if (rest != 0) with_remainder_.push_back(i);
        }
        ticks_ = 0;
        status_ = is_halted() ? Status::halted : Status::running;
    }

    Status run(std::uint64_t count) override {
        std::copy(inputs_.begin(), inputs_.end(), signals_.begin());
        std::copy(inputs_.begin(), inputs_.end(), next_signals_.begin());
        for (; count > 0 && status_ == Status::running; --count) {
            if (!tick()) return status_ = Status::out_of_space;
            ++ticks_;
            if (is_halted()) status_ = Status::halted;
        }
        return status_;
    }

    Rational value(std::size_t neuron) const override {
        const Remainder& rest = remainders_.at(neuron);
        Rational result;
        assign(result.get_num(), heads_[neuron]);
        if (rest.length > 0) result.get_num() = (result.get_num() << rest.length) + rest.bits;
        return scaled(result, -units_[neuron].fraction - rest.length);
    }

private:
    struct Unit {
        /// 1, as a sum.
        Word one;
        /// The sum's bits below the head, unless they may be ignored.
        Word low_mask;
        Bits drop;
        Bits fraction;
        /// The longest remainder allowed.
        Bits spare;
    };

    /// A head's weight in a neuron's sum, through any lets.
    struct Weight {
        std::size_t neuron;
        Word amount;
    };

    /// The remainders that one sum reads, and the most that they can move it.
    struct Reach {
        Word down = 0;
        Word up = 0;
        std::uint32_t sources = 0;
        /// Any one of those sources.
        std::uint32_t source = 0;
        /// The head of their list, once `link_remainders` has made it.
        std::size_t last = 0;
    };

    struct Link {
        std::size_t source;
        Word amount;
        std::size_t previous;
    };

    /// A neuron whose remainder is its source's, shifted, with new bits at the top.
    struct Handover {
        std::size_t neuron;
        std::size_t source;
        Bits kept;
    };

    bool is_halted() const {
        const std::optional<std::size_t>& halt = plan_->net.halt;
        return halt && heads_[*halt] >> units_[*halt].fraction != 0;
    }

    /// Sums are linear, so a column is what they gain when one head goes from 0 to 1.
    const std::vector<Weight>& column(std::size_t source) {
        return columns_[source] ? *columns_[source] : find_column(source);
    }

    const std::vector<Weight>& find_column(std::size_t source) {
        if (cached_weights_ > max_cached_weights) {
            std::fill(columns_.begin(), columns_.end(), std::nullopt);
            cached_weights_ = 0;
        }
        std::vector<Word> signals(signals_.size()), without(sums_.size()), with(sums_.size());
        word_sums_.compute(signals.data(), without.data());
        signals[inputs_.size() + source] = 1;
        word_sums_.compute(signals.data(), with.data());
        std::vector<Weight>& weights = columns_[source].emplace();
        for (std::size_t i = 0; i < with.size(); ++i) {
            if (with[i] != without[i]) weights.push_back({i, with[i] - without[i]});
        }
        cached_weights_ += weights.size();
        return weights;
    }

    /// Most sums are clamped whatever the remainders are, so this finds only how far they reach.
    void spread_remainders() {
        Reach* const reaches = reach_.data();
        for (const std::size_t source : with_remainder_) {
            takers_[source] = 0;
            for (const auto [neuron, amount] : column(source)) {
                Reach& reach = reaches[neuron];
                reach.down += std::min<Word>(amount, 0);
                reach.up += std::max<Word>(amount, 0);
                reach.source = source;
                ++reach.sources;
            }
        }
    }

    /// Clamps the sums, and lists the neurons that the heads do not settle.
    std::span<const std::size_t> clamp_heads() {
        const Unit* const units = units_.data();
        const Word* const sums = sums_.data();
        Word* const heads = next_heads_;
        Reach* const reaches = reach_.data();
        std::size_t* open = unsettled_.data();
        for (std::size_t i = 0, count = units_.size(); i < count; ++i) {
            const Unit unit = units[i];
            const Word sum = sums[i];
            const Word clamped = std::min(std::max<Word>(sum, 0), unit.one);
            heads[i] = clamped >> unit.drop;
            if (reaches[i].sources == 0 && (clamped & unit.low_mask) == 0) continue;
            if (sum + reaches[i].up <= 0 || sum + reaches[i].down >= unit.one) {
                reaches[i] = {};
            } else {
                *open++ = i;
            }
        }
        return {unsettled_.data(), open};
    }

    bool tick() {
        word_sums_.compute(signals_.data(), sums_.data());
        spread_remainders();
        const std::span<const std::size_t> unsettled = clamp_heads();
        if (!unsettled.empty() || !with_remainder_.empty()) {
            if (!work_out_remainders(unsettled)) return false;
            commit_remainders();
        }
        signals_.swap(next_signals_);
        std::swap(heads_, next_heads_);
        return true;
    }

    /// Returns false if a remainder is longer than the plan allows.
    bool work_out_remainders(std::span<const std::size_t> neurons) {
        handovers_.clear();
        next_with_remainder_.clear();
        bool has_links = false;
        bool fits = true;
        for (const std::size_t neuron : neurons) {
            if (hand_over(neuron, reach_[neuron])) continue;
            if (!std::exchange(has_links, true)) link_remainders();
            fits = add_in_full(neuron, reach_[neuron]) && fits;
        }
        for (const std::size_t neuron : neurons) reach_[neuron] = {};
        return fits;
    }

    /// Lists the remainders that each unsettled neuron reads.
    void link_remainders() {
        links_.resize(1);
        for (const std::size_t source : with_remainder_) {
            for (const auto [neuron, amount] : column(source)) {
                if (reach_[neuron].sources == 0) continue;
                links_.push_back(
                    {source, amount, std::exchange(reach_[neuron].last, links_.size())});
            }
        }
    }

    /// One remainder times a power of two needs no pass over its bits.
    bool hand_over(std::size_t neuron, const Reach& reach) {
        const auto weight = static_cast<std::uint64_t>(reach.up);
        const bool is_shift =
            reach.up > 0 && reach.up == static_cast<Word>(weight) && (weight & (weight - 1)) == 0;
        if (reach.sources != 1 || !is_shift) return false;
        const Unit& unit = units_[neuron];
        const Remainder& source = remainders_[reach.source];
        const Bits kept = source.length - std::countr_zero(weight);
        if (kept <= 0 || kept + unit.drop > unit.spare) return false;
        scratch_ = source.bits >> kept;
        Word& sum = sums_[neuron];
        sum += static_cast<Word>(scratch_.get_ui());
        next_heads_[neuron] = std::clamp<Word>(sum, 0, unit.one) >> unit.drop;
        if (sum >= 0 && sum < unit.one) {
            handovers_.push_back({neuron, reach.source, kept});
            ++takers_[reach.source];
        }
        return true;
    }

    /// Returns false if the result is too long.
    bool add_in_full(std::size_t neuron, const Reach& reach) {
        const Unit& unit = units_[neuron];
        Remainder& result = next_remainders_[neuron];
        Bits length = 0;
        for (std::size_t at = reach.last; at != 0; at = links_[at].previous) {
            length = std::max(length, remainders_[links_[at].source].length);
        }
        assign(result.bits, sums_[neuron]);
        result.bits <<= length;
        for (std::size_t at = reach.last; at != 0; at = links_[at].previous) {
            const Remainder& source = remainders_[links_[at].source];
            const Bits shift = length - source.length;
            // A short shift is cheaper on the weight than on the remainder.
            assign(factor_, links_[at].amount);
            (shift < 32 ? factor_ : scratch_) = (shift < 32 ? factor_ : source.bits) << shift;
            mpz_addmul(result.bits.get_mpz_t(), (shift < 32 ? source.bits : scratch_).get_mpz_t(),
                       factor_.get_mpz_t());
        }
        result.length = length + unit.drop;
        scratch_ = result.bits >> result.length;
        const Word head = to_word<Word>(scratch_);
        const Word one = unit.one >> unit.drop;
        next_heads_[neuron] = std::clamp<Word>(head, 0, one);
        if (head < 0 || head >= one) return true;

        mpz_tdiv_r_2exp(result.bits.get_mpz_t(), result.bits.get_mpz_t(), result.length);
        const bool is_checked = plan_->neurons[neuron].low_bits == LowBits::checked;
        result.trim(is_checked ? result.length : unit.spare);
        if (result.length > 0) next_with_remainder_.push_back(neuron);
        return result.length <= unit.spare;
    }

    void commit_remainders() {
        for (const auto [neuron, source, kept] : handovers_) {
            Remainder& result = next_remainders_[neuron];
            if (--takers_[source] == 0) result.bits.swap(remainders_[source].bits);
            const Integer& bits = takers_[source] == 0 ? result.bits : remainders_[source].bits;
            mpz_tdiv_r_2exp(result.bits.get_mpz_t(), bits.get_mpz_t(), kept);
            result.length = kept + units_[neuron].drop;
            Bits place = kept;
            for (Word low = sums_[neuron] & units_[neuron].low_mask; low != 0; low >>= 1, ++place) {
                if ((low & 1) != 0) mpz_setbit(result.bits.get_mpz_t(), place);
            }
            next_with_remainder_.push_back(neuron);
        }
        for (const std::size_t neuron : with_remainder_) remainders_[neuron].length = 0;
        with_remainder_.swap(next_with_remainder_);
        for (const std::size_t neuron : with_remainder_) {
            remainders_[neuron].bits.swap(next_remainders_[neuron].bits);
            remainders_[neuron].length = next_remainders_[neuron].length;
        }
    }

    WordSums<Word> word_sums_;
    std::vector<Word> signals_;
    std::vector<Word> next_signals_;
    // By neuron.
    std::vector<Word> sums_;
    Word* next_heads_;
    Word* heads_;
    std::vector<Unit> units_;
    std::vector<Remainder> remainders_;
    std::vector<Remainder> next_remainders_;
    std::vector<std::optional<std::vector<Weight>>> columns_;
    std::vector<Reach> reach_;
    std::vector<std::size_t> takers_;
    std::vector<std::size_t> unsettled_;

    std::vector<std::size_t> with_remainder_;
    std::vector<std::size_t> next_with_remainder_;
    /// The first is a blank that ends every list.
    std::vector<Link> links_;
    std::vector<Handover> handovers_;
    std::size_t cached_weights_ = 0;
    Integer scratch_;
    Integer factor_;
};

Datapath with_heads_of(Bits bits, Plan plan) {
    for (NeuronPlan& neuron : plan.neurons)
        neuron.fraction_bits = std::min(neuron.fraction_bits, bits);
    return lower(std::move(plan), Layout::flat);
}

}  // namespace

FlatChoice make_flat_engine(const std::shared_ptr<const Plan>& plan) {
    Bits longest = 0;
    for (const NeuronPlan& neuron : plan->neurons)
        longest = std::max(longest, neuron.fraction_bits);
    // A bit is kept free, since the reach of the remainders is added to a sum.
    constexpr Bits short_word = 63;
    constexpr Bits long_word = 127;

    Datapath heads = with_heads_of(longest, *plan);
    const bool is_wide = heads.widest_sum() > long_word;
    if (is_wide) {
        // A sum gains at most one bit for each bit that its sources gain.
        const Bits least = with_heads_of(least_head_bits, *plan).widest_sum();
        if (least > long_word) return {};
        const Bits word = least <= short_word ? short_word : long_word;
        heads = with_heads_of(least_head_bits + word - least, *plan);
    }
    if (heads.widest_sum() <= short_word)
        return {std::make_unique<FlatEngine<std::int64_t>>(plan, heads), is_wide};
    return {std::make_unique<FlatEngine<Int128>>(plan, heads), is_wide};
}

}  // namespace satlin::host
