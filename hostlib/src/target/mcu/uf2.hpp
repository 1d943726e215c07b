#pragma once

#include <cstdint>
#include <string>

namespace satlin {

/// The file from which a UF2 boot loader of this family writes `flash` at `address`.
std::string uf2_of(const std::string& flash, std::uint32_t address, std::uint32_t family);

}  // namespace satlin
