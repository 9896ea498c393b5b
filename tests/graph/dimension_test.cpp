#include "graph/dimension.h"

#include <gtest/gtest.h>

#include <random>

#include "base/arithmetic.h"
#include "graph/bounds.h"
#include "graph/symbol_table.h"
#include "support/errors.h"

namespace tamis {
namespace {

const Dimension batch(Symbol{"B"});
const Dimension length(Symbol{"S"});

/// Makes random expressions, each with its value by plain arithmetic.
struct Expressions {
  std::pair<Dimension, int64_t> any(int depth) {
    const auto choice = random() % (depth == 0 ? 4 : 15);
    if (choice < 3) {
      const auto& [name, value] = *std::next(values.begin(), choice);
      return {symbols.named(name), value};
    }
    const auto number = static_cast<int64_t>(random() % 9) - 3;
    if (choice == 3) return {number, number};
    const auto [left, first] = any(depth - 1);
    const auto [right, second] = any(depth - 1);
    switch (choice) {
      case 4: return {left + right, first + second};
      case 5: return {left - right, first - second};
      case 6: return {left * right, first * second};
      case 7: return {minimum(left, right), std::min(first, second)};
      case 8: return {maximum(left, right), std::max(first, second)};
      case 9: return {at_least(left, right), first >= second};
      case 10: return {equals(left, right), first == second};
      case 11:
        if (second == 0) break;
        return {quotient_towards_zero(left, right), first / second};
      case 12:
        if (first < 0 || second < 0 || (first != second && first != 1 && second != 1)) break;
        return {broadcast(left, right), first == 1 ? second : first};
      default:
        if (number == 0) break;
        return {quotient(left, number), divide_down(first, number)};
    }
    return {left, first};
  }

  int64_t value_of(const Dimension& dimension) const {
    return dimension.evaluate([&](const Symbol& symbol) { return values.at(symbol.name); });
  }

  std::mt19937 random;
  std::map<std::string, int64_t> values;
  SymbolTable symbols;
};

TEST(Dimension, AgreesWithPlainArithmeticAlsoUnderAssertions) {
  const std::vector<std::string> assertions = {"S>=1", "S<=8", "P<=S", "B+P<12"};
  for (unsigned seed = 0; seed < 4000; ++seed) {
    std::mt19937 random(seed);
    const auto size = static_cast<int64_t>(1 + random() % 8);
    const std::map<std::string, int64_t> values = {
        {"B", random() % 4}, {"S", size}, {"P", random() % (size + 1)}};
    Expressions expressions = {random, values,
                               seed % 2 == 0 ? SymbolTable() : SymbolTable({}, assertions)};
    const auto [dimension, value] = expressions.any(3);
    SCOPED_TRACE(fmt::format("{} with seed {}", dimension.to_string(), seed));
    ASSERT_EQ(expressions.value_of(dimension), value);
    ASSERT_TRUE(range_of(dimension).contains(value));
    ASSERT_EQ(expressions.value_of(expressions.symbols.parse(dimension.to_string())), value);
    ASSERT_EQ((dimension * (batch * -3 + 1)).divided_by(batch * -3 + 1), dimension);
  }
}

TEST(Dimension, HasOneNormalForm) {
  EXPECT_EQ((batch + length) * (batch - length), batch * batch - length * length);
  EXPECT_EQ((batch + 3 - batch).constant(), 3);
  EXPECT_EQ((batch + 3).constant(), std::nullopt);
  EXPECT_EQ((length * batch * 2 - length + 1).to_string(), "2*B*S-S+1");
}

TEST(Dimension, DividesOnlyExactly) {
  EXPECT_EQ((batch * 6 + 3).divided_by(3), batch * 2 + 1);
  EXPECT_EQ((batch * 6 + 1).divided_by(3), std::nullopt);
  EXPECT_EQ(batch.divided_by(length), std::nullopt);
  EXPECT_EQ(batch.divided_by(0), std::nullopt);
}

TEST(Dimension, RefusesToOverflow) { EXPECT_ERROR(Dimension(INT64_MAX) * 2, "too large"); }

std::string simplified(std::string_view text, const std::vector<std::string>& assertions = {}) {
  return SymbolTable({}, assertions).parse(text).to_string();
}

TEST(Dimension, SimplifiesWhatExportersWrite) {
  EXPECT_EQ(simplified("((H+1)/2+1)/2"), "(H+3)/4");
  EXPECT_EQ(simplified("(B*S*768)/(B*S*64)"), "12");
  EXPECT_EQ(simplified("min(S,9223372036854775807)"), "S");
  EXPECT_EQ(simplified("S#min(S,512)#1"), "S");
  EXPECT_EQ(simplified("max(S-S/2,0)"), "S-S/2");
  EXPECT_EQ(simplified("S==-1"), "0");
  EXPECT_EQ(simplified("3*S/2"), "3*(S/2)");
}

TEST(Dimension, UsesAssertionsInProofs) {
  EXPECT_EQ(simplified("max(S-1,0)"), "max(0,S-1)");
  EXPECT_EQ(simplified("max(S-1,0)", {"S>=1"}), "S-1");
  EXPECT_EQ(simplified("min(S+P,4096)", {"S+P<=1024"}), "P+S");
  EXPECT_EQ(simplified("S>P-1", {"S>=P"}), "1");
  EXPECT_EQ(simplified("S*2", {"S==3"}), "6");
  EXPECT_ERROR(simplified("S", {"S<0"}), "'S<0': it cannot hold");
  EXPECT_ERROR(simplified("S+"), "expected a number or a symbol at column 3");
}

TEST(SymbolTable, ReadsInputsAsTractWritesThem) {
  SymbolTable symbols({{"B", 2}});
  const InputDescription named = symbols.parse_input("x:0:B, min(S,4) ,_,F32");
  EXPECT_EQ(named.name, "x:0");
  EXPECT_EQ(named.type, ElementType::f32);
  EXPECT_EQ(*named.shape,
            (std::vector<std::optional<Dimension>>{2, minimum(length, 4), std::nullopt}));
  EXPECT_EQ(symbols.parse_input("2,i32=3,4").value->values<int32_t>()[1], 4);
  EXPECT_ERROR(symbols.parse_input("2,i32=3"), "expected 2 values");
  EXPECT_ERROR(symbols.parse_input("-1,3"), "negative");
  EXPECT_ERROR(symbols.parse_input("1x3x224"), "commas");
  EXPECT_EQ(symbols.parse_input("2,float32").type, ElementType::f32);
  EXPECT_EQ(symbols.parse_input("2,uint8").type, ElementType::u8);
  EXPECT_ERROR(SymbolTable({{"N", 1}}).require_all_used(), "no symbol N");
}

}  // namespace
}  // namespace tamis
