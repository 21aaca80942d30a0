// A reader for each kind of description. Each throws InputError, with the line, for a file that is malformed.
#pragma once

#include "read/plans/draft.h"

namespace gpuwhy::read {

struct BuildSettings {
  std::string context;  // the folder that COPY reads from; by default the Dockerfile's, or the linted one
  std::string target;
  Variables arguments;
};

// Only what reaches the final image.
Draft read_dockerfile(const SourceFile& file, Includes& includes, const BuildSettings& settings = {});

std::vector<Draft> read_requirements(const SourceFile& file, Includes& includes);
std::vector<Draft> read_pyproject(const SourceFile& file);
// A conda environment, a Compose file or Kubernetes workloads. Nothing for any other YAML.
std::vector<Draft> read_yaml_plans(const SourceFile& file, Includes& includes);
std::vector<Draft> read_job_script(const SourceFile& file, Includes& includes);

// Finds a file that a command names. Empty if it cannot be had.
using FileFinder = std::function<std::optional<SourceFile>(const std::string& path)>;

// Plays through what a script's commands install and link.
void play_commands(const SourceFile& file, const std::vector<ShellCommand>& commands, const FileFinder& find,
                   Includes& includes, Draft& draft);

// One line of a requirements file, or the arguments of `pip install`.
void add_pip_arguments(const std::vector<std::pair<std::string, Spot>>& arguments, const FileFinder& find,
                       Includes& includes, Draft& draft, Install& install, int depth = 0);
void add_requirement_line(const std::string& line, const Spot& spot, const FileFinder& find, Includes& includes,
                          Draft& draft, Install& install, int depth = 0);
// "pytorch=2.1.2", "pytorch-cuda=12.1", "cpuonly"
void add_conda_package(const std::string& specification, const Spot& spot, Draft& draft, Install& install);
// Of an environment marker. Empty where it depends on more than the platform.
std::optional<bool> holds_on_linux(const std::string& marker);
// What an index's address says of its torch: "cu121", "cpu", "?" or, for PyPI and its mirrors, nothing.
std::string index_of(const std::string& address);

}  // namespace gpuwhy::read
