// Sounds, through libsndfile. With one input, each channel is a sequence of its own.

#include <sndfile.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>

#include "frontend/signal/signal_files.hpp"
#include "frontend/text/file_kind.hpp"
#include "satlin/formats/text_file.hpp"

namespace satlin {
namespace {

using Sound = std::unique_ptr<SNDFILE, int (*)(SNDFILE*)>;
constexpr std::size_t block_frames = 1024;

class WavSource final : public SignalSource {
public:
    WavSource(const std::string& file, std::size_t inputs) {
        std::ifstream bytes;
        if (!std::filesystem::is_fifo(file)) bytes = open_input(file);
        sound_.reset(sf_open(file.c_str(), SFM_READ, &info_));
        if (!sound_) {
            std::string start(256, '\0');
            start.resize(bytes.read(start.data(), std::ssize(start)).gcount());
            if (bytes.is_open() && !start.starts_with("RIFF"))
                throw InputError("{}: the file is {}, not a WAV sound", file, file_kind(start));
            throw InputError("{}: cannot read the sound: {}", file, sf_strerror(nullptr));
        }
        if (bytes.is_open()) require_whole(file);
        channels_ = info_.channels;
        has_sequences = inputs == 1 && channels_ > 1;
        if (channels_ != inputs && !has_sequences) {
            throw InputError("{}: there must be a channel for each of {} inputs, but there are {}",
                             file, inputs, channels_);
        }
        sample_rate = info_.samplerate;
        block_.resize(block_frames * channels_);
    }

    bool next(SampleRow& row) override {
        while (frame_ == frames_ && !refill()) {
            if (!has_sequences || channel_ + 1 == channels_) return false;
            if (sf_seek(sound_.get(), 0, SEEK_SET) != 0)
                throw InputError("a pipe cannot be read again for its next channel");
            ++channel_;
            line = 0;
        }
        row.starts_sequence = line++ == 0;
        if (row.starts_sequence && has_sequences) sequence = std::to_string(channel_);
        const double* value = &block_[frame_++ * channels_ + channel_];
        for (Sample& sample : row.samples) {
            if (!std::isfinite(*value)) throw InputError("'{}' is not a number", *value);
            sample = *value++;
        }
        return true;
    }

private:
    /// libsndfile reads what there is of a file that was cut short.
    void require_whole(const std::string& file) const {
        // A writer that cannot seek leaves a length of about 2^31 or 2^32.
        constexpr unsigned unknown_length = 0x7FFF0000;
        SF_CHUNK_INFO chunk{"data", 4, 0, nullptr};
        const SF_CHUNK_ITERATOR* const data = sf_get_chunk_iterator(sound_.get(), &chunk);
        if (data != nullptr && sf_get_chunk_size(data, &chunk) == 0 &&
            chunk.datalen < unknown_length && chunk.datalen > std::filesystem::file_size(file)) {
            throw InputError("{}: the file is cut short: it should have {} bytes of samples", file,
                             chunk.datalen);
        }
    }

    bool refill() {
        frame_ = 0;
        frames_ = sf_readf_double(sound_.get(), block_.data(), block_frames);
        if (sf_error(sound_.get()) != 0)
            throw InputError("cannot read the sound: {}", sf_strerror(sound_.get()));
        return frames_ > 0;
    }

    SF_INFO info_{};
    Sound sound_{nullptr, sf_close};
    std::size_t channels_ = 0;
    std::size_t channel_ = 0;
    std::vector<double> block_;
    std::size_t frames_ = 0;
    std::size_t frame_ = 0;
};

/// Lets libsndfile write to a stream.
SF_VIRTUAL_IO stream_io() {
    static constexpr auto stream = [](void* self) -> auto& {
        return *static_cast<std::ostream*>(self);
    };
    return {
        .get_filelen = [](void* self) -> sf_count_t {
            const std::streampos here = stream(self).tellp();
            const sf_count_t length = stream(self).seekp(0, std::ios::end).tellp();
            stream(self).seekp(here);
            return length;
        },
        .seek = [](sf_count_t offset, int from, void* self) -> sf_count_t {
            const auto origin = from == SEEK_SET   ? std::ios::beg
                                : from == SEEK_CUR ? std::ios::cur
                                                   : std::ios::end;
            return stream(self).seekp(offset, origin).tellp();
        },
        .read = [](void*, sf_count_t, void*) -> sf_count_t { return 0; },
        .write = [](const void* bytes, sf_count_t count, void* self) -> sf_count_t {
            return stream(self).write(static_cast<const char*>(bytes), count) ? count : 0;
        },
        .tell = [](void* self) -> sf_count_t { return stream(self).tellp(); },
    };
}

/// Sequences come one after another, so they wait in a temporary file to become channels.
class WavSink final : public ArraySink {
public:
    WavSink(std::ostream& stream, std::size_t columns, const SignalLayout& layout)
        : ArraySink(columns, layout, true), stream_(stream) {
        if (!layout.has_sequences || layout.one_result) {
            open(columns_);
            return;
        }
        waiting_.reset(std::tmpfile());
        check(waiting_ != nullptr);
    }

private:
    void open(std::size_t channels) {
        constexpr std::size_t max_channels = 1024;
        if (channels > max_channels) {
            throw InputError("{}: a sound has at most {} channels, and this needs {}", layout_.file,
                             max_channels, channels);
        }
        SF_INFO info{.samplerate = layout_.sample_rate.value_or(default_sample_rate),
                     .channels = static_cast<int>(channels),
                     .format = SF_FORMAT_WAV | SF_FORMAT_FLOAT};
        sound_.reset(sf_open_virtual(&io_, SFM_WRITE, &info, &stream_));
        check(sound_ != nullptr);
        // That chunk holds the time of writing.
        sf_command(sound_.get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);
    }

    void append(std::span<const double> values) override {
        constexpr std::size_t max_samples = (std::size_t{1} << 30) - 1024;
        if ((samples_ += values.size()) > max_samples)
            throw LimitError("{}: a WAV file holds at most 4 GB; .npy has no limit", layout_.file);
        if (values.empty()) return;
        if (!waiting_) return put(values);
        check(std::fwrite(values.data(), sizeof(double), values.size(), waiting_.get()) ==
              values.size());
    }

    void complete(std::size_t sequences, std::size_t rows) override {
        if (waiting_) open(std::max<std::size_t>(sequences, 1) * columns_);
        for (std::size_t first = 0; waiting_ && first < rows; first += block_frames) {
            std::vector<double> part(std::min(block_frames, rows - first) * columns_);
            std::vector<double> frames(part.size() * sequences);
            for (std::size_t s = 0; s < sequences; ++s) {
                const std::size_t start = (s * rows + first) * columns_ * sizeof(double);
                check(std::fseek(waiting_.get(), static_cast<long>(start), SEEK_SET) == 0 &&
                      std::fread(part.data(), sizeof(double), part.size(), waiting_.get()) ==
                          part.size());
                for (std::size_t i = 0; i < part.size(); ++i)
                    frames[(i / columns_ * sequences + s) * columns_ + i % columns_] = part[i];
            }
            put(frames);
        }
        sound_.reset();
    }

    void put(std::span<const double> values) {
        check(sf_write_double(sound_.get(), values.data(), std::ssize(values)) ==
              std::ssize(values));
    }

    void check(bool is_done) const {
        if (!is_done) throw LimitError("{}: cannot write: {}", layout_.file, std::strerror(errno));
    }

    std::ostream& stream_;
    SF_VIRTUAL_IO io_ = stream_io();
    Sound sound_{nullptr, sf_close};
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> waiting_{nullptr, std::fclose};
    std::size_t samples_ = 0;
};

}  // namespace

std::unique_ptr<SignalSource> open_wav(const std::string& file, std::size_t inputs) {
    return std::make_unique<WavSource>(file, inputs);
}

std::unique_ptr<SignalSink> create_wav(std::ostream& stream, std::size_t columns,
                                       const SignalLayout& layout) {
    return std::make_unique<WavSink>(stream, columns, layout);
}

}  // namespace satlin
