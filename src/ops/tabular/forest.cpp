#include "ops/tabular/forest.h"

#include <cmath>
#include <map>

#include "ops/support.h"

namespace tamis::ops {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

void check_leaves(const Forest::Attributes& trees) {
  const Shape& starts = trees.leaf_starts;
  require(!starts.empty() && starts[0] == 0 && std::ranges::is_sorted(starts) &&
              starts.back() == std::ssize(trees.leaf_weights) &&
              starts.back() == std::ssize(trees.leaf_targets),
          "the leaves do not fit their weights");
  require(any_size.contains(trees.targets), "there cannot be {} targets", trees.targets);
  for (const int64_t target : trees.leaf_targets)
    require(target >= 0 && target < trees.targets, "there is no target {}", target);
}

void check_splits(const Forest::Attributes& trees) {
  const size_t splits = trees.features.size();
  for (const size_t size : {trees.tests.size(), trees.thresholds.size(), trees.if_passed.size(),
                            trees.if_failed.size(), trees.passes_missing.size()})
    require(size == splits, "the lists that describe the nodes differ in length");
  require(splits + trees.roots.size() < 1 << 29, "the trees are too large");
  for (const int64_t feature : trees.features)
    require(any_size.contains(feature), "there is no feature {}", feature);

  Shape parents(splits);
  for (const Shape* links : {&trees.roots, &trees.if_passed, &trees.if_failed}) {
    for (const int64_t link : *links) {
      require(link < std::ssize(parents) && ~link < std::ssize(trees.leaf_starts) - 1,
              "a branch leads to no node");
      if (link >= 0 && links != &trees.roots) ++parents[link];
    }
  }
  // Splits without parents are taken away until only those in or below a cycle are left.
  Shape taken;
  for (int64_t split = 0; split < std::ssize(parents); ++split) {
    if (parents[split] == 0) taken.push_back(split);
  }
  for (size_t next = 0; next < taken.size(); ++next) {
    for (const int64_t link : {trees.if_passed[taken[next]], trees.if_failed[taken[next]]}) {
      if (link >= 0 && --parents[link] == 0) taken.push_back(link);
    }
  }
  require(taken.size() == splits, "a tree has a cycle");
}

}  // namespace

/// The trees as one array, in which a step has no branch, so that several paths can be followed at
/// once. Every comparison becomes `value <= threshold`, which NaN fails, on a feature or on its
/// negative.
class Forest::Layout {
 public:
  static constexpr int64_t lanes = 8;

  struct Column {
    int64_t feature;
    double sign;
  };

  /// The roots come first, and then two children for each split.
  explicit Layout(const Attributes& trees) {
    std::vector<Slot> splits;
    Shape links = trees.roots;
    std::span<const double> members = trees.members;
    for (size_t split = 0; split < trees.features.size(); ++split) {
      Slot& slot = splits.emplace_back(Slot{.children = static_cast<int32_t>(links.size())});
      const auto test = static_cast<Test>(trees.tests[split]);
      require(trees.tests[split] >= 0 && trees.tests[split] <= static_cast<int64_t>(Test::member),
              "the mode of a node is unknown");
      const bool is_inverted = test < Test::equal ? set_comparison(trees, split, slot)
                                                  : set_membership(trees, split, members, slot);
      links.push_back(is_inverted ? trees.if_failed[split] : trees.if_passed[split]);
      links.push_back(is_inverted ? trees.if_passed[split] : trees.if_failed[split]);
    }
    for (const int64_t link : links) {
      // A leaf fails its test, and is its own second child.
      const Slot leaf = {not_a_number, 0, static_cast<int32_t>(slots_.size()) - 1};
      slots_.push_back(link >= 0 ? splits[link] : leaf);
      leaves_.push_back(static_cast<int32_t>(~link));
    }
  }

  const std::vector<Column>& columns() const { return columns_; }

  /// Turns each root into the leaf that its row, which holds the columns, leads to.
  void descend(std::array<int32_t, lanes>& places,
               const std::array<const double*, lanes>& rows) const {
    if (sets_.empty()) {
      follow<false>(places, rows);
    } else {
      follow<true>(places, rows);
    }
    for (int32_t& place : places) place = leaves_[place];
  }

 private:
  struct Slot {
    double threshold;  ///< Or the number of a set,
    int32_t column;    ///< and then this is the complement.
    int32_t children;  ///< The first is for a value that passes.
  };

  struct Set {
    std::vector<double> members;
    bool has_missing;
  };

  int32_t column_of(int64_t feature, double sign) {
    const auto [known, is_new] = column_numbers_.try_emplace({feature, sign}, columns_.size());
    if (is_new) columns_.push_back({feature, sign});
    return static_cast<int32_t>(known->second);
  }

  // These two return whether the slot's test is the opposite of the split's.

  bool set_comparison(const Attributes& trees, size_t split, Slot& slot) {
    const auto test = static_cast<Test>(trees.tests[split]);
    const bool is_inverted = trees.passes_missing[split] != 0;
    const double sign = (test == Test::at_least || test == Test::greater) != is_inverted ? -1 : 1;
    const bool is_strict = (test == Test::less || test == Test::greater) != is_inverted;
    const double bound = sign * trees.thresholds[split];
    constexpr double infinity = std::numeric_limits<double>::infinity();
    slot.column = column_of(trees.features[split], sign);
    slot.threshold = !is_strict           ? bound
                     : bound == -infinity ? not_a_number
                                          : std::nextafter(bound, -infinity);
    // No number passes a test against NaN, so each passes its opposite.
    if (std::isnan(bound) && is_inverted) slot.threshold = infinity;
    return is_inverted;
  }

  bool set_membership(const Attributes& trees, size_t split, std::span<const double>& members,
                      Slot& slot) {
    const auto test = static_cast<Test>(trees.tests[split]);
    slot.column = ~column_of(trees.features[split], 1);
    slot.threshold = static_cast<double>(sets_.size());
    Set& set = sets_.emplace_back();
    set.has_missing = trees.passes_missing[split] != 0 && test != Test::unequal;
    if (test == Test::member) {
      require(!members.empty(), "a node lacks its set of members");
      const auto end = std::ranges::find_if(members, [](double each) { return std::isnan(each); });
      set.members.assign(members.begin(), end);
      members = {end == members.end() ? end : end + 1, members.end()};
      std::ranges::sort(set.members);
    } else if (!std::isnan(trees.thresholds[split])) {
      set.members = {trees.thresholds[split]};
    }
    return test == Test::unequal;
  }

  template <bool HasSets>
  bool passes(const Slot& slot, const double* row) const {
    if (!HasSets || slot.column >= 0) return row[slot.column] <= slot.threshold;
    const Set& set = sets_[static_cast<size_t>(slot.threshold)];
    const double value = row[~slot.column];
    return std::isnan(value) ? set.has_missing : std::ranges::binary_search(set.members, value);
  }

  template <bool HasSets>
  void follow(std::array<int32_t, lanes>& places,
              const std::array<const double*, lanes>& rows) const {
    for (int32_t moves = 1; moves != 0;) {
      moves = 0;
#pragma GCC unroll 8
      for (int64_t lane = 0; lane < lanes; ++lane) {
        const Slot& slot = slots_[places[lane]];
        const int32_t next =
            slot.children + static_cast<int32_t>(!passes<HasSets>(slot, rows[lane]));
        moves |= next ^ std::exchange(places[lane], next);
      }
    }
  }

  std::vector<Slot> slots_;
  std::vector<int32_t> leaves_;  // Of the slots that are one.
  std::vector<Set> sets_;
  std::vector<Column> columns_;
  std::map<std::pair<int64_t, double>, size_t> column_numbers_;
};

Forest::Forest(Attributes attributes) : attributes_(std::move(attributes)) {
  check_leaves(attributes_);
  check_splits(attributes_);
  layout_ = std::make_shared<const Layout>(attributes_);
}

AttributeList Forest::describe() const {
  const Attributes& all = attributes_;
  return {{"combination", Attribute::Choice(all.combination, combination_names)},
          {"targets", &all.targets},
          {"roots", &all.roots},
          {"features", &all.features},
          {"tests", &all.tests},
          {"thresholds", &all.thresholds},
          {"passes_missing", &all.passes_missing},
          {"if_passed", &all.if_passed},
          {"if_failed", &all.if_failed},
          {"members", &all.members},
          {"leaf_starts", &all.leaf_starts},
          {"leaf_targets", &all.leaf_targets},
          {"leaf_weights", &all.leaf_weights}};
}

std::vector<Fact> Forest::infer(const Facts& inputs) const {
  const Fact& input = inputs[0];
  require((input.type == ElementType::f32 || input.type == ElementType::f64) && input.rank() == 2,
          "expected a matrix of f32 or f64");
  const int64_t needed =
      attributes_.features.empty() ? 0 : std::ranges::max(attributes_.features) + 1;
  inputs.expect(at_least(input.shape[1], needed),
                fmt::format("the trees read {} features", needed));
  return {{input.type, {input.shape[0], attributes_.targets}}};
}

void Forest::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  predict(inputs[0], 0, inputs[0].dimension(0), outputs[0]);
}

namespace {

/// The scores of a block of rows.
class Tally {
 public:
  Tally(const Forest::Attributes& trees, int64_t rows)
      : trees_(trees),
        is_sum_(trees.combination == Forest::Combination::sum),
        scores_(rows * trees.targets),
        is_scored_(is_sum_ ? 0 : scores_.size()) {}

  void add(int64_t row, int32_t leaf) {
    for (int64_t entry = trees_.leaf_starts[leaf]; entry < trees_.leaf_starts[leaf + 1]; ++entry) {
      const int64_t place = row * trees_.targets + trees_.leaf_targets[entry];
      const double weight = trees_.leaf_weights[entry];
      double& score = scores_[place];
      if (is_sum_) [[likely]] {
        score += weight;
      } else if (std::exchange(is_scored_[place], 1) == 0 ||
                 (weight < score) == (trees_.combination == Forest::Combination::minimum)) {
        score = weight;
      }
    }
  }

  const std::vector<double>& scores() const { return scores_; }

 private:
  const Forest::Attributes& trees_;
  bool is_sum_;
  std::vector<double> scores_;
  std::vector<uint8_t> is_scored_;
};

}  // namespace

void Forest::predict(const Tensor& input, int64_t begin, int64_t end, Tensor& output) const {
  constexpr int64_t lanes = Layout::lanes;
  // A block's rows stay in the cache while each tree in turn takes them all.
  const int64_t width = std::max<int64_t>(std::ssize(layout_->columns()), 1);
  const int64_t block = std::clamp<int64_t>(8192 / width, 1, 16) * lanes;
  std::vector<double> columns(std::min(block, end - begin) * width);
  for (int64_t first = begin; first < end; first += block) {
    const int64_t count = std::min(block, end - first);
    const auto read_columns = [&](auto features) {
      for (int64_t row = 0; row < count; ++row) {
        const auto own = features.subspan((first + row) * input.dimension(1));
        for (int64_t column = row * width; const auto [feature, sign] : layout_->columns())
          columns[column++] = sign * own[feature];
      }
    };
    input.type() == ElementType::f32 ? read_columns(input.values<float>())
                                     : read_columns(input.values<double>());

    Tally tally(attributes_, count);
    int32_t tree = 0;
    int64_t row = 0;
    for (int64_t left = count * tree_count(); left > 0; left -= lanes) {
      std::array<int32_t, lanes> places;
      std::array<int64_t, lanes> numbers;
      std::array<const double*, lanes> rows;
      for (int64_t lane = 0; lane < lanes; ++lane) {
        places[lane] = tree;
        numbers[lane] = row;
        rows[lane] = &columns[row * width];
        if (lane + 1 >= left || ++row < count) continue;  // Spare lanes repeat the last path.
        row = 0;
        ++tree;
      }
      layout_->descend(places, rows);
      for (int64_t lane = 0; lane < std::min(lanes, left); ++lane)
        tally.add(numbers[lane], places[lane]);
    }
    Tensor scores = output.rows(first, count);
    store(tally.scores(), scores);
  }
}

const Catalogue::Entry forest_entry([](Catalogue& catalogue) {
  catalogue.add(Forest({.leaf_starts = {0}}),
                [](const Forest& filled, size_t) { return Forest(filled.attributes()); });
});

}  // namespace tamis::ops
