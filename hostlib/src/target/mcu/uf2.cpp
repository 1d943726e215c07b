#include "target/mcu/uf2.hpp"

namespace satlin {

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

}  // namespace satlin
