#include "frontend/onnx/builder.hpp"

#include <algorithm>
#include <bit>

#include "ir/curve.hpp"
#include "satlin/support/error.hpp"

namespace satlin::onnx_import {
namespace {

bool is_current(const Term& term) {
    return term.source.kind == Signal::Kind::let;
}

bool is_previous(const Term& term) {
    return term.source.kind == Signal::Kind::neuron;
}

/// The form with each source replaced by `meaning(term)`.
template <typename Meaning>
Form substituted(const Form& form, const Meaning& meaning) {
    Form result = form.bias;
    for (const Term& term : form.terms) result += term.weight * Form(meaning(term));
    result.normalise();
    return result;
}

/// The value of a unit that reads nothing. For a curve it is within 2^-62 of the true value, which
/// is far finer than the file's floats.
Rational constant_value(const Unit& unit) {
    const Rational& sum = unit.form.bias;
    if (unit.kind == UnitKind::sum) return unit.clamped(sum);
    if (unit.kind == UnitKind::reciprocal) return 1 / std::max<Rational>(sum, 1);
    const Curve curve{unit.kind == UnitKind::exp ? Function::exp : Function::sigmoid};
    // Unrounded values would double in length from layer to layer.
    const auto at = [&](const Rational& x) { return rounded_down(curve_at(curve, x), curve.bits); };
    return unit.kind == UnitKind::tanh ? 2 * at(2 * sum) - 1 : at(sum);
}

Unit flag(Form form, int init) {
    return {.form = std::move(form), .low = 0, .high = 1, .init = init, .layer = "clock"};
}

}  // namespace

bool FormOrder::operator()(const Form& left, const Form& right) const {
    if (left.bias != right.bias) return left.bias < right.bias;
    return std::ranges::lexicographical_compare(
        left.terms, right.terms, [](const Term& a, const Term& b) {
            return a.source != b.source ? a.source < b.source
                                        : a.weight != b.weight && a.weight < b.weight;
        });
}

Signal Builder::append(Unit unit, Form other) {
    // Some entries never become units.
    if (entries_.size() == 4 * max_model_units)
        throw LimitError("a model may have at most {} units", max_model_units);
    entries_.push_back({std::move(unit), std::move(other), layers_.size() - 1});
    return current(entries_.size() - 1);
}

bool Builder::is_product(const Term& term) const {
    return is_current(term) && entries_[term.source.index].unit.kind == UnitKind::product;
}

Form Builder::add(Unit unit) {
    unit.form.normalise();
    if (unit.form.terms.empty()) return constant_value(unit);
    // A sum of products alone is an unrolled LSTM's cell, which needs a unit as a state anyway.
    if (std::ranges::all_of(unit.form.terms, [&](const Term& term) { return is_product(term); }))
        unit.form = settled(unit.form);
    return append(std::move(unit));
}

Form Builder::stored(Form value, const std::string& part, bool is_factor) {
    value.normalise();
    if (value.terms.size() == 1 && is_current(value.terms[0]) && !is_product(value.terms[0]))
        return value;
    const auto [found, is_new] = stored_.try_emplace(value);
    if (is_new) found->second = append({.form = std::move(value), .layer = part});
    Entry& entry = entries_[found->second.index];
    entry.is_factor = is_factor && (is_new || entry.is_factor);
    return found->second;
}

Form Builder::settled(const Form& value) {
    const bool is_costly = std::ranges::any_of(value.terms, [&](const Term& term) {
        return is_product(term) || (is_previous(term) && value.terms.size() > 1);
    });
    return is_costly ? stored(value, "input") : value;
}

Form Builder::product(Form left, Form right, const std::string& part) {
    if (left.terms.empty()) return left.bias * std::move(right);
    if (right.terms.empty()) return right.bias * std::move(left);
    for (Form* factor : {&left, &right})
        *factor = stored(std::move(*factor), part.empty() ? "factor" : part, true);
    return append({.form = std::move(left), .kind = UnitKind::product, .layer = part},
                  std::move(right));
}

Form Builder::maximum(const Form& left, const Form& right) {
    return left + add({.form = right - left, .low = 0, .layer = "max"});
}

/// 1 at the steps before this one, and then 0. It comes from a countdown.
Form Builder::before(std::int64_t step) {
    if (step == 0) return 0;
    const auto [found, is_new] = befores_.try_emplace(step);
    if (is_new) {
        Form remaining;
        if (step > 1) {
            remaining = previous(entries_.size());
            Unit countdown = flag(remaining - 1, 0);
            countdown.init = step - 1;
            // A power of two keeps every count exact in fixed point.
            countdown.high = std::bit_ceil(static_cast<std::uint64_t>(step));
            append(std::move(countdown));
        }
        found->second = previous(append(flag(remaining, 1)).index);
    }
    return found->second;
}

Form Builder::until(std::int64_t end) {
    const auto [found, is_new] = untils_.try_emplace(end);
    if (is_new) found->second = recall(1);
    return found->second;
}

Form Builder::tick(const Clock& clock) {
    const auto [found, is_new] = ticks_.try_emplace({clock.first, clock.stride});
    if (!is_new) return found->second;
    // A single 1 goes round a ring.
    const std::size_t ring = entries_.size();
    const std::int64_t size = clock.stride > 1 ? clock.stride : 0;
    for (std::int64_t i = 0; i < size; ++i)
        append(flag(previous(ring + (i + 1) % size), i == (clock.first + 1) % size));
    const Form phase = size > 0 ? Form(current(ring)) : 1;
    return found->second = clock.first < size ? phase : add(flag(phase - before(clock.first), 0));
}

Form Builder::held(const Form& value, const Rational& start, const Clock& clock) {
    const auto [found, is_new] = held_[{clock.first, clock.stride}].try_emplace(value);
    if (!is_new) return found->second;
    has_memory_ = true;
    const Form old = clock.stride > 1 ? recall(0) : Form(start);
    const Signal unit = append(
        {.form = old + product(tick(clock), value - old, "gate"), .init = start, .layer = "held"});
    entries_.back().has_init = true;
    if (clock.stride > 1) bind(old, previous(unit.index));
    return found->second = unit;
}

Form Builder::lagged(const Form& value, const std::optional<Rational>& start, Clock clock) {
    has_memory_ = true;
    if (clock.stride == 1 && !start) clock.first = 0;
    Form result = value;
    Rational at_first = value.bias;
    if (!value.terms.empty()) {
        const bool is_gated = clock.first > 0 || clock.stride > 1;
        result = is_gated ? held(value, start.value_or(0), clock) : stored(value, "delay");
        Term& term = result.terms[0];
        Entry& entry = entries_[term.source.index];
        term.source = previous(term.source.index);
        if (start && !std::exchange(entry.has_init, true))
            entry.unit.init = (*start - result.bias) / term.weight;
        at_first = result.bias + term.weight * entry.unit.init;
    }
    if (start && *start != at_first) result += (*start - at_first) * before(clock.first + 1);
    return result;
}

Form Builder::delayed(Form value, std::int64_t count) {
    for (; count > 0 && !value.terms.empty(); --count) value = lagged(value, std::nullopt, {});
    return value;
}

Form Builder::recall(const Form& start) {
    return previous(append({}, start).index);
}

void Builder::bind(const Form& recalled, Form value) {
    Entry& entry = entries_[recalled.terms[0].source.index];
    entry.unit.form = std::move(value);
    entry.is_bound = true;
}

void Builder::renew(const Form& recalled, const Form& value, const Clock& clock) {
    const Form next = settled(value);
    for (const Term& term : next.terms) {
        // `settled` named this unit as the next layer's input, but it belongs to the recurrence.
        if (!is_current(term) || entries_[term.source.index].unit.layer != "input") continue;
        entries_[term.source.index].unit.layer.clear();
        entries_[term.source.index].layer = layers_.size() - 1;
    }
    const Form start = resolved(entries_[recalled.terms[0].source.index].other);
    if (!start.terms.empty()) {
        if (clock.first > 0 || clock.stride > 1)
            throw InputError("a state input must start a layer that takes every row");
        handed_on_.emplace_back(start, next);
        return bind(recalled, start);
    }
    const auto is_unit = [&](const Term& term) { return is_current(term) && !is_product(term); };
    if (next.terms.size() < 2 || !std::ranges::all_of(next.terms, is_unit))
        return bind(recalled, lagged(next, start.bias, clock));
    // An unrolled layer hands on R h + b, but h is the smaller state.
    Form old = substituted(Form(next) - next.bias,
                           [&](const Term& term) { return lagged(term.source, 0, clock); });
    bind(recalled, old + lagged(next.bias, start.bias, clock));
}

bool Builder::hands_back(const std::map<Form, Form, FormOrder>& renewals) {
    return std::ranges::all_of(handed_on_, [&](const auto& state) {
        return state.second == substituted(state.first, [&](const Term& term) {
                   const auto found = renewals.find(term.source);
                   return found == renewals.end() ? term.source : settled(found->second);
               });
    });
}

Form Builder::resolved(const Form& form) const {
    return substituted(form, [&](const Term& term) {
        const bool is_bound = is_previous(term) && entries_[term.source.index].is_bound;
        return is_bound ? resolved(entries_[term.source.index].unit.form) : term.source;
    });
}

void Builder::add_output(const Form& value, const std::string& name) {
    const Form unit = stored(value, {});
    std::size_t index = unit.terms[0].source.index;
    if (unit != Form(current(index)) || !entries_[index].unit.name.empty())
        index = append({.form = value}).index;
    entries_[index].unit.name = name;
    model.outputs.push_back(index);
}

/// The entries that the outputs need, with their forms resolved, sorted by depth within the step
/// and then by layer.
std::vector<std::size_t> Builder::needed_entries() {
    std::vector<std::size_t> needed = model.outputs;
    std::vector<std::size_t> depths(entries_.size());
    for (const std::size_t index : needed) depths[index] = 1;
    const auto each_term = [&](std::size_t index, const auto& visit) {
        for (const Form* form : {&entries_[index].unit.form, &entries_[index].other})
            std::ranges::for_each(form->terms, visit);
    };
    for (std::size_t i = 0; i < needed.size(); ++i) {
        Entry& entry = entries_[needed[i]];
        entry.unit.form = resolved(entry.unit.form);
        each_term(needed[i], [&](const Term& term) {
            if (term.source.kind == Signal::Kind::input || depths[term.source.index] > 0) return;
            depths[term.source.index] = 1;
            needed.push_back(term.source.index);
        });
    }
    std::ranges::sort(needed);
    for (const std::size_t index : needed) {
        each_term(index, [&](const Term& term) {
            if (is_current(term))
                depths[index] = std::max(depths[index], depths[term.source.index] + 1);
        });
    }
    std::ranges::stable_sort(needed, {}, [&](std::size_t index) {
        const Entry& entry = entries_[index];
        return std::tie(depths[index], entry.layer, entry.unit.layer, entry.unit.kind);
    });
    return needed;
}

void Builder::finish() {
    const std::int64_t taken = steps + static_cast<std::int64_t>(model.delay);
    begin_layer("padding");
    for (const auto& [end, recalled] : untils_) bind(recalled, end >= taken ? 1 : before(end));

    std::vector<Form> made(entries_.size());
    model.units.reserve(entries_.size());
    const auto in_model = [&](const Term& term) {
        return is_current(term) ? made[term.source.index] : term.source;
    };
    const auto is_made_product = [&](const Term& term) {
        return is_current(term) && model.units[term.source.index].kind == UnitKind::product;
    };
    std::map<std::size_t, std::string> names;
    std::map<std::string, int> uses, sizes;
    for (const std::size_t index : needed_entries()) {
        Entry& entry = entries_[index];
        Unit& unit = entry.unit;
        unit.form = substituted(unit.form, in_model);
        if (entry.is_factor && unit.form.terms.size() <= 2 &&
            std::ranges::none_of(unit.form.terms, is_made_product)) {
            made[index] = unit.form;
            continue;
        }
        const auto [name, is_new] = names.try_emplace(entry.layer, layers_[entry.layer]);
        if (const int number = is_new ? ++uses[name->second] : 0; number > 1)
            name->second += std::to_string(number);
        unit.layer = unit.layer.empty() ? name->second : name->second + "." + unit.layer;
        // Each layer counts its own units, so that gru.h_0 is the framework's h[0].
        if (unit.kind != UnitKind::product && unit.name.empty())
            unit.name = fmt::format("{}_{}", unit.layer, sizes[unit.layer]++);
        made[index] = unit.kind == UnitKind::product
                          ? model.product(unit.form, substituted(entry.other, in_model), unit.layer)
                          : model.add(std::move(unit));
    }
    const auto place = [&](std::size_t index) { return made[index].terms[0].source.index; };
    for (Unit& unit : model.units) {
        for (Term& term : unit.form.terms) {
            if (is_previous(term)) term.source.index = place(term.source.index);
        }
        if (unit.kind != UnitKind::product) unit.form.normalise();
    }
    for (std::size_t& output : model.outputs) output = place(output);
}

}  // namespace satlin::onnx_import
