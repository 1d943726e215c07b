#include "run/program/program.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/describe.hpp"
#include "analysis/higher_order.hpp"
#include "frontend/text/own_format.hpp"
#include "frontend/text/text.hpp"
#include "ir/input_grid.hpp"
#include "run/pace.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/model/translate.hpp"

namespace satlin {

std::string_view LoadRequest::format() const {
    return own_format(text);
}

bool LoadRequest::has_extension(std::string_view extension) const {
    return lower_case(std::filesystem::path(source).extension().string()) == extension;
}

void LoadRequest::allow_only(std::initializer_list<std::string_view> names) const {
    const std::pair<std::string_view, bool> given[] = {
        {"calibrate", settings.calibrate.has_value()},
        {"coefficients", settings.coefficients.has_value()},
        {"outputs", !settings.outputs.empty()},
        {"states", !settings.states.empty()},
        {"time_axis", settings.time_axis.has_value()},
        {"input", settings.input.has_value()},
        {"construction", settings.construction.value_or("compact") != "compact"},
        {"printed_base", settings.printed_base},
        {"lines", settings.lines},
        {"input_range=LO:HI,...", settings.input_range.size() > 1},
        {"digits", settings.digits.has_value()},
        {"register_bits", settings.register_bits.has_value()}};
    for (const auto& [name, is_given] : given) {
        if (!is_given || std::ranges::count(names, name) > 0) continue;
        throw InputError("{}: `{}` does not apply to this kind of source{}", source, name,
                         name == "input" ? "; a file of samples goes in `signal`" : "");
    }
}

Program::Program(const LoadRequest& request, Net net)
    : name(std::filesystem::path(request.source).stem()),
      bits(request.settings.bits),
      layout(request.settings.flat ? Layout::flat : Layout::windowed),
      net_(std::move(net)) {
    const Settings& asked = request.settings;
    budget = {asked.cells, asked.ticks, asked.error, {}, asked.input_bits};
    if (asked.input_range.size() == 1) budget.input_range = asked.input_range.front();
}

Plan Program::plan(const Net& net) const {
    report_progress("deriving widths");
    if (bits) {
        if (const std::optional<Signal> signal = net.first_non_dyadic(); signal && !budget.error) {
            throw InputError(
                "'{}' is not exact in binary, so hardware must round its weights, and needs "
                "`error`",
                net.name(*signal));
        }
        Plan cut =
            truncating_plan(with_short_weights(with_input_bits(net, budget.input_bits), *bits),
                            *bits, budget.input_range);
        cut.ticks = budget.ticks;
        return cut;
    }
    const auto checked = [&](Plan made) {
        if (budget.cells && !made.exact)
            throw InputError("`cells` does not apply, since values are rounded and so do not grow");
        return made;
    };
    Budget rounding = budget;
    rounding.error = error_allowed();
    if (const auto inexact = budget.error ? std::nullopt : first_inexact(net, budget.input_range)) {
        note(fmt::format("'{}' is not exact in binary, so this is for `error=2^-{}`",
                         net.name(*inexact), default_error_bits));
        return checked(make_plan(net, rounding));
    }
    Plan made = checked(make_plan(net, budget));
    note_unproved_claim(made);
    if (budget.error || machine() != nullptr || !stops_unasked(made, budget)) return made;
    try {
        Plan lasting = make_plan(net, rounding);
        note(fmt::format("exact values grow without limit, so this is for `error=2^-{}`",
                         default_error_bits));
        return lasting;
    } catch (const UnmetError&) {
        if (some_grow(made, Growth::capped)) {
            note(
                fmt::format("exact values may outgrow {} cells after {} ticks; `error` with "
                            "{}`ticks` allows rounding",
                            made.cells, ticks_that_fit(made), budget.ticks ? "fewer " : ""));
        }
        return made;
    }
}

const Datapath& Program::datapath() {
    if (!datapath_) datapath_ = lower(plan(net()), layout);
    return *datapath_;
}

Guarantee Program::guarantee(const Plan& plan) const {
    Guarantee made = guarantee_of(plan, ports());
    if (!plan.exact && plan.net.outputs.empty() && !bits) {
        made.bound = error_allowed();
        made.evidence = "worst-case error analysis";
    }
    made.conditions.input_bits = budget.input_bits;
    return made;
}

void Program::cover_rounded_samples(Guarantee& guarantee, double places) const {
    const ModelNet made{net(), ports() != nullptr ? *ports() : plain_ports(net()), budget};
    if (!guarantee.bound || !made.ports.has_declared_grid || net().outputs.empty()) return;
    note("samples were rounded to their input's grid, which `input_bits` makes finer");
    guarantee.widen(off_grid_errors(made, places),
                    "the rounding of samples that were off the grid");
}

Ending Program::run(const Bench& bench, Json& /*fields*/) {
    Ending ending{bench.start(net())};
    Pace(*ending.engine, report_ticks).run_to(tick_limit());
    return ending;
}

std::size_t Program::save(const std::filesystem::path& file, Json& /*fields*/) const {
    if (budget.error || budget.ticks || budget.input_bits || budget.input_range != Range{}) {
        throw InputError(
            "exact weights depend on `error`, `input_range`, `input_bits` and `ticks` only for a "
            "model, or to read real weights");
    }
    save_net(net(), file);
    return net().neurons.size();
}

Net with_short_weights(Net net, Bits bits) {
    constexpr Bits guard_bits = 8;
    const auto shorten = [&](Form& form) {
        const auto round = [&](Rational& weight) {
            if (!is_dyadic(weight))
                weight =
                    rounded_down(weight + scaled(1, -bits - guard_bits - 1), bits + guard_bits);
        };
        round(form.bias);
        for (Term& term : form.terms) round(term.weight);
        std::erase_if(form.terms, [](const Term& term) { return term.weight == 0; });
    };
    for (Let& let : net.lets) shorten(let.form);
    for (Neuron& neuron : net.neurons) {
        shorten(neuron.form);
        neuron.init = rounded_down(neuron.init, bits);
    }
    return net;
}

std::vector<std::string> input_names(const Net& net) {
    std::vector<std::string> names(net.inputs.size());
    std::ranges::transform(net.inputs, names.begin(), &Input::name);
    return names;
}

void report_ticks(std::uint64_t ticks) {
    report_progress("ticks", ticks);
}

void add_snapshot(Json& fields, const Machine& machine, const Snapshot* end, bool has_steps) {
    if (end == nullptr) {
        note("the neurons stand for no configuration of the machine, so there is no state or tape");
        return;
    }
    if (has_steps) fields.update({{"steps", end->steps}, {"state", end->state}});
    fields["accepted"] = end->accepted;
    if (!is_recogniser(machine)) fields["can_accept"] = false;
    fields.update({{"tape", end->tape}, {"nonblank", end->nonblank}});
}

bool stops_unasked(const Plan& plan, const Budget& budget) {
    // A horizon sizes a neuron that grows by the tick, but a capped one is too short for it.
    return !budget.cells && !plan.net.halt &&
           ((!budget.ticks && some_grow(plan, Growth::per_tick)) ||
            some_grow(plan, Growth::capped));
}

void note_unproved_claim(const Plan& plan) {
    if (plan.unproved_claim.empty()) return;
    note("the net's stacks are not proved, so it takes the general wide path: " +
         plan.unproved_claim);
}

}  // namespace satlin
