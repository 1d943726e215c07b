#include <cstdio>
#include <new>

#include "command.hpp"
#include "satlin/support/error.hpp"
#include "support/files.hpp"

namespace {

int fail(satlin::cli::Exit status, const char* message) {
    std::fprintf(stderr, "satlin: %s\n", message);
    return static_cast<int>(status);
}

}  // namespace

int main(int argc, char** argv) {
    using namespace satlin;
    using namespace satlin::cli;
    remove_drafts_on_signals();
    try {
        const std::vector commands{
            compile_command(), run_command(),       analyze_command(), check_command(),
            emit_command(),    build_command(),     flash_command(),   report_command(),
            system_command(),  universal_command(), doctor_command(),
        };
        return static_cast<int>(dispatch(commands, argc, argv));
    } catch (const UnmetError& error) {
        return fail(Exit::refuted, error.what());
    } catch (const InputError& error) {
        return fail(Exit::bad_input, error.what());
    } catch (const std::bad_alloc&) {
        return fail(Exit::limit, "out of memory");
    } catch (const std::exception& error) {
        return fail(Exit::limit, error.what());
    }
}
