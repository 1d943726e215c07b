// Bounds the stacks' heights over all words of a length at once. Only a stack's top digit and its
// height are remembered, so this suits machines whose space does not depend on the symbols.

#include <algorithm>
#include <deque>
#include <map>
#include <queue>
#include <unordered_map>

#include "verify/bits/word_runs.hpp"
#include "verify/machine/follower.hpp"

namespace satlin::checking {
namespace {

using proof::Failure;
using proof::Joint;

constexpr std::size_t most_height_shapes = 20'000;
constexpr std::size_t most_heights = 2'000'000;
constexpr std::size_t deepest_digit = 6;
/// Apart from its stacks, an initial state depends on only this many symbols of the word.
constexpr std::size_t start_symbols = 2;

/// The most digits on each stack, and then the most rows of the word that are still to come.
using Heights = std::vector<std::uint64_t>;

/// What one case of a tick does to a stack.
struct Change {
    /// The case cannot arise with fewer digits than this.
    std::uint64_t least = 0;
    std::uint64_t popped = 0;
    /// How many digits replace the popped ones, and how many of those are left without the zeros
    /// at their end.
    std::uint64_t pushed = 0;
    std::uint64_t marked = 0;
    bool keeps_rest = false;

    std::uint64_t after(std::uint64_t height) const {
        return keeps_rest && height > popped ? height - popped + pushed : marked;
    }
};

struct Edge {
    std::size_t to = 0;
    bool takes_row = false;
    /// Whether the net may have settled after the word, but not in its initial state.
    bool keeps_state = false;
    std::vector<Change> changes;
};

class HeightBounder {
public:
    HeightBounder(const WordRuns& runs, std::vector<proof::TailCode> codes)
        : runs_(runs), feed_(runs.feed), net_(runs.net, std::move(codes), deepest_digit) {}

    /// Follows every reachable state. Throws Failure if a stack may outgrow its room.
    void close(std::uint64_t longest, const Heights& room, const CheckLimits& limits) {
        feed_.holder != nullptr ? add_starts(longest) : add_empty_start(longest);
        for (std::size_t work = 0; !pending_.empty(); ++work) {
            const auto [total, shape, heights] = pending_.top();
            pending_.pop();
            report_progress("bounding the stacks' heights", work);
            if (work > most_heights || shapes_.size() > most_height_shapes || limits.expired() ||
                !std::equal(room.begin(), room.end(), heights.begin(), std::greater_equal())) {
                throw Failure{};
            }
            if (!edges_.contains(shape)) edges_[shape] = edges_from(shapes_[shape]);
            for (const Edge& edge : edges_[shape]) follow(edge, heights);
        }
    }

private:
    std::uint64_t marked(const Word& digits, std::size_t stack) const {
        std::size_t length = digits.size();
        while (length > 0 && net_.codes[stack].offsets[digits[length - 1]] == 0) --length;
        return length;
    }

    /// Forgets all but the top digits. The other neurons must fit as they are.
    Edge arrive(proof::Path path, Joint::Driver driver) {
        Edge edge;
        for (std::size_t s = 0; s < net_.codes.size(); ++s) {
            const std::optional<proof::Content> content = net_.content(path, s);
            if (!content) throw Failure{};
            const proof::Known& known = path.known[s];
            const Word& digits = content->symbols;
            edge.changes.push_back({marked(known.prefix(), s), known.prefix().size(), digits.size(),
                                    marked(digits, s), content->has_rest});
            const proof::Tops rest = content->has_rest ? known.next() : proof::Tops{};
            digits.empty() ? net_.widen(path, s, {}, rest)
                           : net_.widen(path, s, {digits[0]}, net_.codes[s].all);
        }
        if (!runs_.fits(path.constants)) throw Failure{};
        Joint joint{.net = std::move(path), .driver = driver};
        const auto [place, is_new] = places_.try_emplace(proof::key_of(joint), shapes_.size());
        if (is_new) shapes_.push_back(std::move(joint));
        edge.to = place->second;
        return edge;
    }

    bool is_spelled(Symbol row) const {
        return std::ranges::any_of(feed_.spellings, [&](const Word& spelling) {
            return std::ranges::count(spelling, row) > 0;
        });
    }

    /// Whether the next word may start after this tick: an answer has ended, or the net has
    /// settled.
    bool awaits_word(const proof::Path& from, const proof::Path& to, bool is_sent) const {
        if (net_.has_halted(to)) return false;
        return net_.value(from, feed_.valid) > net_.value(to, feed_.valid) ||
               (!is_sent && proof::has_same_neurons(to, from));
    }

    std::vector<Edge> edges_from(const Joint& from) {
        std::vector<Edge> edges;
        if (net_.has_halted(from.net)) return edges;
        for (Symbol place = 0; place < feed_.rows.size(); ++place) {
            const bool is_sent = place != feed_.after;
            if (is_sent && (from.driver == Joint::Driver::after_word || !is_spelled(place)))
                continue;
            Row row = feed_.rows[place];
            for (int guess = 0; guess <= (feed_.guess ? 1 : 0); ++guess) {
                if (feed_.guess) row[*feed_.guess] = guess;
                for (proof::Path& path : net_.tick(from.net, row)) {
                    const auto driver = is_sent ? from.driver : Joint::Driver::after_word;
                    const bool keeps_state = feed_.must_rest && !net_.is_initial(path) &&
                                             awaits_word(from.net, path, is_sent);
                    edges.emplace_back(arrive(std::move(path), driver)).takes_row = is_sent;
                    edges.back().keeps_state = keeps_state;
                }
            }
        }
        return edges;
    }

    void follow(const Edge& edge, Heights heights) {
        if (edge.takes_row && heights.back() == 0) return;
        heights.back() = edge.takes_row ? heights.back() - 1 : 0;
        for (std::size_t s = 0; s < edge.changes.size(); ++s) {
            if (heights[s] < edge.changes[s].least) return;
            heights[s] = edge.changes[s].after(heights[s]);
        }
        if (edge.keeps_state) throw Failure{};
        reach(edge.to, std::move(heights));
    }

    /// A bound on the heights covers all lower ones, so the highest are followed first.
    void reach(std::size_t shape, Heights heights) {
        Heights others = heights;
        others[0] = shape;
        const auto [highest, is_new] = highest_.try_emplace(std::move(others), heights[0]);
        if (!is_new && highest->second >= heights[0]) return;
        highest->second = heights[0];
        std::uint64_t total = 0;
        for (const std::uint64_t height : heights) total += height;
        pending_.emplace(total, shape, std::move(heights));
    }

    std::pair<std::size_t, Heights> start_from(const State& state) {
        proof::Path path = net_.start();
        path.constants = to_sparse(state);
        const Edge edge = arrive(std::move(path), Joint::Driver::idle);
        Heights heights(net_.codes.size() + 1);
        std::ranges::transform(edge.changes, heights.begin(), &Change::marked);
        return {edge.to, heights};
    }

    void add_empty_start(std::uint64_t longest) {
        auto [shape, heights] = start_from(runs_.net.initial_state());
        for (const Word& spelling : feed_.spellings)
            heights.back() = std::max<std::uint64_t>(heights.back(), longest * spelling.size());
        reach(shape, std::move(heights));
    }

    /// All words with the same beginning are covered by the one that continues with the highest
    /// symbol. Its heights grow linearly with its length.
    void add_starts(std::uint64_t longest) {
        for (std::size_t length = 0; length <= start_symbols; ++length) {
            for (Word word : all_words(feed_.alphabet, length)) {
                auto [shape, heights] = start_from(feed_.holder->start({word}));
                reach(shape, heights);
                if (length < start_symbols) continue;
                word.push_back(std::ranges::max(feed_.alphabet));
                std::tie(shape, heights) = start_from(feed_.holder->start({word}));
                word.push_back(word.back());
                const auto [longer_shape, longer] = start_from(feed_.holder->start({word}));
                // Otherwise part of the word is in a neuron that no stack claims.
                if (longer_shape != shape) throw Failure{};
                for (std::size_t s = 0; s < heights.size(); ++s)
                    heights[s] += (longer[s] - heights[s]) * (longest - start_symbols - 1);
                reach(shape, std::move(heights));
            }
        }
    }

    const WordRuns& runs_;
    const WordFeed& feed_;
    proof::CodedNet net_;
    std::deque<Joint> shapes_;
    std::unordered_map<std::string, std::size_t> places_;
    std::unordered_map<std::size_t, std::vector<Edge>> edges_;
    /// The first stack's greatest height so far, for each shape and heights of the other stacks.
    std::map<Heights, std::uint64_t> highest_;
    std::priority_queue<std::tuple<std::uint64_t, std::size_t, Heights>> pending_;
};

}  // namespace

bool WordRuns::bound_heights(std::uint64_t longest, const std::vector<std::uint64_t>& room,
                             const CheckLimits& limits) const {
    if (feed.is_cyclic || feed.taken || longest <= start_symbols || longest > max_cells)
        return false;
    for (const bool has_zero : {false, true}) {
        std::vector<proof::TailCode> codes;
        for (const StackClaim& claim : net.stacks) {
            if (codes.emplace_back(proof::digit_code(net, claim, has_zero)).most == 0) return false;
        }
        try {
            HeightBounder(*this, std::move(codes)).close(longest, room, limits);
            return true;
        } catch (const Failure&) {
            continue;
        }
    }
    return false;
}

}  // namespace satlin::checking
