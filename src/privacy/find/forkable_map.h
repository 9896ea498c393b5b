#pragma once

#include <memory>
#include <unordered_map>
#include <utility>

namespace tamis {

/// A hash map whose copies share its entries, and keep their changes apart for as long as they do.
/// Following a log copies all that is known at each pause, which must not cost more as that grows.
template <typename Key, typename Value>
class ForkableMap {
 public:
  bool empty() const { return !shared_; }

  const Value* find(const Key& key) const {
    if (empty()) return nullptr;
    if (const auto own = own_.find(key); own != own_.end()) return &own->second;
    const auto shared = shared_->find(key);
    return shared != shared_->end() ? &shared->second : nullptr;
  }

  /// The key's value, to be changed. It is `first` if the key is new.
  Value& edit(const Key& key, const Value& first) {
    if (empty()) shared_ = std::make_shared<Map>();
    if (shared_.use_count() > 1) {
      const Value* known = find(key);
      return own_.try_emplace(key, known != nullptr ? *known : first).first->second;
    }
    if (!own_.empty()) {
      for (auto& [changed, value] : std::exchange(own_, {}))
        shared_->insert_or_assign(changed, std::move(value));
    }
    return shared_->try_emplace(key, first).first->second;
  }

 private:
  using Map = std::unordered_map<Key, Value>;

  std::shared_ptr<Map> shared_;
  Map own_;
};

}  // namespace tamis
