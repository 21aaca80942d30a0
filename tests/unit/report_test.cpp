#include <gtest/gtest.h>

#include "core/base/strings.h"
#include "core/report/escape.h"
#include "core/report/redact.h"
#include "support.h"

namespace gpuwhy::report {
namespace {

TEST(Escape, NoControlSequenceSurvives) {
  EXPECT_EQ(printable("a\x1b[2Jb\n\xff\u009b\u00e9"), "a\\x1b[2Jb\\x0a\\xff\\u009b\u00e9");
}

TEST(Escape, NothingBreaksOutOfMarkdown) {
  EXPECT_EQ(markdown_code("a `` b"), "``` a `` b ```");
  EXPECT_EQ(markdown_block("```\n", "sh"), "````sh\n```\n````\n");
  EXPECT_EQ(markdown_text("<b>[x](y) _a_ LD_PRELOAD"), "\\<b\\>\\[x\\](y) \\_a\\_ LD_PRELOAD");
}

TEST(Escape, ShellWordsAreQuotedOnlyIfNeeded) {
  EXPECT_EQ(base::shell_word("/usr/lib:/opt/x-1.2"), "/usr/lib:/opt/x-1.2");
  EXPECT_EQ(base::shell_word("it's $HOME"), "'it'\\''s $HOME'");
  EXPECT_EQ(base::shell_word(""), "''");
}

TEST(Redactor, ReplacesWhatIsPrivateWithStableStandIns) {
  Redactor redact({"u1234", "node-17", "/gpfs/a/u1234"});
  EXPECT_EQ(redact("/gpfs/a/u1234/lib on node-17 as u1234"), "/home/USER/lib on HOST as USER");
  EXPECT_EQ(redact("from 10.0.0.7 to 10.0.0.8 and 10.0.0.7"), "from ADDRESS to ADDRESS-2 and ADDRESS");
  EXPECT_EQ(redact("GPU-11111111-2222-3333-4444-555555555555"), "GPU-UUID");
  EXPECT_EQ(redact("someone@box:~$ HF_TOKEN=abcdef123456 pip -i https://me:pw@index/simple"),
            "USER@HOST:~$ HF_TOKEN=SECRET pip -i https://SECRET@index/simple");
}

TEST(Redactor, KnowsOtherPeoplesMachines) {
  for (const char* text : {"-e DB_PASS=hidden1", "-e WANDB_KEY=hidden1", "Authorization: Basic hidden",
                           "/scratch/hidden/env", "/global/homes/h/hidden/x", "/home/users/hidden/x",
                           "/mnt/c/Users/Some hidden/x", "github_pat_hidden0123456789012", "/home/CORP/hidden/x",
                           R"(C:\Users\Some hidden\x)", "on this host (hidden)", "hidden:123:456 [0] NCCL WARN"}) {
    EXPECT_FALSE(base::contains(Redactor({})(text), "hidden")) << text;
  }
}

TEST(Redactor, HidesTheHostsThatPrefixesName) {
  const facts::Facts facts = read_facts(
      "Mar  4 08:00:01 hidden-a python[7]: hidden-a saw that the CUDA driver is a stub library, as hidden-b did\n"
      "Mar  4 08:00:02 hidden-b python[7]: CUDA driver is a stub library\n");
  const advice::Answer answer = advice::answer_for(facts);
  ASSERT_TRUE(base::contains(json(facts, answer), R"("host": "hidden-b")"));
  for (const std::string& posted : {markdown(facts, answer, {}), snapshot(facts, Format::kJson, {}, "0")}) {
    EXPECT_THAT(posted, testing::Not(testing::HasSubstr("hidden")));
    EXPECT_THAT(posted, testing::HasSubstr("HOST-2"));
  }
}

TEST(Redactor, FindsANameInOtherFormsButNotInASystemPath) {
  EXPECT_EQ(Redactor({"root", "", "", {"wkovacs"}})("/data/WKovacs /tmp/wkovacs12"), "/data/USER /tmp/USER12");
  EXPECT_EQ(Redactor({"dev", "", "/home/dev"})("/dev/nvidia0 /home/dev/x"), "/dev/nvidia0 /home/USER/x");
}

TEST(Redactor, LeavesVersionsAndPciAddresses) {
  const std::string text =
      "driver 535.104.05, libcublas.so.12.1.3.1, GPU 0000:3b:00.0, nvidia-cudnn-cu12==8.9.2.26, cudnn 9.1.0.70";
  EXPECT_EQ(Redactor({})(text), text);
}

}  // namespace
}  // namespace gpuwhy::report
