#include "frontend/real/real_files.hpp"
#include "model_options.hpp"
#include "report.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/support/error.hpp"

namespace satlin::cli {
namespace {

class Compile final : public Command {
public:
    void declare(Options& options) override {
        options.required("-o,--output", "OUT", output_,
                         "Equations if it ends in .net, weights if in .json");
        source_.declare(options);
        options.heading("Models");
        plan_.declare_inputs(options);
        options.count("--ticks", plan_.budget.ticks,
                      "The longest sequence (default the model's own, or for ever)");
        options.examples(
            {"satlin compile 1RB1LB_1LA1RZ -o beaver.net",
             "satlin compile adder.yaml --input 101+11 --construction real-time -o adder.json"});
    }

    Exit run(Report& report) override {
        const bool has_budget = plan_.has_input_range || plan_.budget.input_bits ||
                                plan_.budget.ticks || plan_.budget.error;
        plan_.real.may_stay_unread = true;
        const Loaded loaded = load_for_plan(source_, plan_);
        if (!plan_.model && !plan_.real.is_read() && has_budget)
            throw InputError(
                "compile takes --error, --input-range, --input-bits and --ticks only for a model, "
                "or to read real weights");
        if (plan_.real.unread) return save_streams(report, *plan_.real.unread);
        save_net(loaded.net(), output_);
        report.count("neurons", loaded.net().neurons.size());
        if (loaded.machine() != nullptr && !source_.lines) {
            report.count("ticks_per_step", loaded.machine()->ticks_per_step);
        }
        if (plan_.real.is_read()) plan_.real.report(report, 0);
        report_ports(report, loaded.net(), plan_);
        report.files({output_});
        return Exit::done;
    }

private:
    Exit save_streams(Report& report, const RealNet& net) const {
        save_net(net, output_);
        report.count("neurons", net.outline().neurons.size());
        report.count("real_weights", net.weights().size());
        report.files({output_});
        return Exit::done;
    }

    SourceOptions source_;
    PlanOptions plan_;
    std::string output_;
};

}  // namespace

CommandEntry compile_command() {
    return {"compile", "Write a source's exact weights", std::make_shared<Compile>()};
}

}  // namespace satlin::cli
