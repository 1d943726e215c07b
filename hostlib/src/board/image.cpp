#include "satlin/board/image.hpp"

#include "satlin/firmware/image.hpp"
#include "satlin/link/engine.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

Image build_image(const Datapath& datapath, const Board& board, const ImageOptions& options) {
    check_link_reaches(datapath);
    if (board.kind == Board::Kind::microcontroller) return build_firmware(datapath, board, options);
    throw LimitError("{}: this kind of board cannot be built for", board.name);
}

}  // namespace satlin
