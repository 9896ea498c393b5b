#include "ops/tabular/lookup.h"

#include <bit>
#include <cmath>

#include "ops/support.h"

namespace tamis::ops {
namespace {

/// Integers that are equal where the numbers are the same key.
Shape codes_of(const Tensor& numbers) {
  if (!is_float(numbers.type())) return widened<int64_t>(numbers);
  Shape codes;
  for (const double number : widened(numbers))
    codes.push_back(std::isnan(number) ? -1 : number == 0 ? 0 : std::bit_cast<int64_t>(number));
  return codes;
}

}  // namespace

Lookup::Lookup(const Tensor& keys, bool must_find) : keys_(keys.owned()), must_find_(must_find) {
  int64_t place = 0;
  if (keys_.type() == ElementType::string) {
    for (const std::string& key : keys_.strings()) texts_[key] = place++;
  } else {
    for (const int64_t code : codes_of(keys_)) numbers_[code] = place++;
  }
}

std::vector<Fact> Lookup::infer(const Facts& inputs) const {
  const ElementType type = inputs[0].type;
  require(type == keys_.type() || (is_float(type) && is_float(keys_.type())) ||
              (is_integer(type) && is_integer(keys_.type())),
          "its keys are {}", name_of(keys_.type()));
  return {{ElementType::i64, inputs[0].shape}};
}

Shape Lookup::places_of(const Tensor& elements) const {
  Shape places;
  const auto find_all = [&](const auto& known, const auto& wanted) {
    for (const auto& element : wanted) {
      const auto found = known.find(element);
      require(found != known.end() || !must_find_, "an element is none of its {} keys",
              keys_.count());
      places.push_back(found != known.end() ? found->second : -1);
    }
  };
  if (elements.type() == ElementType::string) {
    find_all(texts_, elements.strings());
  } else {
    find_all(numbers_, codes_of(elements));
  }
  return places;
}

void Lookup::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  store(places_of(inputs[0]), outputs[0]);
}

CountGrams::CountGrams(Attributes attributes) : attributes_(std::move(attributes)), prefixes_(1) {
  const auto& [items, lengths, columns, width, most_skipped] = attributes_;
  require(lengths.size() == columns.size(), "each n-gram needs one column");
  require(most_skipped >= 0 && width >= 0, "a count is negative");
  auto item = items.begin();
  for (size_t gram = 0; gram < lengths.size(); ++gram) {
    require(lengths[gram] > 0 && lengths[gram] <= items.end() - item, "an n-gram lacks items");
    require(columns[gram] >= 0 && columns[gram] < width, "there is no column {}", columns[gram]);
    size_t prefix = 0;
    for (const auto end = item + lengths[gram]; item != end; ++item) {
      prefix = prefixes_[prefix].longer.try_emplace(*item, prefixes_.size()).first->second;
      if (prefix == prefixes_.size()) prefixes_.emplace_back();
    }
    require(!prefixes_[prefix].column, "an n-gram is listed twice");
    prefixes_[prefix].column = columns[gram];
  }
}

AttributeList CountGrams::describe() const {
  return {{"items", &attributes_.items},
          {"lengths", &attributes_.lengths},
          {"columns", &attributes_.columns},
          {"width", &attributes_.width},
          {"most_skipped", &attributes_.most_skipped}};
}

std::vector<Fact> CountGrams::infer(const Facts& inputs) const {
  require(inputs[0].type == ElementType::i64 && inputs[0].rank() == 2, "expected a matrix of i64");
  return {{ElementType::f32, {inputs[0].shape[0], attributes_.width}}};
}

void CountGrams::count_from(std::span<const int64_t> items, size_t stride, float* counts) const {
  const Prefix* prefix = prefixes_.data();
  for (size_t place = 0; place < items.size(); place += stride) {
    const auto longer = prefix->longer.find(items[place]);
    if (longer == prefix->longer.end()) return;
    prefix = &prefixes_[longer->second];
    // A single item is the same gram at every stride.
    if (prefix->column && (place > 0 || stride == 1)) ++counts[*prefix->column];
  }
}

void CountGrams::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const auto counts = outputs[0].values<float>();
  std::ranges::fill(counts, 0.0F);
  const int64_t length = inputs[0].dimension(1);
  for (int64_t row = 0; row < inputs[0].dimension(0); ++row) {
    for (int64_t start = 0; start < length; ++start) {
      const auto rest = inputs[0].values<int64_t>().subspan(row * length + start, length - start);
      for (int64_t skip = 0; skip <= std::min(attributes_.most_skipped, length - start); ++skip)
        count_from(rest, skip + 1, &counts[row * attributes_.width]);
    }
  }
}

const Catalogue::Entry lookup_entry([](Catalogue& catalogue) {
  catalogue.add(Lookup(Tensor()), [](const Lookup& filled, size_t) {
    return Lookup(filled.keys(), filled.must_find());
  });
  catalogue.add(CountGrams({}),
                [](const CountGrams& filled, size_t) { return CountGrams(filled.attributes()); });
});

}  // namespace tamis::ops
