#include "support/command.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"

using namespace satlin;
using namespace satlin::testing;

TEST_CASE("a bbchallenge input may give the state and the head", "[machines]") {
    const auto end = command_json({"run", "1RB1LB_1LA1RZ", "--input", "1B1"});
    CHECK(end["steps"] == 1);
    CHECK(end["tape"] == "11");
    CHECK(command_json({"run", "1RB1LB_1LA1RZ", "--input", "1b"})["steps"] == 5);
    CHECK(command({"run", "1RB1LB_1LA1RZ", "--input", "A1B1"}).status == 2);
    CHECK(command({"run", "1RB1LB_1LA1RZ", "--input", "1C1"}).status == 2);
}

TEST_CASE("a pushdown automaton with no final state accepts by empty stack", "[machines]") {
    const ScratchDir dir;
    const std::string file = dir.path() / "empties.jff";
    write_file(file, R"(<structure><type>pda</type><automaton>
        <state id="0" name="q"><initial/></state>
        <transition><from>0</from><to>0</to><read>a</read><pop/><push>A</push></transition>
        <transition><from>0</from><to>0</to><read>b</read><pop>A</pop><push/></transition>
        <transition><from>0</from><to>0</to><read>c</read><pop>Z</pop><push/></transition>
        </automaton></structure>)");
    for (const std::string word : {"c", "abc", "cab", "", "ab", "ac", "cc", "ca"}) {
        CAPTURE(word);
        const bool empties = word == "c" || word.size() == 3;
        CHECK(command_json({"run", file, "--input", word})["accepted"] == empties);
    }
}

TEST_CASE("a note makes an automaton with final states accept by empty stack", "[machines]") {
    const ScratchDir dir;
    const std::string file = dir.path() / "noted.jff";
    for (const std::string text : {"Accept by empty stack\n", "Does not accept by empty stack"}) {
        write_file(file, R"(<structure><type>pda</type><automaton>
            <state id="0" name="p"><initial/><final/></state><state id="1" name="q"/>
            <transition><from>0</from><to>1</to><read>c</read><pop>Z</pop><push/></transition>
            <note><text>)" + text +
                             "</text></note></automaton></structure>");
        const bool is_asked = text.starts_with("Accept");
        CHECK(command_json({"run", file, "--input", "c"})["accepted"] == is_asked);
        CHECK(command_json({"run", file, "--input", ""})["accepted"] == !is_asked);
    }
}

TEST_CASE("a universal net that is stopped on a rejected word has not halted", "[machines]") {
    const std::string file = source_dir() / "examples/brackets.jff";
    CHECK(command_json({"universal", file, "--input", "(()"})["status"] == "halted");
    CHECK(command_json({"universal", file, "--input", "(()", "--steps", "1"})["status"] ==
          "running");
}

TEST_CASE("guesses are searched for on lines", "[machines]") {
    const ScratchDir dir;
    const std::string file = dir.path() / "pair.stack";
    write_file(file,
               "satlin stack 1\nstacks 1\nstart skip\nhalt found\naccept found\n"
               "skip 0 -> pop skip\nskip 1 guess 0 -> pop skip\nskip 1 guess 1 -> pop second\n"
               "second 1 -> pop found\n");
    for (const char* construction : {"compact", "two-level"}) {
        for (const std::string word : {"10110", "1010"}) {
            CAPTURE(construction, word);
            const auto end = command_json(
                {"run", file, "--lines", "--input", word, "--construction", construction});
            CHECK(end["accepted"] == (word.size() == 5));
            CHECK(end["search"] == (word.size() == 5 ? "accepted" : "rejected"));
        }
    }
    CHECK(command_json({"universal", file, "--input", "10110"})["accepted"] == true);
    CHECK(command_json({"universal", file, "--input", "1010"})["accepted"] == false);
    CHECK(command_json({"run", file, "--lines", "--input", "1010", "--search-states", "3"},
                       3)["search"] == "cut-short");
}
