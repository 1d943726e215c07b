#pragma once

#include "satlin/board/board.hpp"
#include "satlin/check/verdict.hpp"
#include "satlin/datapath/datapath.hpp"
#include "satlin/precision/guarantee.hpp"
#include "satlin/space/curve.hpp"

namespace satlin {

/// A page's run stops here, unless its plan has a horizon.
inline constexpr std::uint64_t default_page_ticks = 100'000'000;

class Program;

/// What a page is about.
struct PageSubject {
    std::string name;
    /// The exact net, and what `budget` made of it.
    const Net& net;
    const Datapath& datapath;
    Budget budget;

    /// The source that a Compilation loaded. Without one, the page is about the bare net.
    const Program* program = nullptr;
};

/// How a net is given its inputs.
struct Stimulus {
    /// For the reader, as in "Run on in.csv".
    std::string description;
    /// Makes one engine and runs it. The engine throws to end a run that has gone on long enough.
    std::function<void(const EngineFactory&)> drive;
    /// Where `drive` leaves what the run found, as `run` names it. It may be null.
    const Json* findings = nullptr;
};

struct PageOptions {
    /// By default a machine runs on its word, and any other net on a seeded random signal.
    std::optional<Stimulus> stimulus;
    /// From `precision_curve`, for a chart against the length of the input.
    std::vector<CurvePoint> curve;
    /// For each check. The run and each measurement get a part of it.
    std::chrono::milliseconds time_limit{2000};
    bool checks_rtl = false;
    /// By default the built-in ones.
    std::vector<Board> boards;
    /// Whether to build for each board, besides estimating.
    bool builds = false;
    /// In hertz, for a filter's frequency response.
    std::optional<int> sample_rate;
};

struct Page {
    /// It needs no other file and no network.
    std::string html;
    /// The weakest of the checks' verdicts. An error above its bound counts as `refuted`.
    Verdict verdict = Verdict::unknown;
};

/// Runs and analyses the net, and shows it all; docs/report.md describes the page. A section that
/// meets a limit or a missing tool says so, and the others stand.
Page make_page(const PageSubject& subject, const PageOptions& options = {});

}  // namespace satlin
