// A survey pod is the short-lived, unprivileged pod that visits one node.
#pragma once

#include "host/fleet/kubectl.h"

namespace gpuwhy::fleet {

struct SurveyPod {
  std::string name;
  std::string node;
  std::string resource;
  int gpus = 1;
  long seconds = 0;
  bool binds_directly = false;
};

Json tolerations_of(const SurveyOptions& options);
Json manifest_of(const SurveyOptions& options, const SurveyPod& pod);
// Creates the pod, runs the command in it and deletes it.
VisitResult visit_by_pod(const SurveyOptions& options, SurveyPod pod, const RemoteCommand& remote_command,
                         const Limit& limit);

}  // namespace gpuwhy::fleet
