#include <nlohmann/json.hpp>

#include "command.hpp"
#include "report.hpp"
#include "support/tools.hpp"
#include "target/survey.hpp"

namespace satlin::cli {
namespace {

nlohmann::json survey_json(const std::vector<SurveyedTool>& survey) {
    nlohmann::json list = nlohmann::json::array();
    for (const SurveyedTool& tool : survey) {
        list.push_back({{"name", tool.name},
                        {"purpose", tool.purpose},
                        {"package", tool.package},
                        {"state", tool.state()},
                        {"version", tool.version},
                        {"tested_versions", tool.tested_versions},
                        {"found", tool.found ? nlohmann::json(*tool.found) : nlohmann::json()}});
    }
    return list;
}

class Doctor final : public Command {
public:
    void declare(Options& options) override {
        options.text("--board", "BOARD", board_,
                     "A board's name or file, in place of all the built-in boards");
        options.examples({"satlin doctor", "satlin doctor --board icebreaker --json"});
    }

    Exit run(Report& report) override {
        std::vector<Board> boards;
        for (const std::string& name : board_ ? std::vector{*board_} : built_in_boards())
            boards.push_back(load_board(name));
        const std::vector<SurveyedTool> survey = survey_tools(boards);
        const std::vector<std::string> missing = missing_packages(survey);

        std::vector<std::vector<std::string>> rows{
            {"tool", "state", "version", "package", "needed for"}};
        for (const SurveyedTool& tool : survey)
            rows.push_back({tool.name, tool.state(), tool.version, tool.package, tool.purpose});
        report.table(rows);
        if (nlohmann::json* object = report.json()) {
            (*object)["tools"] = survey_json(survey);
            (*object)["missing"] = missing;
        }
        if (missing.empty()) {
            report.line("Nothing is missing.");
            return Exit::done;
        }
        report.line("All other work can be done. To get the rest on Debian or Ubuntu:");
        report.text("install", tools::install_command(missing));
        return Exit::limit;
    }

private:
    std::optional<std::string> board_;
};

}  // namespace

CommandEntry doctor_command() {
    return {"doctor", "Say which tools are missing, and how to get them",
            std::make_shared<Doctor>()};
}

}  // namespace satlin::cli
