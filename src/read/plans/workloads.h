// The YAML documents that describe something to run.
#pragma once

#include "read/plans/readers.h"
#include "read/plans/yaml.h"

namespace gpuwhy::read {

std::vector<Draft> read_compose(const SourceFile& file, const Yaml& document, Includes& includes);
// One for each container of each pod template, wherever in the document that is.
std::vector<Draft> read_kubernetes(const SourceFile& file, const Yaml& document);

// Notes what a container's image and command show of its needs.
void note_image(const std::string& image, const Spot& spot, Draft& draft);
void note_command(const SourceFile& file, const Yaml& command, Draft& draft);
void note_keys(const Yaml& container, Draft& draft);

// "8gb", "512Mi", "1073741824". Empty if it is none.
std::optional<std::int64_t> mebibytes_of(const std::string& size);

constexpr size_t kMostContainersInFile = 10000;
constexpr std::int64_t kDefaultSharedMemoryMib = 64;

}  // namespace gpuwhy::read
