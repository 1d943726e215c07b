#include "support/files.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"
#include "support/random_net.hpp"
#include "support/scratch_dir.hpp"
#include "support/testing.hpp"

using namespace satlin;
using namespace std::string_literals;
using Catch::Matchers::Contains;

namespace {

/// A file that lasts as long as this does.
struct Saved {
    explicit Saved(const std::string& bytes) { write_file(path, bytes); }

    ScratchDir folder;
    std::filesystem::path path = folder.path() / "f";
};

}  // namespace

TEST_CASE("text is the same however it was saved", "[formats]") {
    for (const std::string& bytes :
         {"é\n\n1"s, "\xEF\xBB\xBFé\r\n\r\n1"s, "é\r\r1"s, "\xFF\xFE\xE9\0\r\0\n\0\n\0\x31\0"s,
          "\xFE\xFF\0\xE9\0\n\0\n\0\x31"s}) {
        CHECK(read_text_file(Saved(bytes).path) == "é\n\n1");
    }
    CHECK_THROWS_WITH(read_text_file(Saved("a\0b"s).path), Contains("binary, not UTF-8 text"));
    CHECK_THROWS_WITH(read_text_file(Saved("PK\3\4\0"s).path), Contains("is a ZIP archive"));
    CHECK_THROWS_WITH(read_text_file(Saved("\xFF\xFE\x31").path), Contains("not valid UTF-16"));
    CHECK_THROWS_AS(read_text_file(Saved("12345").path, 4), LimitError);
    CHECK_THROWS_WITH(read_text_file(testing::source_dir()), Contains("is a folder"));
}

TEST_CASE("a net is saved in the format of its extension", "[formats]") {
    std::mt19937_64 random(3);
    const Net net = testing::random_net(random);
    const ScratchDir folder;
    for (const char* name : {"a.net", "a.JSON"}) {
        save_net(net, folder.path() / name);
        CHECK(std::get<Net>(load_source(folder.path() / name).content) == net);
    }
    CHECK_THROWS_WITH(save_net(net, folder.path() / "a.txt"), Contains(".net or .json"));
}
