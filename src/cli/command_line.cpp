#include <CLI/CLI.hpp>

#include "cli/commands.h"
#include "cli/output.h"
#include "read/reader.h"

namespace gpuwhy::cli {
namespace {

int complain(std::string_view message) {
  tell(message);
  return kBadUsage;
}

void add_seconds(CLI::App& command, const char* name, double& seconds, const char* help) {
  const CLI::Validator is_seconds(
      [](const std::string& text) {
        const double given = std::strtod(text.c_str(), nullptr);
        return given > 0 && given <= 86400 ? "" : "needs a number of seconds above 0, at most 86400";
      },
      "");
  CLI::Option* option = command.add_option(name, seconds, help)->type_name("SECONDS")->check(is_seconds);
  if (seconds > 0) option->capture_default_str();
}

void add_timeout(CLI::App& command, double& seconds) {
  add_seconds(command, "--timeout", seconds, "The longest wait for one step");
}

void add_check_options(CLI::App& command, CheckOptions& options) {
  command.add_option("--python", options.python, "Check this interpreter, not the active one")->type_name("EXE");
  command.add_option("--for", options.program, "Check this CUDA program or library")->type_name("PROGRAM");
  command.add_flag("--quick", options.quick, "Read frameworks from disk; import none");
  add_timeout(command, options.timeout_seconds);
}

void add_target_options(CLI::App& command, TargetOptions& target) {
  command.add_option("--gpu", target.gpu, "The GPU: A10, \"RTX 4090\", sm_89...")->type_name("NAME");
  command.add_option("--driver", target.driver, "Its driver: 535, 570.86.15...")->type_name("VERSION");
}

CLI::App* add_run(CLI::App& app, RunOptions& options) {
  CLI::App* command = app.add_subcommand("run", "Run a program; if it crashes, hangs or fails, say why");
  command->add_option("COMMAND", options.command, "After --: the program and its arguments")->type_name("");
  command->add_flag("--fix", options.fix, "Check first, and apply a proved fix");
  add_seconds(*command, "--hang-after", options.hang_seconds, "Report after this long without output");
  command->add_flag("--kill-on-hang", options.kill_on_hang, "Then end it, and exit with 124")->needs("--hang-after");
  command->add_flag("--no-trace", options.no_trace, "For sanitizers and debuggers: no ptrace");
  command->add_option("--report", options.report, "Report here, not on standard error")->type_name("FILE");
  command->add_option("--pid", options.process, "Take the stacks of a running job")
      ->check(CLI::Range(1, 1 << 22).description(""))
      ->type_name("N")
      ->excludes("--fix", "--hang-after", "--no-trace");
  add_timeout(*command, options.timeout_seconds);
  command->positionals_at_end();
  return command;
}

CLI::App* add_test(CLI::App& app, TestOptions& options) {
  CLI::App* command = app.add_subcommand("test", "Measure the GPUs under load, and check their results");
  add_seconds(*command, "--seconds", options.seconds, "How long the matrix products run");
  command->add_option("--gpus", options.gpus, "Only these, even if in use: 0,2")->delimiter(',')->type_name("LIST");
  add_timeout(*command, options.timeout_seconds);
  return command;
}

CLI::App* add_lint(CLI::App& app, LintOptions& options) {
  CLI::App* command = app.add_subcommand("lint", "Find faults in Dockerfiles, requirements and manifests");
  command->add_option("PATH", options.paths, "Files or folders; - is standard input")->required()->type_name("");
  add_target_options(*command, options.target);
  return command;
}

CLI::App* add_advise(CLI::App& app, AdviseOptions& options) {
  CLI::App* command = app.add_subcommand("advise", "Print the install command that works on a GPU");
  command->add_option("REQUIREMENT", options.requirement, "As pip takes it: torch, 'torch<2', jax...")
      ->required()
      ->type_name("");
  add_target_options(*command, options.target);
  command->add_option("--python", options.python, "An interpreter, or a version such as 3.11")->type_name("EXE");
  command->add_option("--installer", options.installer, "By default, the environment's own")
      ->check(CLI::IsMember({"pip", "uv"}))
      ->type_name("");
  add_timeout(*command, options.timeout_seconds);
  return command;
}

}  // namespace

int run_command_line(int argc, char** argv) {
  CLI::App app("Tells why a program cannot use an NVIDIA GPU. With no command, it runs check.", "gpuwhy");
  app.footer("Exit status: 0 no fault, 1 fault, 2 bad usage or unreadable input, 3 unknown.");
  app.set_version_flag("--version", "gpuwhy " GPUWHY_VERSION);
  app.require_subcommand(0, 1);

  CheckOptions options;
  CLI::App* check_command = app.add_subcommand("check", "Diagnose this machine, container or pod");
  add_check_options(*check_command, options);
  add_check_options(app, options);

  std::vector<std::string> files;
  std::uint64_t max_bytes = read::kDefaultSizeLimit;
  CLI::App* explain_command =
      app.add_subcommand("explain", "Diagnose from text: logs, posts, stacks, nvidia-bug-report.log.gz");
  explain_command->add_option("FILE", files, "Files that make one case; - is standard input")
      ->required()
      ->type_name("");
  explain_command->add_option("--max-size", max_bytes, "The most text to read from one file, such as 4G (default 1G)")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");

  RunOptions run_options;
  CLI::App* run_command = add_run(app, run_options);
  TestOptions test_options;
  CLI::App* test_command = add_test(app, test_options);
  LintOptions lint_options;
  CLI::App* lint_command = add_lint(app, lint_options);
  AdviseOptions advise_options;
  CLI::App* advise_command = add_advise(app, advise_options);

  std::string id;
  CLI::App* causes_command = app.add_subcommand("causes", "List the causes, or print one's page");
  causes_command->add_option("ID", id, "A cause")->type_name("");

  const std::map<std::string, report::Format> formats = {{"text", report::Format::kText},
                                                         {"markdown", report::Format::kMarkdown},
                                                         {"json", report::Format::kJson},
                                                         {"sarif", report::Format::kSarif}};
  std::string format = "text";
  for (CLI::App* command : {&app, check_command, explain_command, run_command, test_command, lint_command,
                            advise_command, causes_command}) {
    std::vector<std::string> names = {"text", "markdown", "json"};
    if (command == lint_command) names.emplace_back("sarif");
    command->add_option("--format", format, "Markdown is redacted, for posting")
        ->check(CLI::IsMember(names))
        ->type_name("");
  }

  try {
    // What follows "--" is the program's, byte for byte; the parser would take "[a,b]" for a list.
    char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
    const bool has_program = dashes != argv + argc && std::find(argv, dashes, std::string_view("run")) != dashes &&
                             argv[1] != std::string_view("explain");
    app.parse(has_program ? static_cast<int>(dashes - argv) : argc, argv);
    if (has_program)
      run_options.command.insert(run_options.command.end(), dashes + (run_options.command.empty() ? 1 : 0),
                                 argv + argc);
    if (*explain_command) return explain(files, max_bytes, formats.at(format));
    if (*run_command) return run(run_options, formats.at(format));
    if (*test_command) return test(test_options, formats.at(format));
    if (*lint_command) return lint(lint_options, formats.at(format));
    if (*advise_command) return advise(advise_options, formats.at(format));
    if (*causes_command) return causes(id, formats.at(format));
    return check(options, formats.at(format));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return complain(std::string(error.what()) + " (see gpuwhy --help)");
  } catch (const std::exception& error) {
    return complain(error.what());
  }
}

}  // namespace gpuwhy::cli
