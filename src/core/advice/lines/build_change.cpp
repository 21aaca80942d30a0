#include "core/advice/lines/build_change.h"

#include <span>

#include "core/advice/install_advice.h"
#include "core/base/strings.h"
#include "core/compat/choice.h"
#include "core/knowledge/indexes.h"
#include "core/knowledge/releases.h"

namespace gpuwhy::advice {
namespace {

using base::PackageVersion;
using base::Requirement;
using facts::PackageSource;
using facts::WrittenRequirement;
using knowledge::FrameworkBuild;

// Empty for a package that is neither the framework nor one of its companions.
std::optional<PackageVersion> version_with(const FrameworkBuild& build, const std::string& package) {
  if (knowledge::framework_of(package) == build.framework) return build.version;
  const auto companion = std::ranges::find(build.companions, package, &Requirement::name);
  return companion == build.companions.end() ? std::nullopt : companion->pin();
}

bool stands_against(const Requirement& asked, const facts::Package& installed, const FrameworkBuild& build,
                    const std::string& tag) {
  if (const auto version = version_with(build, asked.name))
    return !asked.allows_a_build_of(*version) || (!asked.build.empty() && asked.build != tag);
  const bool is_new_release = installed.version.release() != build.version.release();
  const knowledge::Tie tie = knowledge::tie_of(asked.name, build.package());
  return (asked.is_capped() || !asked.build.empty()) &&
         (tie == knowledge::Tie::kToBuild ? is_new_release || installed.build != tag
                                          : tie == knowledge::Tie::kToRelease && is_new_release);
}

void add_line(const std::string& source, std::vector<std::string>& lines) {
  if (!base::includes(lines, source)) lines.push_back(source);
}

class BuildChanger {
 public:
  BuildChanger(const Situation& seen, const facts::Plan& plan, const WrittenRequirement& last_here,
               const facts::Package& installed, const FrameworkBuild& build, bool keeps_build)
      : seen_(seen),
        place_(last_here.source),
        run_(*last_here.run),
        requirements_(std::ranges::find(plan.requirements, last_here.run, &WrittenRequirement::run),
                      plan.requirements.end()),
        installed_(installed),
        build_(build),
        keeps_build_(keeps_build) {}

  BuildChange change() {
    const bool is_possible = choose_sources();
    for (const WrittenRequirement& written : requirements_) {
      if (is_here(written)) {
        rewrite(written);
      } else if (stands_against(written.requirement, installed_, build_, build_tag())) {
        add_line(written.source, change_.other_lines);
      } else if (brings_other_build(written)) {
        change_.has_index_elsewhere = true;
        change_.index_line = written.source;
      }
    }
    add_what_is_left_out();
    if (needs_index_) add_index();
    if (is_possible && !change_.has_index_elsewhere && change_.other_lines.empty() && !run_.has_hashes)
      change_.edit = edit_;
    return change_;
  }

 private:
  bool has_own_indexes() const { return build_.package().has_index_for_each_cuda(); }

  bool is_here(const WrittenRequirement& written) const {
    return written.source == place_ && written.run.get() == &run_ && version_with(build_, written.requirement.name);
  }

  bool is_asked(const std::string& package) const {
    return std::ranges::any_of(requirements_, [&](const WrittenRequirement& written) {
      return written.run.get() == &run_ && written.requirement.name == package;
    });
  }

  // A later line takes a companion from the index of another build.
  bool brings_other_build(const WrittenRequirement& written) const {
    const auto is_others = [&](const PackageSource& source) {
      const std::string tag = knowledge::index_at(source.address, build_.framework).tag;
      return !tag.empty() && tag != build_tag();
    };
    return !keeps_build_ && written.run.get() != &run_ && knowledge::is_companion(written.requirement.name) &&
           has_own_indexes() && !is_asked(written.requirement.name) &&
           std::ranges::any_of(written.run->sources, is_others);
  }

  std::string build_tag() const { return keeps_build_ ? installed_.build : knowledge::build_tag_of(build_.cuda); }

  // The framework's own index is turned to the new build where it stands. No other source is ever touched.
  bool choose_sources() {
    if (keeps_build_) return true;
    bool has_own = false;
    bool has_rival = false;
    for (const PackageSource& source : run_.sources) {
      const bool is_backend = source.role == PackageSource::Role::kBackend;
      const auto index = knowledge::index_at(
          is_backend ? build_.package().index.address + source.address : source.address, build_.framework);
      if (!has_own_indexes()) {
        has_own |= build_.index.ends_with(source.address);
      } else if (index.tag.empty() || source.address.ends_with(".html")) {
        // Its old pages are no longer added to.
        has_rival |= !index.tag.empty() || index.holds == knowledge::Index::Holds::kOtherBuilds;
      } else {
        has_own |= index.holds == knowledge::Index::Holds::kOneBuild;
        turn(source, index.tag);
      }
    }
    if (has_own_indexes() && (has_own || has_rival || !build_.tag.empty())) tag_ = build_tag();
    needs_index_ = !has_own && (!tag_.empty() || !build_.index.empty());
    // Before that, the build that PyPI has carries no tag on the framework's own index either.
    const bool has_no_such_tag =
        !tag_.empty() && build_.tag.empty() && build_.version.number() < build_.package().index.tags_from;
    return !run_.has_no_index && !has_no_such_tag;
  }

  void turn(const PackageSource& source, const std::string& tag) {
    if (tag == build_tag()) return;
    const size_t at = source.address.rfind(tag);
    if (source.source == place_ && at != std::string::npos) {
      edit_.addresses.emplace_back(source.address, std::string(source.address).replace(at, tag.size(), build_tag()));
    } else {
      change_.has_index_elsewhere = true;
      change_.index_line = source.source;
    }
  }

  std::string pinned(Requirement wanted, const PackageVersion& version, const std::string& tag) const {
    // A project's index settles the build, and a tag would not hold on the other systems that it is locked for.
    const bool has_tag = run_.installer != facts::InstallerRun::Installer::kProject &&
                         (!knowledge::is_companion(wanted.name) ||
                          version.number() >= knowledge::package_named(wanted.name).index.tags_from);
    wanted.bounds = {{"==", version.with_local(has_tag ? tag : "")}};
    return wanted.text();
  }

  void rewrite(const WrittenRequirement& written) {
    const Requirement& asked = written.requirement;
    const PackageVersion version = version_with(build_, asked.name).value_or(PackageVersion());
    const bool is_companion = knowledge::is_companion(asked.name);
    if (keeps_build_ && has_own_indexes() && (!is_companion || !stands_against(asked, installed_, build_, build_tag())))
      return;
    Requirement wanted = is_companion ? Requirement{asked.name} : build_.requirement;
    for (const std::string& extra : asked.extras) {
      if (!base::contains_any(extra, {"cuda", "cpu"}) && !base::includes(wanted.extras, extra))
        wanted.extras.push_back(extra);
    }
    edit_.requirements.emplace_back(&written,
                                    pinned(wanted, version, keeps_build_ && !asked.build.empty() ? build_tag() : tag_));
  }

  void add_what_is_left_out() {
    // The installer would keep a companion that an earlier line brought, and choose any build of the framework itself.
    for (const facts::Package& package : seen_.facts.software.packages) {
      const auto version = version_with(build_, package.name);
      if (version && !keeps_build_ && has_own_indexes() && !is_asked(package.name))
        edit_.added_requirements.push_back(pinned({package.name}, *version, tag_));
    }
    const auto arguments =
        compat::install_arguments(build_, {.companions = std::vector<std::string>(), .sms = target_of(seen_).sms});
    for (auto word = arguments.begin() + 1; word != arguments.end() && !word->starts_with('-'); ++word) {
      const Requirement limit = Requirement::parse(*word).value_or(Requirement());
      const auto is_users_choice = [&](const WrittenRequirement& written) {
        const Requirement& asked = written.requirement;
        return asked.name == limit.name &&
               (asked.is_capped() || !limit.allows(asked.lowest().value_or(PackageVersion())));
      };
      if (std::ranges::none_of(requirements_, is_users_choice)) edit_.added_requirements.push_back(*word);
    }
  }

  // An extra index is asked for every package. That is harmless only where PyPI is asked too, and by pip's rule:
  // uv would take all that it can from there. A page of links offers the one package and no other.
  void add_index() {
    if (!has_own_indexes()) {
      const auto [option, address] = base::first_word(build_.index);
      edit_.added_options.emplace_back(option, address);
      return;
    }
    const bool is_open =
        run_.installer == facts::InstallerRun::Installer::kPip && !run_.has_unread_settings &&
        std::ranges::find(run_.sources, PackageSource::Role::kMain, &PackageSource::role) == run_.sources.end();
    if (is_open) edit_.added_options.emplace_back("--extra-index-url", build_.package().index.address + tag_);
    std::vector<std::string> packages = build_.package().companions;
    packages.insert(packages.begin(), build_.framework);
    for (const std::string& package : packages) {
      if (!is_open && (package == build_.framework || is_asked(package) || seen_.package(package) != nullptr))
        edit_.added_options.emplace_back("--find-links", build_.package().index.address + tag_ + "/" + package + "/");
    }
  }

  const Situation& seen_;
  const std::string& place_;
  const facts::InstallerRun& run_;
  std::span<const WrittenRequirement> requirements_;  // of this install and the later ones
  const facts::Package& installed_;
  const FrameworkBuild& build_;
  bool keeps_build_;
  std::string tag_;  // that the new pins carry
  bool needs_index_ = false;
  LineEdit edit_;
  BuildChange change_;
};

}  // namespace

BuildChange change_of_build(const Situation& seen, const std::string& place, const facts::Package& installed,
                            const FrameworkBuild& build, bool keeps_build) {
  if (!seen.facts.plan) return {};
  const facts::Plan& plan = *seen.facts.plan;
  const auto last_here =
      std::find_if(plan.requirements.rbegin(), plan.requirements.rend(), [&](const WrittenRequirement& written) {
        return written.source == place && version_with(build, written.requirement.name);
      });
  return last_here == plan.requirements.rend()
             ? BuildChange()
             : BuildChanger(seen, plan, *last_here, installed, build, keeps_build).change();
}

std::vector<std::string> lines_against(const facts::Plan& plan, const facts::Package& installed,
                                       const FrameworkBuild& build) {
  std::vector<std::string> lines;
  for (const WrittenRequirement& written : plan.requirements) {
    if (stands_against(written.requirement, installed, build, knowledge::build_tag_of(build.cuda)))
      add_line(written.source, lines);
  }
  return lines;
}

std::vector<std::string> lines_tied_to_python(const facts::Plan& plan) {
  std::vector<std::string> lines;
  for (const WrittenRequirement& written : plan.requirements) {
    if (written.requirement.is_capped() && knowledge::is_tied_to_python(written.requirement.name))
      add_line(written.source, lines);
  }
  if (!plan.line_with_python_folder.empty()) add_line(plan.line_with_python_folder, lines);
  return lines;
}

}  // namespace gpuwhy::advice
