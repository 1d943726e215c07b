#include "target/survey.hpp"

#include <algorithm>
#include <functional>
#include <regex>

#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"
#include "support/tools.hpp"

namespace satlin {
namespace {

/// Those of Debian 12 and 13, and the newest Verilator and Yosys. scripts/fresh-root tests them.
const std::map<std::string, std::vector<std::string>> tested_versions{
    {"verilator", {"5.006", "5.032", "5.052"}},
    {"yosys", {"0.23", "0.52", "0.69"}},
    {"nextpnr-ice40", {"0.4", "0.7"}},
    {"c++", {"12.2", "14.2"}},
    {"arm-none-eabi-gcc", {"12.2", "14.2"}},
    {"riscv64-unknown-elf-gcc", {"12.2", "14.2"}},
    {"qemu-system-arm", {"7.2", "10.0"}},
    {"qemu-system-riscv32", {"7.2", "10.0"}},
    {"systemc", {"2.3", "3.0"}},
    {"unicorn", {"2.0", "2.1"}},
};

/// A library is found as its version, and a program as its path.
std::string version_of(const std::string& found) {
    const std::string text =
        found.starts_with('/')
            ? run_process({found}, {"--version"}, {.time_limit = std::chrono::seconds(20)}).output
            : found;
    std::smatch version;
    return std::regex_search(text, version, std::regex(R"(\d+\.\d+)")) ? version.str() : "unknown";
}

/// Each search is the one that the work itself makes, and throws if that would.
class Survey {
public:
    void add(const Tool& tool, const std::string& purpose) {
        add({tool.program, purpose, tool.package}, [&] { return find_tool(tool).string(); });
    }

    void add(const tools::Library& library, const std::string& purpose) {
        add({library.name, purpose, library.package},
            [&] { return tools::library_setting(library, "--modversion"); });
    }

    void add(SurveyedTool tool, const std::function<std::string()>& search) {
        const auto listed = std::ranges::find(list, tool.name, &SurveyedTool::name);
        if (listed != list.end()) {
            listed->purpose += ", " + tool.purpose;
            return;
        }
        try {
            tool.found = search();
            if (const auto known = tested_versions.find(tool.name);
                known != tested_versions.end()) {
                tool.version = version_of(*tool.found);
                tool.tested_versions = known->second;
            }
        } catch (const Error&) {
            tool.found.reset();
        }
        list.push_back(std::move(tool));
    }

    std::vector<SurveyedTool> list;
};

void survey_simulators(Survey& survey) {
    for (const Tool* tool : {&tools::verilator, &tools::compiler})
        survey.add(*tool, "simulating RTL and bitstreams");
    survey.add(tools::pkg_config, "finding SystemC and Unicorn");
    survey.add(tools::systemc, "run `on=systemc`, system");
    survey.add(tools::unicorn, "system, try");
}

void survey_fpga_flow(Survey& survey) {
    for (const Tool* tool : {&tools::yosys, &tools::abc})
        survey.add(*tool, "check `rtl`, building for an FPGA");
    for (const Tool* tool : {&tools::nextpnr, &tools::icepack, &tools::icetime})
        survey.add(*tool, "building for an FPGA");
    survey.add({"chipdb-5k.txt", "building for an FPGA", tools::ice40_database_package},
               [] { return tools::ice40_database("5k").string(); });
    for (const Tool* tool : {&tools::iceunpack, &tools::icebox_vlog, &tools::python})
        survey.add(*tool, "emulating an FPGA");
    survey.add({"cells_sim.v", "emulating an FPGA", tools::yosys.package}, [] {
        const std::filesystem::path models = tools::ice40_cell_models();
        open_input(models);
        return models.string();
    });
}

void survey_board(Survey& survey, const Board& board) {
    if (board.kind == Board::Kind::microcontroller) {
        for (const char* program : {"gcc", "objcopy", "size"}) {
            survey.add(tools::cross(board.setting("toolchain"), program),
                       "building for " + board.name);
        }
        if (board.settings.contains("qemu"))
            survey.add(tools::qemu(board.setting("qemu")), "emulating " + board.name);
        if (board.settings.contains("chip") && !board.settings.contains("qemu"))
            survey.add(tools::unicorn, "emulating " + board.name);
    }
    if (!board.flasher.program.empty()) survey.add(board.flasher, "flashing " + board.name);
}

}  // namespace

std::vector<SurveyedTool> survey_tools(const std::vector<Board>& boards) {
    Survey survey;
    survey_simulators(survey);
    survey_fpga_flow(survey);
    survey.add(tools::dot, "report");
    for (const Board& board : boards) survey_board(survey, board);
    return std::move(survey.list);
}

std::string SurveyedTool::state() const {
    if (!found) return "MISSING";
    return version.empty() || std::ranges::count(tested_versions, version) != 0 ? "ok" : "untested";
}

std::vector<std::string> missing_packages(const std::vector<SurveyedTool>& survey) {
    std::vector<std::string> packages;
    for (const SurveyedTool& tool : survey) {
        if (!tool.found && std::ranges::count(packages, tool.package) == 0)
            packages.push_back(tool.package);
    }
    return packages;
}

}  // namespace satlin
