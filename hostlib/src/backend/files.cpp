#include "satlin/emit/files.hpp"

#include <deque>

#include "satlin/support/error.hpp"
#include "support/embedded.hpp"
#include "support/files.hpp"

namespace satlin {

namespace fs = std::filesystem;

EmittedFile library_file(std::string_view path) {
    return {fs::path(path).filename().string(), std::string(embedded_files().at(path))};
}

std::vector<fs::path> write_files(const fs::path& folder, std::span<const EmittedFile> files) {
    std::vector<fs::path> paths;
    std::deque<OutputFile> drafts;
    for (const EmittedFile& file : files) {
        const fs::path& path = paths.emplace_back(folder / file.name);
        std::error_code failure;
        if (path.has_parent_path()) fs::create_directories(path.parent_path(), failure);
        if (failure) {
            throw InputError("{}: cannot make the folder: {}", path.parent_path().string(),
                             failure.message());
        }
        std::ostream& stream = drafts.emplace_back(path).stream();
        // Committing a draft that could not be written throws, with the cause.
        if (!(stream << file.text << std::flush)) drafts.back().commit();
    }
    for (OutputFile& draft : drafts) draft.commit();
    return paths;
}

}  // namespace satlin
