#include "theory/writers/tick_code.hpp"

#include <algorithm>
#include <utility>

#include "satlin/construct/translation.hpp"
#include "satlin/options.hpp"
#include "satlin/support/error.hpp"
#include "theory/real/interval_stepper.hpp"

namespace satlin::writers {
namespace {

constexpr Bits max_degree = 64;

/// A tick multiplies the largest error of the neurons and the real weights by at most this.
Integer error_gain(const RealNet& reals) {
    for (const Let& let : reals.outline().lets) {
        if (!let.has_operands() || let.operation == Operation::product) continue;
        throw InputError(
            "'{}' can bring any digit of a real weight to the top, so no machine can tell how "
            "many to read; give `ticks` or `digits`",
            let.name);
    }
    const std::size_t weights = reals.weights().size();
    const std::optional<Rational> gain =
        IntervalStepper(reals, DigitCounts(weights)).error_after_tick({}, 1, State(weights, 1));
    return -floor(-std::max<Rational>(gain.value(), 1));
}

Bits initial_places(const Net& net) {
    Bits places = 0;
    for (const Neuron& neuron : net.neurons) places = std::max(places, fraction_bits(neuron.init));
    return places;
}

/// target = constant + the sum of multiplier * operand, with an addition for each digit of the
/// multipliers in their sparsest form, whose digits are -1, 0 and 1.
void add_up(Coder& code, Reg target, const std::vector<std::pair<Operand, Integer>>& terms) {
    Integer constant;
    Update how = Update::copy;
    for (auto [operand, multiplier] : terms) {
        if (!operand.reg) constant += multiplier * operand.constant << operand.shift;
        while (operand.reg && multiplier != 0) {
            const Bits place = lowest_bit(multiplier);
            const bool subtracts = mpz_tstbit(multiplier.get_mpz_t(), place + 1) != 0;
            code.update(std::exchange(how, Update::add), target,
                        subtracts ? ~(operand << place) : operand << place);
            constant += subtracts ? 1 : 0;
            multiplier -= Integer(subtracts ? -1 : 1) << place;
        }
    }
    if (constant != 0 || how == Update::copy) code.update(how, target, constant);
}

}  // namespace

TickCode::TickCode(const Subject& subject, Coder& code)
    : subject_(subject),
      net_(subject.net),
      datapath_(subject.datapath),
      code_(code),
      spare_(code.add_register("spare")),
      values_(net_.slots()) {
    if (datapath_ == nullptr) {
        places_ = code.add_register("places");
        units_[1] = code.add_register("one");
    }
    if (subject.reals != nullptr) {
        error_ = code.add_register("error");
        for (const RealWeight& weight : subject.reals->weights())
            reals_.push_back(code.add_register(weight.name));
    }
    for (const Input& input : net_.inputs) {
        inputs_.push_back(code.add_register(input.name));
        values_[inputs_.size() - 1] = {inputs_.back(),
                                       {0, subject.protocol.lines ? 0 : input.fraction_bits}};
    }
    for (std::size_t i = 0; i < net_.neurons.size(); ++i) {
        values_[net_.slot(neuron_signal(i))] = {
            code.add_register(net_.neurons[i].name),
            datapath_ != nullptr ? Places{0, datapath_->registers[i].format.fraction} : Places{1}};
    }
}

void TickCode::start() {
    const Bits places = datapath_ != nullptr ? 0 : initial_places(net_);
    if (subject_.reals != nullptr) {
        code_.copy(places_, Integer(std::max<Bits>(places, 4)));
        restart_ = code_.here();
        code_.copy(places_, places_ << 1);
        read_reals();
    } else if (datapath_ == nullptr) {
        code_.copy(places_, Integer(places));
    }
    if (datapath_ == nullptr) {
        code_.copy(units_[1], 1);
        code_.shift(units_[1], places_, Move::left);
    }
    for (std::size_t i = 0; i < net_.neurons.size(); ++i) {
        const Value& neuron = value(neuron_signal(i));
        const Integer digits = scaled(net_.neurons[i].init, places + neuron.places.bits).get_num();
        add_up(code_, neuron.reg,
               {{subject_.reals != nullptr ? Operand(units_[1]) >> places : 1, digits}});
    }
}

/// Reading P digits of a weight loses at most 2^-P, and the division loses less than that again.
void TickCode::read_reals() {
    const std::vector<RealWeight>& weights = subject_.reals->weights();
    const Reg tally = code_.add_register("tally"), count = code_.scratch("left");
    const Reg digit = code_.scratch("right");
    std::vector<Reg> denominators;
    code_.copy(error_, 2);
    code_.copy(tally, -1);
    for (const Reg weight : reals_) {
        code_.copy(weight, 0);
        code_.copy(denominators.emplace_back(code_.add_register("denominator")), 1);
    }
    code_.copy(count, places_);
    code_.repeat(Test::zero, count, false, [&] {
        for (std::size_t i = 0; i < weights.size(); ++i) {
            const Integer base = weights[i].code.base;
            code_.copy(digit, 0);
            for (std::uint32_t bit = 0; bit < index_bits(base.get_ui()); ++bit)
                code_.ask(digit, tally);
            add_up(code_, spare_, {{reals_[i], base}, {digit, 1}});
            code_.copy(reals_[i], spare_);
            add_up(code_, spare_, {{denominators[i], base}});
            code_.copy(denominators[i], spare_);
        }
        code_.add(count, -1);
    });
    for (std::size_t i = 0; i < weights.size(); ++i) {
        if (weights[i].code.base == 2) continue;
        code_.shift(reals_[i], places_, Move::left);
        code_.divide(reals_[i], denominators[i], spare_);
    }
}

/// The number 1 with these fraction bits. It is computed at its first use in a tick, which is never
/// inside a branch.
Operand TickCode::unit(const Places& places) {
    if (places.degree == 0) return Operand(1) << places.bits;
    if (!units_.contains(places.degree)) {
        const Value one{units_[1], {1}};
        units_[places.degree] = copied(one, code_.add_register("one"), {places.degree}).reg;
    }
    return units_[places.degree] << places.bits;
}

void TickCode::rescale(Value& value, const Places& places) {
    if (places.degree > max_degree) {
        throw LimitError(
            "a tick may multiply the fraction bits by at most {}; give `bits` or `cells`",
            max_degree);
    }
    for (Bits degree = value.places.degree; degree < places.degree; ++degree)
        code_.shift(value.reg, places_, Move::left);
    if (places.bits != value.places.bits)
        code_.copy(value.reg, value.reg << (places.bits - value.places.bits));
    for (Bits degree = value.places.degree; degree > places.degree; --degree)
        code_.shift(value.reg, places_, Move::right);
    value.places = places;
}

TickCode::Value TickCode::copied(const Value& value, Reg target, const Places& places) {
    code_.copy(target, value.reg << (places.bits - value.places.bits));
    Value made{target, {value.places.degree, places.bits}, value.whole, value.is_signed};
    rescale(made, places);
    return made;
}

TickCode::Value TickCode::sum(const Form& form, const std::string& name) {
    Value total{code_.add_register(name),
                {datapath_ != nullptr ? 0 : 1, fraction_bits(form.bias)},
                {},
                form.bias < 0};
    Rational reach = abs(form.bias);
    for (const auto& [source, weight] : form.terms) {
        const Value& term = value(source);
        total.places = total.places.at_least(term.places + Places{0, -lowest_bit(weight)});
        total.whole = total.whole.at_least(term.whole);
        total.is_signed |= term.is_signed || weight < 0;
        reach += abs(weight);
    }
    total.whole.bits += bit_length(floor(reach));
    std::vector<std::pair<Operand, Integer>> terms;
    for (const auto& [source, weight] : form.terms) {
        Value term = value(source);
        if (term.places.degree < total.places.degree) {
            term = copied(term, code_.scratch(fmt::format("term{}", terms.size())),
                          {total.places.degree, term.places.bits});
        }
        terms.emplace_back(term.reg,
                           scaled(weight, total.places.bits - term.places.bits).get_num());
    }
    terms.emplace_back(unit({total.places.degree}), scaled(form.bias, total.places.bits).get_num());
    add_up(code_, total.reg, terms);
    return total;
}

void TickCode::clamp(Value& value) {
    const Operand one = unit(value.places);
    if (value.is_signed)
        code_.when(Test::negative, value.reg, true, [&] { code_.copy(value.reg, 0); });
    const auto saturate = [&] { code_.copy(value.reg, one); };
    if (datapath_ != nullptr) {
        code_.when(Test::zero, value.reg >> value.places.bits, false, saturate);
    } else {
        code_.copy(spare_, ~one);
        code_.add(spare_, value.reg);
        code_.when(Test::negative, spare_, false, saturate);
    }
    value.whole = {};
    value.is_signed = false;
}

void TickCode::cut(Value& value, Bits fraction, LowBits low_bits) {
    if (low_bits == LowBits::checked && value.places.bits > fraction) {
        code_.copy(spare_, ~(Operand(-1) << (value.places.bits - fraction)));
        code_.mask(spare_, value.reg);
        code_.when(Test::zero, spare_, false, [&] { code_.stop(Stop::out_of_space); });
    }
    rescale(value, {0, fraction});
}

/// Of two magnitudes. A quotient that is exact in binary gains no more fraction bits than its
/// divisor has digits.
void TickCode::divide(Value& left, Value right, std::size_t let) {
    code_.when(Test::zero, right.reg, true, [&] { code_.stop(Stop::zero_denominator); });
    const Places places = datapath_ != nullptr ? Places{0, datapath_->lets[let].result.fraction}
                                               : left.places + right.whole;
    rescale(left, places + right.places);
    code_.divide(left.reg, right.reg, spare_);
    left.places = places;
    left.whole = left.whole + right.places;
    if (datapath_ == nullptr || datapath_->lets[let].low_bits == LowBits::checked)
        code_.when(Test::zero, spare_, false, [&] { code_.stop(Stop::out_of_space); });
}

TickCode::Value TickCode::operate(std::size_t index) {
    const Let& let = net_.lets[index];
    const Value &first = value(let.left()), &second = value(let.right());
    const bool aligns = let.operation == Operation::bitwise_and;
    const Places common = first.places.at_least(second.places);
    Value left = copied(first, code_.add_register(let.name), aligns ? common : first.places);
    const Value right = copied(second, code_.scratch("right"), aligns ? common : second.places);
    if (aligns) {
        code_.mask(left.reg, right.reg);
        return {left.reg, common, first.whole.at_least(second.whole) + Places{0, 1},
                first.is_signed && second.is_signed};
    }

    const Reg sign = code_.scratch("sign");
    left.is_signed |= right.is_signed;
    if (left.is_signed) code_.copy(sign, 0);
    for (const auto& [reg, is_signed] :
         {std::pair{left.reg, first.is_signed}, {right.reg, second.is_signed}}) {
        if (!is_signed) continue;
        code_.when(Test::negative, reg, true, [&, operand = reg] {
            code_.negate(operand);
            code_.copy(sign, ~sign);
        });
    }
    if (let.operation == Operation::product) {
        code_.multiply(left.reg, right.reg);
        left.places = left.places + right.places;
        left.whole = left.whole + right.whole;
    } else {
        divide(left, right, index);
    }
    if (left.is_signed) code_.when(Test::zero, sign, false, [&] { code_.negate(left.reg); });
    if (datapath_ == nullptr) return left;
    const Bits dropped = left.places.bits - datapath_->lets[index].result.fraction;
    if (dropped <= 0) return left;
    code_.add(left.reg, Operand(1) << (dropped - 1));
    rescale(left, {0, left.places.bits - dropped});
    return left;
}

void TickCode::tick() {
    // Most sums read an input at the neurons' scale, so it is put there once.
    for (std::size_t i = 0; i < inputs_.size() && datapath_ == nullptr; ++i)
        values_[i] = copied(values_[i], code_.add_register("held"), {1, values_[i].places.bits});
    for (std::size_t i = 0; i < net_.lets.size(); ++i) {
        const Let& let = net_.lets[i];
        if (let.operation == Operation::curve) {
            throw InputError(
                "'{}' is a curve, so this net can be written as an automaton, but not as a machine "
                "or a vector program",
                let.name);
        }
        const auto real = subject_.reals != nullptr ? subject_.reals->weight_at(i) : std::nullopt;
        Value made = real                 ? Value{reals_[*real], {1}}
                     : let.has_operands() ? operate(i)
                                          : sum(let.form, let.name);
        if (let.is_activation()) {
            clamp(made);
            if (datapath_ != nullptr)
                cut(made, datapath_->lets[i].result.fraction, LowBits::truncated);
        }
        rescale(made, made.places);
        values_[net_.slot(let_signal(i))] = made;
    }
    std::vector<Value> next;
    for (const Neuron& neuron : net_.neurons)
        clamp(next.emplace_back(sum(neuron.form, "next_" + neuron.name)));
    commit(std::move(next));
}

void TickCode::commit(std::vector<Value> next) {
    const bool is_exact = datapath_ == nullptr && subject_.reals == nullptr;
    Places common{1};
    for (const Value& neuron : next)
        if (is_exact) common = common.at_least(neuron.places);
    std::vector<Reg> all;
    for (std::size_t i = 0; i < next.size(); ++i) {
        if (datapath_ != nullptr) {
            cut(next[i], datapath_->registers[i].format.fraction, datapath_->registers[i].low_bits);
            common = next[i].places;
        }
        all.push_back(copied(next[i], value(neuron_signal(i)).reg, common).reg);
    }
    if (subject_.reals != nullptr) {
        add_up(code_, spare_, {{error_, error_gain(*subject_.reals)}, {1, 1}});
        code_.copy(error_, spare_);
    }
    if (!is_exact) return;
    code_.copy(units_[1], unit(common));
    add_up(code_, spare_, {{places_, common.degree}, {1, common.bits}});
    code_.copy(places_, spare_);
    code_.copy(spare_, ~units_[1]);
    for (const Reg neuron : all) code_.mask(spare_, ~neuron);
    code_.copy(spare_, ~spare_);
    all.push_back(units_[1]);
    code_.drop_zeros(spare_, all, places_);
}

void TickCode::when_high(std::size_t neuron, bool fully, const Coder::Body& body) {
    const Value& tested = value(neuron_signal(neuron));
    if (datapath_ != nullptr)
        return code_.when(Test::zero, tested.reg >> (tested.places.bits - (fully ? 0 : 1)), false,
                          body);
    code_.copy(spare_, unit(tested.places));
    code_.add(spare_, ~(tested.reg << (fully && subject_.reals == nullptr ? 0 : 1)));
    if (subject_.reals != nullptr) {
        const Reg margin = code_.scratch("left");
        code_.copy(margin, spare_);
        code_.when(Test::negative, margin, true, [&] { code_.copy(margin, ~margin); });
        code_.add(margin, ~(error_ << 1));
        code_.jump_if(Test::negative, margin, true, restart_);
    }
    code_.when(Test::negative, spare_, true, body);
}

void TickCode::answer() {
    if (subject_.reals != nullptr) {
        code_.copy(spare_, units_[1]);
        code_.add(spare_, ~(error_ << default_error_bits));
        code_.jump_if(Test::negative, spare_, true, restart_);
    }
    Value digits{spare_};
    code_.copy(digits.reg, 1);
    for (const std::size_t neuron : net_.outputs) {
        const Value& output = value(neuron_signal(neuron));
        digits.places = {};
        rescale(digits, output.places + Places{0, 1});
        code_.add(digits.reg, output.reg);
    }
    code_.answer(digits.reg);
}

}  // namespace satlin::writers
