#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "frontend/text/text.hpp"
#include "satlin/construct/reading.hpp"
#include "satlin/formats/reading_text.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/run/word_lines.hpp"
#include "satlin/space/check.hpp"
#include "theory/front_ends.hpp"

namespace satlin {
namespace {

class ReadingProgram final : public Program {
public:
    ReadingProgram(const LoadRequest& request, Net net, std::optional<ReadingMachine> machine,
                   Word word)
        : Program(request, std::move(net)), machine_(std::move(machine)), word_(std::move(word)) {
        request.allow_only({"input"});
        if (const std::optional<std::string>& text = request.settings.input) {
            if (request.use != Use::run && request.use != Use::check) {
                throw InputError("{}: the net takes its word on lines, so it cannot hold `input`",
                                 request.source);
            }
            word_ = with_position(input_option, [&] {
                if (text->empty()) throw InputError("the lines cannot carry the empty word");
                return parse_word(*text, line_decider(net_, letters()).letters);
            });
        }
        if (request.use == Use::run && word_.empty())
            throw InputError("{}: there is no word to run; give one with `input`", request.source);
    }

    std::optional<std::size_t> word_length() const override { return word_.size(); }
    Word word() const override { return word_; }
    std::vector<std::string> letters() const override {
        return machine_ ? machine_->letters : std::vector<std::string>{};
    }

    Ending run(const Bench& bench, Json& fields) override {
        Ending ending{bench.start(net_)};
        Engine& engine = *ending.engine;
        const std::optional<bool> verdict = put_word(engine, word_lines(net_).value_or(WordLines{}),
                                                     word_, tick_limit(), report_ticks);
        fields["length"] = word_.size();
        if (verdict) {
            fields["accepted"] = *verdict;
            ending.status = Status::halted;
        } else if (engine.status() == Status::running && engine.ticks() < tick_limit()) {
            note("the net has settled without an answer, so it will never give one");
        }
        return ending;
    }

    bool has_source() const override { return machine_.has_value(); }
    CheckResult check(const CheckLimits& limits) const override {
        return machine_ ? check_reading(*machine_, net_, word_, limits) : CheckResult{};
    }

private:
    std::optional<ReadingMachine> machine_;
    Word word_;
};

/// A word a line. Blank lines, and blanks that are not letters, are skipped.
std::vector<Word> read_curve_words(const std::string& path, const Decider& decider) {
    const bool has_space = std::ranges::count(decider.letters, " ") > 0;
    const std::string text = read_text_file(path);
    std::vector<Word> words;
    Position position{path};
    for (const std::string_view written : split(text, '\n')) {
        ++position.line;
        std::string line(written);
        std::erase_if(line, [&](char c) { return c == '\t' || (c == ' ' && !has_space); });
        if (line.empty()) continue;
        words.push_back(with_position([&] { return position; },
                                      [&] { return parse_word(line, decider.letters); }));
    }
    if (words.empty()) throw InputError("{}: there are no words in it", path);
    return words;
}

Json point_json(const CurvePoint& point, const Decider& decider) {
    Json object{{"length", point.length},
                {"all_words", point.all_words},
                {"words", point.words},
                {"accepted", point.accepted},
                {"unanswered", point.unanswered}};
    if (point.words == 0) return object;
    object.update({{"ticks", point.ticks}, {"bits", point.bits}, {"least_bits", point.least_bits}});
    object[point.exact_bits ? "exact_bits" : "widest_tried"] = point.widest_tried;
    if (point.cells) object["cells"] = *point.cells;
    if (point.proved_bits) object["proved_bits"] = *point.proved_bits;
    if (!point.witness.empty()) object["witness"] = word_text(decider.letters, point.witness);
    return object;
}

}  // namespace

std::unique_ptr<Program> load_reading_program(const LoadRequest& request) {
    if (reading_named(request.format())) {
        ReadingSource source = read_reading_text(request.text, request.source);
        std::ranges::for_each(source.notes, note);
        Net net = reading_net(source.machine);
        return std::make_unique<ReadingProgram>(request, std::move(net), std::move(source.machine),
                                                std::move(source.input));
    }
    // A plain net is a recogniser only when it is run on a word.
    const bool is_net = request.format() == "1" || request.has_extension(".json");
    if (!is_net || request.text.empty() || !request.settings.input || request.use != Use::run)
        return nullptr;
    Source source = read_source(request.text, request.source);
    Net* net = std::get_if<Net>(&source.content);
    if (net == nullptr || !word_lines(*net)) return nullptr;
    return std::make_unique<ReadingProgram>(request, std::move(*net), std::nullopt, Word{});
}

std::vector<CurvePoint> measure_curve(const Program& program, const WordSample& sample,
                                      Json& fields) {
    if (!sample.longest && sample.lengths.empty() && !sample.words) {
        if (!sample.samples && !sample.seed && !sample.word_ticks) return {};
        throw InputError("`samples`, `seed` and `word_ticks` need `longest`, `lengths` or `words`");
    }
    const Decider decider = program.machine() != nullptr
                                ? machine_decider(*program.machine())
                                : line_decider(program.net(), program.letters());
    CurveOptions options{.ticks = sample.word_ticks};
    options.words = sample.samples.value_or(options.words);
    options.seed = sample.seed.value_or(options.seed);
    if (sample.words) options.given = read_curve_words(*sample.words, decider);
    std::set<std::size_t> lengths(sample.lengths.begin(), sample.lengths.end());
    if (sample.longest)
        std::ranges::copy(doubling_lengths(*sample.longest), std::inserter(lengths, lengths.end()));
    for (const Word& word : options.given) lengths.insert(word.size());
    std::vector<CurvePoint> curve =
        precision_curve(decider, {lengths.begin(), lengths.end()}, options);
    for (const CurvePoint& point : curve) fields["curve"].push_back(point_json(point, decider));
    return curve;
}

}  // namespace satlin
