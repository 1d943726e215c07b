#include <algorithm>

#include "frontend/text/number_text.hpp"
#include "report/boards.hpp"
#include "report/sections.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/support/error.hpp"
#include "support/embedded.hpp"
#include "support/parallel.hpp"
#include "verify/chain.hpp"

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
    const Net& net = study.plan.net;
    Json facts{{"name", study.subject.name},
               {"inputs", net.inputs.size()},
               {"neurons", net.neurons.size()},
               {"lets", net.lets.size()},
               {"weights", count_weights(net)},
               {"canHalt", net.halt.has_value()},
               {"rounds", !study.plan.exact},
               {"model", study.model != nullptr},
               {"promise", to_string(study.guarantee)},
               {"tails", study.subject.datapath.tails.size()},
               {"unprovedClaim", study.plan.unproved_claim},
               {"stimulus", stimulus.description},
               {"length", study.recording.length},
               {"status", to_string(study.recording.status)},
               {"outOfTime", study.recording.is_out_of_time},
               {"lacksWord", study.machine != nullptr && study.machine->input.word.empty() &&
                                 !study.options.stimulus}};
    // A list keeps their order.
    facts["findings"] = Json::array();
    if (stimulus.findings != nullptr) {
        Json shown = *stimulus.findings;
        if (shown.is_object() && shown.erase("can_accept") > 0) shown.erase("accepted");
        for (const auto& [name, value] : shown.items()) facts["findings"].push_back({name, value});
    }
    add_guarantee(facts, study.guarantee);
    return facts;
}

/// The links of `check`, with any counterexample told in the method of its link.
json checks_section(const Study& study, Chain& chain) {
    const PageSubject& subject = study.subject;
    if (subject.program != nullptr) chain.source_to_net(*subject.program);
    chain.net_to_datapath(subject.net, subject.datapath, study.guarantee, study.machine);
    if (study.options.checks_rtl) chain.datapath_to_rtl(subject.datapath, "net");
    json links = chain.links();
    if (const Counterexample* found = chain.counterexample()) {
        links.back()["method"].get_ref<std::string&>() += fmt::format(
            " {}t tick {}, {} should be {:.40} and is {:.40}.",
            found->word ? fmt::format("On the word “{}”, a", *found->word) : "A", found->tick,
            found->neuron, format_decimal(found->expected), format_decimal(found->actual));
    }
    return links;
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

}  // namespace page

Page make_page(const PageSubject& subject, const PageOptions& options) {
    using namespace page;
    const Plan& plan = *subject.datapath.plan;
    const Program* program = subject.program;
    Study study{subject,
                options,
                plan,
                program ? program->guarantee(plan) : guarantee_of(plan),
                program ? program->machine() : nullptr,
                program ? program->ports() : nullptr};
    Json findings;
    const Stimulus stimulus =
        options.stimulus ? *options.stimulus : default_stimulus(study, findings);
    report_progress("running the net for the page");
    HostEngine engine(plan);
    study.recording = record(engine, plan, stimulus, plan.ticks.value_or(default_page_ticks),
                             CheckLimits::within(options.time_limit / 2));

    Timeline timeline;
    Accuracy accuracy;
    Chain chain(options.time_limit, true);
    json checks, errors, precision, signals, graph, boards, waveforms, response, layers;
    const std::vector<std::function<void()>> jobs{
        [&] { checks = checks_section(study, chain); },
        [&] {
            timeline = timeline_section(study, engine);
            errors =
                section_or_cause([&] { return (accuracy = errors_section(study, engine)).errors; });
            waveforms = waveforms_section(study, engine, accuracy);
            precision =
                precision_section(study, plan.exact ? timeline.bits_in_use : accuracy.bits_needed);
        },
        [&] { graph = section_or_cause([&] { return graph_section(study); }); },
        [&] { signals = signals_section(study); },
        [&] { response = response_section(study); },
        [&] { layers = section_or_cause([&] { return layers_section(study); }); },
        [&] {
            boards =
                board_estimates(subject.datapath, subject.budget, options.boards, options.builds);
        }};
    parallel_for(jobs.size(), [&](std::size_t job) { jobs[job](); });

    const Verdict verdict = accuracy.breaks_bound ? Verdict::refuted : chain.verdict();
    json facts = summary(study, stimulus);
    facts["verdict"] = to_string(verdict);
    facts["breaksBound"] = accuracy.breaks_bound;
    return {fill_template({{"facts", std::move(facts)},
                           {"frames", std::move(timeline.frames)},
                           {"pictures", std::move(timeline.pictures)},
                           {"spans", std::move(timeline.spans)},
                           {"waveforms", std::move(waveforms)},
                           {"response", std::move(response)},
                           {"layers", std::move(layers)},
                           {"signals", std::move(signals)},
                           {"graph", std::move(graph)},
                           {"precision", std::move(precision)},
                           {"errors", std::move(errors)},
                           {"checks", std::move(checks)},
                           {"boards", std::move(boards)}}),
            verdict};
}

}  // namespace satlin
