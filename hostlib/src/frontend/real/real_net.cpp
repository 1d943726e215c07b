#include "satlin/real/real_net.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "ir/operations.hpp"
#include "satlin/net/stack_code.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// Constant folding: removes the lets that come to a constant, or to a constant plus one term.
class ConstantFolder {
public:
    explicit ConstantFolder(const Net& outline) : outline_(outline), net_(outline) {
        net_.lets.clear();
        net_.layers.clear();
    }

    void add_constant(const Rational& value) { folded_.emplace_back(value); }

    void add(const Let& let) {
        if (let.has_operands()) {
            folded_.push_back(fold_operation(let));
            return;
        }
        Form form = rewritten(let.form);
        const bool folds = let.operation == Operation::sum && form.terms.size() < 2;
        folded_.push_back(folds ? form : keep({let.name, form, let.operation, let.curve}));
    }

    Net finish() && {
        for (Neuron& neuron : net_.neurons) neuron.form = rewritten(neuron.form);
        for (StackClaim& claim : net_.stacks) claim.value = rewritten(claim.value);
        return std::move(net_);
    }

private:
    Form rewritten(const Form& form) const {
        Form result = form.bias;
        for (const auto& [source, weight] : form.terms) {
            result += weight * (source.kind == Signal::Kind::let ? folded_[source.index] : source);
        }
        result.normalise();
        return result;
    }

    Signal keep(Let let) {
        net_.lets.push_back(std::move(let));
        return let_signal(net_.lets.size() - 1);
    }

    Form fold_operation(const Let& let) {
        const Form left = rewritten(let.left());
        const Form right = rewritten(let.right());
        const bool divides = let.operation == Operation::quotient;
        if (right.terms.empty() && (!divides || right.bias != 0)) {
            if (left.terms.empty()) return apply(let.operation, left.bias, right.bias);
            if (divides) return left / right.bias;
            if (let.operation == Operation::product) return right.bias * left;
        }
        if (left.terms.empty() && let.operation == Operation::product) return left.bias * right;
        Form operands = operand(let.left());
        operands.terms.push_back({operand(let.right()), 1});
        return keep({let.name, std::move(operands), let.operation});
    }

    /// An operation reads signals, so a let that was folded away comes back for it.
    Signal operand(Signal signal) {
        if (signal.kind != Signal::Kind::let) return signal;
        Form value = rewritten(signal);
        if (value.terms.size() == 1 && value == Form(value.terms[0].source)) {
            return value.terms[0].source;
        }
        const auto [place, is_new] = restored_.try_emplace(signal.index);
        if (is_new) place->second = keep({outline_.name(signal), std::move(value)});
        return place->second;
    }

    const Net& outline_;
    Net net_;
    /// What each of the outline's lets has become.
    std::vector<Form> folded_;
    std::unordered_map<std::size_t, Signal> restored_;
};

}  // namespace

void RealWeight::validate() const {
    const std::set<std::uint32_t> distinct(code.digits.begin(), code.digits.end());
    if (code.digits.size() != stream.symbols() || distinct.size() != code.digits.size() ||
        *distinct.rbegin() >= code.base) {
        throw InputError("'{}' needs {} distinct digits below its base", name, stream.symbols());
    }
}

Rational RealWeight::padded_prefix(std::size_t count) const {
    Digits digits(count, code.digits[0]);
    for (std::size_t i = stream.available(count); i-- > 0;) digits[i] = code.digits[stream.at(i)];
    return stack_value(digits, code.base);
}

Rational RealWeight::tail(std::size_t count) const {
    Integer unit;
    mpz_ui_pow_ui(unit.get_mpz_t(), code.base, count);
    return ratio(std::ranges::max(code.digits), unit * (code.base - 1));
}

Rational RealWeight::truncated(std::size_t count) const {
    if (static_cast<double>(count) * std::log2(code.base) > max_stream_bits + 32) {
        throw LimitError("at most {} bits of a real weight can be read", max_stream_bits);
    }
    stream.require(count, fmt::format("'{}'", name));
    Rational prefix = padded_prefix(count);
    if (is_dyadic(prefix)) return prefix;
    const Bits places = bit_length(floor(1 / tail(count)));
    return -rounded_down(-prefix, places);
}

RealNet::RealNet(Net outline, std::vector<RealWeight> weights)
    : outline_(std::move(outline)), weights_(std::move(weights)), weight_at_(outline_.lets.size()) {
    std::unordered_map<std::string_view, std::size_t> places;
    for (std::size_t i = 0; i < outline_.lets.size(); ++i) {
        if (outline_.lets[i].form == Form()) places.emplace(outline_.lets[i].name, i);
    }
    for (std::size_t i = 0; i < weights_.size(); ++i) {
        weights_[i].validate();
        const auto place = places.extract(weights_[i].name);
        if (!place) throw InputError("'{}' needs a let of its own that is 0", weights_[i].name);
        weight_at_[place.mapped()] = i;
    }
}

Net RealNet::truncated(const DigitCounts& counts) const {
    ConstantFolder folder(outline_);
    for (std::size_t i = 0; i < outline_.lets.size(); ++i) {
        if (const std::optional<std::size_t> weight = weight_at_[i]) {
            folder.add_constant(weights_[*weight].truncated(counts.at(*weight)));
        } else {
            folder.add(outline_.lets[i]);
        }
    }
    return std::move(folder).finish();
}

bool RealNet::has_jumps() const {
    std::vector<bool> is_constant(outline_.slots());
    for (std::size_t i = 0; i < outline_.lets.size(); ++i) {
        const Let& let = outline_.lets[i];
        if (let.operation == Operation::bitwise_and) return true;
        if (let.operation == Operation::quotient && !is_constant[outline_.slot(let.right())])
            return true;
        is_constant[outline_.slot(let_signal(i))] = std::ranges::all_of(
            let.form.terms,
            [&](const Term& term) -> bool { return is_constant[outline_.slot(term.source)]; });
    }
    return false;
}

}  // namespace satlin
