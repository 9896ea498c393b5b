#include "graph/catalogue.h"

#include <utility>

namespace tamis {
namespace {

// Entries only link themselves, so that a program that loads no saved model makes no sample.
constinit const Catalogue::Entry* last_entry = nullptr;

}  // namespace

Catalogue::Entry::Entry(void (*add)(Catalogue& catalogue)) noexcept
    : add_(add), next_(std::exchange(last_entry, this)) {}

const Catalogue::Kinds& Catalogue::kinds() {
  static const Catalogue whole = [] {
    Catalogue catalogue;
    for (const Entry* entry = last_entry; entry != nullptr; entry = entry->next_)
      entry->add_(catalogue);
    return catalogue;
  }();
  return whole.kinds_;
}

}  // namespace tamis
