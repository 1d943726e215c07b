#include <sstream>

#include "satlin/formats/signal_csv.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/formats/text_file.hpp"
#include "support/files.hpp"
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

/// Each row's values, after a | if it starts a sequence.
std::string rows_of(const std::string& csv, const std::vector<std::string>& names = {"a", "b"}) {
    const Saved file(csv);
    SignalReader reader(file.path, names);
    std::string text;
    for (SignalRow row; reader.next(row);) {
        if (row.starts_sequence) text += '|';
        for (const Rational& value : row.values) text += value.get_str() + ' ';
    }
    return text;
}

}  // namespace

TEST_CASE("text is the same however it was saved", "[formats]") {
    for (const std::string& bytes :
         {"é\n\n1"s, "\xEF\xBB\xBFé\r\n\r\n1"s, "é\r\r1"s, "\xFF\xFE\xE9\0\r\0\n\0\n\0\x31\0"s,
          "\xFE\xFF\0\xE9\0\n\0\n\0\x31"s}) {
        CHECK(read_text_file(Saved(bytes).path) == "é\n\n1");
    }
    CHECK_THROWS_WITH(read_text_file(Saved("a\0b"s).path), Contains("not UTF-8 text"));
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

TEST_CASE("a signal is the same however it was saved", "[formats]") {
    const auto* csv =
        GENERATE("a,b\n0.5,1\n0.1,0\n", "\xEF\xBB\xBF\"B\", A \r\n1,\"0.5\"\r\n0, 1e-1",
                 "Run 7, a test\n\na;b;\n0,5;1;\n;;\n0,1;0;\n\n", "a\tb\r0,5\t1\r\t\r0,1\t0\r",
                 "sep=,\n,a,note,b\n0,1/2,\"x,\ny\",1\n1,.1,,0\n");
    CHECK(rows_of(csv) == "|1/2 1 1/10 0 ");
}

TEST_CASE("columns are matched to inputs, and sequences are marked", "[formats]") {
    CHECK(rows_of("Sequence,a\nx,1\nx,0\ny,1\nx,1\n", {"a"}) == "|1 0 |1 |1 ");
    CHECK(rows_of("a,A\n1,0\n", {"A", "a"}) == "|0 1 ");
    CHECK(rows_of("sequence\n0,5\n1\n", {"sequence"}) == "|1/2 1 ");
    const Saved file("a,time\n\n1,0\n");
    SignalReader reader(file.path, {"a"});
    SignalRow row;
    REQUIRE(reader.next(row));
    CHECK(reader.position().line == 3);
    CHECK_FALSE(reader.has_sequences());
    CHECK_THAT(reader.notes().at(0), Contains("'time' is not an input"));
}

TEST_CASE("a mistake in a signal gets its line and cause", "[formats]") {
    const auto [csv, message] = GENERATE(table<std::string, const char*>({
        {"", "f: the file has no header"},
        {"title\na,c\n1,1\n", "f:2: the header has no column for the input 'b'"},
        {"a,b,b\n", "f:1: two columns are named 'b'"},
        {"a,b\n1,1\n1\n", "f:3: 'b' has no value"},
        {"a,b\n0,5,0,5\n", "f:2: the row has 4 fields"},
        {"a,b\n\n1,NaN\n", "f:3: 'NaN' is not a number"},
        {"a;b\n0,5;1.234\n", "f:2: '1.234' has '.'"},
        {"a\tb\n1,234\t1\n", "f:2: the comma in '1,234' may mark thousands"},
        {"a,b\n1,\"1\n1,1\n", "f:2: a quote is never closed"},
        {"\xFF\xFE\x61\0,\0b\0"s, "UTF-16"},
    }));
    CHECK_THROWS_WITH(rows_of(csv), Contains(message));
}

TEST_CASE("a written signal has plain decimals, and names that stay text", "[formats]") {
    std::ostringstream stream;
    SignalWriter writer(stream, {"top", "a,\"b\"", "=1+1"});
    writer.write(std::vector<Rational>{1, ratio(-1, 1024), ratio(1, 3)});
    CHECK(stream.str() == "top,\"a,\"\"b\"\"\",'=1+1\n1,-0.0009765625,0.33333333333333333\n");
}
