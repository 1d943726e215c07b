#include "satlin/support/process.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <sstream>

#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"
#include "support/child.hpp"
#include "support/tools.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): POSIX puts it in no header

namespace satlin {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t quoted_output = 4000;
constexpr std::uintmax_t least_free_bytes = 1 << 20;

bool is_program(const fs::path& path) {
    std::error_code unreadable;
    return fs::is_regular_file(path, unreadable) && access(path.c_str(), X_OK) == 0;
}

/// Compilers give the cause first and synthesis tools last, so both ends are kept.
std::string abridged(const std::string& output) {
    if (output.size() <= quoted_output) return output;
    return output.substr(0, quoted_output / 2) + "\n[...]\n" +
           output.substr(output.size() - quoted_output / 2);
}

/// Some tools report success for files that they could not finish.
void require_room_in(const fs::path& folder) {
    std::error_code unknown;
    if (folder.empty() || fs::space(folder, unknown).available >= least_free_bytes) return;
    throw LimitError("{}: the disk is full", folder.string());
}

}  // namespace

fs::path find_tool(const Tool& tool) {
    if (tool.program.find('/') != std::string::npos) {
        if (is_program(tool.program)) return fs::absolute(tool.program);
    } else {
        const char* path = std::getenv("PATH");
        std::istringstream folders(path != nullptr ? path : "/usr/bin:/bin");
        for (std::string folder; std::getline(folders, folder, ':');) {
            const fs::path candidate = fs::path(folder) / tool.program;
            if (is_program(candidate)) return fs::absolute(candidate);
        }
    }
    tools::refuse_without(tool.program, tool.package);
}

Child::Child(const Tool& tool, std::vector<std::string> arguments, ProcessOptions options,
             const std::vector<int>& lent) {
    arguments.insert(arguments.begin(), find_tool(tool).string());
    std::vector<char*> argv(arguments.size() + 1);
    std::ranges::transform(arguments, argv.begin(), [](std::string& text) { return text.data(); });
    std::vector<char*> environment;
    for (char** setting = environ; *setting != nullptr; ++setting) environment.push_back(*setting);
    for (std::string& setting : options.environment) environment.push_back(setting.data());
    environment.push_back(nullptr);
    const fs::path& folder = options.folder;
    const auto refusal = [&](int failure) {
        return LimitError("cannot start {}: {}", arguments[0], uv_strerror(failure));
    };
    if (const int failure = uv_loop_init(&loop_)) throw refusal(failure);
    loop_.data = this;
    uv_timer_init(&loop_, &timer_);
    uv_async_init(&loop_, &cancellation_, [](uv_async_t* async) { uv_stop(async->loop); });
    uv_unref(reinterpret_cast<uv_handle_t*>(&cancellation_));
    uv_pipe_init(&loop_, &output_, 0);

    uv_file ends[2];
    int failure = uv_pipe(ends, 0, 0);
    if (failure == 0) {
        uv_pipe_open(&output_, ends[0]);
        std::vector<uv_stdio_container_t> streams{
            {UV_IGNORE}, {UV_INHERIT_FD, {.fd = ends[1]}}, {UV_INHERIT_FD, {.fd = ends[1]}}};
        for (const int descriptor : lent) streams.push_back({UV_INHERIT_FD, {.fd = descriptor}});
        const auto on_exit = [](uv_process_t* process, std::int64_t status, int signal) {
            auto* const self = static_cast<Child*>(process->loop->data);
            self->is_running_ = false;
            self->result_.status = signal != 0 ? 128 + signal : static_cast<int>(status);
        };
        const uv_process_options_t start{.exit_cb = on_exit,
                                         .file = argv[0],
                                         .args = argv.data(),
                                         .env = environment.data(),
                                         .cwd = folder.empty() ? nullptr : folder.c_str(),
                                         .stdio_count = static_cast<int>(streams.size()),
                                         .stdio = streams.data()};
        failure = uv_spawn(&loop_, &process_, &start);
        ::close(ends[1]);
    }
    is_running_ = failure == 0;
    if (failure == 0) return;
    close();
    throw refusal(failure);
}

ProcessResult Child::finish(std::optional<std::chrono::milliseconds> time_limit) {
    chunk_.resize(1 << 16);
    uv_read_start(
        reinterpret_cast<uv_stream_t*>(&output_),
        [](uv_handle_t* pipe, std::size_t, uv_buf_t* buffer) {
            std::string& chunk = static_cast<Child*>(pipe->loop->data)->chunk_;
            *buffer = uv_buf_init(chunk.data(), chunk.size());
        },
        [](uv_stream_t* pipe, ssize_t size, const uv_buf_t* buffer) {
            if (size < 0) uv_read_stop(pipe);
            if (size > 0)
                static_cast<Child*>(pipe->loop->data)->result_.output.append(buffer->base, size);
        });
    if (time_limit) {
        const auto stop = [](uv_timer_t* timer) { uv_stop(timer->loop); };
        uv_timer_start(&timer_, stop, std::max<std::int64_t>(time_limit->count(), 1), 0);
        uv_unref(reinterpret_cast<uv_handle_t*>(&timer_));
    }
    const std::stop_token stop = current_context().stop;
    const std::stop_callback on_stop(stop, [this] { uv_async_send(&cancellation_); });
    uv_run(&loop_, UV_RUN_DEFAULT);
    if (stop.stop_requested()) throw Cancelled();
    result_.timed_out = is_running_;
    if (is_running_) result_.status = 128 + SIGKILL;
    return std::move(result_);
}

void Child::close() {
    if (is_running_) uv_kill(id(), SIGKILL);
    while (is_running_) uv_run(&loop_, UV_RUN_ONCE);
    uv_walk(
        &loop_, [](uv_handle_t* handle, void*) { uv_close(handle, nullptr); }, nullptr);
    while (uv_run(&loop_, UV_RUN_DEFAULT) != 0) continue;
    uv_loop_close(&loop_);
}

ProcessResult run_process(const Tool& tool, const std::vector<std::string>& arguments,
                          const ProcessOptions& options) {
    ProcessResult result = Child(tool, arguments, options).finish(options.time_limit);
    require_room_in(options.folder);
    return result;
}

std::string run_checked(const Tool& tool, const std::vector<std::string>& arguments,
                        const ProcessOptions& options) {
    ProcessResult result = run_process(tool, arguments, options);
    if (result.timed_out) throw LimitError("{} ran past its time limit", tool.program);
    if (result.status != 0) {
        throw LimitError("{} failed with status {}:\n{}", tool.program, result.status,
                         abridged(result.output));
    }
    return std::move(result.output);
}

}  // namespace satlin
