#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "driver/front_ends.hpp"
#include "satlin/check/machine.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/model/model.hpp"

namespace satlin {
namespace {

/// In the order of Method.
constexpr std::array method_names{"compact", "four-level", "two-level", "real-time"};

CompileOptions compile_options(const LoadRequest& request, const Machine& machine) {
    const Settings& asked = request.settings;
    CompileOptions options;
    if (request.like != nullptr) options = recognise_construction(machine, *request.like);
    const auto* named = std::ranges::find(method_names, asked.construction.value_or("compact"));
    if (named == method_names.end())
        throw InputError("`construction` is one of {}", fmt::join(method_names, ", "));
    if (named != method_names.begin())
        options.method = static_cast<Method>(named - method_names.begin());
    if (asked.printed_base && options.method != Method::real_time)
        throw InputError("`printed_base` needs `construction=real-time`");
    options.printed_base =
        options.method == Method::real_time && (options.printed_base || asked.printed_base);
    options.lines = options.lines || asked.lines;
    if (request.like != nullptr) return options;

    options.lines =
        options.lines || (request.use == Use::signal && !(request.signal && asked.input));
    const bool holds_word = request.use == Use::implement || request.use == Use::save;
    if (asked.input && asked.lines && holds_word)
        throw InputError("a net built with `lines` starts empty, so it cannot hold `input`");
    if (asked.input && (holds_word || request.use == Use::check)) options.streamed = false;
    return options;
}

class MachineProgram final : public Program {
public:
    MachineProgram(const LoadRequest& request, const Source& source) : Program(request) {
        const auto& machine = std::get<Machine>(source.content);
        const CompileOptions options = compile_options(request, machine);
        name = source.name;
        compiled_ = compile(machine, source.input, options);
        is_edited_ = request.like != nullptr && request.use != Use::check;
        if (is_edited_) compiled_ = with_weights(compiled_, *request.like);
        // A streamed net has all of its word in the signal, so the word beside it must be empty.
        const bool takes_both = compiled_.feed == Feed::stream
                                    ? compiled_.input.word.empty()
                                    : compiled_.feed != Feed::lines && compiled_.guess;
        if (request.signal && request.settings.input && !takes_both)
            throw InputError("`signal` can go with `input` only to give a net its guesses");
        if (options.method != Method::compact) {
            implied_settings.emplace_back("construction",
                                          method_names[static_cast<std::size_t>(options.method)]);
        }
        if (options.printed_base) implied_settings.emplace_back("printed_base", "");
        if (options.lines) implied_settings.emplace_back("lines", "");
    }

    const Net& net() const override { return compiled_.net; }
    const CompiledMachine* machine() const override { return &compiled_; }
    std::optional<std::size_t> word_length() const override { return compiled_.input.word.size(); }
    bool has_steps() const override { return true; }

    Ending run(const Bench& bench, Json& fields) override {
        const RunRequest& request = bench.request;
        const auto show = [&](const Snapshot& now) { return render(compiled_.machine, now); };
        RunResult result = run_machine(
            compiled_, bench.start,
            {budget.ticks, request.steps, request.search_states.value_or(SearchLimits{}.states),
             bench.tracer<Snapshot>(show), report_ticks, is_edited_ || bits});
        add_snapshot(fields, compiled_.machine, result.is_lost ? nullptr : &result.end,
                     compiled_.feed != Feed::lines);
        const std::vector<Tape>& tapes = result.end.configuration.tapes;
        for (std::size_t t = 1; t < tapes.size() && !result.is_lost; ++t) {
            fields[fmt::format("tape{}", t + 1)] =
                word_text(symbols_of(compiled_.machine), tapes[t].cells);
        }
        Ending ending{std::move(result.engine), result.status};
        if (!result.search || result.is_lost) return ending;
        fields["search"] = to_string(result.search->verdict);
        if (result.search->verdict == SearchVerdict::accepted) {
            std::string guesses;
            for (const bool guess : result.search->guesses) guesses += guess ? '1' : '0';
            fields["guesses"] = guesses;
        }
        // A search that the user's own limit did not stop has decided nothing.
        ending.is_undecided =
            result.search->verdict == SearchVerdict::cut_short && !budget.ticks && !request.steps;
        return ending;
    }

    bool has_source() const override { return true; }
    CheckResult check(const CheckLimits& limits) const override {
        // A net that cannot be proved is tested, and a short limit leaves time for fewer tests.
        const bool is_brief = limits.time_left() < std::optional(std::chrono::seconds(10));
        return check_machine(compiled_, compiled_.net, limits,
                             default_test_ticks / (is_brief && limits.deadline ? 10 : 1));
    }

    std::size_t save(const std::filesystem::path& file, Json& fields) const override {
        if (compiled_.feed != Feed::lines) fields["ticks_per_step"] = compiled_.ticks_per_step;
        return Program::save(file, fields);
    }

private:
    CompiledMachine compiled_;
    bool is_edited_ = false;
};

Source load_noted(const std::string& file, const std::optional<std::string>& input) {
    if (is_model_file(file))
        throw InputError("{}: this is a model, where a net or a machine is needed", file);
    Source source = load_source(file, input);
    std::ranges::for_each(source.notes, note);
    return source;
}

}  // namespace

std::unique_ptr<Program> load_net_or_machine(const LoadRequest& request) {
    Source source = load_noted(request.source, request.settings.input);
    Net* net = std::get_if<Net>(&source.content);
    if (net == nullptr) {
        request.allow_only({"input", "construction", "printed_base", "lines"});
        return std::make_unique<MachineProgram>(request, source);
    }
    const bool is_compared = request.use == Use::check && request.like != nullptr;
    request.allow_only({"input_range=LO:HI,...", is_compared ? "lines" : ""});
    if (const std::vector<Range>& ranges = request.settings.input_range; ranges.size() > 1) {
        if (ranges.size() != net->inputs.size()) {
            throw InputError("`input_range` has {} ranges, and the net has {} inputs",
                             ranges.size(), net->inputs.size());
        }
        for (std::size_t i = 0; i < ranges.size(); ++i) {
            if (ranges[i].low < 0 || ranges[i].high > 1)
                throw InputError("a net's `input_range` must lie within 0:1");
            net->inputs[i].range = ranges[i];
        }
    }
    return std::make_unique<Program>(request, std::move(*net));
}

Net load_net(const std::string& file) {
    Source source = load_noted(file, std::nullopt);
    if (Net* net = std::get_if<Net>(&source.content)) return std::move(*net);
    throw InputError("{}: this is a machine, where a net is needed", file);
}

}  // namespace satlin
