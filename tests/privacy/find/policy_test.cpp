#include "finding.h"
#include "support/errors.h"

namespace tamis {
namespace {

TEST(Switches, ChooseByLabelOrType) {
  const std::string text = "«person|Zed» «account|4111111111111111» 078-05-1120 «phone|five five»";
  EXPECT_EQ(masked(text, {.only = {"CREDIT_CARD", "PHONE_NUMBER"}}),
            "Zed <CREDIT_CARD> 078-05-1120 <PHONE_NUMBER>");
  EXPECT_EQ(masked(text, {.skip = {"CREDIT_CARD", "private_phone"}}),
            "<private_person> 4111111111111111 <US_SSN> five five");
}

TEST(Switches, OnlyDoesNotSwitchOffTheUsersOwnLists) {
  EXPECT_EQ(masked("«person|Zed» runs Bluebird X9", {.only = {"secret"},
                                                     .deny = {{"project", {"Bluebird"}}},
                                                     .patterns = {{"code", {"X\\d"}}}}),
            "Zed runs <project> <code>");
}

TEST(Patterns, ReadOnlyAWindowForAShortMatch) {
  const auto matches = [](const std::string& pattern, const std::string& text) {
    Candidates found;
    UserRules({.patterns = {{"code", {pattern}}}}).search(Reading::literal(text), found);
    std::vector<std::pair<int64_t, int64_t>> ranges;
    for (const ByteRange range : found) ranges.emplace_back(range.start, range.end);
    return ranges;
  };
  using testing::ElementsAre;
  using testing::Pair;
  const std::string run(100'000, 'a');
  EXPECT_THAT(matches("ba*c|b", "b" + run + "c"), ElementsAre(Pair(0, 1)));
  EXPECT_THAT(matches("ba*", "b" + run + " b"),
              ElementsAre(Pair(0, 100'001), Pair(100'002, 100'003)));
  EXPECT_THAT(matches("a$", run), ElementsAre(Pair(99'999, 100'000)));
  EXPECT_THAT(matches("b(cd)?", run.substr(0, 32'766) + "bcd" + run),
              ElementsAre(Pair(32'766, 32'769)));
}

TEST(Switches, ShieldNothingElse) {
  const std::string text = "«url|https://app:orchid@host/x»";
  EXPECT_EQ(masked(text, {.skip = {"private_url"}}), "https://app:<PASSWORD>@host/x");
  EXPECT_EQ(masked("«secret|4111111111111111»", {.skip = {"CREDIT_CARD"}}), "<secret>");
  EXPECT_EQ(masked("«person|Zed» and Zed", {.skip = {"word"}, .patterns = {{"word", {"\\w+"}}}}),
            "<private_person> and <private_person>");
}

TEST(Thresholds, DropOnlyWhatIsBelow) {
  expect_masked({{"«person 0.6|Zed», «person 0.9|Ann», Zed", "Zed, <private_person>, Zed"},
                 {"«person 0.6|Zed ann@example.com»", "Zed <EMAIL_ADDRESS>"},
                 {"passport «account 0.9|H28728463»", "passport <account_number>"},
                 {"«date 0.6|1 May»", "<private_date>"}},
                {.thresholds = {{"private_date", 0.5}}, .default_threshold = 0.8});
}

TEST(Keep, GetsOnlyWhatNothingElseClaims) {
  const Policy policy = {
      .actions = {{"private_url", Action::keep}, {"EMAIL_ADDRESS", Action::keep}}};
  expect_masked(
      {{"«url|https://app:orchid@host/x»", "<private_url>:<PASSWORD>@<private_url>"},
       {"«person|Zed», Zed@example.com", "<private_person>, <private_person><EMAIL_ADDRESS>"},
       {"«email|ann@example.com»", "<EMAIL_ADDRESS>"}},
      policy);
}

TEST(Allow, FreesAValueWhateverTheSpan) {
  expect_masked({{"«person|Amazon Aurora»", "Amazon Aurora"},
                 {"Amazon «person|Aurora»", "Amazon Aurora"},
                 {"«person|Zed Lee, Amazon Aurora»", "<private_person>, Amazon Aurora"},
                 {"«person|Aurora» on Amazon Aurora", "<private_person> on Amazon Aurora"},
                 {"«email|mail help@example.com».", "mail help@example.com."},
                 {"help%40example.com", "help%40example.com"}},
                {.allow = {"Amazon Aurora", "help@example.com"}});
}

TEST(Allow, FreesNothingElse) {
  expect_masked({{"ann@example.com", "<EMAIL_ADDRESS>"},
                 {"«url|ann.example.com»", "<private_url>"},
                 {"10.0.0.1 10.0.0.15", "10.0.0.1 <IP_ADDRESS>"},
                 {"password='my Aurora 7'", "password='<PASSWORD>'"},
                 {"«person|aurora»", "<private_person>"}},
                {.allow = {"example.com", "10.0.0.1", "Aurora"}});
}

TEST(Allow, MatchesPatternsAgainstWholeValues) {
  expect_masked({{"«person|Zed ann@corp.com»", "<private_person> ann@corp.com"},
                 {"ann@corp.com.evil.org", "<EMAIL_ADDRESS>"},
                 {"ORD-«account|12345».", "ORD-12345."},
                 {"«url|https://wiki/?password=orchid1»", "https://wiki/?password=<PASSWORD>"},
                 {"https://wiki/«secret|k3yk3yk3y»", "https://<secret>"}},
                {.allow_patterns = {R"(.*@corp\.com)", R"(ORD-\d+)", "https://wiki/.*"}});
}

TEST(Deny, FindsWholeWordsInAnyCase) {
  Policy policy = {.deny = {{"project", {"Blue Bird", "C++", "Ærø", "青鳥", ""}}}};
  for (int i = 0; i < 10'000; ++i) policy.deny["code"].push_back("word" + std::to_string(i));
  EXPECT_EQ(
      masked("BLUE\nbird, blue-bird, Blue Birds, C, c++, æRØ, の青鳥は word9999 word10000", policy),
      "<project>, <project>, Blue Birds, C, <project>, <project>, の<project>は <code> word10000");
  EXPECT_THAT(Rulebook(policy, model_labels()).names(), testing::Contains("project"));
}

TEST(Deny, FindsAnAccentOnItsLetterOrAfterIt) {
  for (const char* entry : {"Caf\u00E9 Noir", "Cafe\u0301 Noir"}) {
    EXPECT_EQ(masked("CAF\u00C9 noir, cafe\u0301 noir, cafe noir", {.deny = {{"place", {entry}}}}),
              "<place>, <place>, cafe noir");
  }
}

TEST(Patterns, SeeBothReadings) {
  expect_masked({{"EMP-12 ＥＭＰ－３４ \xA7"
                  "5 1–2",
                  "<staff> <staff> <staff> <staff>"}},
                {.patterns = {{"staff", {R"(\bEMP-\d+)", R"(§\d)", "1–2", "z*"}}}});
}

TEST(Patterns, AreNamedWhenInvalid) {
  EXPECT_ERROR(Rulebook({.patterns = {{"staff", {"EMP-("}}}}, model_labels()), "'EMP-('");
  EXPECT_ERROR(Rulebook({.allow_patterns = {"a{2,1}"}}, model_labels()), "'a{2,1}'");
}

}  // namespace
}  // namespace tamis
