// A folded array's curves, by Horner's rule on one multiplier. The bits are satlin_curve's.
//
// An argument goes round a loop once for each coefficient, and others may follow it in. A lap takes
// two clocks, or three in pieces. The result comes two clocks and DEGREE + 1 laps after the total.
// The program sees to it that no argument enters just as another begins a lap.
`default_nettype none

module satlin_folded_curves #(
    parameter int CURVES = 1,
    parameter int CURVE_BITS = 1,
    // Words of 32 bits for each curve, highest first: where its segments begin in the table, how many
    // they are, the first one's number, and the bits of its argument, offset, guard and result.
    parameter logic [CURVES*224:0] SHAPES = {1'b0, 32'd0, 32'd2, 32'd0, 32'd1, 32'd1, 32'd1, 32'd1},
    parameter int TOTAL_BITS = 3,
    parameter int POINT = 1,
    parameter int VALUE_BITS = 2,
    parameter int FRACTION = 1,
    // The greatest of any curve. A table of lower degree begins with zeros.
    parameter int DEGREE = 1,
    parameter int OFFSET_BITS = 1,
    parameter int SEGMENT_BITS = 1,
    // Of a coefficient, and of a partial result that is to be multiplied. Both are signed.
    parameter int WIDTH = 4,
    parameter int PARTIAL_BITS = 2,
    parameter int PIECE_BITS = 0,
    parameter int TAG_BITS = 1
) (
    input  wire                                      i_clk,
    input  wire                                      i_rst,
    // Counts from 1. The tag comes out with the result.
    input  wire  [                   CURVE_BITS-1:0] i_curve,
    input  wire  [                   TOTAL_BITS-1:0] i_total,
    input  wire  [                     TAG_BITS-1:0] i_tag,
    // The lap and the segment. The coefficient comes a cycle later. The last lap's has guard bits like
    // the others, and half of the result's last place added.
    output logic [$clog2(DEGREE+1)+SEGMENT_BITS-1:0] o_address,
    input  wire  [                        WIDTH-1:0] i_coefficient,
    output logic                                     o_done,
    output logic [                   VALUE_BITS-1:0] o_value,
    output logic [                     TAG_BITS-1:0] o_tag
);
    localparam int LAP_BITS = $clog2(DEGREE + 1);
    localparam int ENTRY_BITS = SEGMENT_BITS + OFFSET_BITS;
    localparam int LATENESS = PIECE_BITS > 0 ? 1 : 0;

    // Each of these has a curve that is 0 if nothing is there.
    logic [CURVE_BITS-1:0] entering, starting, finished;
    wire [CURVE_BITS-1:0] ending;
    logic [TAG_BITS-1:0] entering_tag;
    logic [WIDTH-1:0] result;

    wire [CURVES*ENTRY_BITS-1:0] entries;
    wire [CURVES*VALUE_BITS-1:0] values;
    genvar k;
    generate for (k = 0; k < CURVES; k++) begin : g_curve
        localparam int BASE = SHAPES[k*224+192+:32], SEGMENTS = SHAPES[k*224+160+:32];
        localparam int FIRST = SHAPES[k*224+128+:32], ARGUMENT = SHAPES[k*224+96+:32];
        localparam int OFFSET = SHAPES[k*224+64+:32], GUARD = SHAPES[k*224+32+:32], KEPT = SHAPES[k*224+:32];
        localparam int CUT = POINT - ARGUMENT + OFFSET;
        localparam int PLACE_BITS = (TOTAL_BITS - CUT > SEGMENT_BITS ? TOTAL_BITS - CUT : SEGMENT_BITS) + 2;

        logic [PLACE_BITS-1:0] place;
        logic [OFFSET-1:0] raw_offset;
        always_ff @(posedge i_clk) begin
            place <= PLACE_BITS'($signed(i_total[TOTAL_BITS-1:CUT])) - PLACE_BITS'(FIRST);
            raw_offset <= i_total[CUT-1-:OFFSET];
        end
        wire is_before = place[PLACE_BITS-1];
        wire is_past = place >= PLACE_BITS'(SEGMENTS);
        wire [SEGMENT_BITS-1:0] inside_table = place[SEGMENT_BITS-1:0] + SEGMENT_BITS'(BASE);
        wire [OFFSET-1:0] offset = is_before ? 0 : is_past ? {OFFSET{1'b1}} : raw_offset;
        assign entries[k*ENTRY_BITS+:ENTRY_BITS] = {
            is_before ? SEGMENT_BITS'(BASE) : is_past ? SEGMENT_BITS'(BASE + SEGMENTS - 1) : inside_table,
            OFFSET_BITS'(offset) << (OFFSET_BITS - OFFSET)};
        assign values[k*VALUE_BITS+:VALUE_BITS] = result[WIDTH-1] ? 0
            : |result[WIDTH-2:GUARD+KEPT] ? VALUE_BITS'(1) << FRACTION
            : VALUE_BITS'(result[GUARD+:KEPT]) << (FRACTION - KEPT);
    end endgenerate

    logic [ENTRY_BITS-1:0] entry;
    always @* begin
        entry = entries[ENTRY_BITS-1:0];
        o_value = values[VALUE_BITS-1:0];
        for (int c = 1; c < CURVES; c++) begin
            if (entering == CURVE_BITS'(c + 1)) entry = entries[c*ENTRY_BITS+:ENTRY_BITS];
            if (finished == CURVE_BITS'(c + 1)) o_value = values[c*VALUE_BITS+:VALUE_BITS];
        end
    end

    // At the start of a lap, and at its end.
    logic [LAP_BITS-1:0] lap;
    logic [SEGMENT_BITS-1:0] segment;
    logic [OFFSET_BITS-1:0] offset;
    logic [TAG_BITS-1:0] tag;
    logic [PARTIAL_BITS-1:0] partial;
    wire [LAP_BITS-1:0] ended_lap;
    wire [ENTRY_BITS-1:0] ended_entry;
    wire [TAG_BITS-1:0] ended_tag;
    wire [PARTIAL_BITS+OFFSET_BITS:0] product;
    satlin_multiplier #(
        .LEFT_BITS(PARTIAL_BITS), .RIGHT_BITS(OFFSET_BITS + 1), .RIGHT_IS_POSITIVE(1), .PIECE_BITS(PIECE_BITS)
    ) u_multiplier (
        .i_clk, .i_left(partial), .i_right({1'b0, offset}), .o_product(product)
    );
    satlin_delay #(.WIDTH(LAP_BITS + SEGMENT_BITS), .CLOCKS(LATENESS)) u_address (
        .i_clk, .i_clear(1'b0), .i_data({lap, segment}), .o_data(o_address)
    );
    satlin_delay #(.WIDTH(LAP_BITS + ENTRY_BITS + TAG_BITS), .CLOCKS(1 + LATENESS)) u_data (
        .i_clk, .i_clear(1'b0), .i_data({lap, segment, offset, tag}), .o_data({ended_lap, ended_entry, ended_tag})
    );
    satlin_delay #(.WIDTH(CURVE_BITS), .CLOCKS(1 + LATENESS)) u_curve (
        .i_clk, .i_clear(i_rst), .i_data(starting), .o_data(ending)
    );

    wire is_last = ended_lap == LAP_BITS'(DEGREE);
    wire goes_on = ending != 0 && !is_last;
    // The bit just below the product's point is carried in, which rounds it to nearest.
    wire [WIDTH:0] twice = {i_coefficient, !is_last} + (WIDTH + 1)'($signed(product[PARTIAL_BITS+OFFSET_BITS:OFFSET_BITS-1]));
    always_ff @(posedge i_clk) begin
        entering <= i_rst ? 0 : i_curve;
        entering_tag <= i_tag;
        starting <= i_rst ? 0 : goes_on ? ending : entering;
        {segment, offset, tag} <= goes_on ? {ended_entry, ended_tag} : {entry, entering_tag};
        lap <= goes_on ? ended_lap + 1'b1 : 0;
        partial <= goes_on ? twice[PARTIAL_BITS:1] : 0;
        finished <= i_rst || goes_on ? 0 : ending;
        result <= twice[WIDTH:1];
        o_tag <= ended_tag;
    end
    assign o_done = finished != 0;

    wire unused = &{1'b0, i_total, product, twice, result};
endmodule

`default_nettype wire
