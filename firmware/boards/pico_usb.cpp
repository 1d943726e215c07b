// The computer's requests are answered in the interrupt, since some cannot wait for a long tick.

#include "boards/pico_usb.hpp"

#include "boards/chip.hpp"

namespace satlin::firmware::usb {

volatile bool is_listening = false;

namespace {

namespace controller {
constexpr uintptr_t base = 0x5011'0000, address = base, control = base + 0x40, engine = base + 0x4C,
                    status = base + 0x50, finished = base + 0x58, arm_stall = base + 0x68,
                    muxing = base + 0x74, power = base + 0x78, interrupts = base + 0x90;
constexpr uint32_t interrupt = 5, on_buffer = 1 << 4, on_bus_reset = 1 << 12, on_setup = 1 << 16;
constexpr uint32_t setup_came = 1 << 17, bus_was_reset = 1 << 19;
constexpr uint32_t to_connector = 1 | 1 << 3, assume_power = 3 << 2, pull_up = 1 << 16,
                   report_control_buffers = 1 << 29;
}  // namespace controller

/// The memory that the controller shares. It begins with the last setup packet.
constexpr uintptr_t shared = 0x5010'0000;
constexpr uint32_t packet_bytes = 64;
/// Erratum RP2040-E15: on a Raspberry Pi 4, sending over 50 bytes at once can hang the controller.
/// Nor may a packet be full, since the computer would then wait for more.
constexpr uint32_t most_sent = 48;

/// One direction of an endpoint.
struct Pipe {
    static constexpr uint32_t length_bits = 0x3FF, available = 1 << 10, stalled = 1 << 11,
                              odd = 1 << 13, full = 1 << 15;
    static constexpr uint32_t bulk = 2, polled = 3;

    /// Twice the endpoint's number, and one more if it is from the computer.
    uintptr_t index;
    uintptr_t buffer;
    /// Packets are DATA0 and DATA1 in turn.
    uint32_t toggle = 0;

    uint32_t bit() const { return 1 << index; }
    volatile uint32_t& control() const { return reg(shared + 0x80 + 4 * index); }
    volatile uint8_t& operator[](uint32_t place) const {
        return reinterpret_cast<volatile uint8_t*>(&reg(shared + buffer))[place];
    }

    void open(uint32_t type) {
        constexpr uint32_t enabled = 1U << 31, reports_buffers = 1 << 29;
        control() = 0;
        toggle = 0;
        reg(shared + 4 * index) = enabled | reports_buffers | type << 26 | buffer;
    }

    /// Gives the controller a packet to send, or room for one.
    void offer(uint32_t length) {
        const uint32_t word = length | toggle | (index % 2 == 0 ? full : 0);
        toggle ^= odd;
        // The controller's clock is slower, and it must see the rest before it sees `available`.
        for (int i = 0; i < 6; ++i) control() = word;
        control() = word | available;
    }

    /// Goes back to DATA0, with any packet that is on offer.
    void restart() {
        toggle = 0;
        if ((control() & available) != 0) offer(control() & length_bits);
    }
};

Pipe control_in{0, 0x100}, control_out{1, 0x100};
Pipe notices{2, 0x180}, data_in{4, 0x1C0}, data_out{5, 0x200};

// clang-format off
/// USB 2.0, a communications device, with Raspberry Pi's ids for an RP2040's serial port.
/// Windows picks its own driver by the subclass, ACM.
constexpr uint8_t device_descriptor[] = {
    18, 1, 0x00, 0x02, 2, 2, 0, packet_bytes, 0x8A, 0x2E, 0x0A, 0x00, 0x00, 0x01, 0, 0, 0, 1};
constexpr uint8_t configuration_descriptor[] = {
    9, 2, 67, 0, 2, 1, 0, 0x80, 50,     // Two interfaces, and 100 mA from the bus
    9, 4, 0, 0, 1, 2, 2, 0, 0,          // The first controls the line, and is no modem
    5, 0x24, 0, 0x10, 0x01,             // CDC 1.10
    5, 0x24, 1, 0, 1,                   // It manages no calls
    4, 0x24, 2, 2,                      // It takes the line's coding and state
    5, 0x24, 6, 0, 1,                   // It goes with the second
    7, 5, 0x81, Pipe::polled, 8, 0, 255,
    9, 4, 1, 0, 2, 10, 0, 0, 0,         // The second carries the bytes
    7, 5, 0x02, Pipe::bulk, packet_bytes, 0, 0,
    7, 5, 0x82, Pipe::bulk, packet_bytes, 0, 0};
// clang-format on
static_assert(sizeof configuration_descriptor == configuration_descriptor[2]);
/// 115,200 baud and 8 bits, though USB has no use for either.
constexpr uint8_t line_coding[] = {0x00, 0xC2, 0x01, 0x00, 0, 0, 8};
constexpr uint8_t no_status[] = {0, 0};

/// A request's number, above its type's bits for a class.
enum Request : uint16_t {
    get_status = 0x0000,
    clear_feature = 0x0100,
    set_address = 0x0500,
    get_descriptor = 0x0600,
    get_configuration = 0x0800,
    set_configuration = 0x0900,
    get_interface = 0x0A00,
    set_line_coding = 0x2020,
    get_line_coding = 0x2120,
    set_line_state = 0x2220
};

uint32_t request = 0, request_value = 0;
/// What is still to be sent of the answer. Null if the request has none.
const uint8_t* answer = nullptr;
uint32_t answer_bytes = 0;
uint8_t configuration = 0;

bool has_packet = false, is_sending = false;
uint32_t taken = 0, gathered = 0;

void send_answer() {
    const uint32_t length = answer_bytes < packet_bytes ? answer_bytes : packet_bytes;
    for (uint32_t i = 0; i < length; ++i) control_in[i] = *answer++;
    answer_bytes -= length;
    control_in.offer(length);
}

void answer_with(const uint8_t* bytes, uint32_t count) {
    const uint32_t wanted = reg(shared + 4) >> 16;
    answer = bytes;
    answer_bytes = count < wanted ? count : wanted;
    send_answer();
}

void configure(uint8_t number) {
    configuration = number;
    has_packet = is_sending = false;
    is_listening = false;
    gathered = 0;
    notices.open(Pipe::polled);
    data_in.open(Pipe::bulk);
    data_out.open(Pipe::bulk);
    if (number != 0) data_out.offer(packet_bytes);
}

/// A driver may clear an endpoint that never halted, and then expects DATA0 of it.
void clear_halt(uint8_t endpoint) {
    if (endpoint == 0x82) data_in.restart();
    if (endpoint == 0x02) data_out.restart();
}

void take_request() {
    request = reg(shared) & 0xFF60;
    request_value = reg(shared) >> 16;
    answer = nullptr;
    answer_bytes = 0;
    control_in.control() = 0;
    control_out.control() = 0;
    control_in.toggle = control_out.toggle = Pipe::odd;
    switch (request) {
        case get_status:
            return answer_with(no_status, sizeof no_status);
        case get_configuration:
            return answer_with(&configuration, 1);
        case get_interface:
            return answer_with(no_status, 1);
        case clear_feature:
            clear_halt(reg(shared + 4));
            return control_in.offer(0);
        case get_line_coding:
            return answer_with(line_coding, sizeof line_coding);
        case set_line_coding:
            return control_out.offer(packet_bytes);
        case set_configuration:
            configure(request_value);
            return control_in.offer(0);
        case set_line_state:
            is_listening = (request_value & 1) != 0;
            return control_in.offer(0);
        case set_address:
            return control_in.offer(0);
        case get_descriptor:
            if (request_value == 0x100)
                return answer_with(device_descriptor, sizeof device_descriptor);
            if (request_value == 0x200)
                return answer_with(configuration_descriptor, sizeof configuration_descriptor);
            [[fallthrough]];
        default:
            reg(controller::arm_stall) = control_in.bit() | control_out.bit();
            control_in.control() = Pipe::stalled;
            control_out.control() = Pipe::stalled;
    }
}

/// A request ends with an empty packet, which goes the other way from its data.
void follow_buffers(uint32_t finished) {
    if ((finished & control_in.bit()) != 0) {
        if (answer_bytes != 0) {
            send_answer();
        } else if (answer != nullptr) {
            control_out.offer(0);
        } else if (request == set_address) {
            reg(controller::address) = request_value;
        }
    }
    if ((finished & control_out.bit()) != 0 && request == set_line_coding) control_in.offer(0);
    if ((finished & data_in.bit()) != 0) is_sending = false;
    if ((finished & data_out.bit()) != 0) {
        has_packet = true;
        taken = 0;
    }
}

void flush() {
    if (gathered == 0) return;
    is_sending = true;
    data_in.offer(gathered);
    gathered = 0;
}

}  // namespace

void start() {
    for (uintptr_t offset = 0; offset < control_in.buffer; offset += 4) reg(shared + offset) = 0;
    reg(controller::muxing) = controller::to_connector;
    reg(controller::power) = controller::assume_power;
    reg(controller::control) = 1;
    reg(controller::interrupts) =
        controller::on_buffer | controller::on_bus_reset | controller::on_setup;
    reg(controller::engine) = controller::report_control_buffers | controller::pull_up;
    reg(enable_interrupts) = 1 << controller::interrupt;
    satlin_unmask_interrupts();
}

bool receive(uint8_t& byte) {
    satlin_mask_interrupts();
    flush();
    const bool has_byte = has_packet && taken < (data_out.control() & Pipe::length_bits);
    if (has_byte) {
        byte = data_out[taken++];
        is_listening = true;
    } else if (has_packet) {
        has_packet = false;
        data_out.offer(packet_bytes);
    }
    satlin_unmask_interrupts();
    return has_byte;
}

bool send(uint8_t byte) {
    satlin_mask_interrupts();
    const bool has_room = !is_sending;
    if (has_room) data_in[gathered++] = byte;
    if (gathered == most_sent) flush();
    satlin_unmask_interrupts();
    return has_room;
}

}  // namespace satlin::firmware::usb

void satlin_interrupt() {
    using namespace satlin::firmware;
    using namespace usb::controller;
    // The status is read first, so that no buffer of an older request is left for a newer one.
    const uint32_t events = reg(status) & (setup_came | bus_was_reset);
    const uint32_t buffers = reg(finished);
    reg(finished) = buffers;
    usb::follow_buffers(buffers);
    reg(status) = events;
    if ((events & bus_was_reset) != 0) {
        reg(address) = 0;
        usb::configure(0);
    }
    if ((events & setup_came) != 0) usb::take_request();
}
