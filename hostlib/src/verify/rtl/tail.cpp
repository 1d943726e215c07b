#include "verify/rtl/tail.hpp"

#include <fmt/format.h>

#include "backend/verilog/verilog.hpp"
#include "support/files.hpp"
#include "verify/rtl/expressions.hpp"

namespace satlin::checking {
namespace {

constexpr std::string_view watcher = R"(
module satlin_miter(input clock, reset, take, keep, spill, fill, peek, input [31:0] index,
                    input [{address_bits}-1:0] address, input [{width}-1:0] digit, output wrong);
  localparam WIDTH = {width}, CAPACITY = {capacity}, LOADED = {loaded}, PAIRED = WIDTH == 1;
  wire loading, no_room, empty, full;
  wire [31:0] depth, peeked_depth;
  wire [WIDTH-1:0] top, peeked;
  wire [(WIDTH << PAIRED)-1:0] word;
  {loader_wire}
  wire [31:0] watched = address;
  reg started = 0;
  wire resets = reset || !started;
  satlin_proved_tail tail(.i_clk(clock), .i_rst(resets), .o_loading(loading), .i_take(take), .i_keep(keep),
    .i_spill(spill), .i_digit(digit), .i_fill(fill), .o_no_room(no_room), .o_top(top), .i_peek(peek),
    .i_peek_index(index), .o_peek_depth(peeked_depth), .o_peek_digit(peeked), .depth(depth), .empty(empty),
    .full(full), .\u_ram.words.first_word (watched >> PAIRED), .\u_ram.words.kept (word){loader_pin});

  // A plain stack, of which only the depth and the digit at `watched` are kept.
  reg [31:0] right_depth, last_index, last_watched;
  reg [$clog2(LOADED + 2)-1:0] to_load;
  reg [WIDTH-1:0] right_digit;
  reg [1:0] peeks;
  reg misused, moved_watch = 0, pushed;
  wire [LOADED*WIDTH:0] init = {init};
  wire loads = to_load != 0 && to_load != LOADED + 1;
  wire pushes = loads || take && spill && (depth != 0 || digit != 0);
  wire pops = take && fill && depth != 0;
  always @(posedge clock) begin
    started <= 1;
    last_watched <= watched;
    moved_watch <= moved_watch || started && watched != last_watched;
    to_load <= resets ? (LOADED == 0 ? 0 : LOADED + 1) : to_load - (to_load != 0);
    right_depth <= resets || take && !keep ? 0 : depth + pushes - pops;
    pushed <= pushes;
    if (pushes && depth == watched) right_digit <= loads ? init >> (address * WIDTH) : digit;
    last_index <= index;
    peeks <= resets || !peek || to_load != 0 ? 0 : peeks == 0 || index != last_index ? 1 : 2;
    misused <= !resets && (misused || pushes && depth >= {deepest} || take && (to_load != 0 || peek
        || spill && depth == CAPACITY || spill && fill || !keep && (spill || fill)));
  end

  wire is_held = watched < depth;
  wire is_top = watched + 1 == depth;
  wire is_peeked = peeks == 2 && peek && index == last_index;
  wire is_stack = loading == (to_load != 0) && depth == right_depth && no_room == (spill && depth == CAPACITY)
      && (depth != 0 || top == 0) && (!is_top || top == right_digit)
      && (!is_peeked || peeked_depth == depth && (!is_held || index != watched || peeked == right_digit));
  // These make it inductive.
  wire [WIDTH-1:0] stored = word >> (PAIRED && watched[0]);
  wire is_in_order = depth <= CAPACITY && empty == (depth == 0) && full == (depth == CAPACITY)
      && (!is_held || is_top || pushed && watched + 2 == depth || stored == right_digit)
      && to_load <= LOADED + (LOADED != 0) && (to_load == 0 || depth == (loads ? LOADED - to_load : 0)){loader_rule};
  assign wrong = started && !misused && !moved_watch && watched == last_watched && !(is_stack && is_in_order);
endmodule
)";

/// The base case, and the step.
constexpr std::string_view by_induction = "bmc3 -F 6; ind -F 5";
/// Only with `-a` does every version of ABC sum up a constant output as proved.
constexpr std::string_view by_reachability = "scorr; dc2; pdr -a";

}  // namespace

Verdict prove_tail(const Provers& provers, const std::string& job, const std::string& instance,
                   const Tail& tail, std::optional<std::uint64_t> depth) {
    const Bits width = stored_bits(tail);
    const std::size_t loaded = tail.init.size();
    Integer init;
    for (const std::uint32_t digit : tail.init)
        init = (init << width) + (digit >> unstored_bits(tail));
    const std::string index = "g_loader.u_loader.index";
    std::vector<std::string> inner{"depth", "empty", "full", "u_ram.words.kept"};
    if (loaded > 0) inner.push_back(index);
    const auto if_loaded = [&](const std::string& text) { return loaded > 0 ? text : ""; };
    using fmt::arg;
    write_file(
        provers.file(job + ".v"),
        fmt::format(watcher, arg("width", width), arg("capacity", tail.capacity),
                    arg("loaded", loaded),
                    arg("address_bits", bit_length(depth.value_or(tail.capacity))),
                    arg("deepest", depth.value_or(tail.capacity)),
                    arg("init", literal(init, width * static_cast<Bits>(loaded) + 1)),
                    arg("loader_wire",
                        if_loaded("wire [(LOADED > 1 ? $clog2(LOADED) : 1)-1:0] next_loaded;")),
                    arg("loader_pin", if_loaded(", .\\" + index + " (next_loaded)")),
                    arg("loader_rule",
                        if_loaded(" && (to_load < 2 || next_loaded == LOADED + 1 - to_load)"))));
    provers.yosys(job,
                  fmt::format(R"(read_rtlil design.il
select -assert-count 1 c:{0}
setattr -mod -set top 1 c:{0} %M
hierarchy
flatten
rename -top satlin_proved_tail
{1}{2}write_aiger -zinit {3}.aig
)",
                              instance, Provers::wrap(job, 1, inner, {"u_ram.words.first_word"}),
                              Provers::to_gates(), job));
    return provers.solve(job, depth ? by_reachability : by_induction);
}

}  // namespace satlin::checking
