#include "target/survey.hpp"

#include <algorithm>
#include <functional>

#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"
#include "support/tools.hpp"

namespace satlin {
namespace {

/// Each search is the one that the work itself makes, and throws if that would.
class Survey {
public:
    void add(const Tool& tool, const std::string& purpose) {
        add({tool.program, purpose, tool.package}, [&] { return find_tool(tool).string(); });
    }

    void add(const tools::Library& library, const std::string& purpose) {
        add({library.name, purpose, library.package}, [&] {
            const std::string version = tools::library_setting(library, "--modversion");
            return version.substr(0, version.find('\n'));
        });
    }

    void add(SurveyedTool tool, const std::function<std::string()>& search) {
        const auto listed = std::ranges::find(list, tool.name, &SurveyedTool::name);
        if (listed != list.end()) {
            listed->purpose += ", " + tool.purpose;
            return;
        }
        try {
            tool.found = search();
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
    survey.add(tools::systemc, "run --on systemc, system");
    survey.add(tools::unicorn, "system");
}

void survey_fpga_flow(Survey& survey) {
    for (const Tool* tool : {&tools::yosys, &tools::abc})
        survey.add(*tool, "check --rtl, building for an FPGA");
    for (const Tool* tool : {&tools::nextpnr, &tools::icepack})
        survey.add(*tool, "building for an FPGA");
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

}  // namespace satlin
