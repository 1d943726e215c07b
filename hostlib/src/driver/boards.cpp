#include "driver/boards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "backend/names.hpp"
#include "satlin/compilation.hpp"
#include "satlin/construct/lines.hpp"
#include "satlin/emit/files.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/formats/text_file.hpp"
#include "sim/src/system.hpp"
#include "sim/src/trial.hpp"
#include "support/tools.hpp"
#include "target/flash.hpp"
#include "target/mcu/firmware.hpp"
#include "target/survey.hpp"

namespace satlin {
namespace {

/// Adds the image's figures and its guarantee to `fields`.
Image build_for(Program& program, const BuildRequest& request, Json& fields) {
    const ImageOptions options = image_options(request.setup, request.lanes);
    const Board board = board_for(request.board, request.setup, program.net());
    if (!request.feeder) require_lasting(program);
    const Datapath datapath = fitted(program.datapath(), board, program.budget);
    Image image = request.feeder ? build_feeder(board, options,
                                                program.budget.ticks.value_or(default_patience))
                                 : build_image(datapath, board, options);
    std::ranges::for_each(image.pin_notes, note);
    fields["board"] = board.title;
    for (const auto& [key, figure] : image.figures)
        fields[key] = std::visit([](const auto& value) { return Json(value); }, figure);
    add_codes(fields, program);
    add_guarantee(fields, program.guarantee(*datapath.plan));
    program.describe(fields, &datapath);
    return image;
}

SystemOptions system_options(const SystemRequest& request) {
    SystemOptions options{.feeder = image_options(request.setup), .vcd = request.vcd};
    options.patience = request.patience.value_or(options.patience);
    const auto wire = [&](const std::string& name) -> auto& {
        const auto* found = std::ranges::find(sim::line_names, name);
        if (found == sim::line_names.end())
            throw InputError("'{}' is not one of D, V, strobe, data, valid", name);
        return options.wiring[found - sim::line_names.begin()];
    };
    if (request.cut) wire(*request.cut).reset();
    if (request.swap.empty()) return options;
    if (request.swap.size() != 2) throw InputError("`swap` takes two lines, such as D,V");
    std::swap(wire(request.swap[0]), wire(request.swap[1]));
    return options;
}

/// A file's alphabet can grow with its input, so symbols are matched by name.
Word word_of(const Machine& machine, const std::string& file, const std::string& text) {
    const Source source = load_source(file, text);
    const std::vector<std::string>& alphabet = symbols_of(machine);
    Word word;
    for (const Symbol symbol : source.input.word) {
        const std::string& name = symbols_of(std::get<Machine>(source.content))[symbol];
        word.push_back(std::ranges::find(alphabet, name) - alphabet.begin());
        if (word.back() == alphabet.size())
            throw InputError("'{}' in '{}' is not a symbol of the machine", name, text);
    }
    return word;
}

}  // namespace

void add_codes(Json& fields, const Program& program) {
    if (program.machine() == nullptr || program.net().inputs.empty()) return;
    const Machine& machine = program.machine()->machine;
    const std::vector<std::string>& symbols = symbols_of(machine);
    std::vector<std::string> word, answer{"1 is accepted", "0 is rejected"};
    for (const Symbol symbol : input_symbols_of(machine))
        word.push_back(fmt::format("{:d} is '{}'", fmt::join(word_bits(machine, {symbol}), ""),
                                   symbols[symbol]));
    if (!is_recogniser(machine)) answer.clear();
    for (std::size_t i = 0; i < symbols.size() && !is_recogniser(machine); ++i)
        answer.push_back(fmt::format("{:0{}b} is '{}'", i, index_bits(symbols.size()), symbols[i]));
    fields.update({{"word_codes", word}, {"answer_codes", answer}});
}

Board board_for(const std::string& name, const BoardSetup& setup, const Net& net) {
    Board board = load_board(name);
    if (setup.pins) remap_pins(board, *setup.pins, net);
    return board;
}

ImageOptions image_options(const BoardSetup& setup, std::optional<std::uint64_t> lanes) {
    static const std::map<std::string, TickSource> sources{
        {"timer", TickSource::timer}, {"strobe", TickSource::strobe}, {"clock", TickSource::clock}};
    const auto source = sources.find(setup.tick.value_or("timer"));
    if (source == sources.end()) throw InputError("`tick` is timer, strobe or clock");
    if (setup.rate && source->second != TickSource::timer)
        throw InputError("`rate` is for `tick=timer`");
    if (setup.rate == 0U) throw InputError("`rate` must be at least 1");
    return {.tick = source->second, .rate = setup.rate, .lanes = lanes};
}

Datapath fitted(Datapath datapath, const Board& board, const Budget& budget) {
    if (board.kind != Board::Kind::microcontroller) return datapath;
    return fitted(std::move(datapath), room_for_state(board), budget);
}

Datapath fitted(Datapath datapath, std::uint64_t state_bytes, const Budget& budget) {
    if (budget.cells || budget.ticks) return datapath;
    const std::uint64_t cells = datapath.plan->cells;
    datapath = with_cells_that_fit(std::move(datapath), state_bytes);
    if (datapath.plan->cells != cells)
        note(fmt::format("using `cells={}`, to fit the board's RAM", datapath.plan->cells));
    return datapath;
}

void require_lasting(Program& program) {
    const Plan& plan = *program.datapath().plan;
    if (program.machine() != nullptr || !stops_unasked(plan, program.budget)) return;
    if (const auto& ticks = program.budget.ticks) {
        throw UnmetError(
            "exact values may not fit for {} ticks; round them with a larger `error`, give fewer "
            "`ticks`, or let the design run out of space with `cells={}`",
            *ticks, plan.cells);
    }
    throw UnmetError(
        "exact values gain bits as this net runs, and no rounding is proved to last for ever, so "
        "its design must stop; say when with `ticks`, or take the usual size with `cells={}`",
        plan.cells);
}

Result Compilation::build(const BuildRequest& request, const std::filesystem::path& folder) {
    const ContextScope scope(context_);
    Result result;
    Image image = build_for(program(), request, result.fields);
    image.companions.insert(image.companions.begin(), image.file);
    const std::string stem = Identifiers().claim(program().name);
    std::vector<EmittedFile> files;
    for (const std::filesystem::path& path : image.companions)
        files.push_back({stem + path.extension().string(), read_bytes(path)});
    const std::vector<std::filesystem::path> paths = write_files(folder, files);
    result.fields.update({{"image", paths.front()}, {"files", paths}});
    return result;
}

Result Compilation::flash(const FlashRequest& request) {
    const ContextScope scope(context_);
    // A build is slow, so first see that it can be used.
    const Flasher flasher(load_board(request.board), {request.drive, request.port});
    if (!request.dry_run) flasher.check();
    Result result;
    const Image image = build_for(program(), request, result.fields);
    const FlashResult flashed = request.dry_run ? FlashResult() : flasher.flash(image);
    result.fields.update({{"command", flasher.command(image)},
                          {"written", !request.dry_run},
                          {"flashed", flashed.confirmed}});
    if (!request.dry_run) result.fields["confirmation"] = flashed.evidence;
    return result;
}

Result Compilation::try_by_hand(const TrialRequest& request) {
    const ContextScope scope(context_);
    if (request.feeder)
        throw InputError("a feeder needs a net to feed, which `satlin system` gives it");
    Result result;
    const Image image = build_for(program(), request, result.fields);
    const Board board = board_for(request.board, request.setup, program().net());
    for (const char* key : {"pins", "word_codes", "answer_codes"}) {
        if (!result.fields.contains(key)) continue;
        const Json& value = result.fields[key];
        std::string label = key;
        std::ranges::replace(label, '_', ' ');
        note(fmt::format("{}: {}", label,
                         fmt::join(value.is_array() ? value.get<std::vector<std::string>>()
                                                    : std::vector{value.get<std::string>()},
                                   ", ")));
    }
    const TrialEnding ending = try_board(board, image, program().net(), request);
    result.fields = {{"board", board.title + ", emulated"},
                     {"seconds", ending.seconds},
                     {"lights", ending.lights},
                     {"lines", ending.lines}};
    return result;
}

Result Compilation::simulate(const SystemRequest& request) {
    const ContextScope scope(context_);
    if (!request.words.empty() && settings_.input)
        throw InputError("`words` takes the place of `input`");
    const SystemOptions options = system_options(request);
    const std::shared_ptr<Program> fed = load(Use::signal);
    if (fed->machine() == nullptr)
        throw InputError("{}: this is no machine, and words are for machines", source_);
    const Machine& machine = fed->machine()->machine;
    std::vector<Word> words;
    for (const std::string& text : request.words) words.push_back(word_of(machine, source_, text));
    if (words.empty()) words = {fed->machine()->input.word};
    std::vector<Bitstring> bits(words.size());
    std::ranges::transform(words, bits.begin(), std::bind_front(word_bits, machine));
    const Board board = board_for(request.board, request.setup, fed->net());
    const SystemResult ran = simulate_system(fed->datapath(), board, bits, options);

    Json fields{{"board", board.title + ", emulated in Unicorn"}};
    for (std::size_t i = 0; i < words.size() && !ran.difference; ++i) {
        const Answer answer =
            ran.answers[i].empty() ? Answer{} : read_answer(machine, ran.answers[i]);
        fields["words"].push_back(word_text(symbols_of(machine), words[i]));
        fields["answers"].push_back(!is_recogniser(machine)
                                        ? word_text(symbols_of(machine), answer.word)
                                    : answer.accepted ? "accepted"
                                                      : "rejected");
    }
    fields.update({{"ticks", ran.ticks},
                   {"instructions", ran.instructions},
                   {"cosim", ran.difference.value_or("every line agreed at every tick")},
                   {"agrees", !ran.difference}});
    return {fields, ran.difference ? Outcome::refuted : Outcome::done};
}

Result doctor(const std::optional<std::string>& board) {
    std::vector<Board> boards;
    for (const std::string& name : board ? std::vector{*board} : built_in_boards())
        boards.push_back(load_board(name));
    Result result;
    const std::vector<SurveyedTool> survey = survey_tools(boards);
    for (const SurveyedTool& tool : survey) {
        result.fields["tools"].push_back({{"name", tool.name},
                                          {"state", tool.state()},
                                          {"version", tool.version},
                                          {"package", tool.package},
                                          {"purpose", tool.purpose},
                                          {"tested_versions", tool.tested_versions},
                                          {"found", tool.found ? Json(*tool.found) : Json()}});
    }
    const std::vector<std::string> missing = missing_packages(survey);
    result.fields["missing"] = missing;
    if (missing.empty()) return result;
    result.fields["install"] = tools::install_command(missing);
    result.outcome = Outcome::limit;
    return result;
}

}  // namespace satlin
