#include "satlin/support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>
#include <thread>
#include <utility>

#include "satlin/support/error.hpp"
#include "support/tools.hpp"
#include "support/unfinished.hpp"

namespace satlin {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr std::size_t quoted_output = 4000;
constexpr std::uintmax_t least_free_bytes = 1 << 20;

bool is_program(const fs::path& path) {
    std::error_code unreadable;
    return fs::is_regular_file(path, unreadable) && access(path.c_str(), X_OK) == 0;
}

/// Children stay in the caller's process group, so that Ctrl-C reaches them. A time limit must
/// therefore find their descendants one by one.
void kill_tree(pid_t pid) {
    kill(pid, SIGSTOP);
    std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", pid));
    for (pid_t child = 0; children >> child;) kill_tree(child);
    kill(pid, SIGKILL);
}

/// A running program, whose output comes through a pipe.
class Child {
public:
    Child(const fs::path& program, std::vector<std::string> arguments, const fs::path& folder) {
        arguments.insert(arguments.begin(), program.string());
        std::vector<char*> argv(arguments.size() + 1);
        std::ranges::transform(arguments, argv.begin(), [](std::string& s) { return s.data(); });

        std::array<int, 2> ends{};
        int failure = pipe2(ends.data(), O_CLOEXEC) == 0 ? 0 : errno;
        if (failure == 0) {
            posix_spawn_file_actions_t actions;
            posix_spawn_file_actions_init(&actions);
            posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
            posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
            posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
            if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
            failure = posix_spawn(&pid_, program.c_str(), &actions, nullptr, argv.data(), environ);
            posix_spawn_file_actions_destroy(&actions);
            close(ends[1]);
            if (failure != 0) close(ends[0]);
        }
        if (failure != 0) {
            throw LimitError("cannot start {}: {}", program.string(), std::strerror(failure));
        }
        pipe_ = ends[0];
        unfinished::remember(pid_);
    }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() {
        close(pipe_);
        if (pid_ == 0) return;
        kill_tree(pid_);
        unfinished::forget(pid_);
        waitpid(pid_, nullptr, 0);
    }

    /// Collects output until it ends or the deadline passes.
    std::string read_until(Clock::time_point deadline) const {
        std::string output;
        std::array<char, 1 << 14> buffer{};
        for (auto now = Clock::now(); now < deadline; now = Clock::now()) {
            const auto wait = std::min<Clock::duration>(deadline - now, std::chrono::hours(1));
            pollfd ready{pipe_, POLLIN, 0};
            if (poll(&ready, 1, std::chrono::ceil<milliseconds>(wait).count()) <= 0) continue;
            const ssize_t size = read(pipe_, buffer.data(), buffer.size());
            if (size > 0) output.append(buffer.data(), size);
            if (size == 0 || (size < 0 && errno != EINTR)) break;
        }
        return output;
    }

    /// The exit status, or nothing if the deadline passes first.
    std::optional<int> wait_until(Clock::time_point deadline) {
        const int mode = deadline == Clock::time_point::max() ? 0 : WNOHANG;
        int status = 0;
        for (pid_t ended = 0; (ended = waitpid(pid_, &status, mode)) != pid_;) {
            if (ended < 0 && errno != EINTR) {
                unfinished::forget(std::exchange(pid_, 0));
                throw LimitError("cannot wait for a program: {}", std::strerror(errno));
            }
            if (Clock::now() >= deadline) return std::nullopt;
            std::this_thread::sleep_for(milliseconds(1));
        }
        unfinished::forget(std::exchange(pid_, 0));
        return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }

private:
    pid_t pid_ = 0;
    int pipe_ = -1;
};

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

ProcessResult run_process(const Tool& tool, const std::vector<std::string>& arguments,
                          const ProcessOptions& options) {
    const Clock::time_point deadline =
        options.time_limit ? Clock::now() + *options.time_limit : Clock::time_point::max();
    Child child(find_tool(tool), arguments, options.folder);
    std::string output = child.read_until(deadline);
    const std::optional<int> status = child.wait_until(deadline);
    require_room_in(options.folder);
    return {status.value_or(128 + SIGKILL), !status, std::move(output)};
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
