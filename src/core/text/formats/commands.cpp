// Command lines, job scripts and Dockerfiles: which image runs, and whether a GPU was asked for.
#include "core/base/strings.h"
#include "core/knowledge/packages.h"
#include "core/knowledge/releases.h"
#include "core/text/formats/container_command.h"
#include "core/text/formats/formats.h"

namespace gpuwhy::text {
namespace {

void read_image(Facts& facts, const Line& line, const Match& match) {
  facts::Image image{match.text(0), std::nullopt, line.origin()};
  image.origin.place = facts::Place::kImage;
  image.cuda = match[1].empty() ? base::Version::parse(match.caught()) : knowledge::cuda_of_ngc_image(match[1]);
  const bool known =
      std::ranges::find(facts.software.images, image.name, &facts::Image::name) != facts.software.images.end();
  if (!known && facts.software.images.size() < kMaxListed) facts.software.images.push_back(std::move(image));
}

void read_start(Facts& facts, const Line& line, const Match& match) {
  const ContainerCommand command = read_container_command(line.text.substr(match.begin));
  if (base::contains(line.text, "/dev/nvidia") || command.is_service) return;
  Line start = line;
  start.text = line.text.substr(0, match.begin + command.end);
  facts.add_sign({"run-without-gpu", start.quote(match.begin, match.end), "", line.origin()});
}

}  // namespace

void add_commands(Dispatcher& lines, Facts& facts) {
  std::string images = R"(<<nvcr.io/nvidia/>>\w+:(\d\d\.\d\d)-[\w-]+|(?:nvcr.io/)?<<nvidia/cuda:>>(\d+\.\d)[\w.-]*)";
  for (const knowledge::KnownPackage& package : knowledge::known_packages()) {
    if (!package.text.image.empty()) images += "|" + package.text.image;
  }
  lines.on(images, [&](const Line& line, const Match& match) { read_image(facts, line, match); });

  // These only note that a command was given. Any request for a GPU, anywhere in the text, is a sign of its own.
  lines.on(R"((?:<<docker>>|<<podman>>) run -\S+ \S|(?:<<singularity>>|<<apptainer>>) (?:exec|run|shell) \S)",
           [&](const Line& line, const Match& match) { read_start(facts, line, match); });
  lines.on(R"(^#<<SBATCH>> -|\b(?:<<srun>>|<<salloc>>) -\S+ \S)", [&](const Line& line, const Match& match) {
    facts.add_sign({"job-without-gpu", line.quote_words(match.begin, match.end), "", line.origin()});
  });
}

}  // namespace gpuwhy::text
