// What the fuzzer has found, with the answer that each input should get.

#include "fuzz/targets/inputs.h"
#include "fuzz/targets/targets.h"
#include "support/errors.h"
#include "support/files.h"

namespace tamis::fuzz {
namespace {

TEST(Targets, EachTakesOrRefusesWhatIsNotItsFormat) {
  for (const auto& [name, target] : targets()) {
    for (const std::string& input :
         {std::string(), std::string(marker), test::read_file(test::fixture("map-v1.jsonl"))}) {
      EXPECT_NO_THROW(refusal_of(target, input)) << name;
    }
  }
}

TEST(Findings, SizesAtTheEndsOfTheIntegers) {
  EXPECT_EQ(refusal_of(try_facts, "(S+9223372036854775805)/9223372036854775807"), "");
  EXPECT_ERROR(try_facts("S\nS-9223372036854775807-1>=0"), "cannot hold");
}

TEST(Findings, AFloatForAWholeNumber) {
  EXPECT_ERROR(try_nnef("version 1.0;\n=== tamis.json\n{\"format_version\": 1e24}"),
               "'format_version' must be a whole number");
}

}  // namespace
}  // namespace tamis::fuzz
