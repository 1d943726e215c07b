#include "source_options.hpp"

#include <algorithm>

#include "report.hpp"
#include "satlin/check/machine.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/model/model.hpp"
#include "satlin/support/error.hpp"

namespace satlin::cli {
namespace {

/// In the order of Method.
const std::vector<std::string> method_names{"compact", "four-level", "two-level", "real-time"};

Source load_net_or_machine(const std::string& file, const std::optional<std::string>& input) {
    if (is_model_file(file))
        throw InputError("{}: this is a model, where a net or a machine is needed", file);
    return load_source(file, input);
}

}  // namespace

void SourceOptions::declare(Options& options, Use command_use) {
    use = command_use;
    options.required("SRC", "", argument,
                     "A net, model or machine file, or a machine in bbchallenge notation");
    options.heading("Models");
    options.text("--calibrate", "DATA.csv", calibration_data,
                 "Test ranges and widths on this signal, in place of proving them");
    options.heading("Machines");
    options.text("--input", "WORD", input, "The input word, in place of the file's own");
    options.choice("--construction", method_names, construction, "How the machine becomes a net");
    options.flag("--printed-base", printed_base,
                 "With real-time: the paper's base 10p^2, not a power of two");
    options.flag("--lines", lines,
                 "Take words on inputs D and V, and answer on outputs data and valid");
    programs.declare(options, use);
}

std::optional<Loaded> SourceOptions::load_if_program(PlanOptions& plan) const {
    if (is_model_file(argument)) return std::nullopt;
    const std::shared_ptr<const Program> program = programs.load(argument, input, use, plan);
    if (!program) return std::nullopt;
    if (calibration_data || lines || printed_base || construction != method_names[0]) {
        throw InputError(
            "{}: --construction, --printed-base, --lines and --calibrate do not apply to this "
            "kind of source",
            argument);
    }
    return Loaded{std::filesystem::path(argument).stem(), program->net(), {argument}, program};
}

Loaded SourceOptions::load(std::optional<bool> streamed) const {
    programs.refuse_options(argument);
    if (calibration_data) throw InputError("--calibrate needs a model as SRC");
    const auto method = static_cast<Method>(
        std::find(method_names.begin(), method_names.end(), construction) - method_names.begin());
    if (printed_base && method != Method::real_time) {
        throw InputError("--printed-base needs --construction real-time");
    }
    Source source = load_net_or_machine(argument, input);
    for (const std::string& text : source.notes) note(text);
    if (const Machine* machine = std::get_if<Machine>(&source.content)) {
        std::vector<std::string> arguments{argument};
        if (method != Method::compact)
            arguments.insert(arguments.end(), {"--construction", construction});
        if (printed_base) arguments.emplace_back("--printed-base");
        if (lines) arguments.emplace_back("--lines");
        return {source.name,
                compile(*machine, source.input,
                        {method, printed_base, lines || lines_for_a_machine, streamed}),
                std::move(arguments)};
    }
    if (method != Method::compact || lines) {
        throw InputError(
            "{}: this is already a net, and --construction and --lines are for machines", argument);
    }
    return {source.name, std::get<Net>(std::move(source.content)), {argument}};
}

Loaded SourceOptions::load_like(const Net& net) const {
    const Source source = load_net_or_machine(argument, input);
    const Machine* machine = std::get_if<Machine>(&source.content);
    if (machine == nullptr) return load();
    const CompileOptions found = recognise_construction(*machine, net);
    SourceOptions like = *this;
    like.lines = lines || found.lines;
    like.lines_for_a_machine = false;
    if (construction == method_names[0])
        like.construction = method_names[static_cast<std::size_t>(found.method)];
    if (like.construction == method_names.back())
        like.printed_base = printed_base || found.printed_base;
    return like.load(found.streamed);
}

Net load_net(const std::string& file) {
    Source source = load_net_or_machine(file, std::nullopt);
    for (const std::string& text : source.notes) note(text);
    if (Net* net = std::get_if<Net>(&source.content)) return std::move(*net);
    throw InputError("{}: this is a machine, where a net is needed", file);
}

Loaded SourceOptions::load_with_word_inside() const {
    if (!input) return load();
    if (lines) throw InputError("a net built with --lines starts empty, so it cannot hold --input");
    return load(false);
}

}  // namespace satlin::cli
