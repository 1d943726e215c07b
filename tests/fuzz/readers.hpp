#pragma once

#include <functional>
#include <map>

#include "backend/verilog/shape_file.hpp"
#include "frontend/machine/files/tag_text.hpp"
#include "frontend/net/net_json.hpp"
#include "satlin/board/board.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/reading_text.hpp"
#include "satlin/formats/real_files.hpp"
#include "satlin/formats/signal_csv.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/link/transport.hpp"
#include "satlin/model/model.hpp"
#include "satlin/vector/text.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"

/// Everything that takes bytes from outside, for the fuzzer and for the test that replays its
/// finds. A reader may throw satlin's own errors, and anything else is a fault.
namespace satlin::fuzz {

using Reader = std::function<void(const std::string& file)>;

inline void require(bool holds, const char* what) {
    if (!holds) throw std::logic_error(what);
}

inline void read_net_or_machine(const std::string& file) {
    const Source source = load_source(file);
    const Net* net = std::get_if<Net>(&source.content);
    if (net == nullptr) return;
    try {
        require(read_net_text(write_net_text(*net), file) == *net, "equations changed the net");
        require(read_net_json(write_net_json(*net), file) == *net, "JSON changed the net");
    } catch (const InputError& error) {
        require(false, error.what());
    }
}

inline void read_net(const std::string& file) {
    if (!read_if_real_net(read_text_file(file), file)) read_net_or_machine(file);
}

inline void read_stack_machine(const std::string& file) {
    const std::string text = read_text_file(file);
    if (text.find("satlin stack") == text.npos) {
        read_reading_text(text, file);
    } else if (!read_if_oracle_machine(text, file)) {
        load_source(file);
    }
}

inline void read_signal(const std::string& file) {
    for (const std::vector<std::string>& names : {std::vector<std::string>{"D", "V"}, {"x"}}) {
        try {
            SignalReader reader(file, names, Columns::by_name_or_order);
            for (SignalRow row; reader.next(row);) {
                require(row.values.size() == names.size(), "a row has the wrong length");
            }
        } catch (const InputError&) {
            // The other names may fit.
        }
    }
}

inline void decode_frames(const std::string& file) {
    const std::string bytes = read_bytes(file);
    link::Decoder decoder;
    link::Frame frame;
    std::uint8_t encoded[link::frame_bytes];  // NOLINT(modernize-avoid-c-arrays)
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        if (!decoder.take(bytes[i], frame)) continue;
        link::encode(frame, encoded);
        require(bytes.substr(0, i + 1).ends_with(std::string(encoded, std::end(encoded))),
                "a frame was taken that was not sent");
    }
    decoder.take(link::flush_byte, frame);
    link::encode({1, 42}, encoded);
    bool is_taken = false;
    for (const std::uint8_t byte : encoded) is_taken = decoder.take(byte, frame);
    require(is_taken && frame.data == 42, "a flush did not bring the decoder back in step");
}

/// By the extension of the files that each takes.
inline const std::map<std::string, Reader>& readers() {
    const auto model = [](const std::string& file) { load_model(file); };
    static const std::map<std::string, Reader> all{
        {".bb", read_net_or_machine},
        {".board", [](const std::string& file) { load_board(file); }},
        {".csv", read_signal},
        {".eq", model},
        {".frames", decode_frames},
        {".jff", read_net_or_machine},
        {".json", read_net},
        {".net", read_net},
        {".npy", read_signal},
        {".onnx", model},
        {".shape", [](const std::string& file) { read_shape(read_text_file(file), file); }},
        {".sos", model},
        {".ss", model},
        {".stack", read_stack_machine},
        {".tag", [](const std::string& file) { load_tag_system(file, std::nullopt); }},
        {".tf", model},
        {".txt", read_net_or_machine},
        {".vec", [](const std::string& file) { load_vector_file(file); }},
        {".wav", read_signal},
        {".words", [](const std::string& file) { read_language(read_text_file(file), file); }},
        {".yaml", read_net_or_machine},
    };
    return all;
}

/// Returns whether the reader took the bytes. A refusal must name the file.
inline bool offer(const std::string& extension, const Reader& reader, std::string_view bytes) {
    static const ScratchDir folder;
    const std::string file = folder.path() / ("fuzzed" + extension);
    write_file(file, bytes);
    try {
        reader(file);
        return true;
    } catch (const Error& error) {
        require(std::string_view(error.what()).starts_with(folder.path().string()), error.what());
        return false;
    }
}

}  // namespace satlin::fuzz
