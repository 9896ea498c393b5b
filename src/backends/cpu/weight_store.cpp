#include "backends/cpu/weight_store.h"

#include <unistd.h>

#include "base/address_space.h"
#include "base/arithmetic.h"

namespace tamis::cpu {
namespace {

/// Null if it is missing or damaged.
const std::byte* block_in(const std::optional<CacheFile>& cache, size_t place, size_t bytes) {
  if (!cache || place >= cache->block_count()) return nullptr;
  const auto block = cache->verified_block(place);
  return block && block->size() == bytes ? block->data() : nullptr;
}

}  // namespace

WeightStore::~WeightStore() {
  // A forked child has the handle, but not the thread.
  if (writer_ && writing_process_ != getpid()) std::ignore = writer_.release();
}

size_t WeightStore::add(PackedBlock block) {
  Entry& entry = entries_.emplace_back(std::move(block));
  if (!entry.block.on_demand) {
    entry.place = needed_.size();
    entry.offset = total_bytes_;
    needed_.push_back(entries_.size() - 1);
    total_bytes_ = addressable(total_bytes_ + round_up<uint64_t>(entry.block.bytes, cache_line));
  }
  return entries_.size() - 1;
}

size_t WeightStore::add(const kernels::MatrixLayout& layout, kernels::MatrixSource source,
                        bool on_demand) {
  return add({
      .bytes = addressable(layout.bytes()),
      .description = fmt::format("{} {} {} {} {}", layout.description(), source.transposed,
                                 source.interleaved, source.meets_outliers, source.taps),
      .sources = {source.weights, source.biases, source.scales, source.zeros},
      .fill =
          [layout, source](std::span<const Tensor> given, std::span<std::byte> packed) {
            kernels::MatrixSource made = source;
            std::tie(made.weights, made.biases, made.scales, made.zeros) =
                std::tie(given[0], given[1], given[2], given[3]);
            layout.pack(made, packed);
          },
      .on_demand = on_demand,
  });
}

void WeightStore::pack(const PackedBlock& block, std::span<std::byte> packed) {
  std::vector<Tensor> sources;
  for (const Tensor& source : block.sources) {
    sources.push_back(source.transient());
    source_bytes_held_ += source.byte_count();
  }
  block.fill(sources, packed);
  // Otherwise the process would hold the model twice.
  constexpr int64_t most_held = 8 << 20;
  if (block.on_demand || ++packed_count_ == needed_.size() || source_bytes_held_ > most_held) {
    source_bytes_held_ = 0;
    files_.release_pages();
  }
}

CacheKey WeightStore::key_for(std::span<const size_t> blocks) const {
  CacheKey key = *common_key_;
  for (const size_t index : blocks) {
    key.format += entries_[index].block.description + '\n';
    for (const Tensor& source : entries_[index].block.sources) {
      const uint64_t identity = source.identity();
      key.format.append(reinterpret_cast<const char*>(&identity), sizeof(identity));
    }
  }
  return key;
}

void WeightStore::use_cache(const std::filesystem::path& directory, const std::string& kind,
                            ThreadPool& pool,
                            const std::function<void(int64_t, int64_t)>& on_packing) {
  if (files_.paths.empty()) return;
  common_key_ = {.directory = std::filesystem::absolute(directory),
                 .sources = files_.paths,
                 .kind = kind,
                 .variant = files_.variant};
  cache_limit_ = cache_limit();
  if (needed_.empty()) return;
  CacheKey key = key_for(needed_);
  cache_ = CacheFile::open_current(key);
  if (cache_) return;

  // Writing takes longer than packing. But a larger model should be shared from its first start,
  // and its memory be the system's to take back.
  constexpr size_t most_written_later = 512 << 20;
  if (total_bytes_ <= most_written_later) {
    std::vector<std::span<const std::byte>> blocks(needed_.size());
    pool.for_each(std::ssize(needed_), [&](int64_t place, int) {
      blocks[place] = {packed(needed_[place]), entries_[needed_[place]].block.bytes};
    });
    return write_in_background(std::move(key), std::move(blocks));
  }
  cache_ = CacheFile::open_or_build(key, [&](CacheFile::Writer& writer) {
    writer.expect_bytes(total_bytes_, cache_limit_);
    std::vector<Buffer> buffers(pool.size());
    std::mutex progress_mutex;
    int64_t done = 0;
    pool.for_each(std::ssize(needed_), [&](int64_t place, int thread) {
      const PackedBlock& block = entries_[needed_[place]].block;
      if (buffers[thread].size() <= block.bytes) buffers[thread] = Buffer(block.bytes + 1);
      const auto bytes = buffers[thread].bytes().first(block.bytes);
      pack(block, bytes);
      writer.put(place, bytes);
      const std::lock_guard lock(progress_mutex);
      done += static_cast<int64_t>(round_up(block.bytes, cache_line));
      if (on_packing) on_packing(done, static_cast<int64_t>(total_bytes_));
    });
  });
}

void WeightStore::write_in_background(CacheKey key,
                                      std::vector<std::span<const std::byte>> blocks) {
  const std::lock_guard lock(mutex_);
  if (writer_ && writing_process_ != getpid()) return;
  writing_process_ = getpid();
  writer_ = std::make_unique<std::jthread>([earlier = std::move(writer_), key = std::move(key),
                                            blocks = std::move(blocks), limit = cache_limit_] {
    if (earlier) earlier->join();
    try {
      CacheFile::open_or_build(key, [&](CacheFile::Writer& writer) {
        size_t bytes = 0;
        for (const auto& block : blocks) bytes += round_up(block.size(), cache_line);
        writer.expect_bytes(bytes, limit);
        for (size_t place = 0; place < blocks.size(); ++place) writer.put(place, blocks[place]);
      });
    } catch (const std::exception&) {
      return;  // The model runs without, and the next start tries again.
    }
  });
}

const std::byte* WeightStore::load_on_demand(size_t index) {
  Entry& entry = entries_[index];
  std::optional<CacheKey> key;
  if (common_key_) {
    key = key_for({&index, 1});
    key->variant += fmt::format(" block {}", index);
    entry.own_cache = CacheFile::open_current(*key);
  }
  if (const std::byte* cached = block_in(entry.own_cache, 0, entry.block.bytes)) return cached;
  entry.own_memory = Buffer(entry.block.bytes);
  pack(entry.block, entry.own_memory.bytes());
  if (key) write_in_background(std::move(*key), {entry.own_memory.bytes()});
  return entry.own_memory.data();
}

const std::byte* WeightStore::load(size_t index) {
  const Entry& entry = entries_[index];
  if (entry.block.on_demand) return load_on_demand(index);
  if (const std::byte* cached = block_in(cache_, entry.place, entry.block.bytes)) return cached;
  {
    const std::lock_guard lock(mutex_);
    if (memory_.data() == nullptr) memory_ = Buffer(total_bytes_);
  }
  pack(entry.block, memory_.bytes().subspan(entry.offset, entry.block.bytes));
  return memory_.data() + entry.offset;
}

const std::byte* WeightStore::packed(size_t index) {
  Entry& entry = entries_[index];
  if (entry.packed == nullptr) {
    const std::lock_guard lock(entry.mutex);
    if (entry.packed == nullptr) entry.packed = load(index);
  }
  return entry.packed;
}

}  // namespace tamis::cpu
