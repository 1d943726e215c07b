#include "report.hpp"
#include "satlin/formats/source.hpp"
#include "source_options.hpp"

namespace satlin::cli {
namespace {

class Compile final : public Command {
public:
    void declare(Options& options) override {
        options.required("-o,--output", "OUT", output_,
                         "Equations if it ends in .net, weights if in .json");
        source_.declare(options);
        options.examples(
            {"satlin compile 1RB1LB_1LA1RZ -o beaver.net",
             "satlin compile adder.yaml --input 101+11 --construction real-time -o adder.json"});
    }

    Exit run(Report& report) override {
        const Loaded loaded = source_.load_with_word_inside();
        save_net(loaded.net(), output_);
        report.count("neurons", loaded.net().neurons.size());
        if (loaded.machine() != nullptr && !source_.lines) {
            report.count("ticks_per_step", loaded.machine()->ticks_per_step);
        }
        report.files({output_});
        return Exit::done;
    }

private:
    SourceOptions source_;
    std::string output_;
};

}  // namespace

CommandEntry compile_command() {
    return {"compile", "Write a source's exact weights", std::make_shared<Compile>()};
}

}  // namespace satlin::cli
