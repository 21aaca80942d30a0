// An Index says what the address of a package index tells of the builds that it holds. See data/tables/indexes.tsv.
#pragma once

#include <string>
#include <string_view>

namespace gpuwhy::knowledge {

struct Index {
  enum class Holds {
    kAllOfPypi,    // PyPI, or a public mirror of it
    kOneBuild,     // the framework's own index for one CUDA release, or for the CPU
    kOtherBuilds,  // nightly ones, several at once, or a vendor's
    kNothing,      // it is for other packages
    kAnything,     // a private one
  };

  Holds holds = Holds::kAnything;
  std::string tag;  // "cu121" or "cpu", if it is one of the framework's own
};

// Of the builds of this package, which is a framework or one of its companions.
Index index_at(std::string_view address, std::string_view package);

// Without the name and password before its host, and without its query.
std::string bare_address(std::string_view address);

inline constexpr const char* kPypi = "https://pypi.org/simple";

}  // namespace gpuwhy::knowledge
