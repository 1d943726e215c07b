#include "frontend/text/own_format.hpp"
#include "program.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"

namespace satlin::cli {

// Each kind is defined in a file of its own.
std::shared_ptr<ProgramKind> vector_kind();
std::shared_ptr<ProgramKind> real_kind();
std::shared_ptr<ProgramKind> reading_kind();

namespace {

/// In the order in which they are offered SRC.
std::vector<std::shared_ptr<ProgramKind>> program_kinds() {
    std::vector<std::shared_ptr<ProgramKind>> kinds;
    kinds.push_back(vector_kind());
    kinds.push_back(real_kind());
    kinds.push_back(reading_kind());
    return kinds;
}

}  // namespace

void Programs::declare(Options& options, Use use) {
    for (const std::shared_ptr<ProgramKind>& kind : program_kinds())
        entries_.push_back({kind, options.watch([&] { kind->declare(options, use); })});
}

std::unique_ptr<Program> Programs::load(const std::string& path,
                                        const std::optional<std::string>& input, Use use,
                                        PlanOptions& plan) const {
    // A pipe can be read only once, so it is left for the reader of nets and machines.
    std::error_code no_file;
    const std::string text =
        std::filesystem::is_regular_file(path, no_file) ? read_text_file(path) : "";
    for (const Entry& entry : entries_) {
        std::unique_ptr<Program> program =
            entry.kind->load({path, text, own_format(text), input, use, plan});
        if (!program) continue;
        refuse_options(path, entry.kind.get());
        return program;
    }
    return nullptr;
}

void Programs::refuse_options(const std::string& path, const ProgramKind* own) const {
    for (const Entry& entry : entries_) {
        if (entry.kind.get() == own) continue;
        if (const std::optional<std::string> option = entry.given())
            throw InputError("{}: {} does not apply to this kind of source", path, *option);
    }
}

}  // namespace satlin::cli
