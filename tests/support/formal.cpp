#include "support/formal.hpp"

#include <fmt/core.h>

#include "satlin/emit/files.hpp"
#include "satlin/support/process.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"
#include "support/testing.hpp"

namespace satlin::testing {
namespace {

using Catch::Contains;

/// A cover is reached if the claim that it never holds is refuted.
constexpr std::string_view cover_map = R"((* techmap_celltype = "$cover" *)
module never(input A, EN);
  \$assert _TECHMAP_REPLACE_ (.A(!A), .EN(EN));
endmodule
)";

constexpr std::string_view yosys_script = R"({reads}chparam {parameters} {top}
hierarchy -check -top {top}
proc
flatten
async2sync
delete -output
memory_collect
memory_map
opt_clean
setundef -undriven -anyseq
opt -keepdc -nodffe -nosdff -fast
techmap
opt_expr -keepdc
dffunmap
aigmap
opt_clean
design -save both
chformal -cover -remove
select -assert-min 1 t:$assert
write_aiger -zinit asserts.aig
design -load both
chformal -assert -remove
techmap -map cover.v t:$cover
techmap
aigmap
write_aiger -zinit covers.aig
)";

std::vector<EmittedFile> sources(const FormalModule& module) {
    std::vector<EmittedFile> files;
    files.reserve(module.files.size());
    for (const std::string& path : module.files) files.push_back(library_file(path));
    return files;
}

/// A module's assertions and its covers, as two graphs for ABC.
class Graphs {
public:
    Graphs(const FormalModule& module, const std::vector<EmittedFile>& files) {
        write_files(folder_.path(), files);
        std::string reads;
        for (const EmittedFile& file : files) {
            reads +=
                fmt::format("read_verilog -sv {} {}\n", reads.empty() ? "-formal" : "", file.name);
        }
        const std::string top = std::filesystem::path(files.front().name).stem();
        write_file(folder_.path() / "cover.v", cover_map);
        write_file(folder_.path() / "graphs.ys",
                   fmt::format(yosys_script, fmt::arg("reads", reads), fmt::arg("top", top),
                               fmt::arg("parameters", module.parameters)));
        run("yosys", {"-q", "-e", "implicitly declared", "graphs.ys"});
    }

    std::string abc(const std::string& graph, const std::string& command) const {
        return run("yosys-abc",
                   {"-s", "-c", fmt::format("read {}; fold; strash; {}", graph, command)});
    }

private:
    std::string run(const std::string& program, const std::vector<std::string>& arguments) const {
        return run_checked({program, "yosys"}, arguments,
                           {folder_.path(), std::chrono::minutes(5)});
    }

    ScratchDir folder_;
};

}  // namespace

void require_proved(const FormalModule& module) {
    INFO(module.files.front() << ' ' << module.parameters);
    const Graphs graphs(module, sources(module));
    REQUIRE_THAT(graphs.abc("asserts.aig", "pdr"), Contains("Property proved"));
    REQUIRE_THAT(graphs.abc("covers.aig", "pdr -a"), Contains("Proved = 0.") &&
                                                         !Contains("Disproved = 0.") &&
                                                         Contains("Undecided = 0."));
}

void require_refuted(const FormalModule& module, const std::string& right,
                     const std::string& wrong) {
    INFO(module.files.front() << " with " << wrong);
    std::vector<EmittedFile> files = sources(module);
    const auto file = std::find_if(files.begin(), files.end(), [&](const EmittedFile& source) {
        return source.text.find(right) != std::string::npos;
    });
    REQUIRE(file != files.end());
    file->text.replace(file->text.find(right), right.size(), wrong);
    REQUIRE_THAT(Graphs(module, files).abc("asserts.aig", "pdr"),
                 Contains("was asserted in frame"));
}

}  // namespace satlin::testing
