#include <sstream>

#include "satlin/formats/signal_csv.hpp"
#include "satlin/formats/text_file.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"
#include "support/testing.hpp"

using namespace satlin;
using namespace std::string_literals;
using Catch::Matchers::Contains;

namespace {

struct SignalFile {
    explicit SignalFile(const std::string& bytes, const std::string& name = "f.csv")
        : path(folder.path() / name) {
        write_file(path, bytes);
    }

    ScratchDir folder;
    std::filesystem::path path;
};

/// Each row's values, after a | if it starts a sequence.
std::string rows_of(const std::string& bytes, const std::vector<std::string>& names = {"a", "b"},
                    const std::string& name = "f.csv", Columns columns = Columns::by_name) {
    const SignalFile file(bytes, name);
    SignalReader reader(file.path, names, columns);
    std::string text;
    for (SignalRow row; reader.next(row);) {
        if (row.starts_sequence) text += '|';
        for (const Rational& value : row.values) text += value.get_str() + ' ';
    }
    return text;
}

template <typename Item>
std::string bytes_of(const std::vector<Item>& items) {
    return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)};
}

std::string npy_file(const std::string& type, const std::string& shape, const std::string& data,
                     const std::string& is_fortran = "False") {
    const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}",
                                           type, is_fortran, shape);
    return "\x93NUMPY\1\0v\0"s + fmt::format("{:117}\n", header) + data;
}

std::string pcm_file(std::uint32_t channels, const std::vector<std::int16_t>& samples) {
    const auto size = static_cast<std::uint32_t>(2 * samples.size());
    return "RIFF" + bytes_of<std::uint32_t>({36 + size}) + "WAVEfmt " +
           bytes_of<std::uint32_t>(
               {16, 1 | channels << 16, 8000, 16000 * channels, 2 * channels | 16 << 16}) +
           "data" + bytes_of<std::uint32_t>({size}) + bytes_of(samples);
}

/// A sequence of one column for each list of eighths.
std::string written_signal(const std::string& name,
                           const std::vector<std::vector<int>>& sequences) {
    const SignalFile file("", name);
    OutputFile output(file.path);
    SignalWriter writer(output.stream(), {"y"}, {name, sequences.size() > 1, false, false, 8000});
    for (const std::vector<int>& sequence : sequences) {
        if (sequences.size() > 1) writer.start_sequence(fmt::format("={}", sequence[0]));
        for (const int value : sequence) writer.write_rows(std::vector<ShortDyadic>{{value, 3}});
    }
    writer.finish();
    output.commit();
    return read_bytes(file.path);
}

}  // namespace

TEST_CASE("a signal is the same however it was saved", "[formats]") {
    const auto* csv =
        GENERATE("a,b\n0.5,1\n0.1,0\n", "\xEF\xBB\xBF\"B\", A \r\n1,\"0.5\"\r\n0, 1e-1",
                 "Run 7, a test\n\na;b;\n0,5;1;\n;;\n0,1;0;\n\n", "a\tb\r0,5\t1\r\t\r0,1\t0\r",
                 "sep=,\n,a,note,b\n0,1/2,\"x,\ny\",1\n1,.1,,0\n", "0.5,1\n0.1,0\n",
                 "Run 7\n0,5;1\n0,1;0", "# a b\n5.0e-01 1\n1.0e-01   0\n", "# a,b\n0.5,1\n0.1,0\n",
                 "0.00,0.5,1\n0.25,0.1,0\n", "0.5, 1\r\r\n0.1, 0\r\r\n",
                 "Time (s),b,a\n0,1,0.5\n1,0,0.1\n", "12:00:01\t0.5\t1\n12:00:02\t0.1\t0\n");
    CHECK(rows_of(csv) == "|1/2 1 1/10 0 ");
}

TEST_CASE("columns are matched to inputs, and sequences are marked", "[formats]") {
    CHECK(rows_of("Sequence,a\nx,1\nx,0\ny,1\nx,1\n", {"a"}) == "|1 0 |1 |1 ");
    CHECK(rows_of("a,A\n1,0\n", {"A", "a"}) == "|0 1 ");
    CHECK(rows_of("sequence\n0,5\n1\n", {"sequence"}) == "|1/2 1 ");
    const SignalFile file("a,volts\n\n1,0\n");
    SignalReader reader(file.path, {"a"});
    SignalRow row;
    REQUIRE(reader.next(row));
    CHECK(reader.position().line == 3);
    CHECK_FALSE(reader.has_sequences());
    CHECK_THAT(reader.notes().at(0), Contains("'volts' is not an input"));
}

TEST_CASE("a mistake in a signal gets its line and cause", "[formats]") {
    const auto [csv, message] = GENERATE(table<std::string, const char*>({
        {"", "f.csv: the file has no header"},
        {"title\na,c\n1,1\n", "f.csv:2: the header has no column for the input 'b'"},
        {"a,b\r\n1,1\r\n\"\"\r\n1,1\r\n", "f.csv:3: 'a' has no value"},
        {"#DIV/0!,1\n1,1\n", "f.csv:1: '#DIV/0!' is not a number"},
        {"NaN,NaN\n1,1\n", "f.csv:1: 'NaN' is not a number"},
        {",1\n1,1\n", "f.csv:1: 'a' has no value"},
        {"oops,1\n1,1\n", "f.csv:1: the line is neither a header nor a row"},
        {"1,1,1,1\n", "f.csv:1: there is no header, and the 4 columns"},
        {"0,1,1\n1,1,1\n3,1,1\n", "f.csv:3: the first column does not rise evenly"},
        {"RIFF\0\0"s, "f.csv: the file is a WAV sound, not CSV"},
        {"a,b,b\n", "f.csv:1: two columns are named 'b'"},
        {"a,b\n1,1\n1\n", "f.csv:3: 'b' has no value"},
        {"a,b\n0,5,0,5\n", "f.csv:2: the row has 4 fields"},
        {"a,b\n\n1,NaN\n", "f.csv:3: 'NaN' is not a number"},
        {"a;b\n0,5;1.234\n", "f.csv:2: '1.234' has '.'"},
        {"a\tb\n1,234\t1\n", "f.csv:2: the comma in '1,234' may mark thousands"},
        {"a,b\n1,\"1\n1,1\n", "f.csv:2: a quote is never closed"},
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

TEST_CASE("columns of other names are taken in order, and never in silence", "[formats]") {
    const auto in_order = [](const std::string& csv, const std::vector<std::string>& names) {
        return rows_of(csv, names, "f.csv", Columns::by_name_or_order);
    };
    CHECK(in_order("u_1,U[0]\n1,0\n", {"u0", "u1"}) == "|0 1 ");
    CHECK(in_order("A title\ntime,volts\n0,1\n", {"x"}) == "|1 ");
    CHECK(in_order(",0,1\n0,0.5,1\n", {"a", "b"}) == "|1/2 1 ");
    CHECK(in_order("sequence,p\nfirst,1\nsecond,0\n", {"x"}) == "|1 |0 ");
    CHECK(in_order("volts,\n\xE2\x88\x92"
                   "1,\n",
                   {"x"}) == "|-1 ");
    CHECK_THROWS_WITH(in_order("volts\nabout 0.5\n1\n", {"x"}),
                      Contains("f.csv:2: the line is neither"));
    CHECK_THROWS_WITH(in_order("p1,p0\n1,0\n", {"u0", "u1"}), Contains("are out of order"));
    CHECK_THROWS_WITH(in_order("time,p\n1,0\n", {"u0", "u1"}), Contains("no column for"));
    CHECK_THROWS_WITH(in_order("0,5\n1,5\n", {"x"}), Contains("may mark decimals, or follow"));
    for (const char* csv : {"p,q\n1,0\n", "1,0\n"}) {
        const SignalFile file(csv);
        CHECK_THAT(SignalReader(file.path, {"a", "b"}, Columns::by_name_or_order).notes().at(0),
                   Contains("as 'a', 'b'"));
    }
}

TEST_CASE("a long signal keeps its rows and its lines", "[formats]") {
    std::string csv = "a,b\r\n";
    std::string expected = "|";
    for (int i = 0; i < 9000; ++i) {
        csv += fmt::format("{},\"{}\"\r\n", i, -i);
        expected += fmt::format("{} {} ", i, -i);
    }
    CHECK(rows_of(csv) == expected);
    CHECK_THROWS_WITH(rows_of(csv + "1,x"), Contains("f.csv:9002: 'x'"));
}

TEST_CASE("a NumPy array is a signal, of any real type and either order", "[formats]") {
    const std::string floats = bytes_of<float>({0.5, 1, -2, 0});
    const auto rows = [](const std::string& bytes) { return rows_of(bytes, {"a", "b"}, "f.NPY"); };
    CHECK(rows(npy_file("<f4", "(2, 2)", floats)) == "|1/2 1 -2 0 ");
    CHECK(rows(npy_file("<f4", "(2, 2)", floats, "True")) == "|1/2 -2 1 0 ");
    CHECK(rows(npy_file("<f4", "(2, 1, 2)", floats)) == "|1/2 1 |-2 0 ");
    CHECK(rows(npy_file(">i2", "(1, 2)", "\xFF\xFE\1\0"s)) == "|-2 256 ");
    CHECK(rows(npy_file("|u1", "(1, 2)", "\xFF\1")) == "|255 1 ");
    CHECK_THROWS_WITH(rows(npy_file("<f4", "(4,)", floats)), Contains("must be (rows, 2)"));
    CHECK_THROWS_WITH(rows(npy_file("<f4", "(3, 2)", floats)), Contains("cut short"));
    CHECK_THROWS_WITH(rows(npy_file("<f4", "(1, 2)", floats)), Contains("more than one array"));
    CHECK_THROWS_WITH(rows(npy_file("<c8", "(1, 2)", floats)), Contains("type is '<c8'"));
    CHECK_THROWS_WITH(rows(npy_file("<f4", "(1, 2)", bytes_of<float>({0, NAN}))),
                      Contains("f.NPY:1: 'nan' is not a number"));
    CHECK_THROWS_WITH(rows("a,b\n1,1\n"), Contains("is text, not a NumPy array"));
}

TEST_CASE("a sound's channels are inputs, or sequences of the one input", "[formats]") {
    const std::string stereo = pcm_file(2, {-32768, 16384, 1, 0});
    CHECK(rows_of(stereo, {"a", "b"}, "f.wav") == "|-1 1/2 1/32768 0 ");
    CHECK(rows_of(stereo, {"x"}, "f.wav") == "|-1 1/32768 |1/2 0 ");
    CHECK_THROWS_WITH(rows_of(stereo, {"a", "b", "c"}, "f.wav"), Contains("each of 3 inputs"));
    CHECK_THROWS_WITH(rows_of("x\n1\n", {"x"}, "f.wav"), Contains("is text, not a WAV sound"));
    const std::string cut = pcm_file(1, std::vector<std::int16_t>(100)).substr(0, 100);
    CHECK_THROWS_WITH(rows_of(cut, {"x"}, "f.wav"), Contains("cut short"));
}

TEST_CASE("a signal is written in the format of its suffix, with its sequences", "[formats]") {
    CHECK(written_signal("f.csv", {{4}, {-1, 16}}) == "sequence,y\n'=4,0.5\n'=-1,-0.125\n'=-1,2\n");
    CHECK(written_signal("f.npy", {{4, 16}}) == npy_file("<f8", "(2,)", bytes_of<double>({.5, 2})));
    for (const char* name : {"f.npy", "f.wav"}) {
        CHECK(rows_of(written_signal(name, {{4, 0}, {-1, 16}}), {"y"}, name) == "|1/2 0 |-1/8 2 ");
        CHECK_THROWS_WITH(written_signal(name, {{4}, {-1, 16}}), Contains("have 1 and 2 rows"));
    }
    const SignalFile sound(written_signal("f.wav", {{1}}), "f.wav");
    CHECK(SignalReader(sound.path, {"y"}).sample_rate() == 8000);
    CHECK_THROWS_WITH(written_signal("f.flac", {{1}}), Contains("not as .flac"));
}
