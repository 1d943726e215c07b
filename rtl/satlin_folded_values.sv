// One read port of a folded array's values: a copy of their RAM, and a choice among the inputs.
//
// It gives each value negated. A value may be 1, which a signed operand has no room for, but -1 fits:
// so 15 fraction bits need only a 16-bit multiplier. The weights are negated too.
`default_nettype none

module satlin_folded_values #(
    parameter int WORDS = 2,
    parameter int ADDRESS_BITS = 1,
    // A value, and above it whatever else is kept with it.
    parameter int VALUE_BITS = 2,
    parameter int WORD_BITS = 2,
    parameter int INPUTS = 0
) (
    input  wire                        i_clk,
    input  wire                        i_write,
    input  wire  [   ADDRESS_BITS-1:0] i_write_address,
    input  wire  [      WORD_BITS-1:0] i_word,
    // The last bit is spare, so that there may be no inputs.
    input  wire  [INPUTS*VALUE_BITS:0] i_inputs,
    // An address or, with the top bit set, an input. Inputs count from 1, and input 0 is zero.
    input  wire  [     ADDRESS_BITS:0] i_source,
    // Swaps each even word with the odd one after it, for reading and for writing.
    input  wire                        i_bank,
    // Both come a cycle after the source.
    output logic [      WORD_BITS-1:0] o_word,
    output logic [     VALUE_BITS-1:0] o_negated
);
    localparam int INDEX_BITS = $clog2(WORDS);
    localparam int CHOICE_BITS = INPUTS > 0 ? $clog2(INPUTS + 1) : 1;

    (* no_rw_check *) logic [WORD_BITS-1:0] words[WORDS];
    logic from_input;
    logic [VALUE_BITS-1:0] chosen_input;
    wire [(INPUTS+1)*VALUE_BITS:0] choices = {i_inputs, {VALUE_BITS{1'b0}}};
    always_ff @(posedge i_clk) begin
        if (i_write) words[i_write_address[INDEX_BITS-1:0]^INDEX_BITS'(i_bank)] <= i_word;
        o_word <= words[i_source[INDEX_BITS-1:0]^INDEX_BITS'(i_bank)];
        from_input <= i_source[ADDRESS_BITS];
        chosen_input <= 0;
        for (int i = 1; i <= INPUTS; i++) begin
            if (i_source[CHOICE_BITS-1:0] == CHOICE_BITS'(i)) chosen_input <= choices[i*VALUE_BITS+:VALUE_BITS];
        end
    end
    assign o_negated = -(from_input ? chosen_input : o_word[VALUE_BITS-1:0]);

    wire unused = &{1'b0, choices, i_source, i_write_address};
endmodule

`default_nettype wire
