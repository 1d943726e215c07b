// An RP2040 as a USB serial port, of the class CDC ACM, for which computers need no driver.
#pragma once

#include <stdint.h>

namespace satlin::firmware::usb {

/// The controller must have its clock, and be out of reset.
void start();
/// As the board layer's. `receive` also lets go of the bytes that `send` has gathered.
bool receive(uint8_t& byte);
bool send(uint8_t byte);

/// Set when a program on the computer opens the port or writes to it, and cleared when it leaves.
extern volatile bool is_listening;

}  // namespace satlin::firmware::usb
