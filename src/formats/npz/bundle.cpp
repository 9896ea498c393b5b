#include <zip.h>

#include <array>
#include <deque>
#include <memory>
#include <utility>

#include "base/buffer.h"
#include "base/error.h"
#include "base/mapped_file.h"
#include "base/output_file.h"
#include "formats/npz/npz.h"

namespace tamis::npz {
namespace {

using Archive = std::unique_ptr<zip_t, void (*)(zip_t*)>;

constexpr std::string_view array_extension = ".npy";

std::string read_entry(zip_t* archive, const zip_stat_t& entry) {
  require_memory(entry.size);
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
      zip_fopen_index(archive, entry.index, 0), zip_fclose);
  require(file != nullptr, "{}", zip_strerror(archive));
  // It grows as it is read, since the stated size may be a lie. Reading to the end checks the sum.
  std::string bytes;
  std::array<char, 64 << 10> piece;
  while (const int64_t count = zip_fread(file.get(), piece.data(), piece.size())) {
    require(count > 0 && std::cmp_less_equal(bytes.size() + count, entry.size), "it is damaged");
    bytes.append(piece.data(), count);
  }
  return bytes;
}

}  // namespace

Bundle read(const std::filesystem::path& path) {
  const MappedFile file(path);
  return with_context(path.native(), [&] {
    zip_source_t* source =
        zip_source_buffer_create(file.bytes().data(), file.bytes().size(), 0, nullptr);
    const Archive archive(zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
    if (!archive) zip_source_free(source);
    require(archive && !file.bytes().empty(),
            "it is truncated, or not a bundle as numpy.savez writes it");
    Bundle bundle;
    for (int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
      zip_stat_t entry;
      require(zip_stat_index(archive.get(), index, 0, &entry) == 0, "it is damaged");
      const std::string_view name = entry.name;
      if (!name.ends_with(array_extension)) continue;
      bundle[std::string(name.substr(0, name.size() - array_extension.size()))] =
          with_context(name, [&] { return parse_array(read_entry(archive.get(), entry)); });
    }
    return bundle;
  });
}

void write(const std::filesystem::path& path, const Bundle& bundle) {
  // It is put together in memory: a killed process would leave the library's temporary file behind.
  const std::unique_ptr<zip_source_t, void (*)(zip_source_t*)> result(
      zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  Archive archive(zip_open_from_source(result.get(), ZIP_TRUNCATE, nullptr), zip_discard);
  require(archive != nullptr, "cannot write {}", path.native());
  zip_source_keep(result.get());
  std::deque<std::string> arrays;
  for (const auto& entry : bundle) {
    const std::string& bytes =
        arrays.emplace_back(with_context(entry.first, [&] { return format_array(entry.second); }));
    zip_source_t* source = zip_source_buffer(archive.get(), bytes.data(), bytes.size(), 0);
    const int64_t index =
        zip_file_add(archive.get(), (entry.first + ".npy").c_str(), source, ZIP_FL_ENC_UTF_8);
    if (index < 0) zip_source_free(source);
    if (index < 0 || zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) != 0) {
      fail("cannot write {}: {}", path.native(), zip_strerror(archive.get()));
    }
  }
  if (zip_close(archive.get()) != 0)
    fail("cannot write {}: {}", path.native(), zip_strerror(archive.get()));
  std::ignore = archive.release();

  OutputFile output(path);
  require(bundle.empty() || zip_source_open(result.get()) == 0, "cannot write {}", path.native());
  std::array<std::byte, 64 << 10> piece;
  for (int64_t count = 0; (count = zip_source_read(result.get(), piece.data(), piece.size())) > 0;)
    output.file().write(std::span(piece).first(count));
  output.commit();
}

}  // namespace tamis::npz
