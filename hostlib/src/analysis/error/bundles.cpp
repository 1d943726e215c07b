#include "analysis/error/bundles.hpp"

#include <algorithm>
#include <map>
#include <memory>

namespace satlin::error_bounds {
namespace {

constexpr std::size_t most_separate_ramps = 64;
constexpr std::size_t absent_place = ~std::size_t{0};

/// By neuron: how many forms read it.
std::vector<std::size_t> reader_counts(const Net& net) {
    std::vector<std::size_t> counts(net.neurons.size());
    const auto count = [&](const Form& form) {
        for (const Term& term : form.terms) {
            if (term.source.kind == Signal::Kind::neuron) ++counts[term.source.index];
        }
    };
    for (const Neuron& neuron : net.neurons) count(neuron.form);
    for (const Let& let : net.lets) count(let.form);
    return counts;
}

/// A system in which two neurons stand for each bundle: one for the slope, which has no noise, and
/// one for the noise, which reads nothing.
class Reduction {
public:
    Reduction(const ErrorSystem& system, const std::vector<Bundle>& bundles, Effort effort)
        : net_(system.rows.net()), parts_(system.size()), reduced_{rows_, system.ticks} {
        std::vector<std::size_t> places(net_.neurons.size(), absent_place);
        for (std::size_t i = 0; i < system.size(); ++i) places[system.neurons[i]] = i;
        for (const Bundle& bundle : bundles) add_bundle(system, bundle, places);
        for (std::size_t i = 0; i < system.size(); ++i) {
            if (parts_[i].noise_place != absent_place) continue;
            const std::size_t place = add(system.neurons[i], system.slopes[i]);
            parts_[i] = {place, 1, place, 1};
        }
        for (std::size_t i = 0; i < system.size(); ++i) {
            const Part& part = parts_[i];
            double& tolerance = reduced_.tolerances[part.error_place];
            tolerance = std::min(tolerance, system.tolerances[i] / part.error_share);
            if (system.noisy_start[i]) reduced_.noisy_start[part.noise_place] = true;
        }
        reduced_.noise = gathered(system.noise);
        widths_.emplace(reduced_, effort, Bundling::done);
    }

    Numbers errors(const Numbers& noise) const {
        const Numbers reduced = widths_->errors(gathered(noise));
        Numbers errors(noise.size());
        for (std::size_t i = 0; i < errors.size(); ++i) {
            const Part& part = parts_[i];
            errors[i] = reduced[part.error_place];
            if (!part.is_ramp()) continue;
            errors[i] = (errors[i] * part.error_share + noise[i]) * (1 + roundoff(0)) + underflow;
        }
        return errors;
    }

    Numbers influence(const Numbers& weights) const {
        Numbers reduced(reduced_.size());
        for (std::size_t i = 0; i < weights.size(); ++i)
            reduced[parts_[i].error_place] += weights[i] * parts_[i].error_share;
        reduced = widths_->influence(reduced);
        Numbers result(weights.size());
        for (std::size_t i = 0; i < result.size(); ++i) {
            const Part& part = parts_[i];
            result[i] =
                reduced[part.noise_place] * part.noise_share + (part.is_ramp() ? weights[i] : 0);
        }
        return result;
    }

    const std::string& method() const { return widths_->method(widths_->hardest()); }

private:
    /// Where a neuron's error comes from in the reduced system, and where its noise goes.
    struct Part {
        std::size_t error_place = absent_place;
        double error_share = 0;
        std::size_t noise_place = absent_place;
        double noise_share = 0;

        bool is_ramp() const { return error_place != noise_place; }
    };

    std::size_t add(std::size_t neuron, Slope slope) {
        reduced_.neurons.push_back(neuron);
        reduced_.slopes.push_back(slope);
        reduced_.noisy_start.push_back(false);
        reduced_.tolerances.push_back(infinity);
        return reduced_.size() - 1;
    }

    std::size_t add_new(Form form, Slope slope, Form& reader) {
        reader.terms.push_back({neuron_signal(net_.neurons.size()), 1});
        net_.neurons.push_back({{}, std::move(form)});
        return add(net_.neurons.size() - 1, slope);
    }

    void add_bundle(const ErrorSystem& system, const Bundle& bundle,
                    const std::vector<std::size_t>& places) {
        Form& total = net_.lets[bundle.total].form;
        Rational slope;
        std::vector<const Bundle::Ramp*> ramps;
        for (const Bundle::Ramp& ramp : bundle.ramps) {
            if (places[ramp.neuron] == absent_place) continue;
            ramps.push_back(&ramp);
            slope += ramp.height * ramp.steepness;
            total.terms.push_back({neuron_signal(ramp.neuron), -ramp.height});
        }
        if (ramps.empty()) return;
        const std::size_t curve = add_new(slope * Form(bundle.source), Slope::any, total);
        const std::size_t noise = add_new({}, Slope::one, total);
        total.normalise();
        for (const Bundle::Ramp* ramp : ramps) {
            const std::size_t place = places[ramp->neuron];
            const bool is_exact = system.slopes[place] == Slope::zero;
            parts_[place] = {curve, above(ramp->steepness / slope), noise,
                             is_exact ? 0 : above(ramp->height)};
        }
    }

    Numbers gathered(const Numbers& noise) const {
        Numbers sums(reduced_.size());
        for (std::size_t i = 0; i < noise.size(); ++i) {
            const Part& part = parts_[i];
            const double share = noise[i] * part.noise_share;
            const bool is_rounded = part.is_ramp() && noise[i] > 0;
            sums[part.noise_place] +=
                is_rounded ? share * (1 + roundoff(noise.size())) + underflow : share;
        }
        return sums;
    }

    Net net_;
    FlatRows rows_{net_};
    /// By place in the whole system.
    std::vector<Part> parts_;
    ErrorSystem reduced_;
    std::optional<Widths> widths_;
};

}  // namespace

std::vector<Bundle> find_bundles(const Net& net) {
    const std::vector<std::size_t> readers = reader_counts(net);
    std::vector<Bundle> bundles;
    for (std::size_t total = 0; total < net.lets.size(); ++total) {
        std::map<Signal, std::vector<Bundle::Ramp>> by_source;
        for (const auto& [ramp, height] : net.lets[total].form.terms) {
            if (ramp.kind != Signal::Kind::neuron || readers[ramp.index] != 1 || height <= 0)
                continue;
            const std::vector<Term>& terms = net.neurons[ramp.index].form.terms;
            if (terms.size() == 1 && terms[0].source.kind == Signal::Kind::let &&
                terms[0].weight > 0)
                by_source[terms[0].source].push_back({ramp.index, terms[0].weight, height});
        }
        for (auto& [source, ramps] : by_source)
            bundles.push_back({source, total, std::move(ramps)});
    }
    return bundles;
}

std::vector<Bundle> large_bundles(const Net& net) {
    std::vector<Bundle> bundles = find_bundles(net);
    std::erase_if(bundles, [](const Bundle& bundle) { return bundle.ramps.size() < 2; });
    std::size_t ramps = 0;
    for (const Bundle& bundle : bundles) ramps += bundle.ramps.size();
    if (ramps <= most_separate_ramps) bundles.clear();
    return bundles;
}

Gain bundled_gain(const ErrorSystem& system, const std::vector<Bundle>& bundles, Effort effort) {
    const auto reduction = std::make_shared<const Reduction>(system, bundles, effort);
    return {reduction->method(),
            [reduction](const Numbers& noise) { return reduction->errors(noise); },
            [reduction](const Numbers& weights) { return reduction->influence(weights); }};
}

}  // namespace satlin::error_bounds
