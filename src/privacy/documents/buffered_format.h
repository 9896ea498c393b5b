#pragma once

#include <deque>

#include "privacy/documents/excerpt.h"
#include "privacy/documents/formats.h"

namespace tamis {

/// What all formats share: the source waits here from being read until its fields come back.
class BufferedFormat : public Format {
 public:
  void read(std::string_view bytes, FieldSink& fields) final;
  void finish(FieldSink& fields) final;
  void hurry(FieldSink& fields) final;
  void write(const Passage& passage, Replacer& replacer, Output& output) final;
  void drain(Output& output) final;

 protected:
  explicit BufferedFormat(const FormatOptions& options) : is_raw_(options.raw) {}

  bool is_hurried() const { return is_hurried_; }

  /// Takes what it can from the front of `rest`; what it leaves comes again, with more.
  virtual void parse(std::string_view& rest, bool is_last) = 0;
  /// How many bytes at the start of `source` spell `text`.
  virtual size_t spelled_size(std::string_view source, std::string_view text,
                              const Style& style) const = 0;
  /// A field of up to `longest_whole_field` bytes comes as one excerpt, unless it is plain.
  virtual void rewrite(Excerpt& excerpt, Replacer& replacer, Output& output) const = 0;

  static constexpr size_t longest_whole_field = size_t{1} << 20;

  /// Every byte that `parse` takes goes through one of these four, in order.
  void add_syntax(std::string_view source);
  void open_field(Field field, const Style& style, std::string_view quote = {});
  void add_text(std::string_view source, std::string_view text);
  void close_field(std::string_view quote = {});

  Style& style_of_open_field() { return slots_.back().style; }

  /// Until `release`, what is read from here on is not written of its own accord.
  void withhold() { withheld_from_ = end(); }
  void release() { withheld_from_ = nowhere; }

 private:
  static constexpr size_t nowhere = SIZE_MAX;

  /// A field that has not come back yet. Offsets count in the whole source.
  struct Slot {
    Field field;
    Style style;
    size_t start;
    size_t text_start;  // Of what has not come back.
    size_t text_end = nowhere;
    size_t end = nowhere;
  };

  size_t end() const { return source_start_ + source_.size(); }
  std::string_view source(size_t from, size_t to) const;
  void parse_unparsed(bool is_last, FieldSink& fields);
  void report_syntax();
  void write_passage(const Passage& passage, Replacer& replacer, Output& output);
  Excerpt take_excerpt(const Passage& passage);
  /// The bytes of the oldest field's next text.
  std::string_view take_source(std::string_view text);
  void keep_until(size_t offset, Output& output);

  bool is_raw_;
  bool is_hurried_ = false;
  FieldSink* fields_ = nullptr;
  std::string unparsed_;
  bool is_at_start_ = true;
  int64_t unreported_syntax_ = 0;

  std::string source_;
  size_t source_start_ = 0;
  std::deque<Slot> slots_;
  Passage gathered_;
  size_t written_ = 0;
  size_t withheld_from_ = nowhere;
};

}  // namespace tamis
