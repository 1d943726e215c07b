#include "backend/names.hpp"
#include "board_options.hpp"
#include "report.hpp"
#include "satlin/emit/files.hpp"
#include "satlin/formats/text_file.hpp"

namespace satlin::cli {
namespace {

EmittedFile renamed_copy(const std::filesystem::path& path, const std::string& stem) {
    return {stem + path.extension().string(), read_bytes(path)};
}

class Build final : public Command {
public:
    void declare(Options& options) override {
        options.required("-o,--output", "DIR", folder_, "The folder to write in");
        request_.declare(options);
        options.examples(
            {"satlin build busy_beaver_4.bb --board icebreaker -o beaver",
             "satlin build negate.yaml --lines --board icestick --tick strobe -o negate"});
    }

    Exit run(Report& report) override {
        const ImageRequest::Result built = request_.build(report);
        const std::string stem = Identifiers().claim(built.name);
        std::vector files{renamed_copy(built.image.file, stem)};
        for (const auto& path : built.image.companions) files.push_back(renamed_copy(path, stem));
        const std::vector<std::filesystem::path> paths = write_files(folder_, files);
        report.text("image", paths.front().string());
        report.files(paths);
        return Exit::done;
    }

private:
    ImageRequest request_;
    std::string folder_;
};

}  // namespace

CommandEntry build_command() {
    return {"build", "Build a bitstream or firmware for a board", std::make_shared<Build>()};
}

}  // namespace satlin::cli
