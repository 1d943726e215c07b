#include "satlin/check/rtl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "backend/verilog/core.hpp"
#include "backend/verilog/shape_file.hpp"
#include "backend/verilog/verilog.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/context.hpp"
#include "support/parallel.hpp"
#include "verify/datapath/read_back.hpp"
#include "verify/rtl/left_out.hpp"
#include "verify/rtl/parallel.hpp"
#include "verify/rtl/tail.hpp"

namespace satlin {
namespace {

using checking::find_file;
using checking::Gap;

/// The work of a random search, in clocks times cells of the netlist. The short one is a first look
/// at RTL that may well be right, and the long one follows a failed proof.
constexpr std::uint64_t short_search = 1'000'000, long_search = 20'000'000;

/// The endings of a core's files that are not Verilog.
constexpr std::array other_suffixes{".f", ".weights", "_shape.json", "_array.hpp", "_array.cmake"};

std::vector<WeightWrite> read_weights(const EmittedFile& file) {
    std::vector<WeightWrite> weights;
    std::istringstream words(file.text);
    for (WeightWrite write; !(words >> std::ws).eof(); weights.push_back(write)) {
        if (words >> std::hex >> write.address >> write.data) continue;
        throw InputError("{}:{}: expected an address and a word of 16 bits, in hex", file.name,
                         weights.size() + 1);
    }
    return weights;
}

class RtlCheck {
public:
    RtlCheck(const Datapath& datapath, const std::string& name, std::span<const EmittedFile> files,
             const CheckLimits& limits, std::uint64_t depth, const ModelPorts* ports)
        : datapath_(datapath),
          name_(name),
          names_(datapath, name),
          files_(files),
          depth_(depth),
          ports_(ports),
          provers_(files, limits),
          has_core_(find_file(files, names_.module + "_core.sv") != nullptr),
          top_(names_.module + (has_core_ ? "_core" : "")),
          were_read_(provers_.elaborate(top_, names_.module)),
          netlist_(provers_.file("design.json"), top_),
          design_{datapath, names_, netlist_, limits, has_core_ ? "u_array." : ""} {
        if (!were_read_.contains("satlin_folded_array.sv")) return;
        const EmittedFile& shape = needed("_shape.json");
        design_.shape = &shape_.emplace(read_shape(shape.text, shape.name));
    }

    CheckResult run() {
        CheckResult result{Verdict::proved};
        try {
            if (has_core_) symbolic::prove_core(design_);
            report_progress("proving the array's RTL");
            if (shape_) {
                symbolic::prove_folded(design_, read_weights(needed(".weights")));
            } else if (std::optional<CheckResult> refuted = check_parallel()) {
                return *refuted;
            }
            result.method = fmt::format(
                "Every register, flag and peek of {} is right {}.", top_,
                shape_ ? "after every tick, by induction on symbolic runs of its program"
                       : "in every clock, by Yosys and ABC");
            check_tails(result);
        } catch (const Gap& gap) {
            return explain(gap);
        }
        if (result.verdict == Verdict::bounded) {
            if (std::optional<CheckResult> refuted = simulate(long_search)) return *refuted;
        }
        check_files(result);
        return result;
    }

private:
    const EmittedFile& needed(const std::string& suffix) const {
        if (const EmittedFile* file = find_file(files_, names_.module + suffix)) return *file;
        throw InputError("the folded array's {}{} is missing", names_.module, suffix);
    }

    std::optional<CheckResult> simulate(std::uint64_t work) const {
        report_progress("looking for a run in which the RTL is wrong");
        const auto found = has_core_ ? symbolic::find_difference(design_, work) : std::nullopt;
        if (!found) return {};
        return CheckResult{Verdict::refuted, "A run of the core shows a difference.", found};
    }

    CheckResult explain(const Gap& gap) const {
        if (design_.limits.expired()) return out_of_time();
        std::optional<CheckResult> result = simulate(long_search);
        if (!result) result.emplace().method = "No run was found that shows a difference.";
        result->method = fmt::format("The proof fails because {}. {}", gap.what(), result->method);
        return *result;
    }

    /// Returns nothing once it is proved.
    std::optional<CheckResult> check_parallel() const {
        std::vector<symbolic::SumWire> sums;
        try {
            sums = symbolic::prove_sums(design_);
        } catch (const Gap&) {
            // A net with few states has logic for its sums, which is right only in those states.
            if (std::optional<CheckResult> refuted = simulate(short_search)) return refuted;
        }
        if (checking::prove_parallel(provers_, design_, sums)) return {};
        if (std::optional<CheckResult> refuted = simulate(short_search)) return refuted;
        if (!sums.empty() && checking::prove_parallel(provers_, design_, {})) return {};
        CheckResult found = checking::find_wrong_run(provers_, design_, depth_);
        if (found.verdict == Verdict::refuted) return found;
        throw Gap("the array's logic is wrong for some digits that its tails might show");
    }

    void check_tails(CheckResult& result) const {
        const std::vector<Tail>& tails = datapath_.tails;
        report_progress("proving the RTL of the stacks");
        std::vector<char> is_whole(tails.size(), 1);
        parallel_for(tails.size(), [&](std::size_t t) {
            const Tail& tail = tails[t];
            // A folded array's program loads its tails.
            const Tail built =
                shape_ ? Tail{tail.name, tail.digit_bits, tail.zero_bits, tail.capacity} : tail;
            const auto prove = [&](std::string_view job, std::optional<std::uint64_t> depth) {
                return checking::prove_tail(
                           provers_, fmt::format("{}{}", job, t),
                           shape_ ? symbolic::folded_tail(t) : names_.tail_instances[t], built,
                           depth) == Verdict::proved;
            };
            if (prove("tail", {})) return;
            const std::uint64_t depth =
                std::min(tail.capacity, tail.init.size() + std::min(depth_, tail.capacity));
            if (!prove("shallow_tail", depth))
                throw Gap("the tail of '{}' is not a stack of {} digits", tail.name, tail.capacity);
            is_whole[t] = depth == tail.capacity ? 1 : 0;
        });
        if (std::ranges::count(is_whole, 0) == 0) {
            if (!tails.empty()) result.method += " The tails are proved at their full depth.";
            return;
        }
        result.verdict = Verdict::bounded;
        result.conditions["rtl_depth"] = depth_;
        result.method += fmt::format(
            " That holds only until a tail has gained more than {} digits, since the induction "
            "over its full depth fails.",
            depth_);
    }

    std::vector<EmittedFile> own_files() const {
        std::optional<FoldedArray> folded;
        try {
            if (shape_) folded = fold(datapath_, *shape_);
        } catch (const Error& error) {
            throw InputError("{}_shape.json is not this array's: {}", names_.module, error.what());
        }
        if (has_core_) return emit_core(datapath_, name_, folded, {}, ports_);
        return folded ? emit_folded(datapath_, *folded, name_) : emit_verilog(datapath_, name_);
    }

    /// The proof is of what Yosys read, so all other text must be satlin's own.
    void check_files(CheckResult& result) const {
        std::vector<std::string> names;
        for (const auto& [name, why] : checking::left_out(own_files(), files_, were_read_)) {
            result.method += fmt::format(" That leaves out {}: it {}.", name, why);
            names.push_back(name);
        }
        if (names.empty()) {
            result.method += " The files that it does not use are as satlin writes them.";
            return;
        }
        result.verdict = Verdict::bounded;
        result.conditions["left_out"] = names;
    }

    const Datapath& datapath_;
    const std::string& name_;
    const ArrayNames names_;
    const std::span<const EmittedFile> files_;
    const std::uint64_t depth_;
    const ModelPorts* const ports_;
    const checking::Provers provers_;
    const bool has_core_;
    const std::string top_;
    const std::set<std::string> were_read_;
    const symbolic::Netlist netlist_;
    std::optional<FoldedShape> shape_;
    symbolic::Design design_;
};

}  // namespace

CheckResult check_rtl(const Datapath& datapath, const std::string& name,
                      std::span<const EmittedFile> files, const CheckLimits& limits,
                      std::uint64_t depth, const ModelPorts* ports) {
    if (depth == 0) throw InputError("a tail must be followed for one digit at least");
    if (limits.expired()) return out_of_time();
    report_progress("reading the RTL with Yosys");
    try {
        return RtlCheck(datapath, name, files, limits, depth, ports).run();
    } catch (const Gap&) {
        return out_of_time();
    }
}

std::vector<EmittedFile> read_rtl(const Datapath& datapath, const std::string& name,
                                  const std::filesystem::path& folder) {
    const std::string module = ArrayNames(datapath, name).module;
    const std::string core = module + "_core.sv";
    std::vector<EmittedFile> files{{core, read_text_file(folder / core)}};
    std::error_code failure;
    for (const auto& entry : std::filesystem::directory_iterator(folder, failure)) {
        const std::string file = entry.path().filename();
        if (file == core || file.starts_with('.') || entry.is_directory()) continue;
        const auto is_named = [&](const char* suffix) { return file == module + suffix; };
        if (file.ends_with(".sv") || file.ends_with(".v") ||
            std::ranges::any_of(other_suffixes, is_named))
            files.push_back({file, read_text_file(entry.path())});
    }
    if (failure)
        throw InputError("{}: cannot list the folder: {}", folder.string(), failure.message());
    return files;
}

}  // namespace satlin
