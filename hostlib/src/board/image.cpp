#include "satlin/board/image.hpp"

#include "satlin/link/engine.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

Image build_image(const Datapath& datapath, const Board& board, const ImageOptions&) {
    check_link_reaches(datapath);
    throw LimitError("{}: this kind of board cannot be built for", board.name);
}

}  // namespace satlin
