// This decides which containers of a story have no part in its failure.
#include "core/base/strings.h"
#include "core/knowledge/packages.h"
#include "core/text/story/story.h"

namespace gpuwhy::text {
namespace {

using facts::Sign;

// True if an earlier command may have left the user inside a container.
bool may_be_inside(const std::vector<Section>& sections, const Section& failing) {
  const Section* last = nullptr;
  for (const Section& section : sections) {
    if (section.begin >= failing.begin || section.file_begin != failing.file_begin) continue;
    if (section.kind == Section::Kind::kIntoContainer || section.container.opens_shell) last = &section;
    if (section.command == "exit") last = nullptr;
    // The prompt has changed since it was started.
    if (section.kind == Section::Kind::kContainer && section.host != failing.host) last = &section;
  }
  return last != nullptr;
}

// A client on the host prints the errors of a server in a container.
bool may_serve(const Section& container, const Section& failing) {
  const std::string start = base::lower(container.command);
  const bool has_use_for_gpu = knowledge::names_a_framework(start) ||
                               base::contains_any(start, {"cuda", "nvidia", "nvcr", "gpu", "triton", "llm", "llama",
                                                          "inference", "diffusion", "whisper"});
  const bool is_client = base::contains_any(failing.command, {"curl", "wget", "client", "localhost", "ollama"});
  return container.container.is_detached && !container.container.is_service && (has_use_for_gpu || is_client) &&
         !failing.command.starts_with("nvidia-smi");
}

}  // namespace

void drop_other_containers(const std::vector<Section>& sections, facts::Facts& facts) {
  std::vector<const Section*> failing;
  for (const Sign& sign : facts.logs.signs) {
    if (!is_trouble(sign) || sign.origin.strength == facts::Strength::kProse) continue;
    for (const std::uint64_t position : {sign.origin.position, last_position_of(sign)}) {
      const Section* section = section_at(sections, position);
      // Then it is not known what ran where.
      if (section == nullptr || section->command.empty() || section->kind == Section::Kind::kIntoContainer) return;
      failing.push_back(section);
    }
  }
  const auto is_elsewhere = [&](std::uint64_t position) {
    const Section* section = section_at(sections, position);
    return section != nullptr && section->kind == Section::Kind::kContainer && !failing.empty() &&
           std::ranges::none_of(failing, [&](const Section* one) {
             return one == section || (one->kind != Section::Kind::kContainer &&
                                       (may_be_inside(sections, *one) || may_serve(*section, *one)));
           });
  };
  const bool names_container_in_words = std::ranges::any_of(facts.logs.signs, [](const Sign& sign) {
    return sign.id == "container" && sign.origin.strength == facts::Strength::kProse;
  });
  const bool fails_on_host =
      std::ranges::none_of(failing, [](const Section* one) { return one->kind == Section::Kind::kContainer; });
  if (fails_on_host && names_container_in_words) return;
  std::erase_if(facts.logs.signs, [&](const Sign& sign) {
    return base::is_one_of(sign.id, {"container", "run-without-gpu", "gpus-requested", "smi-works-inside"}) &&
           is_elsewhere(sign.origin.position) && is_elsewhere(last_position_of(sign));
  });
  std::erase_if(facts.software.images, [&](const facts::Image& image) { return is_elsewhere(image.origin.position); });
}

}  // namespace gpuwhy::text
