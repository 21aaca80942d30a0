// Each kind of description has a reader here. It throws InputError, with the line, for a file that is malformed.
#pragma once

#include <functional>

#include "core/plans/draft.h"
#include "core/plans/includes.h"
#include "core/plans/syntax/pip_options.h"

namespace gpuwhy::plans {

struct BuildSettings {
  std::string context;  // the folder that COPY reads from; by default the Dockerfile's, or the linted one
  std::string target;
  Variables arguments;
};

// Only what reaches the final image.
Draft read_dockerfile(const SourceFile& file, Includes& includes, const BuildSettings& settings = {});

std::vector<Draft> read_requirements(const SourceFile& file, Includes& includes);
std::vector<Draft> read_pyproject(const SourceFile& file, const Includes& includes);
// A conda environment, a Compose file or Kubernetes workloads. Nothing for any other YAML.
std::vector<Draft> read_yaml_plans(const SourceFile& file, Includes& includes);
std::vector<Draft> read_job_script(const SourceFile& file, Includes& includes);

// Finds a file that a command names. Empty if it cannot be had.
using FileFinder = std::function<std::optional<SourceFile>(const std::string& path)>;

// Plays through what a script's commands install and link. `expansion` has the variables that it starts with.
void play_commands(const SourceFile& file, const std::vector<ShellCommand>& commands, const Expansion& expansion,
                   const FileFinder& find, Includes& includes, Draft& draft);
bool is_system_installer(std::string_view program);
// What such a program does is not read.
bool runs_script(std::string_view program);
void note_python(const ShellCommand& command, const std::string& program, Draft& draft);

// Gathers one install from a command's options, or from the lines of a list.
class InstallReader {
 public:
  InstallReader(Includes& includes, Draft& draft, Install& install)
      : includes_(includes), draft_(draft), install_(install) {}

  void add_command(const std::vector<PipOption>& options, facts::WrittenRequirement::Syntax syntax,
                   const FileFinder& find);
  void add_line(const std::string& line, const SourceLine& where, facts::WrittenRequirement::Syntax syntax,
                const FileFinder& find);
  void add_file(const SourceFile& file);

 private:
  // False if it is no requirement at all.
  bool add_package(const std::string& text, const SourceLine& where, facts::WrittenRequirement::Syntax syntax);
  void add_option(const PipOption& option, bool is_in_file);
  void add_includes(const std::vector<PipOption>& options, const FileFinder& find);

  Includes& includes_;
  Draft& draft_;
  Install& install_;
  int depth_ = 0;
  bool is_in_constraints_ = false;
};

// Such as "pytorch=2.1.2", "pytorch-cuda=12.1" or "cpuonly".
void add_conda_package(const std::string& specification, const SourceLine& where, Draft& draft, Install& install);
// Of an environment marker. Empty where it depends on more than the platform and a Python that is known.
std::optional<bool> holds_on_linux(const std::string& marker, const std::optional<base::Version>& python = {});

}  // namespace gpuwhy::plans
