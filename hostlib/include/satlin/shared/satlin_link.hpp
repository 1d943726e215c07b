#pragma once

// The firmware is built from this header too, so it is kept there.
// When satlin is installed, that file takes the place of this one.
#include "../../../../firmware/link/satlin_link.hpp"
