// What the fuzzer has found, with the answer that each input should get.

#include <protozero/pbf_writer.hpp>

#include "fuzz/targets/inputs.h"
#include "fuzz/targets/targets.h"
#include "support/errors.h"
#include "support/files.h"

namespace tamis::fuzz {
namespace {

std::string field(int number, const std::string& content) {
  std::string message;
  protozero::pbf_writer(message).add_bytes(number, content);
  return message;
}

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

TEST(Findings, AnEmptyArrayOfHugeRows) {
  const std::string header =
      "{'descr': '<f4', 'fortran_order': True, 'shape': (0, 4294967296, 4294967296)}";
  EXPECT_ERROR(
      try_npz(std::string("\x93NUMPY\1") + '\0' + static_cast<char>(header.size()) + '\0' + header),
      "too large");
}

TEST(Findings, AFloatForAWholeNumber) {
  EXPECT_ERROR(try_nnef("version 1.0;\n=== tamis.json\n{\"format_version\": 1e24}"),
               "'format_version' must be a whole number");
}

TEST(Findings, AMisquotedTableAfterAByteOrderMark) {
  EXPECT_EQ(refusal_of(try_csv, "\xEF\xBB\xBF\"name\";\"a,b,c;\"3,4294967296,3\"\n"), "");
}

TEST(Findings, ASeparatorThatPlaceholdersHold) {
  EXPECT_EQ(refusal_of(try_csv, "sep=2\r\nname:a,b\r\nZanzibar:4294967296,2\r\n"), "");
}

TEST(Findings, TheLargestCountOfScannedInputs) {
  std::string attribute;
  protozero::pbf_writer(attribute).add_int64(3, INT64_MAX);
  const std::string scan = field(1, "") + field(2, "y") + field(4, "Scan") +
                           field(5, field(1, "num_scan_inputs") + attribute + "\xA0\x01\x02");
  EXPECT_ERROR(try_onnx("\x08\x03" + field(7, field(1, scan) + field(12, field(1, "y"))) +
                        field(8, "\x10\x08")),
               "inputs to scan");
}

}  // namespace
}  // namespace tamis::fuzz
