// Frameworks and their versions: pip and conda lists, collect_env, install commands and plain words.
#include "core/base/strings.h"
#include "core/knowledge/releases.h"
#include "core/text/formats/formats.h"

namespace gpuwhy::text {
namespace {

using facts::Strength;

// A command says what was asked for, which need not be what is there.
Strength strength_of(const Line& line) {
  static const base::Regex listing(
      R"(^(?:\[\w+\] )?[\w.-]+(?:==| | version ?: |: )\S+(?: \S+){0,3}$|Successfully installed|already satisfied)");
  return listing.matches(line.text) && !base::contains(line.text, " install ") ? Strength::kOutput : Strength::kProse;
}

void add_build(Facts& facts, const Line& line, const Match& match, std::string_view build, Strength strength) {
  if (build == "cpu")
    facts.add_sign({"cpu-build", line.quote_words(match.begin, match.end), "", line.origin(strength)});
  if (const auto cuda = knowledge::cuda_of_build_tag(build))
    facts.software.build_cuda.add(*cuda, line.origin(strength));
}

bool is_not_installed(const Line& line, size_t at) {
  static const base::Regex before(
      R"((?:requires?|Uninstall\w*|existing installation:|built for:?|\(from|needs|for) $)");
  return before.matches(line.text.substr(0, at));
}

bool read_package(Facts& facts, const Line& line, const Match& match) {
  const auto number = base::Version::parse(match[2]);
  const auto version = base::PackageVersion::parse_loosely(match[2]);
  if (!number || !version || is_not_installed(line, match.begin)) return false;
  std::string name = base::lower(match[1]);
  std::ranges::replace(name, '_', '-');
  if (name == "pytorch") name = "torch";
  if (name == "tf" || name == "tensor flow") name = "tensorflow";
  // NVIDIA's images are numbered by year and month.
  constexpr int kFirstImageYear = 17;
  if (number->major() >= kFirstImageYear) return false;
  const facts::Package package{name, *version, base::lower(match[3]), line.origin(strength_of(line))};
  const auto same = [&](const facts::Package& known) {
    return known.name == name && known.version == *version && known.build == package.build &&
           known.origin.strength >= package.origin.strength;
  };
  if (facts.software.packages.size() < kMaxListed && std::ranges::none_of(facts.software.packages, same))
    facts.software.packages.push_back(package);
  if (name == "torch") add_build(facts, line, match, package.build, Strength::kOutput);
  if (name == "pytorch-cuda" || name == "cudatoolkit" || name.starts_with("nvidia-cuda-runtime")) {
    facts.software.build_cuda.add(version->release(), line.origin(Strength::kProse));
  }
  return false;
}

}  // namespace

void add_packages(Dispatcher& lines, Facts& facts) {
  static const base::Pattern package(
      R"(\b((?:py)?<<torch>>(?:vision|audio|-cuda)?|<<tensorflow>>(?:[-_](?:gpu|cpu))?|<<tensor flow>>|<<tf>>|<<jax>>(?:lib|[-_]cuda\d+[-_]plugin)?)"
      R"(|<<cupy>>(?:[-_]cuda\w+)?|<<onnxruntime>>(?:[-_]gpu)?|<<cudatoolkit>>|<<xformers>>|<<flash>>[-_]attn|<<vllm>>)"
      R"(|<<nvidia-cu>>(?:dnn|blas|da-runtime)(?:-cu\d+)?)(?:\[[\w-]+\])?(?:\.__version__|[ _]version(?: \(GPU\?\))?)?)"
      R"((?: ?[=:]{1,2} ?|[ -]| is )['"(v]?(\d+\.\d+[\w.]*)(?:\+(cu\d+|cpu))?)");
  lines.search(package, [&](const Line& line, const Match& match) { return read_package(facts, line, match); });
  lines.on(R"(^(?:Out\S* |version:? )?'?([12]\.\d+\.\d+[\w.]*)(<<+cu>>\d+|<<+cpu>>)\b)",
           [&](const Line& line, const Match& match) {
             const auto version = base::PackageVersion::parse_loosely(match[1]);
             if (version && facts.software.packages.size() < kMaxListed) {
               facts.software.packages.push_back({"torch", *version, base::lower(match[2].substr(1)), line.origin()});
             }
             add_build(facts, line, match, base::lower(match[2].substr(1)), Strength::kOutput);
           });
  lines.on(
      R"(<<pytorch.org/whl/>>(?:nightly/)?(cu\d+)|(?:the|a|from) (<<cu1>>\d\d) (?:wheel|build|index))",
      [&](const Line& line, const Match& match) { add_build(facts, line, match, match.caught(), Strength::kProse); });
  lines.on(R"(<<cupy>>[-_]cuda(1\d)x)", [&](const Line& line, const Match& match) {
    facts.software.build_cuda.add({base::leading_int(match[1]).value_or(0), 0}, line.origin(Strength::kProse));
  });
}

}  // namespace gpuwhy::text
