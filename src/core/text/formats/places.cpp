// Whether the output that follows comes from the host or from a container.
#include "core/text/formats/formats.h"

namespace gpuwhy::text {

void add_places(Dispatcher& lines, Facts& /*facts*/) {
  lines.on(
      R"((?:\b(?:in|inside|within|from) (?:the |a |my |that )?(?:\w+ )?(?:<<container>>|<<pod>>|<<docker>>)\b)"
      R"(|(?:<<docker>>|<<podman>>|<<kubectl>>) (?:run|exec)\b|<<root@>>[0-9a-f]{12}:|^(?:<<Apptainer>>|<<Singularity>>)>))",
      [&](const Line&, const Match&) { lines.enter(facts::Place::kContainer); });
  lines.on(R"((?:\b(?:on|from) (?:the |my )?(?:<<host>>|<<node>>)|^<<host>>|<<outside>>)\b[^.]*[.:]?$)",
           [&](const Line&, const Match&) { lines.enter(facts::Place::kHost); });
}

}  // namespace gpuwhy::text
