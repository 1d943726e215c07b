#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "backend/c/c.hpp"
#include "driver/front_ends.hpp"
#include "frontend/text/number_text.hpp"
#include "frontend/text/text.hpp"
#include "ir/input_grid.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/model/calibrate.hpp"
#include "satlin/model/filter.hpp"

namespace satlin {
namespace {

Json held_out_fields(const HeldOut& held, bool has_decisions) {
    Json fields{{"rows", held.rows}, {"error", held.error}};
    if (has_decisions) fields["changed_decisions"] = held.changed_decisions;
    if (held.sequences > 0) {
        fields.update({{"sequences", held.sequences},
                       {"coverage", held.coverage},
                       {"confidence", held_out_confidence}});
    }
    return fields;
}

Model model_of(const LoadRequest& request) {
    const Settings& asked = request.settings;
    if (asked.coefficients) {
        request.allow_only({"calibrate", "coefficients", "input_range=LO:HI,..."});
        return load_filter(request.source, coefficients_named(*asked.coefficients));
    }
    request.allow_only({"calibrate", "input_range=LO:HI,...", "outputs", "states", "time_axis"});
    OnnxOptions options{.outputs = asked.outputs, .time_axis = asked.time_axis};
    for (const std::string& pair : asked.states) {
        const std::vector<std::string_view> names = split(pair, '=');
        if (names.size() != 2 || !options.states.emplace(names[0], names[1]).second)
            throw InputError("`states` needs INPUT=OUTPUT, once for each state");
    }
    return load_model(request.source, options);
}

class ModelProgram final : public Program {
public:
    explicit ModelProgram(const LoadRequest& request) : Program(request) {
        const Model model = model_of(request);
        const Settings& asked = request.settings;
        ModelOptions options{.input_bits = asked.input_bits,
                             .steps = asked.ticks,
                             .error = error_asked_,
                             .keep_dyadic = asked.error.value_or(0) == 0 || bits};
        // Truncating at a width that the user chose has no error to pick a grid for.
        if (bits && !asked.error && !asked.input_bits) options.input_bits = exact_model_input_bits;
        if (asked.input_range.size() == 1) options.input_range = asked.input_range.front();
        if (asked.input_range.size() > 1) options.input_ranges = asked.input_range;
        // 16-bit samples come with a function that rounds the outputs to 16 bits.
        const auto is_16_bits = [](const Range& range) { return range == Range{-32768, 32767}; };
        const bool rounds_outputs = asked.error.value_or(1) > ratio(1, 2) && !asked.calibrate &&
                                    (asked.error || options.input_bits == 0) &&
                                    !asked.input_range.empty() &&
                                    std::ranges::all_of(asked.input_range, is_16_bits);
        if (rounds_outputs && asked.error) options.error -= ratio(1, 2);
        allows_error_ = asked.error.has_value();
        if (asked.calibrate) {
            if (bits) throw InputError("`calibrate` finds the widths, so it cannot go with `bits`");
            SignalReader data =
                asked.calibration_array
                    ? SignalReader(*asked.calibration_array, model.inputs.size())
                    : SignalReader(*asked.calibrate, model.inputs, Columns::by_name_or_order);
            std::ranges::for_each(data.notes(), note);
            calibration_ = calibrate(model, data, options);
            report_progress("searching for the worst input");
            found_ = search_for_error(*calibration_);
        }
        if (options.error == 0 || options.input_bits)
            declared_bits_ = options.input_bits.value_or(exact_model_input_bits);
        made_ = calibration_ ? calibration_->made : translate(model, options);
        made_.ports.has_room_for_integers = rounds_outputs;
        budget = made_.budget;
        if (asked.cells && options.error != 0)
            throw InputError("`cells` applies to a model only if it is exact, with `error=0`");
        budget.cells = asked.cells;
        if (bits && !asked.error) budget.error.reset();
        if (asked.error) implied_settings = {{"error", format_fraction(*asked.error)}};
        if (asked.ticks) implied_settings.emplace_back("ticks", std::to_string(*asked.ticks));
        if (asked.coefficients) implied_settings.emplace_back("coefficients", *asked.coefficients);
        for (const auto& [key, list] :
             {std::pair("outputs", asked.outputs), {"states", asked.states}}) {
            if (!list.empty())
                implied_settings.emplace_back(key, fmt::to_string(fmt::join(list, ",")));
        }
        if (asked.time_axis)
            implied_settings.emplace_back("time_axis", std::to_string(*asked.time_axis));
        if (asked.calibrate) implied_settings.emplace_back("calibrate", *asked.calibrate);
    }

    const Net& net() const override { return made_.net; }
    const ModelPorts* ports() const override { return &made_.ports; }
    const ModelNet* model_net() const override { return &made_; }
    const Calibration* calibration() const override {
        return calibration_ ? &*calibration_ : nullptr;
    }
    const FoundError* calibration_search() const override {
        return calibration_ ? &found_ : nullptr;
    }

    Plan plan(const Net& net) const override {
        if (calibration_) return calibration_->plan;
        try {
            Plan made = Program::plan(net);
            made.is_scaled_for_ticks = true;
            return made;
        } catch (const UnmetError& error) {
            if (net.is_first_order() || bits) throw;
            throw UnmetError(
                "{}; for the whole length, `calibrate` tests on data in place of proving",
                error.what());
        }
    }

    Guarantee guarantee(const Plan& plan) const override {
        Guarantee made = guarantee_of(plan, ports());
        made.conditions.input_bits = declared_bits_;
        const bool stays_exact = made.kind == Guarantee::Kind::exact && !allows_error_;
        cover_sample_rounding(made, plan, *ports(), stays_exact ? 0 : error_asked_);
        if (!calibration_) return made;
        const HeldOut& held = calibration_->held_out;
        std::string evidence =
            fmt::format("the largest error in {} rows of calibration data is {:.3g}",
                        calibration_->rows, calibration_->error);
        if (held.rows > 0) {
            evidence += fmt::format(", and {:.3g} in the {} of them that did not choose the widths",
                                    held.error, held.rows);
        }
        if (held.sequences > 0) {
            evidence += fmt::format(
                "; with {:.0f}% confidence, at least {}% of sequences from the same source keep "
                "within that",
                100 * held_out_confidence, std::floor(1000 * held.coverage) / 10);
        }
        evidence += fmt::format("; a search of the whole input range found an error of {:.3g}",
                                found_.error);
        if (found_.error > error_asked_) {
            evidence +=
                fmt::format(", which is above the {:.3g} asked for and is {}flagged as saturated",
                            error_asked_.get_d(), found_.is_flagged ? "" : "not ");
        }
        return {
            .kind = Guarantee::Kind::tested, .conditions = made.conditions, .evidence = evidence};
    }

    void analyze(Json& fields) const override {
        if (datapath_) {
            if (const auto cycle = largest_limit_cycle(made_, *datapath_->plan))
                fields["limit_cycle"] = rounded_up(*cycle);
        }
        if (!calibration_) return;
        fields["error_found"] = found_.error;
        fields["error_found_is_flagged"] = found_.is_flagged;
    }

    void describe(Json& fields, const Datapath* datapath) const override {
        const ModelPorts& ports = made_.ports;
        if (calibration_) {
            fields["widths"] = fields["ranges"] = "tested on the calibration data only";
            fields["calibration_rows"] = calibration_->rows;
            fields["error_on_data"] = calibration_->error;
            if (const HeldOut& held = calibration_->held_out; held.rows > 0)
                fields["held_out"] = held_out_fields(held, ports.outputs.size() > 2);
        }
        if (const std::optional<Datapath>& made = datapath_;
            made && !made->plan->curve_errors.empty()) {
            Rational largest;
            for (std::size_t i = 0; i < ports.outputs.size(); ++i)
                largest = std::max<Rational>(largest,
                                             made->plan->curve_errors[i] * ports.outputs[i].scale);
            fields["activation_error"] = rounded_up(largest);
        }
        fields["delay"] = ports.delay;
        if (budget.ticks) fields["horizon"] = *budget.ticks;
        std::vector<Range> ranges;
        for (const Input& input : net().inputs)
            ranges.push_back(input_range_of(input, budget.input_range));
        fields["net_input_range"] = format_ranges(ranges);
        Bits first_bit = 0;
        const auto add = [&](const char* key, Signal signal, const Scaling& scaling) {
            Json& port = fields[key].emplace_back(Json{{"name", net().name(signal)},
                                                       {"offset", scaling.offset.get_d()},
                                                       {"scale", scaling.scale.get_d()}});
            if (datapath == nullptr) return;
            const Format& format = datapath->format(signal);
            port.update({{"step", scaled(scaling.scale, -format.fraction).get_d()},
                         {"bits", format.width},
                         {"first_bit", std::exchange(first_bit, first_bit + format.width)}});
        };
        for (std::size_t i = 0; i < net().inputs.size(); ++i)
            add("input_scaling", model_input(i), ports.inputs[i]);
        first_bit = 0;
        for (std::size_t i = 0; i < net().outputs.size(); ++i)
            add("output_scaling", neuron_signal(net().outputs[i]), ports.outputs[i]);
    }

    Ending run(const Bench& /*bench*/, Json& /*fields*/) override {
        throw InputError("a model runs on `signal=IN.csv` `output=OUT.csv`");
    }

    std::pair<Net, Budget> as_saved() const override {
        PlainNet plain = plain_net(made_, has_curves() ? plan(net()) : Plan{});
        Budget own = budget;
        own.ticks = horizon_of(plain);
        return {std::move(plain.net), own};
    }

    std::size_t save(const std::filesystem::path& file, Json& fields) const override {
        const Plan widths = has_curves() ? plan(net()) : Plan{};
        const PlainNet plain = plain_net(made_, widths);
        save_net(plain.net, file);
        if (has_curves() && widths.has_bound())
            fields["activation_error"] =
                rounded_up(std::ranges::max(made_.ports.user_errors(widths)));
        fields["ticks_per_step"] = plain.ticks_per_step;
        fields["delay"] = plain.delay;
        if (const auto horizon = horizon_of(plain)) fields["horizon"] = *horizon;
        return plain.net.neurons.size();
    }

private:
    bool has_curves() const {
        return std::ranges::count(net().lets, Operation::curve, &Let::operation) > 0;
    }
    std::optional<std::uint64_t> horizon_of(const PlainNet& plain) const {
        if (!made_.ports.steps) return std::nullopt;
        return (*made_.ports.steps + plain.delay) * plain.ticks_per_step;
    }

    /// In the user's units. The budget's error is in the net's, once the model is translated.
    Rational error_asked_ = error_allowed();
    /// Whether the user gave an error, so that rounding to floats may cost a design its exactness.
    bool allows_error_ = false;
    std::optional<Bits> declared_bits_;
    std::optional<Calibration> calibration_;
    FoundError found_;
    ModelNet made_;
};

}  // namespace

std::unique_ptr<Program> load_model_program(const LoadRequest& request) {
    const bool is_model = is_model_file(request.source) || request.settings.coefficients;
    return is_model ? std::make_unique<ModelProgram>(request) : nullptr;
}

}  // namespace satlin
