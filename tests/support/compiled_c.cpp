#include "support/compiled_c.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unicorn/unicorn.h>

#include <array>
#include <fstream>
#include <stdexcept>

#include "satlin/support/process.hpp"
#include "support/cache.hpp"
#include "support/files.hpp"
#include "support/tools.hpp"

namespace satlin::testing {
namespace {

constexpr std::uint32_t code_at = 0x10000, return_at = 0xF000, ram_at = 0x20000000;
constexpr std::uint32_t part_bytes = 1 << 20, in_at = ram_at + part_bytes,
                        out_at = in_at + part_bytes;

constexpr std::string_view entry_text = R"(#include "net_model.h"
static net_state state;
__attribute__((noinline)) static int on_codes(const uint64_t *in, uint64_t *out, uint32_t rows) {{
    static net_input inputs[16384];
    static net_output outputs[16384];
    for (size_t i = 0; i < rows * net_INPUTS; ++i) inputs[i] = (net_input)in[i];
    const int status = net_process_codes(&state, inputs, outputs, rows);
    for (size_t i = 0; i < rows * net_OUTPUTS; ++i) out[i] = outputs[i];
    return status;
}}
__attribute__((section(".entry"))) int entry(uint32_t what, const void *in, void *out, uint32_t rows) {{
    if (what == 1) return net_process_f32(&state, in, out, rows);
    {}if (what == 2) return net_process_i16(&state, in, out, rows);
    if (what == 3) return on_codes(in, out, rows);
    net_init(&state);
    return 0;
}}
)";

constexpr std::string_view link_text = R"(SECTIONS {
    . = 0x10000;
    .text : { KEEP(*(.entry)) *(.text*) *(.rodata* .srodata*) }
    . = 0x20000000;
    .bss : { *(.bss* .sbss*) }
    /DISCARD/ : { *(.ARM.exidx* .eh_frame) }
})";

void check_unicorn(uc_err error) {
    if (error != UC_ERR_OK) throw std::runtime_error(uc_strerror(error));
}

std::filesystem::path compiled_for(const std::vector<EmittedFile>& files, std::optional<Cpu> core) {
    const std::string prefix = core == Cpu::rv32 ? "riscv64-unknown-elf" : "arm-none-eabi";
    const Tool compiler = core ? tools::cross(prefix, "gcc") : Tool{"cc", "gcc"};
    std::vector<std::string> arguments{"-std=c99",  "-O2",   "-Wall",   "-Wextra", "-Werror",
                                       "-pedantic", "net.c", "entry.c", "-o",      "net"};
    const auto add = [&](std::initializer_list<std::string> more) {
        arguments.insert(arguments.end(), more);
    };
    if (!core)
        add({"-shared", "-fPIC", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error",
             "-O0"});
    if (core == Cpu::rv32) add({"-march=rv32imac", "-mabi=ilp32", "-mno-relax"});
    if (core == Cpu::cortex_m0) add({"-mthumb", "-mcpu=cortex-m0"});
    if (core == Cpu::cortex_m4 || core == Cpu::generic) add({"-mthumb", "-mcpu=cortex-m4"});
    if (core)
        add({"-ffreestanding", "-nostdlib", "-ffunction-sections", "-Wl,--gc-sections", "-Tlink.ld",
             "-lgcc"});
    CacheKey key;
    key.add_tool(compiler);
    for (const std::string& argument : arguments) key.add(argument);
    for (const EmittedFile& file : files) key.add(file.text);
    return cached("compiled-c", key, [&](const std::filesystem::path& draft) {
        write_files(draft, files);
        run_checked(compiler, arguments, {draft});
        if (core)
            run_checked(tools::cross(prefix, "objcopy"), {"-Obinary", "net", "net.bin"}, {draft});
    });
}

}  // namespace

CompiledC::CompiledC(std::vector<EmittedFile> files, std::optional<Cpu> core) {
    const bool has_i16 = files.at(1).text.find("net_process_i16") != std::string::npos;
    files.push_back({"entry.c", fmt::format(entry_text, has_i16 ? "" : "// ")});
    files.push_back({"link.ld", std::string(link_text)});
    const std::filesystem::path folder = compiled_for(files, core);
    if (core) {
        cpu_ = *core;
        std::ifstream image(folder / "net.bin", std::ios::binary);
        load({std::istreambuf_iterator<char>(image), {}});
    } else {
        void* const library = dlopen((folder / "net").c_str(), RTLD_NOW);
        if (library == nullptr) throw std::runtime_error(dlerror());
        native_ = reinterpret_cast<Entry*>(dlsym(library, "entry"));
    }
    init();
}

void CompiledC::load(const std::string& image) {
    uc_engine* core = nullptr;
    check_unicorn(cpu_ == Cpu::rv32 ? uc_open(UC_ARCH_RISCV, UC_MODE_RISCV32, &core)
                                    : uc_open(UC_ARCH_ARM, UC_MODE_THUMB, &core));
    core_.reset(core, uc_close);
    if (cpu_ != Cpu::rv32) {
        check_unicorn(uc_ctl_set_cpu_model(
            core, cpu_ == Cpu::cortex_m0 ? UC_CPU_ARM_CORTEX_M0 : UC_CPU_ARM_CORTEX_M4));
    }
    flash_bytes = image.size();
    check_unicorn(uc_mem_map(core, return_at, part_bytes, UC_PROT_READ | UC_PROT_EXEC));
    check_unicorn(uc_mem_write(core, code_at, image.data(), image.size()));
    check_unicorn(
        uc_mem_map(core, ram_at, std::size_t{3} * part_bytes, UC_PROT_READ | UC_PROT_WRITE));
    const auto on_code = [](uc_engine*, std::uint64_t address, std::uint32_t size, void* data) {
        auto* const self = static_cast<CompiledC*>(data);
        // Unicorn shows no instruction that an IT block skips, but the core fetches it.
        const std::uint64_t gap = address - std::exchange(self->next_address_, address + size);
        ++self->instructions;
        self->cycles += gap == 0 ? 1 : gap <= 4 ? 2 : 3;
    };
    uc_hook hook = 0;
    check_unicorn(
        uc_hook_add(core, &hook, UC_HOOK_CODE, reinterpret_cast<void*>(+on_code), this, 1, 0));
}

void CompiledC::count_cycles() {
    const auto on_access = [](uc_engine*, uc_mem_type, std::uint64_t, int bytes, std::int64_t,
                              void* data) {
        static_cast<CompiledC*>(data)->cycles += (bytes + 3) / 4;
    };
    uc_hook hook = 0;
    check_unicorn(uc_hook_add(core_.get(), &hook, UC_HOOK_MEM_READ | UC_HOOK_MEM_WRITE,
                              reinterpret_cast<void*>(+on_access), this, 1, 0));
}

int CompiledC::call(Call what, const void* in, std::size_t in_bytes, void* out,
                    std::size_t out_bytes, std::size_t rows) {
    const auto count = static_cast<std::uint32_t>(rows);
    if (native_ != nullptr) {
        // The entry widens a code for every output of every row, which may be more than are wanted.
        std::vector<std::uint64_t> room(part_bytes / 8);
        const int status = native_(what, in, room.data(), count);
        std::copy_n(reinterpret_cast<const char*>(room.data()), out_bytes, static_cast<char*>(out));
        return status;
    }
    uc_engine* const core = core_.get();
    const bool is_arm = cpu_ != Cpu::rv32;
    const std::array<int, 6> registers =
        is_arm ? std::array<int, 6>{UC_ARM_REG_R0, UC_ARM_REG_R1, UC_ARM_REG_R2,
                                    UC_ARM_REG_R3, UC_ARM_REG_SP, UC_ARM_REG_LR}
               : std::array<int, 6>{UC_RISCV_REG_A0, UC_RISCV_REG_A1, UC_RISCV_REG_A2,
                                    UC_RISCV_REG_A3, UC_RISCV_REG_SP, UC_RISCV_REG_RA};
    const std::uint32_t thumb = is_arm ? 1 : 0;
    const std::array<std::uint64_t, 6> values{
        static_cast<std::uint32_t>(what), in_at, out_at, count, in_at, return_at + thumb};
    for (std::size_t i = 0; i < registers.size(); ++i)
        check_unicorn(uc_reg_write(core, registers[i], &values[i]));
    check_unicorn(uc_mem_write(core, in_at, in, in_bytes));
    check_unicorn(uc_emu_start(core, code_at + thumb, return_at, 0, 0));
    check_unicorn(uc_mem_read(core, out_at, out, out_bytes));
    std::uint64_t status = 0;
    check_unicorn(uc_reg_read(core, registers[0], &status));
    return static_cast<int>(status);
}

}  // namespace satlin::testing
