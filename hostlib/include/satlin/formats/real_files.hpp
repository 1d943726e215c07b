#pragma once

#include <filesystem>

#include "satlin/real/oracle_machine.hpp"
#include "satlin/real/real_net.hpp"

// Files that name streams; docs/real-weights.md has the grammar. `file` is for messages, and a
// stream's own file is looked for beside it.

namespace satlin {

/// A stream as a file names it: `file`, `rows` or `words` with a path, `sqrt` or `random` with a
/// number, `periodic` with a word, or `primes`. A relative path starts from `folder`.
SymbolStream open_stream(const std::string& kind, const std::string& argument,
                         std::uint32_t symbols = 2, const std::filesystem::path& folder = {});

/// Like `read_net_text` and `read_net_json`, which refuse real weights.
RealNet read_real_net_text(std::string_view text, const std::string& file);
RealNet read_real_net_json(std::string_view text, const std::string& file);
/// Reads either format. Nothing unless the text is a net that has a real weight.
std::optional<RealNet> read_if_real_net(std::string_view text, const std::string& file);

/// Text for a file in `folder`. Throws InputError if a stream is a callback.
std::string write_net_text(const RealNet& net, const std::filesystem::path& folder);
std::string write_net_json(const RealNet& net, const std::filesystem::path& folder);
/// Writes equations to a .net file, or weights to a .json file.
void save_net(const RealNet& net, const std::filesystem::path& path);

struct OracleSource {
    OracleMachine machine;
    Word input;
    std::vector<std::string> notes;
};

/// Reads a .stack file. Nothing unless it has an `oracle`, `query` or `advice` line. `input`
/// replaces the file's own.
std::optional<OracleSource> read_if_oracle_machine(std::string_view text, const std::string& file,
                                                   const std::optional<std::string>& input = {});

/// Reads a .words file.
Language read_language(std::string_view text, const std::string& file);

}  // namespace satlin
