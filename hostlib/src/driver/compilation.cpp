#include "satlin/compilation.hpp"

#include <algorithm>

#include "backend/arduino/arduino.hpp"
#include "backend/c/c.hpp"
#include "backend/verilog/axis.hpp"
#include "backend/verilog/core.hpp"
#include "backend/verilog/shape_file.hpp"
#include "driver/boards.hpp"
#include "driver/front_ends.hpp"
#include "driver/record.hpp"
#include "satlin/check/bits.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/model/model.hpp"
#include "satlin/model/runner.hpp"
#include "satlin/page/page.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"
#include "theory/front_ends.hpp"
#include "verify/bits/truncation.hpp"

namespace satlin {

Compilation::Compilation(std::string source, Settings settings, Context context)
    : source_(std::move(source)), settings_(std::move(settings)), context_(std::move(context)) {
    if (const auto& array = settings_.calibration_array) settings_.calibrate = array->name;
    if (settings_.error < 0 && settings_.error) throw InputError("`error` cannot be negative");
    for (const Range& range : settings_.input_range)
        if (range.low > range.high) throw InputError("in `input_range`, LO is above HI");
    if (settings_.bits > max_truncation_bits)
        throw InputError("`bits` can be at most {}", max_truncation_bits);
    if (settings_.input_bits > max_input_bits)
        throw InputError("`input_bits` can be at most {}", max_input_bits);
}

Compilation::Compilation(const SourceBytes& source, Settings settings, Context context)
    : Compilation(source.name, std::move(settings), std::move(context)) {
    if (std::filesystem::path(source.name).has_parent_path())
        throw InputError("the name '{}' must have no folder", source.name);
    folder_ = std::make_shared<ScratchDir>();
    source_ = folder_->path() / source.name;
    write_file(source_, source.content);
}

Compilation Compilation::with(Settings settings, Context context) const {
    Compilation other(source_, std::move(settings), std::move(context));
    other.folder_ = folder_;
    if (other.settings_ == settings_) other.program_ = program_;
    return other;
}

std::shared_ptr<Program> Compilation::load(Use use, const std::optional<std::string>& signal,
                                           const Net* like) {
    // A model's net is the same for every use, and is slow to make.
    if (program_ && (program_->ports() != nullptr || use == Use::implement)) return program_;
    report_progress("reading the source");
    // A pipe can be read only once, so it is left for the reader of nets and machines.
    std::error_code no_file;
    const bool is_text =
        !is_model_file(source_) && std::filesystem::is_regular_file(source_, no_file);
    const std::string text = is_text ? read_text_file(source_) : "";
    const LoadRequest request{source_, text, settings_, use, signal, like};
    std::shared_ptr<Program> loaded;
    for (const FrontEnd front_end : theory_front_ends)
        if (!loaded) loaded = front_end(request);
    if (!loaded) loaded = load_model_program(request);
    if (!loaded) loaded = load_net_or_machine(request);
    if (loaded->ports() != nullptr || use == Use::implement) program_ = loaded;
    return loaded;
}

Program& Compilation::program() {
    return *load(Use::implement);
}

const Net& Compilation::net() {
    const ContextScope scope(context_);
    return program().net();
}

bool Compilation::is_model() {
    const ContextScope scope(context_);
    return program().ports() != nullptr;
}

ModelRunner Compilation::runner() {
    if (!is_model()) throw InputError("{}: this is no filter or trained network", source_);
    const ContextScope scope(context_);
    const Plan& plan = *datapath().plan;
    if (!ports().fits_doubles)
        throw LimitError("the outputs' range is so wide that doubles cannot keep within `error`");
    return {plan, ports()};
}

ModelPorts Compilation::ports() {
    const ContextScope scope(context_);
    return program().ports() != nullptr ? *program().ports() : plain_ports(net());
}

const Datapath& Compilation::datapath() {
    const ContextScope scope(context_);
    return program().datapath();
}

Guarantee Compilation::guarantee() {
    const Plan& plan = *datapath().plan;
    const ContextScope scope(context_);
    return program().bits ? truncation_guarantee(program()) : program().guarantee(plan);
}

Result Compilation::save(const std::filesystem::path& file) {
    const ContextScope scope(context_);
    std::shared_ptr<Program> saved = load(Use::save);
    report_progress("writing the net");
    Result result{{{"neurons", 0}}};
    saved->describe(result.fields, nullptr);
    if (is_machine_output(file)) {
        // A recogniser that is given no word is wanted for all words.
        const CompiledMachine* machine = saved->machine();
        if (machine != nullptr && is_recogniser(machine->machine) && !settings_.input)
            saved = load(Use::signal);
        save_as_machine(*saved, file, result.fields);
    } else if (settings_.bits || settings_.cells) {
        throw InputError("`bits` and `cells` are for an output in .jff, .dot, .stack or .vec");
    } else {
        const std::size_t neurons = saved->save(file, result.fields);
        result.fields["neurons"] = neurons;
    }
    result.fields["files"] = {file.string()};
    return result;
}

Result Compilation::emit(const EmitRequest& request) {
    const ContextScope scope(context_);
    const bool is_arduino = request.to == "arduino", is_c = is_arduino || request.to == "c";
    if (!is_c && request.to != "verilog") throw InputError("`to` is verilog, c or arduino");
    if (is_c && (request.lanes || request.shape))
        throw InputError("`lanes` and `shape` are for `to=verilog`");
    if (!is_c && (request.cpu || request.constant_time))
        throw InputError("`cpu` and `constant_time` are for `to=c`");
    const Cpu cpu = cpu_named(request.cpu.value_or("generic"));
    if (request.lanes && request.shape)
        throw InputError("a shape has its own lanes, so leave out `lanes`");
    std::optional<Datapath> smaller;
    if (is_arduino) smaller = fitted(datapath(), arduino_state_bytes, program().budget);
    const Datapath& design = smaller ? *smaller : datapath();
    require_lasting(program());
    report_progress("writing the code");
    const std::string name = request.name.value_or(program().name);
    std::optional<FoldedArray> folded;
    if (request.lanes) folded = fold(design, *request.lanes);
    if (const auto& shape = request.shape)
        folded = fold(design, read_shape(read_text_file(*shape), *shape));
    const Guarantee guaranteed = program().bits ? guarantee() : program().guarantee(*design.plan);
    const std::string promise = to_string(guaranteed);
    const COptions for_c{.cpu = cpu,
                         .constant_time = request.constant_time,
                         .ports = program().ports(),
                         .guarantee = &guaranteed,
                         .command = request.command};
    std::vector<EmittedFile> files =
        is_c ? emit_c(design, name, for_c)
             : emit_core(design, name, folded, promise, program().ports());
    if (!is_c) files.push_back(emit_record(name, source_, settings_));
    if (is_arduino) files = arduino_library(std::move(files), design, program().ports());

    Result result;
    if (is_c) {
        const CCost cost = c_cost(design, for_c);
        result.fields = {{"cpu", to_string(cpu)},
                         {"flash_bytes", cost.flash_bytes},
                         {"ram_bytes", cost.state_bytes + cost.stack_bytes},
                         {"instructions_per_step", cost.instructions},
                         {"sizes_and_time", "estimated"}};
    }
    if (folded) {
        const FoldedNeeds needs = folded_needs(folded->shape);
        result.fields = {{"clocks_per_tick", folded->clocks_per_tick},
                         {"dsp_blocks", needs.dsp_blocks},
                         {"ram_blocks", needs.ram_blocks}};
    }
    add_codes(result.fields, program());
    add_guarantee(result.fields, guaranteed);
    program().describe(result.fields, &design);
    if (!is_c) verilog::StreamFormat(design, ports()).describe(result.fields["axis_samples"]);
    result.fields["files"] = write_files(request.output, files);
    return result;
}

Result Compilation::report(const ReportRequest& request) {
    const ContextScope scope(context_);
    OutputFile file(request.output);
    const std::shared_ptr<Program> shown =
        load(request.signal ? Use::signal : Use::check, request.signal);
    const Datapath& design = shown->datapath();
    Result result;
    const Guarantee promise = shown->guarantee(*design.plan);
    PageOptions options{.curve = measure_curve(*shown, request.words, result.fields),
                        .time_limit = request.time_limit,
                        .checks_rtl = request.rtl,
                        .builds = request.build,
                        .sample_rate = request.sample_rate};
    if (request.sample_rate && (shown->model_net() == nullptr || !shown->model_net()->is_filter))
        throw InputError("`sample_rate` is for a filter's frequency response");
    if (request.sample_rate.value_or(1) < 1) throw InputError("`sample_rate` must be at least 1");
    if (request.board) options.boards = {load_board(*request.board)};
    Json findings = Json::object();
    if (const auto& signal = request.signal) {
        const auto drive = [&](const EngineFactory& start) {
            SignalFeed feed(*shown, *signal);
            std::ostream nowhere(nullptr);
            const SignalResult fed = feed.run(*start(feed.net), nowhere);
            findings["rounded_samples"] = fed.rounded_samples;
            Guarantee wider = promise;
            if (fed.rounded_samples > 0) shown->cover_rounded_samples(wider, fed.furthest_off_grid);
            if (wider.bound != promise.bound)
                findings["error_bound_with_those"] = rounded_up(wider.bound.value_or(0));
        };
        options.stimulus = {std::filesystem::path(*signal).filename(), drive, &findings};
    } else if (shown->machine() == nullptr && shown->word_length() > 0U) {
        const std::string word = settings_.input ? fmt::format("the word “{}”", *settings_.input)
                                                 : "the source's own word";
        options.stimulus = {word,
                            [&](const auto& start) {
                                shown->run({{}, start}, findings);
                            },
                            &findings};
    }
    Budget budget = shown->budget;
    if (!design.plan->exact) budget.error = shown->error_allowed();
    const Page page = make_page(
        {std::filesystem::path(source_).filename(), shown->net(), design, budget, shown.get()},
        options);
    file.stream() << page.html;
    file.commit();
    result.fields["verdict"] = to_string(page.verdict);
    add_guarantee(result.fields, promise);
    result.fields["files"] = {request.output};
    if (page.verdict == Verdict::refuted) result.outcome = Outcome::refuted;
    return result;
}

std::string spell_options(
    std::string_view message,
    const std::function<std::optional<std::string>(std::string name, std::string value)>& spell) {
    std::string text;
    for (std::size_t open = 0; (open = message.find('`')) != message.npos;) {
        const std::size_t close = message.find('`', open + 1);
        if (close == message.npos) break;
        const std::string mark(message.substr(open + 1, close - open - 1));
        const std::size_t equals = std::min(mark.find('='), mark.size());
        const auto spelled =
            spell(mark.substr(0, equals), mark.substr(std::min(equals + 1, mark.size())));
        text.append(message.substr(0, open)).append(spelled.value_or("`"));
        message.remove_prefix(1 + (spelled ? close : open));
    }
    return text.append(message);
}

Result describe(const Error& error) {
    const bool is_unmet = dynamic_cast<const UnmetError*>(&error) != nullptr;
    const bool is_input = dynamic_cast<const InputError*>(&error) != nullptr;
    Json advice = Json::object();
    spell_options(error.what(), [&](const std::string& name, const std::string& value) {
        if (!value.empty() || !advice.contains(name))
            advice[name] = value.empty() ? Json() : Json(value);
        return name;
    });
    return {{{"code", is_unmet   ? "unmet"
                      : is_input ? "bad-input"
                                 : "limit"},
             {"message", error.what()},
             {"advice", advice}},
            is_unmet   ? Outcome::refuted
            : is_input ? Outcome::bad_input
                       : Outcome::limit};
}

}  // namespace satlin
