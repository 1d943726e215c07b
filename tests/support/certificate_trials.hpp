#pragma once

#include <array>

#include "frontend/filter/structure.hpp"
#include "satlin/support/error.hpp"
#include "support/certificate_oracle.hpp"
#include "support/error_trials.hpp"
#include "support/random_gated.hpp"
#include "verifier/methods.hpp"
#include "verify/certificate/certificate.hpp"

namespace satlin::testing {

inline Json certificate_of(const Net& net, const Plan& plan) {
    return make_certificate(net, nullptr, lower(plan), guarantee_of(plan));
}

inline Json certificate_of(const Model& model, const ModelOptions& options) {
    const ModelNet made = translate(model, options);
    Plan plan = make_plan(made.net, made.budget);
    plan.is_scaled_for_ticks = true;
    Guarantee guarantee = guarantee_of(plan, &made.ports);
    guarantee.conditions.input_bits = options.input_bits;
    return make_certificate(made.net, &made, lower(plan), guarantee);
}

/// Why the verifier refuses it; empty if it does not.
inline std::string refusal_of(const Json& certificate) try {
    verifier::verify(certificate);
    return "";
} catch (const std::exception& error) {
    return error.what();
}

inline double uniform(std::mt19937_64& random, double low, double high) {
    return low + (high - low) * std::ldexp(static_cast<double>(random() >> 11), -53);
}

/// One to three sections, whose poles are 10^-6 to 1/2 from the unit circle, or a delay line.
inline Model random_filter(std::mt19937_64& random) {
    std::vector<TransferFunction> factors(1 + random() % 3);
    for (auto& [b, a] : factors) {
        const double gap = std::pow(10, -uniform(random, 0.3, random() % 4 == 0 ? 6 : 2));
        a = {1, -2 * (1 - gap) * std::cos(uniform(random, 0, 3)), (1 - gap) * (1 - gap)};
        if (random() % 4 == 0) a = {1, gap - 1};
        for (std::size_t i = 0; i < a.size(); ++i) b.emplace_back(gap * uniform(random, -1, 2));
    }
    if (random() % 8 == 0) factors = {{{}, {1}}};
    while (factors[0].a.size() == 1 && factors[0].b.size() < 24)
        factors[0].b.emplace_back(uniform(random, -0.2, 0.2));
    return cascade_model(factors);
}

/// A ReLU or tanh layer with a linear head. `gain` is about its matrix's spectral radius.
inline Model random_rnn(std::mt19937_64& random, double gain) {
    Model model{.inputs = {"a", "b"}};
    const std::size_t units = 3 + random() % 10;
    const bool is_relu = random() % 3 > 0;
    const auto weight = [&](double size) {
        return Rational(static_cast<float>(uniform(random, -size, size)));
    };
    for (std::size_t i = 0; i < units; ++i) {
        Unit unit{.form = weight(0.5) + weight(1) * model_input(0) + weight(1) * model_input(1),
                  .kind = is_relu ? UnitKind::sum : UnitKind::tanh,
                  .layer = "rnn"};
        for (std::size_t j = 0; j < units; ++j)
            unit.form += weight(gain * std::sqrt(3.0 / static_cast<double>(units))) * previous(j);
        unit.form.normalise();
        if (is_relu) unit.low = 0;
        model.add(unit);
    }
    for (int i = 0; i < 2; ++i) {
        Form head = weight(1);
        for (std::size_t j = 0; j < units; ++j) head += weight(1) * current(j);
        model.outputs.push_back(model.add({.form = head, .layer = "head"}).index);
    }
    if (random() % 4 == 0) model.outputs.push_back(0);
    return model;
}

inline constexpr std::array certificate_families{"nets", "filters", "RNNs", "gated models"};

/// Of the family `seed` % 4. Null if satlin proves no bound. Throws LimitError if it finds no
/// witness.
inline Json random_certificate(std::uint64_t seed) {
    std::mt19937_64 random(seed);
    ModelOptions options{.error = scaled(1 + random() % 3, -static_cast<Bits>(3 + random() % 14))};
    if (random() % 2 == 0) options.input_bits = 8;
    try {
        if (seed % 4 == 0) {
            const ErrorTrial trial = run_error_trial(seed / 4);
            return trial.plan ? certificate_of(trial.source, *trial.plan) : Json();
        }
        if (seed % 4 == 1) return certificate_of(random_filter(random), options);
        if (seed % 4 == 2) {
            const std::uint64_t steps = std::array{0, 0, 4, 10, 20, 48}.at(random() % 6);
            if (steps > 0) options.steps = steps;
            const double gain = uniform(random, 0.2, steps == 0 || steps > 50 ? 0.7 : 1.2);
            return certificate_of(random_rnn(random, gain), options);
        }
        const RandomGated made = random_gated(seed / 4);
        return certificate_of(made.model, made.options);
    } catch (const UnmetError&) {
        return {};
    }
}

/// A number under `field`, by a random path down. Null if that ends at something else.
inline Json* random_number(std::mt19937_64& random, Json& field) {
    if (field.is_structured())
        return field.empty()
                   ? nullptr
                   : random_number(random, *std::next(field.begin(),
                                                      static_cast<long>(random() % field.size())));
    const bool is_number =
        field.is_number() || (field.is_string() && field.get<std::string>().find_first_not_of(
                                                       "-0123456789./") == std::string::npos);
    return is_number ? &field : nullptr;
}

struct Alteration {
    /// Whether a run was found on which the altered claim fails.
    bool is_false = false;
    bool is_accepted = false;
};

/// Changes one to three numbers. Half the time, it then claims a little less than a run shows.
inline Alteration alter(Json certificate, std::mt19937_64& random) {
    for (std::uint64_t left = random() % 4 == 0 ? 3 : 1; left > 0;) {
        Json* const field = random_number(random, certificate);
        if (field == nullptr || field == &certificate["version"]) continue;
        const Rational old = number_in(*field);
        const Rational nudge =
            scaled(random() % 2 == 0 ? 1 : -1, -static_cast<Bits>(random() % 16));
        const Rational value =
            std::array<Rational, 8>{old + 1, old - 1, old * 2,  old / 2,
                                    -old,    0,       old / 64, old * (1 + nudge)}
                .at(random() % 8);
        if (value == old) continue;
        *field = field->is_number_integer() ? Json(floor(value).get_si())
                 : field->is_number()       ? Json(value.get_d())
                                            : Json(value.get_str());
        --left;
    }
    double found = 0;
    try {
        found = CertificateOracle(certificate).largest_error(random, 3, 20);
    } catch (const std::exception&) {
        // What cannot be run has no claim to make false.
    }
    if (std::isfinite(found) && found > 0 && random() % 2 == 0)
        certificate["error_bound"] = Rational(0.999 * found).get_str();
    return {found > 0 && found > number_in(certificate["error_bound"]).get_d(),
            refusal_of(certificate).empty()};
}

}  // namespace satlin::testing
