#include "formats/nnef/archive/gzip.h"

#include "base/error.h"

#if defined(TAMIS_WITHOUT_ZLIB)

namespace tamis::nnef {

GzipReader::GzipReader(std::string_view) { fail("this build cannot read gzip: unpack it first"); }

bool GzipReader::fill(std::span<std::byte>) { return false; }

void write_gzip(const File&, FunctionRef<void(WriteBytes)>) {
  fail("this build cannot write gzip");
}

}  // namespace tamis::nnef

#else

#include <unistd.h>
#include <zlib.h>

namespace tamis::nnef {

GzipReader::GzipReader(std::string_view file)
    : rest_(file), stream_(new z_stream(), [](z_stream* stream) {
        inflateEnd(stream);
        delete stream;
      }) {
  if (inflateInit2(stream_.get(), 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
}

bool GzipReader::fill(std::span<std::byte> target) {
  constexpr size_t most_at_once = size_t{1} << 30;
  z_stream& stream = *stream_;
  while (!target.empty()) {
    if (has_ended_ && !rest_.starts_with(gzip_start)) return false;
    if (has_ended_) inflateReset(&stream);
    const size_t given = std::min(rest_.size(), most_at_once);
    const size_t wanted = std::min(target.size(), most_at_once);
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(rest_.data()));
    stream.avail_in = given;
    stream.next_out = reinterpret_cast<Bytef*>(target.data());
    stream.avail_out = wanted;
    const int status = inflate(&stream, Z_NO_FLUSH);
    require(status != Z_BUF_ERROR, "the archive is cut short");
    require(status == Z_OK || status == Z_STREAM_END, "the gzip data is damaged");
    has_ended_ = status == Z_STREAM_END;
    rest_.remove_prefix(given - stream.avail_in);
    target = target.subspan(wanted - stream.avail_out);
  }
  return true;
}

void write_gzip(const File& file, FunctionRef<void(WriteBytes)> produce) {
  // Weights hardly shrink, so higher levels would only take longer.
  std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzdopen(dup(file.descriptor()), "wb1"),
                                                    gzclose);
  const auto check = [&](bool has_worked) {
    if (!has_worked) throw SystemError("cannot write " + file.name());
  };
  check(stream != nullptr && gzbuffer(stream.get(), 1 << 20) == 0);
  produce([&](std::string_view bytes) {
    check(gzfwrite(bytes.data(), 1, bytes.size(), stream.get()) == bytes.size());
  });
  check(gzclose(stream.release()) == Z_OK);
}

}  // namespace tamis::nnef

#endif
