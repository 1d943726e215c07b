#include <algorithm>

#include "analysis/describe.hpp"
#include "report/sections.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/support/error.hpp"
#include "support/embedded.hpp"
#include "support/parallel.hpp"

namespace satlin {
namespace page {
namespace {

constexpr std::string_view web_folder = "hostlib/src/report/web/";

std::string_view web_file(std::string_view name) {
    return embedded_files().at(fmt::format("{}{}", web_folder, name));
}

/// With no '<', nothing in it can end or escape the script element that holds it.
std::string script_safe(const json& data) {
    std::string text;
    for (const char c : data.dump(-1, ' ', false, json::error_handler_t::replace)) {
        if (c == '<') {
            text += "\\u003c";
        } else {
            text += c;
        }
    }
    return text;
}

/// page.html, with each {{NAME}} replaced by that file, and {{data}} by the data.
std::string fill_template(const json& data) {
    std::string html;
    std::string_view rest = web_file("page.html");
    for (std::size_t open = 0; (open = rest.find("{{")) != std::string_view::npos;) {
        const std::size_t close = rest.find("}}", open);
        const std::string_view name = rest.substr(open + 2, close - open - 2);
        html += rest.substr(0, open);
        html += name == "data" ? script_safe(data) : std::string(web_file(name));
        rest.remove_prefix(close + 2);
    }
    return html += rest;
}

json summary(const Study& study, const Stimulus& stimulus) {
    const PageSubject& subject = study.subject;
    const Plan& plan = study.plan;
    const Net& net = plan.net;
    const ModelPorts ports = study.ports();
    const Conditions conditions = conditions_of(plan);
    json facts{{"name", subject.name},
               {"inputs", net.inputs.size()},
               {"neurons", net.neurons.size()},
               {"lets", net.lets.size()},
               {"weights", count_weights(net)},

               {"canHalt", net.halt.has_value()},
               {"exact", plan.exact},
               {"calibrated", subject.is_calibrated},
               {"model", subject.ports.has_value()},
               {"activationError", ports.activation_error.get_d()},
               {"tails", subject.datapath.tails.size()},
               {"unprovedClaim", plan.unproved_claim},
               {"stimulus", stimulus.description},
               {"length", study.recording.length},
               {"status", to_string(study.recording.status)},
               {"outOfTime", study.recording.is_out_of_time}};
    facts["lacksWord"] = subject.machine != nullptr && subject.machine->input.word.empty() &&
                         !study.options.stimulus;
    if (conditions.cells) facts["cells"] = *conditions.cells;
    if (conditions.ticks) facts["horizon"] = *conditions.ticks;
    if (!subject.is_calibrated) {
        facts["bound"] =
            (subject.ports ? ports.user_error(plan.output_errors) : plan.error_bound()).get_d();
    }
    return facts;
}

/// The section, or why there is none.
json section_or_cause(const std::function<json()>& make) {
    try {
        return make();
    } catch (const Error& error) {
        return {{"unavailable", error.what()}};
    }
}

}  // namespace

std::size_t count_weights(const Net& net) {
    std::size_t weights = 0;
    for (const Neuron& neuron : net.neurons) weights += neuron.form.terms.size();
    for (const Let& let : net.lets) weights += let.form.terms.size();
    return weights;
}

Bits most_fraction_bits(const Plan& plan) {
    Bits most = 0;
    for (const NeuronPlan& neuron : plan.neurons) most = std::max(most, neuron.fraction_bits);
    return most;
}

}  // namespace page

Page make_page(const PageSubject& subject, const PageOptions& options) {
    using namespace page;
    const Plan& plan = *subject.datapath.plan;
    const Stimulus stimulus = options.stimulus ? *options.stimulus : default_stimulus(subject);
    HostEngine engine(plan);
    const Study study{subject, options, plan,
                      record(engine, plan, stimulus, plan.ticks.value_or(default_page_ticks),
                             CheckLimits::within(options.time_limit / 2))};

    Timeline timeline;
    Accuracy accuracy;
    Checks checks;
    json errors, precision, signals, graph, boards;
    const std::vector<std::function<void()>> jobs{
        [&] { checks = checks_section(study); },
        [&] {
            timeline = timeline_section(study, engine);
            errors =
                section_or_cause([&] { return (accuracy = errors_section(study, engine)).errors; });
            precision =
                precision_section(study, plan.exact ? timeline.bits_in_use : accuracy.bits_needed);
        },
        [&] { graph = section_or_cause([&] { return graph_section(study); }); },
        [&] { signals = signals_section(study); }, [&] { boards = boards_section(study); }};
    parallel_for(jobs.size(), [&](std::size_t job) { jobs[job](); });

    const Verdict verdict = accuracy.breaks_bound ? Verdict::refuted : checks.verdict;
    json facts = summary(study, stimulus);
    facts["verdict"] = to_string(verdict);
    facts["breaksBound"] = accuracy.breaks_bound;
    return {fill_template({{"facts", std::move(facts)},
                           {"frames", std::move(timeline.frames)},
                           {"pictures", std::move(timeline.pictures)},
                           {"signals", std::move(signals)},
                           {"graph", std::move(graph)},
                           {"precision", std::move(precision)},
                           {"errors", std::move(errors)},
                           {"checks", std::move(checks.links)},
                           {"boards", std::move(boards)}}),
            verdict};
}

}  // namespace satlin
