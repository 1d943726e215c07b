#include "satlin/board/image.hpp"

#include "satlin/support/error.hpp"
#include "target/fpga/fpga.hpp"
#include "target/link/engine.hpp"
#include "target/mcu/firmware.hpp"

namespace satlin {

Image build_image(const Datapath& datapath, const Board& board, const ImageOptions& options) {
    if (board.kind == Board::Kind::fpga) {
        check_link_reaches(datapath);
        return build_bitstream(datapath, board, options);
    }
    if (options.lanes) throw InputError("--lanes is for an FPGA, and {} is not one", board.name);
    // RAM runs out sooner than the link's addresses, and its message says what would fit.
    Image image = build_firmware(datapath, board, options);
    check_link_reaches(datapath);
    return image;
}

}  // namespace satlin
