// This decides which errors of a story are over. A false "all is well" is worse than a stale cause, so it takes proof.
#include "facts/text.h"
#include "knowledge/causes.h"
#include "knowledge/hardware.h"
#include "knowledge/signs.h"
#include "read/story.h"

namespace gpuwhy::read {
namespace {

using facts::Facts;
using facts::Sign;

std::string usual_cause_of(const std::string& id) {
  const knowledge::SignKind* kind = &knowledge::sign_kind(id);
  while (kind->candidates.empty() && !kind->implies.empty()) kind = &knowledge::sign_kind(kind->implies.front());
  const auto usual = std::ranges::max_element(kind->candidates, {}, [](const auto& one) { return one.second; });
  return usual == kind->candidates.end() ? "" : usual->first;
}

// Unlike a module that did not build, which is still why the next boot fails.
bool ends_with_boot(const std::string& cause) {
  return facts::is_one_of(cause,
                          {"gpu-fell-off-bus", "driver-bad-state", "driver-release-bug", "driver-version-mismatch",
                           "uvm-unavailable", "gpu-memory-held", "program-kernel-fault"});
}

// Whether this sign could not be seen while that cause held.
bool disproves(const Sign& good, const std::string& cause) {
  if (cause.empty() || good.origin.strength == facts::Strength::kProse) return false;
  const knowledge::Layer layer = knowledge::cause(cause).layer;
  if (good.id == "smi-works") {
    return facts::is_one_of(cause, {"gpu-absent", "gpu-fell-off-bus", "gpu-init-failed", "driver-not-installed",
                                    "driver-module-not-built", "secure-boot-blocks-module", "gpu-held-by-other-driver",
                                    "wrong-module-flavor", "driver-version-mismatch"});
  }
  // CUDA starts on a GPU that is hot or has bad memory, and in a program whose libraries are fine.
  return good.id == "cuda-works" && (layer <= knowledge::Layer::kDriver || cause == "cpu-only-build") &&
         !facts::is_one_of(cause, {"gpu-memory-fault", "gpu-throttled", "gpu-link-degraded", "driver-too-old"});
}

class Past {
 public:
  Past(const std::vector<Scene>& scenes, const Facts& facts) : scenes_(scenes), facts_(facts) {
    for (const Sign& sign : facts.signs) {
      if (is_trouble(sign) || knowledge::sign_kind(sign.id).faint) troubles_.push_back(sign);
    }
    for (const facts::Xid& xid : facts.xids) {
      if (auto sign = as_sign(xid)) troubles_.push_back(std::move(*sign));
    }
  }

  static std::optional<Sign> as_sign(const facts::Xid& xid) {
    const knowledge::XidKind* kind = knowledge::find_xid(xid.code);
    if (kind == nullptr || kind->sign.empty()) return std::nullopt;
    return Sign{kind->sign, xid.text, "", xid.origin, xid.count, xid.last_position};
  }

  // The position from which it is over, or 0.
  std::uint64_t end_of(const Sign& sign) const {
    const std::uint64_t last = last_position_of(sign);
    if (const std::uint64_t said = said_to_work_after(last); said != 0) return said;
    const Scene* own = scene_at(scenes_, last);
    for (const Scene& turn : scenes_) {
      const bool is_turn =
          turn.kind == Scene::Kind::kCure || turn.kind == Scene::Kind::kReboot || turn.kind == Scene::Kind::kBoot;
      if (!is_turn || turn.begin <= last || turn.file_begin > last) continue;
      if (is_disproved(sign, own, turn) || (is_repeated_well(own, turn) && !is_asked_about(turn)) ||
          is_superseded(sign, turn))
        return turn.begin;
    }
    return 0;
  }

  // Nothing follows but the words that all is well.
  std::uint64_t said_to_work_after(std::uint64_t position) const {
    const Sign* said = facts_.find_sign("said-working");
    if (said == nullptr || comes_back() || last_position_of(*said) < position) return 0;
    return has_trouble(last_position_of(*said) + 1, UINT64_MAX) ? 0 : last_position_of(*said);
  }

 private:
  // People who must reboot again and again ask why.
  bool comes_back() const {
    return facts_.find_sign("stops-after-a-while") != nullptr || facts_.find_sign("said-recurring") != nullptr;
  }

  bool is_asked_about(const Scene& turn) const { return comes_back() && !has_trouble(turn.begin, UINT64_MAX); }

  bool has_trouble(std::uint64_t begin, std::uint64_t end) const {
    return std::ranges::any_of(
        troubles_, [&](const Sign& sign) { return sign.origin.position < end && last_position_of(sign) >= begin; });
  }

  static bool is_same_place(const Scene* a, const Scene* b) {
    const auto is_inside = [](const Scene* one) { return one != nullptr && one->kind >= Scene::Kind::kContainer; };
    return is_inside(a) == is_inside(b) &&
           (a == nullptr || b == nullptr || a->host.empty() || b->host.empty() || a->host == b->host);
  }

  bool is_disproved(const Sign& sign, const Scene* own, const Scene& turn) const {
    // Whoever cures a program's error shows that program again, and nvidia-smi may have worked all along.
    const bool needs_cuda = turn.kind == Scene::Kind::kCure && own != nullptr && !own->command.empty() &&
                            !facts::contains(own->command, "nvidia-smi");
    const std::string cause = usual_cause_of(sign.id);
    return !is_asked_about(turn) && std::ranges::any_of(facts_.signs, [&](const Sign& good) {
      const std::uint64_t at = last_position_of(good);
      if (at <= turn.begin || at >= turn.file_end || (needs_cuda && good.id != "cuda-works")) return false;
      return disproves(good, cause) && is_same_place(own, scene_at(scenes_, at)) &&
             (sign.origin.place == facts::Place::kContainer) ==
                 (own != nullptr && own->kind >= Scene::Kind::kContainer);
    });
  }

  // The last time that the same command was given, it printed something, and not this.
  bool is_repeated_well(const Scene* own, const Scene& turn) const {
    if (own == nullptr || own->command.empty()) return false;
    const auto again = std::find_if(scenes_.rbegin(), scenes_.rend(), [&](const Scene& scene) {
      return scene.file_begin == own->file_begin && scene.command == own->command && scene.host == own->host;
    });
    if (again->begin <= turn.begin || again->end <= again->begin + 1) return false;
    // What follows a command may be words such as "the same again", so it must show a GPU at work, or another error.
    return std::ranges::any_of(facts_.signs, [&](const Sign& sign) {
      return again->holds(last_position_of(sign)) && sign.origin.strength != facts::Strength::kProse &&
             (is_trouble(sign) || facts::is_one_of(sign.id, {"smi-works", "cuda-works", "program-goes-on"}));
    });
  }

  // It was in an earlier boot, and something else fails now.
  bool is_superseded(const Sign& sign, const Scene& turn) const {
    const bool is_cleared = ends_with_boot(usual_cause_of(sign.id));
    if (turn.kind == Scene::Kind::kCure) return false;
    return std::ranges::any_of(troubles_, [&](const Sign& other) {
      // A file without commands or boots is as recent as anything.
      const bool is_later = last_position_of(other) > turn.begin || last_position_of(other) < turn.file_begin;
      if (!is_later || !is_trouble(other) || other.origin.strength == facts::Strength::kProse) return false;
      // What lies above the driver cannot follow from what the kernel said in another boot.
      const std::string cause = usual_cause_of(other.id);
      const bool is_above = !cause.empty() && knowledge::cause(cause).layer >= knowledge::Layer::kLibraries;
      const bool is_logged = turn.kind == Scene::Kind::kBoot && facts::contains(sign.text, "NVRM");
      return (is_cleared && !comes_back() && last_position_of(other) < turn.file_end &&
              last_position_of(other) > turn.begin) ||
             (is_above && (is_cleared || is_logged) && cause != "program-kernel-fault");
    });
  }

  const std::vector<Scene>& scenes_;
  const Facts& facts_;
  std::vector<Sign> troubles_;
};

template <typename T>
void drop_outdated(facts::Fact<T>& fact, std::uint64_t turn) {
  const auto is_later = [&](const facts::Observation<T>& seen) { return seen.origin.position >= turn; };
  if (std::ranges::none_of(fact.observations(), is_later)) return;
  facts::Fact<T> later;
  for (const auto& seen : fact.observations()) {
    if (is_later(seen)) later.keep(seen);
  }
  fact = std::move(later);
}

// The cure changed the machine, so what was seen of it both before and after counts only as it is after.
void drop_outdated_facts(Facts& facts, std::uint64_t turn) {
  for (auto* fact :
       {&facts.driver_version, &facts.module_version, &facts.library_version, &facts.driver_cuda, &facts.build_cuda})
    drop_outdated(*fact, turn);
  drop_outdated(facts.build_targets, turn);
  std::vector<std::string> listed_again;
  for (const facts::Package& package : facts.packages) {
    if (package.origin.position >= turn) listed_again.push_back(package.name);
  }
  std::erase_if(facts.packages, [&](const facts::Package& package) {
    return package.origin.position < turn && facts::includes(listed_again, package.name);
  });
}

}  // namespace

std::uint64_t last_position_of(const Sign& sign) { return std::max(sign.origin.position, sign.last_position); }

bool is_trouble(const Sign& sign) {
  const knowledge::SignKind& kind = knowledge::sign_kind(sign.id);
  return kind.shows_trouble() && !kind.faint;
}

const Scene* scene_at(const std::vector<Scene>& scenes, std::uint64_t position) {
  const auto found = std::ranges::find_if(scenes, [&](const Scene& scene) { return scene.holds(position); });
  return found == scenes.end() ? nullptr : &*found;
}

void drop_what_is_over(const std::vector<Scene>& scenes, Facts& facts) {
  if (scenes.empty() && facts.find_sign("said-working") == nullptr) return;
  const Facts told = facts;
  const Past past(scenes, told);
  std::optional<Sign> first_over;
  std::vector<std::pair<const Scene*, std::uint64_t>> ends;
  const auto is_over = [&](const Sign& sign) {
    const std::uint64_t end = is_trouble(sign) ? past.end_of(sign) : 0;
    if (end != 0) ends.emplace_back(scene_at(scenes, last_position_of(sign)), end);
    if (end != 0 && !first_over) first_over = sign;
    return end != 0;
  };
  std::erase_if(facts.signs, is_over);
  std::erase_if(facts.xids, [&](const facts::Xid& xid) { return Past::as_sign(xid) && is_over(*Past::as_sign(xid)); });
  if (!first_over) return;
  // The traceback round an error goes with it.
  const auto is_beside_one = [&](std::uint64_t position) {
    return std::ranges::any_of(
        ends, [&](const auto& end) { return position <= end.second && end.first == scene_at(scenes, position); });
  };
  std::erase_if(facts.signs, [&](const Sign& sign) {
    const knowledge::SignKind& kind = knowledge::sign_kind(sign.id);
    return (kind.faint || (kind.vague && kind.candidates.empty())) && is_beside_one(last_position_of(sign));
  });
  if (facts.find_sign("crash") == nullptr)
    std::erase_if(facts.crashes, [&](const facts::Crash& crash) { return is_beside_one(crash.origin.position); });
  drop_outdated_facts(facts, ends.front().second);
  if (past.said_to_work_after(0) != 0)
    facts.add_sign({"cuda-works", told.find_sign("said-working")->text, "", told.find_sign("said-working")->origin});
  facts.add_sign({"trouble-is-over", first_over->text, "", first_over->origin});
}

}  // namespace gpuwhy::read
