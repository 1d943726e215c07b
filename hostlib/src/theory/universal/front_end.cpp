#include <algorithm>
#include <nlohmann/json.hpp>

#include "frontend/machine/files/tag_text.hpp"
#include "frontend/text/text.hpp"
#include "run/universal.hpp"
#include "satlin/formats/source.hpp"
#include "theory/front_ends.hpp"

namespace satlin {
namespace {

/// `Loaded` is a UniversalMachine or a UniversalTagSystem.
template <typename Loaded>
class UniversalProgram final : public Program {
    static constexpr bool is_machine = std::is_same_v<Loaded, UniversalMachine>;

public:
    explicit UniversalProgram(const LoadRequest& request, const auto&... parts)
        : Program(request),
          loaded_(with_position([&] { return Position{request.source}; },
                                [&] { return Loaded(parts...); })) {}

    const Net& net() const override { return loaded_.net(); }
    bool has_steps() const override { return true; }

    Ending run(const Bench& bench, Json& fields) override {
        Ending ending{bench.start(net())};
        const UniversalLimits limits{tick_limit(), bench.request.steps.value_or(for_ever)};
        const auto end = run_universal(*ending.engine, loaded_, limits, [&](const auto& now) {
            report_ticks(ending.engine->ticks());
            if (bench.request.trace) bench.request.trace(line(now));
        });
        if (end.halted) ending.status = Status::halted;
        if constexpr (is_machine) {
            add_snapshot(fields, &end);
        } else {
            fields["steps"] = end.steps;
            fields["word"] = word_text(loaded_.system().letters, end.word);
        }
        return ending;
    }

    std::size_t save(const std::filesystem::path& file, Json& fields) const override {
        if constexpr (is_machine) {
            fields["cells"] = loaded_.cells();
        } else {
            fields["cells"] = loaded_.compiled().input.word.size();
        }
        return Program::save(file, fields);
    }

private:
    std::string line(const Snapshot& now) const { return render(loaded_.machine(), now); }
    std::string line(const TagSnapshot& now) const {
        return fmt::format("{:6}  {}", now.steps, word_text(loaded_.system().letters, now.word));
    }

    Loaded loaded_;
};

}  // namespace

std::unique_ptr<Program> load_universal_program(const LoadRequest& request) {
    if (!request.settings.universal) return nullptr;
    request.allow_only({"input"});
    if (const auto system = load_tag_system(request.source, request.settings.input))
        return std::make_unique<UniversalProgram<UniversalTagSystem>>(request, *system);
    const Source source = load_source(request.source, request.settings.input);
    std::ranges::for_each(source.notes, note);
    const auto* machine = std::get_if<TuringMachine>(std::get_if<Machine>(&source.content));
    if (machine == nullptr) {
        throw InputError(
            "{}: a universal net takes a Turing machine, or a tag system in a .tag file",
            request.source);
    }
    return std::make_unique<UniversalProgram<UniversalMachine>>(request, *machine, source.input);
}

}  // namespace satlin
