#include "privacy/documents/toy_redactor.h"
#include "support/errors.h"

namespace tamis {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsSupersetOf;

const FormatOptions csv{FormatKind::csv};

std::string replaced(std::string_view input, const std::string& replacement) {
  FixedReplacer replacer(Value{replacement});
  return rewrite(csv, input, find_words({"Al"}), replacer);
}

TEST(CsvTest, GivesEachCellItsHeader) {
  EXPECT_THAT(
      chosen_fields(csv, "\xEF\xBB\xBFname, \"a\nnote\"\r\n\"Ott, \"\"Al\"\"\",x,extra\r\n"),
      ElementsAre("=name", "=a\nnote", "name=Ott, \"Al\"", "a note=x", "=extra"));
}

TEST(CsvTest, FindsTheSeparatorAndTheHeader) {
  for (const char* table : {
           "name,sum\nAl,1",
           "name;sum\nAl;1,5\nOtt, Bo;2,5\n",
           "name\tsum\rAl\t1\r",
           "name|sum\nAl|1;2\n",
           "sep=:\r\nname:a,b\r\nAl:1,2\r\n",
           "Report, 2024\n\nsum;name\n1,5;Al\n2,5;Bo\n",
           "Report,,\n,,\nMade,today,\nid,name,sum\n1,Al,2\n2,Bo,3\nTotal",
           "Report, May, 2024\n\nid,name,a,b\n1,Al,2,3\n",
           ",name,sum\n0,Al,1\n1,Bo,2\n",
           "id,name,a,tags\n1,Al,a|b\n2,Bo,x,c|d,e\n3,c|d\n",
           "\"name\";\"a,b,c\"\n\"Al\";\"1,2,3\"\n",
           "\n\nname\nAl\na; b\n",
       }) {
    EXPECT_THAT(chosen_fields(csv, table), Contains("name=Al")) << table;
  }
  EXPECT_THAT(chosen_fields({FormatKind::tsv}, "a;b\nc;d"), Contains("b=d"));
  EXPECT_THAT(chosen_fields({FormatKind::tsv}, "a\nc,d\ne,f"), Contains("a=c,d"));
}

TEST(CsvTest, KeepsEverythingAroundTheFindings) {
  EXPECT_EQ(redact(csv, "For Al\n\na;b\r\n\"Al\nAl\" ;;\n\n\"\";5\" Al\r", {"Al"}),
            "For <P1>\n\na;b\r\n\"<P1>\n<P1>\" ;;\n\n\"\";5\" <P1>\r");
}

TEST(CsvTest, KeepsTheTablesShape) {
  EXPECT_EQ(replaced("a,b\n5\" Al,\"Al\"", "O\"t, A"), "a,b\n\"5\"\" O\"\"t, A\",\"O\"\"t, A\"");
  EXPECT_EQ(replaced("a,b\nAl\"x,Al", ""), "a,b\n\"\"\"x\",");
  EXPECT_EQ(replaced("a\nAl\nb", ""), "a\n\"\"\nb");
}

TEST(CsvTest, MakesNoFormula) {
  EXPECT_EQ(replaced("a,b\nAl=1+1,\"Al @x\"\n-Al,=Al", ""), "a,b\n'=1+1,\"' @x\"\n-,=");
  EXPECT_EQ(replaced("a,b\nAl,x Al", "=A1,"), "a,b\n\"'=A1,\",\"x =A1,\"");
  EXPECT_ERROR(replaced("a,b\n\"Al\"=1+1,x", ""), "line 2: a quoted cell goes on");
}

TEST(CsvTest, RestoresAFormulaOnlyIfItWasOne) {
  ToyMap map;
  rewrite({}, "=1", find_everything, map);
  rewrite(csv, "+15550100", find_everything, map);
  EXPECT_EQ(restore(FormatKind::csv, "<P1>,<P2>", map), "'=1,+15550100");
}

TEST(CsvTest, QuotesAPlaceholderThatHoldsTheSeparator) {
  ToyMap map;
  const std::string redacted = rewrite(csv, "sep=1\nname1sum\nAl12\n", find_words({"Al"}), map);
  EXPECT_EQ(redacted, "sep=1\nname1sum\n\"<P1>\"12\n");
  EXPECT_EQ(restore(FormatKind::csv, redacted, map), "sep=1\nname1sum\n\"Al\"12\n");
}

TEST(CsvTest, ScansBrokenQuotingOrNamesItsLine) {
  const std::string misquoted = "a,b\n\"Bo\" said \"Al\",Al\n";
  EXPECT_EQ(redact(csv, misquoted, {"Al", "Bo"}), "a,b\n\"<P1>\" said \"<P2>\",<P2>\n");
  EXPECT_ERROR(chosen_fields({FormatKind::csv, {"b"}}, misquoted), "line 2: a quoted cell goes on");
  EXPECT_ERROR(chosen_fields(csv, "a,b\n\"x\ny\",1\n\"Al,2\n\"Bo\",3\n"), "line 4: a quoted cell");
  EXPECT_ERROR(chosen_fields(csv, "a,b\n1,\"Al\n2,3\n"), "line 2: a quote opens and is never");
}

TEST(CsvTest, ChoosesColumnsByHeaderOrNumber) {
  const std::string table = "Title\nid, Mail ,x\n1,m,y,z\n";
  EXPECT_THAT(chosen_fields({FormatKind::csv, {"mail"}}, table),
              ElementsAre("=Title", "=id", "= Mail ", "=x", "Mail=m", "=z"));
  EXPECT_THAT(chosen_fields({FormatKind::csv, {"3"}}, table), ElementsAre("=x", "x=y"));
  EXPECT_THAT(chosen_fields({FormatKind::csv, {}, {"1", "MAIL"}}, table),
              ElementsAre("= Mail ", "=x", "x=y", "=z"));
  EXPECT_THAT(chosen_fields({FormatKind::csv, {"mail"}}, "Made,today\nid,mail\n1,m"),
              Contains("mail=m"));

  ToyMap map;
  ToyRun run({FormatKind::csv, {"mial"}}, find_everything, map);
  EXPECT_ERROR(run.read(table).finish(), "the input has no field 'mial'");
  EXPECT_EQ(run.texts.back(), "x");
}

TEST(CsvTest, ReadsAHeaderWiderThanTheSample) {
  std::string header;
  std::string row;
  for (int column = 0; column < 20'000; ++column) {
    header += "c" + std::to_string(column) + ";";
    row += "v;";
  }
  EXPECT_THAT(chosen_fields(csv, header + "\n" + row), IsSupersetOf({"c0=v", "c19999=v"}));
}

}  // namespace
}  // namespace tamis
