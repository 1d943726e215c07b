#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "satlin/support/process.hpp"

namespace satlin {

/// $SATLIN_CACHE, or else `satlin` in $XDG_CACHE_HOME or ~/.cache. It may be deleted at any time
/// when satlin is not running.
std::filesystem::path cache_folder();

/// Everything that a build depends on.
class CacheKey {
public:
    CacheKey& add(std::string_view part);
    /// The installed program's place, size and date, which change with its version and cost far
    /// less to learn.
    CacheKey& add_tool(const Tool& tool);

    /// SHA-256, in hex.
    std::string digest() const;

private:
    std::string parts_;
};

/// The folder that holds the results for `key`. If there is none yet, `build` fills an empty
/// folder, which then takes its place; so it must not record that folder's path. A build that
/// throws or is killed leaves no entry, and processes that want the same entry wait for one build.
std::filesystem::path cached(std::string_view kind, const CacheKey& key,
                             const std::function<void(const std::filesystem::path&)>& build);

}  // namespace satlin
