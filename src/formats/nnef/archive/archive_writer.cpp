#include "base/draft_folder.h"
#include "base/error.h"
#include "base/function_ref.h"
#include "base/output_file.h"
#include "formats/nnef/archive/archive.h"
#include "formats/nnef/archive/gzip.h"
#include "formats/nnef/archive/tar_header.h"

namespace tamis::nnef {
namespace {

namespace fs = std::filesystem;

TarHeader header_for(const std::string& name, int64_t size) {
  // The first day of 1980, which tract writes too: some tools take 0 for a fault.
  TarHeader header = {.mode = "0000644",
                      .user = "0000000",
                      .group = "0000000",
                      .time = "02263523000",
                      .type = '0',
                      .magic = "ustar  "};
  require(name.size() < sizeof header.name, "the name {} is too long for a tar", name);
  name.copy(header.name, name.size());
  if (size < int64_t{1} << 33) {
    fmt::format_to(header.size, "{:011o}", size);
  } else {
    header.size[0] = '\x80';
    for (int byte = 0; byte < 8; ++byte)
      header.size[11 - byte] = static_cast<char>(size >> 8 * byte);
  }
  fmt::format_to(header.checksum, "{:07o}", header.sum());
  return header;
}

void write_tar(const std::vector<Entry>& entries, WriteBytes write) {
  for (const Entry& entry : entries) {
    const std::vector<Member> parts = entry.parts();
    int64_t size = 0;
    for (const Member& part : parts) size += std::ssize(part.bytes);
    write(header_for(entry.name, size).bytes());
    for (const Member& part : parts) write(part.bytes);
    write(std::string(-size & (tar_block - 1), '\0'));
  }
  write(std::string(2 * tar_block, '\0'));
}

/// Anything else may be a part of the very model, such as its graph or its weights.
void expect_replaceable(const fs::path& path) {
  std::error_code missing;
  if (!fs::is_regular_file(path, missing) || fs::is_empty(path, missing)) return;
  const fs::path ending = path.extension();
  require(ending == ".tar" || ending == ".tgz" || ending == ".gz" ||
              begins_archive(MappedFile(path).text()),
          "{} exists already, and is no archive: name another file", path.native());
}

}  // namespace

void write_archive(const fs::path& path, Packaging packaging, const std::vector<Entry>& entries) {
  if (packaging == Packaging::folder) {
    DraftFolder folder(path);
    for (const Entry& entry : entries) {
      File file = folder.add(entry.name);
      for (const Member& part : entry.parts()) file.write(std::as_bytes(std::span(part.bytes)));
    }
    return folder.commit();
  }
  expect_replaceable(path);
  OutputFile output(path);
  if (packaging == Packaging::gzipped_tar) {
    write_gzip(output.file(), [&](WriteBytes write) { write_tar(entries, write); });
  } else {
    write_tar(entries, [&](std::string_view bytes) {
      output.file().write(std::as_bytes(std::span(bytes)));
    });
  }
  output.commit();
}

}  // namespace tamis::nnef
