// A sigmoid, exponential or reciprocal within one cycle: a polynomial on each of some equal
// segments, by Horner's rule, with each product rounded to nearest.
//
// It takes a multiplier for each degree, one after another. The table is outside, so that its
// module can list the coefficients as a ROM.
`default_nettype none

module satlin_curve #(
    // The argument is signed, and so wide that it can reach past both ends of the table.
    parameter int ARGUMENT_BITS = 4,
    // A segment holds 2^OFFSET_BITS arguments.
    parameter int OFFSET_BITS = 1,
    parameter int FIRST_SEGMENT = 0,
    parameter int SEGMENTS = 2,
    parameter int DEGREE = 1,
    // Of a coefficient and of each partial result, which are signed.
    parameter int WIDTH = 4,
    // The result and the constant term have FRACTION bits, and the other terms GUARD_BITS more.
    parameter int FRACTION = 1,
    parameter int GUARD_BITS = 1
) (
    input  wire  [   ARGUMENT_BITS-1:0] i_argument,
    output logic [$clog2(SEGMENTS)-1:0] o_segment,
    // That segment's, with the constant term lowest.
    input  wire  [(DEGREE+1)*WIDTH-1:0] i_coefficients,
    output logic [          FRACTION:0] o_value
);
    localparam int PLACE_BITS = ARGUMENT_BITS - OFFSET_BITS;
    localparam int INDEX_BITS = $clog2(SEGMENTS);
    localparam int PRODUCT_BITS = WIDTH + OFFSET_BITS + GUARD_BITS;
    localparam logic [FRACTION:0] ONE = (FRACTION + 1)'(1) << FRACTION;

    wire [PLACE_BITS-1:0] place = i_argument[ARGUMENT_BITS-1:OFFSET_BITS] - PLACE_BITS'(FIRST_SEGMENT);
    wire is_before = place[PLACE_BITS-1];
    wire is_past = place >= PLACE_BITS'(SEGMENTS);
    assign o_segment = is_before ? 0 : is_past ? INDEX_BITS'(SEGMENTS - 1) : place[INDEX_BITS-1:0];
    wire [OFFSET_BITS-1:0] offset = is_before ? 0 : is_past ? {OFFSET_BITS{1'b1}} : i_argument[OFFSET_BITS-1:0];

    logic [WIDTH-1:0] value;
    logic [PRODUCT_BITS-1:0] product;
    always @* begin
        value = i_coefficients[DEGREE*WIDTH+:WIDTH];
        for (int power = DEGREE - 1; power >= 0; power--) begin
            product = PRODUCT_BITS'($signed(value)) * $signed(PRODUCT_BITS'(offset));
            product = product + (PRODUCT_BITS'(1) << (OFFSET_BITS + (power == 0 ? GUARD_BITS : 0) - 1));
            value = i_coefficients[power*WIDTH+:WIDTH] + WIDTH'(product >> (OFFSET_BITS + (power == 0 ? GUARD_BITS : 0)));
        end
    end
    assign o_value = value[WIDTH-1] ? 0 : |value[WIDTH-2:FRACTION] ? ONE : value[FRACTION:0];
endmodule

`default_nettype wire
