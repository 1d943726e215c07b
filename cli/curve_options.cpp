#include "curve_options.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "frontend/machine/files/reading_text.hpp"
#include "report.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"

namespace satlin::cli {
namespace {

Decider decider_for(const Loaded& loaded) {
    if (loaded.machine() != nullptr) return machine_decider(*loaded.machine());
    return line_decider(loaded.net(),
                        loaded.program ? loaded.program->letters() : std::vector<std::string>{});
}

/// A word a line. Blank lines, and blanks that are not letters, are skipped.
std::vector<Word> read_curve_words(const std::string& path, const Decider& decider) {
    const bool has_space = std::ranges::count(decider.letters, " ") > 0;
    std::istringstream text(read_text_file(path));
    std::vector<Word> words;
    std::size_t number = 0;
    for (std::string line; std::getline(text, line);) {
        ++number;
        std::erase_if(line, [&](char c) { return c == '\t' || (c == ' ' && !has_space); });
        try {
            if (!line.empty()) words.push_back(parse_word(line, decider.letters));
        } catch (const InputError& error) {
            throw InputError("{}:{}: {}", path, number, error.what());
        }
    }
    if (words.empty()) throw InputError("{}: there are no words in it", path);
    return words;
}

template <typename Number>
std::string or_dash(const std::optional<Number>& value) {
    return value ? std::to_string(*value) : "-";
}

nlohmann::json point_json(const CurvePoint& point, const Decider& decider) {
    nlohmann::json object{{"length", point.length},
                          {"all_words", point.all_words},
                          {"words", point.words},
                          {"accepted", point.accepted},
                          {"unanswered", point.unanswered}};
    if (point.words == 0) return object;
    object.update({{"ticks", point.ticks}, {"bits", point.bits}, {"least_bits", point.least_bits}});
    if (!point.witness.empty()) object["witness"] = word_text(decider.letters, point.witness);
    object[point.exact_bits ? "exact_bits" : "widest_tried"] = point.widest_tried;
    if (point.cells) object["cells"] = *point.cells;
    if (point.proved_bits) object["proved_bits"] = *point.proved_bits;
    return object;
}

std::vector<std::string> point_row(const CurvePoint& point) {
    std::string words =
        fmt::format("{} {}", point.all_words ? "all" : "sampled", point.words + point.unanswered);
    if (point.unanswered > 0) words += fmt::format(", {} unanswered", point.unanswered);
    if (point.words == 0)
        return {std::to_string(point.length), words, "-", "-", "-", "-", "-", "-"};
    std::string bits = std::to_string(point.bits);
    if (point.least_bits < point.bits) bits += fmt::format(" (also {})", point.least_bits);
    return {std::to_string(point.length),
            words,
            std::to_string(point.accepted),
            std::to_string(point.ticks),
            bits,
            or_dash(point.exact_bits),
            or_dash(point.cells),
            or_dash(point.proved_bits)};
}

}  // namespace

void CurveRequest::declare(Options& options) {
    options.heading("Precision by length");
    options.count("--longest", longest_, "Measure words of 1, 2, 4 and so on up to N letters");
    options.add("--lengths", "A,B,...", "Measure words of these lengths",
                [this](const std::string& text) {
                    std::istringstream list(text + ',');
                    for (std::string item; std::getline(list, item, ',');)
                        lengths_.push_back(parse_whole_number(item));
                });
    options.text("--words", "FILE", words_path_, "Also measure these words, one a line");
    options.count("--samples", samples_,
                  fmt::format("The words to draw for a length that has many (default {})",
                              CurveOptions{}.words));
    options.count("--seed", seed_, "Which words are drawn (default 1)");
    options.count("--word-ticks", word_ticks_,
                  "Leave out a word with no answer by then (default 20000 + 32 n^2)");
}

std::vector<CurvePoint> CurveRequest::measure(const Loaded& loaded) const {
    if (!longest_ && lengths_.empty() && !words_path_) {
        if (!samples_ && !seed_ && !word_ticks_) return {};
        throw InputError("--samples, --seed and --word-ticks need --longest, --lengths or --words");
    }
    const Decider decider = decider_for(loaded);
    CurveOptions options{.ticks = word_ticks_};
    options.words = samples_.value_or(options.words);
    options.seed = seed_.value_or(options.seed);
    if (words_path_) options.given = read_curve_words(*words_path_, decider);
    std::set<std::size_t> lengths(lengths_.begin(), lengths_.end());
    if (longest_)
        std::ranges::copy(doubling_lengths(*longest_), std::inserter(lengths, lengths.end()));
    for (const Word& word : options.given) lengths.insert(word.size());
    return precision_curve(decider, {lengths.begin(), lengths.end()}, options);
}

void report_curve(Report& report, const Loaded& loaded, const std::vector<CurvePoint>& curve) {
    if (curve.empty()) return;
    const Decider decider = decider_for(loaded);
    std::vector<std::vector<std::string>> rows{{"length", "words", "accepted", "ticks",
                                                "bits to decide", "bits to be exact", "cells",
                                                "bits proved"}};
    for (const CurvePoint& point : curve) {
        rows.push_back(point_row(point));
        if (nlohmann::json* json = report.json())
            (*json)["curve"].push_back(point_json(point, decider));
    }
    report.table(rows);
}

}  // namespace satlin::cli
