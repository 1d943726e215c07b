#include "backend/c/c_model.hpp"
#include "backend/names.hpp"
#include "backend/verilog/core.hpp"
#include "backend/verilog/shape_file.hpp"
#include "model_options.hpp"
#include "report.hpp"
#include "satlin/formats/text_file.hpp"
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
        options.count("--lanes", lanes_, "Fold the array onto this many multipliers");
        options.text("--shape", "FILE", shape_path_,
                     "Fit the net to the folded array of this shape");
        source_.declare(options);
        plan_.declare(options);
        plan_.declare_layout(options);
        options.examples({"satlin emit 1RB1LB_1LA1RZ --to verilog --cells 1024 -o beaver",
                          "satlin emit adder.yaml --lines --to c -o adder"});
    }

    Exit run(Report& report) override {
        if ((lanes_ || shape_path_) && language_ != "verilog")
            throw InputError("--lanes and --shape are for --to verilog");
        if (lanes_ && shape_path_)
            throw InputError("a shape has its own lanes, so leave out --lanes");
        const Loaded loaded = load_for_plan(source_, plan_);
        const Datapath datapath = plan_.datapath(loaded.net());
        const std::string name = name_.value_or(loaded.name);
        std::optional<FoldedArray> folded;
        if (lanes_) folded = fold(datapath, *lanes_);
        if (shape_path_)
            folded = fold(datapath, read_shape(read_text_file(*shape_path_), *shape_path_));
        std::vector<EmittedFile> files =
            language_ == "c" ? emit_c(datapath, name) : emit_core(datapath, name, folded);
        if (language_ == "c" && plan_.model)
            files.push_back(emit_c_model(datapath, *plan_.model, name));
        if (plan_.real.is_read()) {
            files.front().text.insert(
                0, comment_lines(plan_.real.promise(datapath.plan->error_bound())));
        }
        report.files(write_files(folder_, files));
        if (folded) {
            const FoldedNeeds needs = folded_needs(folded->shape);
            report.count("clocks_per_tick", folded->clocks_per_tick);
            report.count("dsp_blocks", needs.dsp_blocks);
            report.count("ram_blocks", needs.ram_blocks);
        }
        report_accuracy(report, *datapath.plan, plan_);
        report_ports(report, loaded.net(), plan_, &datapath);
        return Exit::done;
    }

private:
    SourceOptions source_;
    PlanOptions plan_;
    std::string language_;
    std::string folder_;
    std::optional<std::string> name_;
    std::optional<std::uint64_t> lanes_;
    std::optional<std::string> shape_path_;
};

}  // namespace

CommandEntry emit_command() {
    return {"emit", "Write a net as SystemVerilog or C", std::make_shared<Emit>()};
}

}  // namespace satlin::cli
