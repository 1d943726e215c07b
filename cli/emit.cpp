#include "plan_options.hpp"
#include "report.hpp"
#include "satlin/emit/c.hpp"
#include "satlin/emit/verilog.hpp"
#include "satlin/support/error.hpp"
#include "source_options.hpp"

namespace satlin::cli {
namespace {

class Emit final : public Command {
public:
    void declare(Options& options) override {
        options.choice("--to", {"verilog", "c"}, language_, "What to write");
        options.required("-o,--output", "DIR", folder_, "The folder to write in");
        options.text("--name", "NAME", name_,
                     "What to call the module or functions (default the file's name)");
        source_.declare(options);
        plan_.declare(options);
        plan_.declare_layout(options);
        options.examples({"satlin emit 1RB1LB_1LA1RZ --to verilog --cells 1024 -o beaver",
                          "satlin emit adder.yaml --lines --to c -o adder"});
    }

    Exit run(Report& report) override {
        const Loaded loaded = source_.load_with_word_inside();
        const Datapath datapath = plan_.datapath(loaded.net());
        const auto emit = language_ == "c" ? emit_c : emit_verilog;
        report.files(write_files(folder_, emit(datapath, name_.value_or(loaded.name))));
        report_accuracy(report, *datapath.plan);
        return Exit::done;
    }

private:
    SourceOptions source_;
    PlanOptions plan_;
    std::string language_;
    std::string folder_;
    std::optional<std::string> name_;
};

}  // namespace

CommandEntry emit_command() {
    return {"emit", "Write a net as SystemVerilog or C", std::make_shared<Emit>()};
}

}  // namespace satlin::cli
