// What is kept of a user's line, and the small readers that take such lines apart.
#include <rapidcheck.h>

#include "core/knowledge/secrets.h"
#include "core/text/formats/container_command.h"
#include "core/text/formats/scontrol.h"
#include "support.h"

namespace gpuwhy {
namespace {

std::string text_of_pieces(const std::vector<std::string>& pieces) {
  return base::join(*rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces)), "");
}

TEST(Secrets, MessagesStayAsTheyAre) {
  for (const char* line : {"NVRM: Xid (PCI:0000:65:00): 79, pid=1, GPU has fallen off the bus.", "Result = PASS",
                           "modprobe: ERROR: could not insert 'nvidia': Key was rejected by service",
                           "CUDA_ERROR_NO_DEVICE: no CUDA-capable device is detected", "pip install torch==2.1.2",
                           "see https://pytorch.org/get-started/locally/", "CUDA_VISIBLE_DEVICES=0,1 srun --gres=gpu:2",
                           "/usr/bin/ld: cannot find -lcuda", "cuInit failed with code=100 -> False"}) {
    EXPECT_EQ(knowledge::without_secrets(line), line);
  }
}

TEST(Secrets, NoValueOfAnUnknownVariableIsLeft) {
  EXPECT_TRUE(rc::check([] {
    const std::string value = "x" + text_of_pieces({" ", "'", "\"", "\\", "&", "=", "@", "/", "://", "-e", "#"}) + "zz";
    const std::string setting = *rc::gen::element<std::string>("-e db=", "DB=", "--env DB=", "--name ");
    const std::string line = "docker run " + setting + base::shell_word(value) + " --rm image";
    const std::string start = "docker run " + setting + "...";
    RC_ASSERT(base::is_one_of(knowledge::without_secrets(line), {start + " --rm image", start + " image", start}));
  }));
}

TEST(Secrets, SpansAreInOrderAndWithinAnyLine) {
  EXPECT_TRUE(rc::check([] {
    const std::string line = text_of_pieces(
        {" ", "'", "\"", "\\", "=", ":", "@", "/", "?", "://", "-e", "-p", "--x", "AB", "key", "Bearer"});
    size_t done = 0;
    for (const knowledge::Span& span : knowledge::private_spans(line)) {
      RC_ASSERT(done <= span.begin && span.begin < span.end && span.end <= line.size());
      done = span.end;
    }
  }));
}

TEST(ContainerCommand, EndsAtItsImageWhateverOptionsComeFirst) {
  EXPECT_TRUE(rc::check([] {
    const std::string start =
        "docker run " + text_of_pieces({"--rm ", "-it ", "-e 'A=b c' ", "--name=x ", "-v a:b ", "-d "}) + "image";
    RC_ASSERT(text::read_container_command(start + " python -d").end == start.size());
  }));
}

facts::Allocation slurm_says(const std::string& job, const std::string& nodes = "") {
  facts::Allocation allocation;
  text::read_slurm_job(
      job, "7", [&](const std::string&) { return nodes; }, allocation);
  return allocation;
}

TEST(Scontrol, GivesTheIndicesThatAllTheJobsNodesShare) {
  using testing::ElementsAre;
  EXPECT_THAT(slurm_says("JobId=7 GRES=nic:1(IDX:5),gpu:a100:3(IDX:0-1,3)").indices, ElementsAre(0, 1, 3));
  EXPECT_THAT(slurm_says("JobId=8 GRES=gpu:1(IDX:0)\nJobId=7 GRES_IDX=gpu(IDX:2)").indices, ElementsAre(2));
  const facts::Allocation uneven = slurm_says("JobId=7 GRES=gpu:2(IDX:0-1) GRES=gpu:1(IDX:4)");
  EXPECT_EQ(std::pair(uneven.gpus, uneven.indices.size()), std::pair(std::optional(1), size_t{0}));
  EXPECT_EQ(slurm_says("JobId=7 NumNodes=2 TRES=cpu=2,gres/gpu=8").gpus, 4);
}

TEST(Scontrol, SaysThatAJobHasNoGpuOnlyIfItsNodeHasSome) {
  EXPECT_TRUE(rc::check([] {
    const std::string job = "JobId=7 " + text_of_pieces({" ", "NodeList=n", "GRES=", "gpu", "(IDX:", ")", "-", ",", "9",
                                                         "TRES=", "gres/gpu=", "NumNodes="});
    const facts::Allocation allocation = slurm_says(job, "CPUTot=4 Gres=(null)");
    RC_ASSERT(allocation.gpus != 0 && allocation.indices.size() <= size_t{256});
  }));
}

}  // namespace
}  // namespace gpuwhy
