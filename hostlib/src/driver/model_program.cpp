#include <algorithm>
#include <nlohmann/json.hpp>

#include "driver/front_ends.hpp"
#include "frontend/text/number_text.hpp"
#include "ir/input_grid.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/model/calibrate.hpp"
#include "satlin/model/filter.hpp"

namespace satlin {
namespace {

class ModelProgram final : public Program {
public:
    explicit ModelProgram(const LoadRequest& request)
        : Program(request), declared_bits_(request.settings.input_bits) {
        request.allow_only({"calibrate", "coefficients", "input_range=LO:HI,..."});
        const Settings& asked = request.settings;
        ModelOptions options{.input_bits = asked.input_bits,
                             .steps = asked.ticks,
                             .error = error_allowed(),
                             .keep_dyadic = asked.error.value_or(0) == 0 || bits};
        if (asked.input_range.size() == 1) options.input_range = asked.input_range.front();
        if (asked.input_range.size() > 1) options.input_ranges = asked.input_range;
        const Model model =
            asked.coefficients
                ? load_filter(request.source, coefficients_named(*asked.coefficients))
                : load_model(request.source);
        if (asked.calibrate) {
            if (bits) throw InputError("`calibrate` finds the widths, so it cannot go with `bits`");
            SignalReader data(*asked.calibrate, model.inputs, Columns::by_name_or_order);
            std::ranges::for_each(data.notes(), note);
            calibration_ = calibrate(model, data, options);
        }
        made_ = calibration_ ? std::move(calibration_->made) : translate(model, options);
        budget = made_.budget;
        budget.cells = asked.cells;
        if (bits && !asked.error) budget.error.reset();
        if (asked.error) implied_settings = {{"error", format_fraction(*asked.error)}};
        if (asked.ticks) implied_settings.emplace_back("ticks", std::to_string(*asked.ticks));
        if (asked.coefficients) implied_settings.emplace_back("coefficients", *asked.coefficients);
        if (asked.calibrate) implied_settings.emplace_back("calibrate", *asked.calibrate);
    }

    const Net& net() const override { return made_.net; }
    const ModelPorts* ports() const override { return &made_.ports; }

    Plan plan(const Net& net) const override {
        return calibration_ ? calibration_->plan : Program::plan(net);
    }

    Guarantee guarantee(const Plan& plan) const override {
        Guarantee made = guarantee_of(plan, ports());
        made.conditions.input_bits = declared_bits_;
        if (!calibration_) return made;
        return {
            .kind = Guarantee::Kind::tested,
            .conditions = made.conditions,
            .evidence = fmt::format("the largest error in {} rows of calibration data is {:.3g}",
                                    calibration_->rows, calibration_->error)};
    }

    void describe(Json& fields, const Datapath* datapath) const override {
        const ModelPorts& ports = made_.ports;
        if (calibration_) {
            fields["widths"] = fields["ranges"] = "tested on the calibration data only";
            fields["calibration_rows"] = calibration_->rows;
            fields["error_on_data"] = calibration_->error;
        }
        if (ports.activation_error > 0)
            fields["activation_error"] = rounded_up(ports.activation_error);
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

    std::size_t save(const std::filesystem::path& file, Json& /*fields*/) const override {
        save_net(net(), file);
        return net().neurons.size();
    }

private:
    std::optional<Bits> declared_bits_;
    std::optional<Calibration> calibration_;
    ModelNet made_;
};

}  // namespace

std::unique_ptr<Program> load_model_program(const LoadRequest& request) {
    const bool is_model = is_model_file(request.source) || request.settings.coefficients;
    return is_model ? std::make_unique<ModelProgram>(request) : nullptr;
}

}  // namespace satlin
