#include "target/mcu/compile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "satlin/formats/text_file.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"
#include "support/cache.hpp"
#include "support/embedded.hpp"
#include "support/files.hpp"
#include "support/tools.hpp"
#include "target/mcu/settings.hpp"

namespace satlin {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

/// The frames that the compiler does not report: an interrupt's, and those of its own library.
constexpr std::uint64_t unreported_stack = 128;
constexpr std::string_view carried = "firmware/";

void append(Arguments& list, const Arguments& more) {
    list.insert(list.end(), more.begin(), more.end());
}

class Toolchain {
public:
    explicit Toolchain(const Board& board)
        : prefix_(board.setting("toolchain")), flags_(setting_words(board, "flags")) {
        append(flags_, {"-ffreestanding", "-nostdlib", "-ffunction-sections", "-fdata-sections",
                        "-fstack-usage", "-fno-tree-loop-distribute-patterns", "-pipe",
                        fmt::format("-DSATLIN_BAUD={}", board.baud)});
    }

    Tool tool(const std::string& name) const { return tools::cross(prefix_, name); }

    CacheKey key(const std::vector<EmittedFile>& files) const {
        CacheKey result;
        result.add_tool(tool("gcc"));
        for (const Arguments* list : {&flags_, &cpp_flags_, &c_flags_}) {
            for (const std::string& flag : *list) result.add(flag);
        }
        for (const EmittedFile& file : files) result.add(file.name).add(file.text);
        return result;
    }

    void run(const fs::path& folder, const Arguments& arguments) const {
        Arguments all = flags_;
        append(all, arguments);
        run_checked(tool("gcc"), all, {folder});
    }

    /// Returns the objects. Each has the sizes of its frames in a .su file beside it.
    Arguments compile(const fs::path& folder, const Arguments& sources, const fs::path& headers,
                      const Arguments& cpp_level) const {
        Arguments objects;
        for (const std::string& source : sources) {
            report_progress("compiling the firmware");
            Arguments arguments = source.ends_with(".cpp") ? cpp_flags_ : c_flags_;
            if (source.ends_with(".cpp")) append(arguments, cpp_level);
            objects.push_back(
                fmt::format("part{}{}.o", objects.size(), fs::path(source).extension().string()));
            append(arguments,
                   {"-I.", "-I" + headers.string(), "-c", "./" + source, "-o", objects.back()});
            run(folder, arguments);
        }
        return objects;
    }

private:
    std::string prefix_;
    Arguments flags_;
    Arguments cpp_flags_{"-std=c++20", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics"};
    /// The only C is the net, which is where the time goes.
    Arguments c_flags_{"-std=c99", "-O2"};
};

std::uint64_t frame_bytes(const fs::path& folder) {
    std::uint64_t total = 0;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        if (entry.path().extension() != ".su") continue;
        std::ifstream lines = open_input(entry.path());
        for (std::string function, size, kind; std::getline(lines, function, '\t') &&
                                               std::getline(lines, size, '\t') &&
                                               std::getline(lines, kind);) {
            if (kind == "dynamic") throw LimitError("{}: the stack has no bound", function);
            total += std::stoull(size);
        }
    }
    return total;
}

/// The core and the board's layer, which all nets share, as platform.o beside their sources.
fs::path platform(const Board& board, const Toolchain& toolchain) {
    std::vector<EmittedFile> files;
    Arguments sources{"start/runtime.cpp"};
    for (const auto& [path, text] : embedded_files()) {
        if (!path.starts_with(carried)) continue;
        files.push_back({std::string(path.substr(carried.size())), std::string(text)});
        if (path.starts_with("firmware/core/") && path.ends_with(".cpp"))
            sources.push_back(files.back().name);
    }
    for (std::string name : setting_words(board, "sources")) {
        if (!embedded_files().contains(std::string(carried) + name)) {
            const fs::path path = board.file.parent_path() / name;
            name = "own/" + path.filename().string();
            files.push_back({name, read_text_file(path)});
        }
        if (!name.ends_with(".h") && !name.ends_with(".hpp")) sources.push_back(name);
    }
    CacheKey key = toolchain.key(files);
    for (const std::string& source : sources) key.add(source);
    return cached("firmware-platform", key, [&](const fs::path& folder) {
        write_files(folder, files);
        Arguments arguments = toolchain.compile(folder, sources, ".", {"-Os"});
        append(arguments, {"-r", "-o", "platform.o"});
        toolchain.run(folder, arguments);
    });
}

Arguments link_settings(const Board& board) {
    const std::uint64_t ram = board.count("ram_start");
    return {
        fmt::format("-Wl,--defsym=satlin_flash_start={}", board.count("flash_start")),
        fmt::format("-Wl,--defsym=satlin_ram_start={}", ram),
        fmt::format("-Wl,--defsym=satlin_stack_top={}", (ram + board.count("ram_bytes")) / 16 * 16),
        "-Wl,--gc-sections",
        "-lgcc",
        "-o",
        "net.elf"};
}

/// A word from serial flash takes 128 cycles on a HiFive1, so such a board keeps constants in RAM.
/// These are the choices of what goes there, as the linker names it, best first: all constants, all
/// but the net's weights, and none.
Arguments ram_constants(const Board& board) {
    if (!board.settings.contains("constants")) return {""};
    return {"*(.rodata* .srodata*)", "EXCLUDE_FILE(*.c.o) *(.rodata* .srodata*)", ""};
}

/// The file from which a UF2 boot loader of this family writes `flash` at `address`.
std::string uf2_of(const std::string& flash, std::uint32_t address, std::uint32_t family) {
    constexpr std::uint32_t block_bytes = 512, page_bytes = 256, has_family = 0x2000;
    const auto pages = static_cast<std::uint32_t>((flash.size() + page_bytes - 1) / page_bytes);
    std::string file;
    const auto put = [&](std::uint32_t word) {
        for (int shift = 0; shift < 32; shift += 8) file += static_cast<char>(word >> shift);
    };
    for (std::uint32_t page = 0; page < pages; ++page) {
        const std::uint32_t offset = page * page_bytes;
        for (const std::uint32_t word : {0x0A32'4655U, 0x9E5D'5157U, has_family, address + offset,
                                         page_bytes, page, pages, family})
            put(word);
        file += flash.substr(offset, page_bytes);
        file.resize(std::size_t{page + 1} * block_bytes - sizeof family);
        put(0x0AB1'6F30);
    }
    return file;
}

CompiledFirmware measure(const fs::path& folder, const fs::path& shared) {
    std::map<std::string, std::uint64_t> bytes;
    std::ifstream lines = open_input(folder / "sizes");
    for (std::string line, section; std::getline(lines, line);) {
        std::istringstream words(line);
        if (words >> section) words >> bytes[section];
    }
    if (bytes[".text"] == 0) throw LimitError("{}: cannot read the sizes", folder.string());
    return {folder, bytes[".text"] + bytes[".data"] + bytes[".rodata"],
            bytes[".data"] + bytes[".bss"],
            frame_bytes(shared) + frame_bytes(folder) + unreported_stack};
}

}  // namespace

CompiledFirmware compile_firmware(const Board& board, const std::vector<EmittedFile>& program) {
    const Toolchain toolchain(board);
    const fs::path shared = fs::absolute(platform(board, toolchain));
    const Arguments settings = link_settings(board);
    const Arguments choices = ram_constants(board);
    CacheKey key = toolchain.key(program).add(shared.filename().string());
    for (const std::string& setting : settings) key.add(setting);
    for (const std::string& choice : choices) key.add(choice);
    const bool has_uf2 = board.settings.contains("uf2_family");
    if (has_uf2) key.add(board.setting("uf2_family"));

    const fs::path built = cached("firmware", key, [&](const fs::path& folder) {
        write_files(folder, program);
        Arguments sources;
        for (const EmittedFile& file : program) {
            if (file.name.ends_with(".c") || file.name.ends_with(".cpp"))
                sources.push_back(file.name);
        }
        // A tick's loops are over constant tables, and vanish if they are unrolled.
        Arguments arguments =
            toolchain.compile(folder, sources, shared,
                              {"-O2", "-fpeel-loops", "--param=max-completely-peeled-insns=2000"});
        arguments.push_back(shared / "platform.o");
        append(arguments, settings);
        append(arguments, {"-T", shared / "start/image.ld"});
        for (const std::string& choice : choices) {
            write_file(folder / "ram_constants.ld", choice);
            toolchain.run(folder, arguments);
            write_file(folder / "sizes",
                       run_checked(toolchain.tool("size"), {"-A", "net.elf"}, {folder}));
            if (measure(folder, shared).ram_bytes() <= board.count("ram_bytes")) break;
        }
        run_checked(toolchain.tool("objcopy"), {"-Oihex", "net.elf", "net.hex"}, {folder});
        run_checked(toolchain.tool("objcopy"), {"-Obinary", "net.elf", "net.bin"}, {folder});
        if (!has_uf2) return;
        write_file(folder / "net.uf2",
                   uf2_of(read_bytes(folder / "net.bin"), board.count("flash_start"),
                          board.count("uf2_family")));
    });
    return measure(built, shared);
}

}  // namespace satlin
