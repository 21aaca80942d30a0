// This decides which containers of a story have no part in its failure.
#include "facts/text.h"
#include "read/story.h"

namespace gpuwhy::read {
namespace {

using facts::Sign;

// True if an earlier command may have left the user inside a container.
bool may_be_inside(const std::vector<Scene>& scenes, const Scene& failing) {
  const Scene* last = nullptr;
  for (const Scene& scene : scenes) {
    if (scene.begin >= failing.begin || scene.file_begin != failing.file_begin) continue;
    if (scene.kind == Scene::Kind::kIntoContainer || scene.container.opens_shell) last = &scene;
    if (scene.command == "exit") last = nullptr;
    // The prompt has changed since it was started.
    if (scene.kind == Scene::Kind::kContainer && scene.host != failing.host) last = &scene;
  }
  return last != nullptr;
}

// A client on the host prints the errors of a server in a container.
bool may_serve(const Scene& container, const Scene& failing) {
  const std::string start = facts::lower(container.command);
  const bool has_use_for_gpu =
      facts::contains_any(start, {"cuda", "nvidia", "nvcr", "gpu", "torch", "tensorflow", "triton", "llm", "llama",
                                  "inference", "diffusion", "whisper"});
  const bool is_client = facts::contains_any(failing.command, {"curl", "wget", "client", "localhost", "ollama"});
  return container.container.is_detached && !container.container.is_service && (has_use_for_gpu || is_client) &&
         !failing.command.starts_with("nvidia-smi");
}

}  // namespace

void drop_other_containers(const std::vector<Scene>& scenes, facts::Facts& facts) {
  std::vector<const Scene*> failing;
  for (const Sign& sign : facts.signs) {
    if (!is_trouble(sign) || sign.origin.strength == facts::Strength::kProse) continue;
    for (const std::uint64_t position : {sign.origin.position, last_position_of(sign)}) {
      const Scene* scene = scene_at(scenes, position);
      // Then it is not known what ran where.
      if (scene == nullptr || scene->command.empty() || scene->kind == Scene::Kind::kIntoContainer) return;
      failing.push_back(scene);
    }
  }
  const auto is_elsewhere = [&](std::uint64_t position) {
    const Scene* scene = scene_at(scenes, position);
    return scene != nullptr && scene->kind == Scene::Kind::kContainer && !failing.empty() &&
           std::ranges::none_of(failing, [&](const Scene* one) {
             return one == scene ||
                    (one->kind != Scene::Kind::kContainer && (may_be_inside(scenes, *one) || may_serve(*scene, *one)));
           });
  };
  const bool names_container_in_words = std::ranges::any_of(facts.signs, [](const Sign& sign) {
    return sign.id == "container" && sign.origin.strength == facts::Strength::kProse;
  });
  const bool fails_on_host =
      std::ranges::none_of(failing, [](const Scene* one) { return one->kind == Scene::Kind::kContainer; });
  if (fails_on_host && names_container_in_words) return;
  std::erase_if(facts.signs, [&](const Sign& sign) {
    return facts::is_one_of(sign.id, {"container", "run-without-gpu", "gpus-requested", "smi-works-inside"}) &&
           is_elsewhere(sign.origin.position) && is_elsewhere(last_position_of(sign));
  });
  std::erase_if(facts.images, [&](const facts::Image& image) { return is_elsewhere(image.origin.position); });
}

}  // namespace gpuwhy::read
