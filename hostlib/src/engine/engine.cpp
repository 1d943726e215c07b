#include "satlin/engine/engine.hpp"

namespace satlin {

std::string_view to_string(Status status) {
    if (status == Status::running) return "running";
    return status == Status::halted ? "halted" : "out-of-space";
}

}  // namespace satlin
