#include "privacy/documents/toy_redactor.h"
#include "support/errors.h"

namespace tamis {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

TEST(FormatsTest, TellsTheFormatFromTheExtension) {
  EXPECT_EQ(format_of_path("a/Export.JSON"), FormatKind::json);
  EXPECT_EQ(format_of_path("events.ndjson.GZ"), FormatKind::jsonl);
  EXPECT_EQ(format_of_path("people.2024.Csv.gz"), FormatKind::csv);
  EXPECT_EQ(format_of_path("people.tsv"), FormatKind::tsv);
  for (const char* path : {"notes.md", "a.gz", "json", "a.json/README", ""}) {
    EXPECT_EQ(format_of_path(path), FormatKind::text) << path;
  }
}

TEST(FormatsTest, ChecksChosenNamesAcrossDocumentsIfAsked) {
  std::set<std::string> seen;
  FormatOptions options{FormatKind::json, {"a", "b", "c"}, {}, &seen};
  EXPECT_THAT(chosen_fields(options, R"({"a":1,"x":2})"), ElementsAre("a=1"));
  options.kind = FormatKind::csv;
  EXPECT_THAT(chosen_fields(options, "b,x\n1,2"), ElementsAre("=b", "=x", "b=1"));
  options.kind = FormatKind::text;
  EXPECT_THAT(chosen_fields(options, "all"), ElementsAre("=all"));
  EXPECT_ERROR(require_fields_seen(options.fields, seen), "no field 'c'");
  options.seen_fields = nullptr;
  EXPECT_ERROR(chosen_fields(options, "all"), "read as plain text: the input has no field 'a'");
}

TEST(TextFormatTest, IsOneFieldWithoutItsByteOrderMark) {
  EXPECT_THAT(chosen_fields({}, "\xEF\xBB\xBFHi\r\nAl"), ElementsAre("=Hi\r\nAl"));
  EXPECT_THAT(chosen_fields({}, "\xEF\xBB"), ElementsAre("=\xEF\xBB"));
  EXPECT_THAT(chosen_fields({}, ""), ElementsAre("="));
  EXPECT_EQ(redact({}, "\xEF\xBB\xBFHi\r\nAl \xE9", {"Al"}), "\xEF\xBB\xBFHi\r\n<P1> \xE9");
}

TEST(TextFormatTest, ShowsNulAsASpaceAndKeepsIt) {
  const std::string input = "\0Al\0Ott\0"s;
  for (unsigned seed = 0; seed < 20; ++seed) {
    ToyMap map;
    const std::string output = rewrite({}, input, find_words({"Al Ott"}), map, seed);
    EXPECT_EQ(output, "\0<P1>\0"s);
    EXPECT_EQ(restore(FormatKind::text, output, map, seed), input);
  }
}

/// Gives each text straight back, while its field is still open.
struct Echo : FieldSink, Output {
  explicit Echo(FormatKind kind) : format(make_format({kind})) {}

  void begin_field(const Field&) override { position = 0; }
  void add_text(std::string_view text) override {
    format->write({position, std::string(text)}, replacer, *this);
    position += std::ssize(text);
  }
  void end_field() override { format->write({.start = position, .last = true}, replacer, *this); }
  void skip(int64_t) override { format->drain(*this); }
  void keep(std::string_view source) override { written += source.size(); }
  void replace(const Finding&, std::string_view, std::string_view) override {}
  void change(std::string_view, std::string_view) override {}

  std::unique_ptr<Format> format;
  FixedReplacer replacer{std::nullopt};
  int64_t position = 0;
  size_t written = 0;
};

TEST(FormatsTest, WritesAHugeFieldBeforeItEnds) {
  for (const FormatKind kind : {FormatKind::text, FormatKind::json, FormatKind::csv}) {
    const std::string input = "\"" + std::string(8 << 20, 'a');
    Echo echo(kind);
    echo.format->read(input, echo);
    EXPECT_GT(echo.written, input.size() - (2 << 20));
    echo.format->read("\"\n", echo);
    echo.format->finish(echo);
    echo.format->drain(echo);
    EXPECT_EQ(echo.written, input.size() + 2);
  }
}

}  // namespace
}  // namespace tamis
