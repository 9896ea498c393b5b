// A saved sequence is a header, its ids, its full pages of keys, and a checksum of all that.
//
// The ids alone say what it is. The pages only spare work, and are left unused if the kernels that
// made them are not the reader's. An open page is not saved: it may hold what was truncated.

#include <xxhash.h>

#include <cstring>

#include "base/arithmetic.h"
#include "engine/decoder/runner.h"

namespace tamis {
namespace {

constexpr std::string_view saved_magic = "tamisseq";
constexpr uint64_t saved_version = 1;
/// Raise this when the bytes of a page change their meaning.
constexpr uint64_t page_version = 1;

struct SavedHeader {
  uint64_t version;
  uint64_t model;
  uint64_t arithmetic;
  int64_t ids;
  int64_t pages;
  int64_t page_bytes;
};

uint64_t hash_of(std::string_view bytes, uint64_t seed = 0) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

template <typename Value>
void append_bytes(std::string& bytes, const Value* values, size_t count = 1) {
  if (count > 0) bytes.append(reinterpret_cast<const char*>(values), count * sizeof(Value));
}

const char* take_bytes(std::string_view& bytes, size_t count) {
  require(count <= bytes.size(), "the saved sequence is cut short");
  return std::exchange(bytes, bytes.substr(count)).data();
}

template <typename Value>
void take_values(std::string_view& bytes, Value* values, size_t count = 1) {
  const size_t size = count * sizeof(Value);
  std::copy_n(take_bytes(bytes, size), size, reinterpret_cast<char*>(values));
}

}  // namespace

uint64_t Decoder::model_hash() const {
  std::call_once(is_hashed_, [&] {
    for (const auto& file : files_) {
      hash_ = hash_of(file->text(), hash_);
      file->release_pages();
    }
  });
  return hash_;
}

std::string Decoder::save(const DecoderSequence& sequence) const {
  check(sequence, {});
  const SavedHeader header = {
      .version = saved_version,
      .model = model_hash(),
      .arithmetic = hash_of(runner_->arithmetic, page_version),
      .ids = sequence.size(),
      .pages = runner_->page_bytes > 0 ? sequence.size() / StreamState::page_positions : 0,
      .page_bytes = static_cast<int64_t>(runner_->page_bytes)};
  std::string saved(saved_magic);
  saved.reserve(2 * sizeof(header) + header.ids * sizeof(int32_t) +
                header.pages * header.page_bytes);
  append_bytes(saved, &header);
  append_bytes(saved, sequence.ids_.data(), sequence.ids_.size());
  for (const auto& page : std::span(sequence.memory_.state.pages).first(header.pages)) {
    saved.resize(saved.size() + page->size());
    page->copy_to(&saved[saved.size() - page->size()]);
  }
  const uint64_t checksum = hash_of(saved);
  append_bytes(saved, &checksum);
  return saved;
}

DecoderSequence Decoder::resume(std::string_view saved, const CancelCheck& is_cancelled) const {
  require(saved.starts_with(saved_magic), "this is no saved sequence");
  std::string_view rest = saved.substr(saved_magic.size());
  SavedHeader header;
  take_values(rest, &header);
  require(header.version <= saved_version,
          "the sequence was saved in format {}, which needs a later release", header.version);
  const std::string_view body = saved.substr(0, saved.size() - sizeof(uint64_t));
  uint64_t checksum = 0;
  std::memcpy(&checksum, body.data() + body.size(), sizeof(checksum));
  require(checksum == hash_of(body) && header.ids >= 0 && header.ids <= std::ssize(rest) / 4 &&
              header.pages >= 0 && header.pages <= header.ids / StreamState::page_positions,
          "the saved sequence is damaged");
  require(header.model == model_hash(), "the sequence was saved with another model");

  std::vector<int32_t> ids(header.ids);
  take_values(rest, ids.data(), ids.size());
  DecoderSequence sequence;
  check(sequence, ids);
  StreamState& state = sequence.memory_.state;
  if (header.arithmetic == hash_of(runner_->arithmetic, page_version) && header.page_bytes > 0 &&
      std::cmp_equal(header.page_bytes, runner_->page_bytes)) {
    while (std::ssize(state.pages) < header.pages) {
      const char* bytes = take_bytes(rest, runner_->page_bytes);
      state.pages.push_back(std::make_shared<Memory>(runner_->page_bytes, runner_->page_device));
      state.pages.back()->copy_from(bytes);
    }
    state.position = header.pages * StreamState::page_positions;
  }
  sequence.ids_.assign(ids.begin(), ids.begin() + state.position);
  sequence.decoder_ = serial_;
  const DecoderPush remaining = {&sequence, std::span(ids).subspan(state.position), 0};
  push({&remaining, 1}, is_cancelled);
  return sequence;
}

}  // namespace tamis
