#include <fcntl.h>
#include <unistd.h>

#include <deque>
#include <new>

#include "commands.hpp"
#include "support/files.hpp"
#include "support/tools.hpp"

namespace satlin::cli {
namespace {

Outcome dispatch(CLI::App& app, int argc, char** argv) {
    app.set_version_flag("--version", "satlin " SATLIN_VERSION);
    app.get_formatter()->column_width(28);
    app.require_subcommand(0, 1);
    app.footer(
        "'satlin COMMAND --help' lists a command's options, with examples.\n"
        "Exit status: 0 done; 1 refuted, or the bound cannot be met; 2 bad input or usage;\n"
        "3 a limit, a missing tool, or undecided.");
    Console console(app);
    console.command = "satlin";
    for (int i = 1; i < argc; ++i) console.command += ' ' + tools::shell_word(argv[i]);
    std::deque<Options> declared;
    std::vector<Action> actions;
    for (const Command& command : commands) {
        Options& options =
            declared.emplace_back(*app.add_subcommand(command.name, command.summary));
        options.add("--json", console.is_json, "Print one JSON object in place of text");
        actions.push_back(command.declare(options, console));
    }
    try {
        app.parse(argc, argv);
        for (std::size_t i = 0; i < actions.size(); ++i) {
            if (!app.got_subcommand(commands[i].name)) continue;
            declared[i].refuse_to_replace_files();
            const bool streams = declared[i].writes_standard_output();
            if (streams) console.out = stderr;
            // The line would break up the rows that stream to a terminal.
            if (!streams || isatty(STDOUT_FILENO) == 0) console.progress.start();
            return console.print(actions[i]());
        }
        std::cerr << app.help();
        return Outcome::bad_input;
    } catch (const CLI::Success& help) {
        app.exit(help);
        return Outcome::done;
    } catch (const CLI::ParseError& error) {
        return console.fail(InputError("{}; see --help", error.what()));
    } catch (const Error& error) {
        return console.fail(error);
    } catch (const std::bad_alloc&) {
        return console.fail(LimitError("out of memory"));
    } catch (const std::exception& error) {
        return console.fail(LimitError("{}", error.what()));
    }
}

}  // namespace
}  // namespace satlin::cli

int main(int argc, char** argv) {
    // An output file would take a closed stream's descriptor, and so receive its messages.
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(stream, F_GETFD) == -1) open("/dev/null", O_RDONLY);
    }
    satlin::remove_drafts_on_signals();
    CLI::App app(
        "Quantizes trained recurrent networks (ONNX), filters and machines for microcontrollers "
        "and FPGAs, and proves how many bits they need.",
        "satlin");
    return static_cast<int>(satlin::cli::dispatch(app, argc, argv));
}
