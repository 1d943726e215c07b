#include <algorithm>
#include <nlohmann/json.hpp>

#include "frontend/machine/files/tag_text.hpp"
#include "frontend/text/text.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/machine/interpreter.hpp"
#include "theory/front_ends.hpp"
#include "theory/universal/interpreter.hpp"
#include "theory/universal/run.hpp"

namespace satlin {
namespace {

constexpr UniversalLimits checked_run{.ticks = 200'000'000, .steps = 1000};

Word tag_step(const TagSystem& system, Word word) {
    const Word& production = system.productions.at(word.at(0));
    word.insert(word.end(), production.begin(), production.end());
    return {word.begin() + 2, word.end()};
}

/// `Loaded` is a UniversalMachine, an InterpretedMachine or a UniversalTagSystem.
template <typename Loaded>
class UniversalProgram final : public Program {
    static constexpr bool is_tag = std::is_same_v<Loaded, UniversalTagSystem>;
    static constexpr bool is_interpreted = std::is_same_v<Loaded, InterpretedMachine>;
    using Step = std::conditional_t<is_tag, TagSnapshot, Snapshot>;

public:
    UniversalProgram(const LoadRequest& request, MachineInput input, const auto&... parts)
        : Program(request),
          input_(std::move(input)),
          loaded_(with_position([&] { return Position{request.source}; },
                                [&] { return Loaded(parts...); })) {
        if (request.like != nullptr && request.like->neurons.size() == net().neurons.size())
            given_ = *request.like;
        implied_settings = {{"universal", ""}};
        if (is_on_lines()) implied_settings.emplace_back("lines", "");
    }

    const Net& net() const override { return loaded_.net(); }
    bool has_steps() const override { return !is_on_lines(); }

    Ending run(const Bench& bench, Json& fields) override {
        Ending ending{bench.start(net())};
        const UniversalLimits limits{tick_limit(), bench.request.steps.value_or(for_ever)};
        const std::optional<Step> end = follow(*ending.engine, limits, [&](const Step& now) {
            report_ticks(ending.engine->ticks());
            if (bench.request.trace) bench.request.trace(line(now));
        });
        if (end && end->halted) ending.status = Status::halted;
        if constexpr (is_tag) {
            fields["steps"] = end.value_or(Step{}).steps;
            fields["word"] = word_text(loaded_.system().letters, end.value_or(Step{}).word);
        } else if (end) {
            add_snapshot(fields, loaded_.machine(), &*end);
            if (is_on_lines()) fields.erase("steps");
            const std::vector<Tape>& tapes = end->configuration.tapes;
            for (std::size_t t = 1; t < tapes.size(); ++t)
                fields[fmt::format("tape{}", t + 1)] =
                    word_text(symbols_of(loaded_.machine()), tapes[t].cells);
        }
        if constexpr (is_interpreted) {
            if (const std::optional<Search>& search = loaded_.search()) {
                fields["search"] = to_string(search->verdict);
                ending.is_undecided = search->verdict == SearchVerdict::cut_short;
                if (search->verdict == SearchVerdict::rejected && search->steps <= limits.steps &&
                    ending.engine->ticks() < tick_limit()) {
                    fields["accepted"] = false;
                    if (!is_recogniser(loaded_.machine())) fields["can_accept"] = false;
                    ending.status = Status::halted;
                }
            }
        }
        return ending;
    }

    bool has_source() const override { return true; }

    CheckResult check(const CheckLimits& limits) const override {
        HostEngine engine(given_ ? *given_ : net());
        std::optional<Step> last;
        std::uint64_t steps = 0;
        bool agrees = true;
        const std::optional<Step> end = follow(engine, checked_run, [&](const Step& now) {
            report_ticks(engine.ticks());
            agrees = agrees && (!last || leads_to(*last, now));
            steps += agrees && last ? 1 : 0;
            last = now;
        });
        if (limits.expired()) return out_of_time();
        if (!end) return {Verdict::unknown, "The net gave no result in the ticks allowed."};
        if constexpr (!is_tag) {
            if (end->halted && !is_nondeterministic(loaded_.machine())) {
                const Snapshot expected = interpret(loaded_.machine(), input_, engine.ticks());
                agrees = agrees && expected.halted && expected.configuration == end->configuration;
                steps = agrees ? expected.steps : steps;
            }
        }
        if (!agrees) {
            return {Verdict::refuted,
                    fmt::format("The universal net differs from the interpreter after {} steps.",
                                steps)};
        }
        return {
            Verdict::tested,
            fmt::format("The universal net agrees with the interpreter on {} steps of this input.",
                        steps)};
    }

    std::size_t save(const std::filesystem::path& file, Json& fields) const override {
        if constexpr (is_tag) {
            fields["cells"] = loaded_.compiled().input.word.size();
        } else if constexpr (is_interpreted) {
            const std::string bits = word_text({"0", "1"}, loaded_.bits());
            fields["cells"] = bits.size() + 1;
            if (is_on_lines()) {
                fields["program"] = bits.substr(0, loaded_.table_bits());
                fields["word"] = bits.substr(loaded_.table_bits());
            }
        } else {
            fields["cells"] = loaded_.cells();
        }
        return Program::save(file, fields);
    }

private:
    bool is_on_lines() const {
        if constexpr (is_interpreted) return loaded_.is_on_lines();
        return false;
    }

    std::optional<Step> follow(Engine& engine, const UniversalLimits& limits,
                               const std::function<void(const Step&)>& on_step) const {
        if constexpr (is_interpreted) {
            return loaded_.run(engine, limits, on_step);
        } else {
            return run_universal(engine, loaded_, limits, on_step);
        }
    }

    bool leads_to(const Snapshot& from, const Snapshot& to) const {
        return std::ranges::count(successors(loaded_.machine(), from.configuration),
                                  to.configuration) > 0;
    }
    bool leads_to(const TagSnapshot& from, const TagSnapshot& to) const {
        return tag_step(loaded_.system(), from.word) == to.word;
    }

    std::string line(const Snapshot& now) const { return render(loaded_.machine(), now); }
    std::string line(const TagSnapshot& now) const {
        return fmt::format("{:6}  {}", now.steps, word_text(loaded_.system().letters, now.word));
    }

    MachineInput input_;
    Loaded loaded_;
    /// Weights to check in place of the loaded net's.
    std::optional<Net> given_;
};

/// Edited weights are known by their neurons' names, as a machine's construction is.
bool is_universal_net(const Net& net) {
    const auto is_like = [&](const Net& known) {
        return std::ranges::equal(net.neurons, known.neurons, {}, &Neuron::name, &Neuron::name);
    };
    const TuringMachine idle{.states = {{"A", true}}, .symbols = {"0", "1"}};
    return is_like(UniversalMachine(idle).net()) ||
           is_like(compile(interpreter_machine(), {}, {.lines = !net.inputs.empty()}).net);
}

bool fits_walker(const TuringMachine& machine) {
    return machine.tapes == 1 && machine.symbols.size() <= 2 &&
           machine.states.size() <= max_universal_states && !is_nondeterministic(machine);
}

}  // namespace

std::unique_ptr<Program> load_universal_program(const LoadRequest& request) {
    const Settings& asked = request.settings;
    const bool is_given =
        request.use == Use::check && request.like != nullptr && is_universal_net(*request.like);
    if (!asked.universal && !is_given && !request.has_extension(".tag")) return nullptr;
    if (const auto system = load_tag_system(request.source, asked.input)) {
        request.allow_only({"input"});
        return std::make_unique<UniversalProgram<UniversalTagSystem>>(request, MachineInput{},
                                                                      *system);
    }
    const Source source = load_source(request.source, asked.input);
    const auto* machine = std::get_if<Machine>(&source.content);
    if (machine == nullptr) {
        if (!asked.universal) return nullptr;
        throw InputError("{}: a universal net takes a machine, or a tag system in a .tag file",
                         request.source);
    }
    request.allow_only({"input", "lines"});
    std::ranges::for_each(source.notes, note);
    const bool lines = asked.lines || (is_given && !request.like->inputs.empty());
    if (const auto* turing = std::get_if<TuringMachine>(machine);
        turing != nullptr && !lines && fits_walker(*turing))
        return std::make_unique<UniversalProgram<UniversalMachine>>(request, source.input, *turing,
                                                                    source.input);
    return std::make_unique<UniversalProgram<InterpretedMachine>>(request, source.input, *machine,
                                                                  source.input, lines);
}

}  // namespace satlin
