#include "satlin/board/image.hpp"

#include "satlin/support/error.hpp"
#include "target/fpga/fpga.hpp"
#include "target/link/engine.hpp"
#include "target/mcu/firmware.hpp"

namespace satlin {

Image build_image(const Datapath& datapath, const Board& board, const ImageOptions& options) {
    const bool is_fpga = board.kind == Board::Kind::fpga;
    if (is_fpga) {
        check_link_reaches(datapath);
    } else if (options.lanes) {
        throw InputError("`lanes` is for an FPGA, and {} is not one", board.name);
    }
    Image image = (is_fpga ? build_bitstream : build_firmware)(datapath, board, options);
    // RAM runs out sooner than the link's addresses, and its message says what would fit.
    if (!is_fpga) check_link_reaches(datapath);
    image.net_name = net_name(datapath);
    return image;
}

}  // namespace satlin
