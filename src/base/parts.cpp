// What a container holds. Edits share all but one path of a balanced tree with what they started
// from, so that a loop which changes a sequence at each turn does not copy it at each turn.

#include <optional>

#include "base/error.h"
#include "base/tensor.h"

namespace tamis {

/// One part, or two trees of which neither has more than three times the other's parts.
struct PartTree {
  int64_t count;
  Parts left;
  Parts right;
  std::optional<Tensor> part;
};

namespace {

Parts leaf_of(const Tensor& part) {
  return std::make_shared<const PartTree>(PartTree{.count = 1, .part = part.owned()});
}

Parts fork_of(const Parts& left, const Parts& right) {
  return std::make_shared<const PartTree>(PartTree{left->count + right->count, left, right});
}

Parts tree_of(std::span<const Tensor> parts) {
  if (parts.size() < 2) return parts.empty() ? nullptr : leaf_of(parts[0]);
  return fork_of(tree_of(parts.first(parts.size() / 2)), tree_of(parts.subspan(parts.size() / 2)));
}

/// Of two trees that were in balance before one gained or lost a part.
Parts rebalanced(const Parts& left, const Parts& right) {
  if (!left || !right) return left ? left : right;
  if (left->count > 3 * right->count) {
    const Parts& inner = left->right;
    if (inner->count < 2 * left->left->count) return fork_of(left->left, fork_of(inner, right));
    return fork_of(fork_of(left->left, inner->left), fork_of(inner->right, right));
  }
  if (right->count > 3 * left->count) {
    const Parts& inner = right->left;
    if (inner->count < 2 * right->right->count) return fork_of(fork_of(left, inner), right->right);
    return fork_of(fork_of(left, inner->left), fork_of(inner->right, right->right));
  }
  return fork_of(left, right);
}

/// Puts the leaf before the part at `index`, or without a leaf removes that part.
Parts edited(const Parts& tree, int64_t index, const Parts& leaf) {
  if (!tree) return leaf;
  if (tree->part) return !leaf ? nullptr : index == 0 ? fork_of(leaf, tree) : fork_of(tree, leaf);
  if (index < tree->left->count) return rebalanced(edited(tree->left, index, leaf), tree->right);
  return rebalanced(tree->left, edited(tree->right, index - tree->left->count, leaf));
}

void gather_parts(const Parts& tree, std::vector<Tensor>& parts) {
  if (!tree) return;
  if (tree->part) parts.push_back(*tree->part);
  gather_parts(tree->left, parts);
  gather_parts(tree->right, parts);
}

const Parts& tree_in(const Tensor& container) {
  require(is_container(container.type()) && container.count() == 1, "expected a sequence, found {}",
          name_of(container.type()));
  return *reinterpret_cast<const Parts*>(container.data());
}

Tensor container_of(ElementType type, Parts tree) {
  auto owner = std::make_shared<Parts>(std::move(tree));
  const Parts* element = owner.get();
  return Tensor::view(type, {}, element, std::move(owner));
}

}  // namespace

Tensor Tensor::container(ElementType type, const std::vector<Tensor>& parts) {
  return container_of(type, tree_of(parts));
}

std::vector<Tensor> Tensor::parts() const {
  std::vector<Tensor> all;
  all.reserve(part_count());
  gather_parts(tree_in(*this), all);
  return all;
}

int64_t Tensor::part_count() const { return tree_in(*this) ? tree_in(*this)->count : 0; }

const Tensor& Tensor::part(int64_t index) const {
  require(index >= 0 && index < part_count(), "the tensor has only {} parts", part_count());
  const PartTree* tree = tree_in(*this).get();
  while (!tree->part) {
    const bool is_left = index < tree->left->count;
    if (!is_left) index -= tree->left->count;
    tree = (is_left ? tree->left : tree->right).get();
  }
  return *tree->part;
}

Tensor Tensor::with_part(int64_t index, const Tensor& part) const {
  return container_of(type_, edited(tree_in(*this), index, leaf_of(part)));
}

Tensor Tensor::without_part(int64_t index) const {
  return container_of(type_, edited(tree_in(*this), index, nullptr));
}

}  // namespace tamis
