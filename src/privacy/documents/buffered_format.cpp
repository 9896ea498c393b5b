#include "privacy/documents/buffered_format.h"

#include <algorithm>
#include <utility>

#include "base/byte_order_mark.h"

namespace tamis {

void BufferedFormat::read(std::string_view bytes, FieldSink& fields) {
  constexpr size_t piece_size = size_t{1} << 16;
  for (size_t start = 0; start < bytes.size(); start += piece_size) {
    unparsed_ += bytes.substr(start, piece_size);
    parse_unparsed(false, fields);
  }
}

void BufferedFormat::hurry(FieldSink& fields) {
  is_hurried_ = true;
  parse_unparsed(false, fields);
  is_hurried_ = false;
}

void BufferedFormat::finish(FieldSink& fields) { parse_unparsed(true, fields); }

void BufferedFormat::parse_unparsed(bool is_last, FieldSink& fields) {
  fields_ = &fields;
  if (written_ - source_start_ > source_.size() / 2) {
    source_.erase(0, written_ - source_start_);
    source_start_ = written_;
  }
  std::string_view rest = unparsed_;
  if (is_at_start_) {
    if (rest.starts_with(byte_order_mark)) {
      add_syntax(byte_order_mark);
      rest.remove_prefix(byte_order_mark.size());
    } else if (!is_last && byte_order_mark.starts_with(rest)) {
      return;
    }
    is_at_start_ = false;
  }
  parse(rest, is_last);
  unparsed_.erase(0, unparsed_.size() - rest.size());
  report_syntax();
}

void BufferedFormat::add_syntax(std::string_view source) {
  source_ += source;
  unreported_syntax_ += std::ssize(source);
}

void BufferedFormat::report_syntax() {
  if (unreported_syntax_ > 0) fields_->skip(std::exchange(unreported_syntax_, 0));
}

void BufferedFormat::open_field(Field field, const Style& style, std::string_view quote) {
  slots_.push_back({std::move(field), style, end(), end() + quote.size()});
  add_syntax(quote);
  report_syntax();
  fields_->begin_field(slots_.back().field);
}

void BufferedFormat::add_text(std::string_view source, std::string_view text) {
  source_ += source;
  if (!is_raw_ && text.find('\0') != std::string_view::npos) {
    // Neither the model nor the rules would take NUL for the end of a word.
    std::string spaced(text);
    std::ranges::replace(spaced, '\0', ' ');
    fields_->add_text(spaced);
  } else if (!text.empty()) {
    fields_->add_text(text);
  }
}

void BufferedFormat::close_field(std::string_view quote) {
  slots_.back().text_end = end();
  add_syntax(quote);
  slots_.back().end = end();
  fields_->end_field();
}

std::string_view BufferedFormat::source(size_t from, size_t to) const {
  return std::string_view(source_).substr(from - source_start_, to - from);
}

void BufferedFormat::write(const Passage& passage, Replacer& replacer, Output& output) {
  const bool is_plain = slots_.front().style.kind == Style::Kind::plain;
  if (is_plain || (passage.last && gathered_.text.empty())) {
    write_passage(passage, replacer, output);
    return;
  }
  if (gathered_.text.empty()) gathered_.start = passage.start;
  gathered_.text += passage.text;
  std::ranges::copy(passage.findings, std::back_inserter(gathered_.findings));
  gathered_.last = passage.last;
  if (passage.last || gathered_.text.size() > longest_whole_field) {
    write_passage(std::exchange(gathered_, {}), replacer, output);
  }
}

void BufferedFormat::write_passage(const Passage& passage, Replacer& replacer, Output& output) {
  Slot& slot = slots_.front();
  if (passage.findings.empty()) {
    if (!passage.last) take_source(passage.text);
    keep_until(std::min(passage.last ? slot.end : slot.text_start, withheld_from_), output);
  } else {
    keep_until(passage.start == 0 ? slot.start : slot.text_start, output);
    Excerpt excerpt = take_excerpt(passage);
    rewrite(excerpt, replacer, output);
    written_ = passage.last ? slot.end : slot.text_start;
  }
  if (passage.last) slots_.pop_front();
}

Excerpt BufferedFormat::take_excerpt(const Passage& passage) {
  const Slot& slot = slots_.front();
  Excerpt excerpt{slot.field, slot.style, passage.start == 0, passage.last};
  if (excerpt.is_first) excerpt.opening = source(slot.start, slot.text_start);
  if (excerpt.is_last) excerpt.closing = source(slot.text_end, slot.end);

  int64_t position = passage.start;
  const auto add_piece = [&](int64_t piece_end, const Finding* finding) {
    const auto text =
        std::string_view(passage.text).substr(position - passage.start, piece_end - position);
    if (!text.empty()) excerpt.pieces.push_back({text, take_source(text), finding});
    position = piece_end;
  };
  excerpt.pieces.reserve(2 * passage.findings.size() + 1);
  for (const Finding& finding : passage.findings) {
    add_piece(finding.start, nullptr);
    add_piece(finding.end, &finding);
  }
  add_piece(passage.end(), nullptr);
  return excerpt;
}

std::string_view BufferedFormat::take_source(std::string_view text) {
  Slot& slot = slots_.front();
  const std::string_view rest = source(slot.text_start, slot.text_end);
  const size_t size = spelled_size(rest, text, slot.style);
  slot.text_start += size;
  return rest.substr(0, size);
}

void BufferedFormat::drain(Output& output) {
  keep_until(std::min(slots_.empty() ? end() : slots_.front().start, withheld_from_), output);
}

void BufferedFormat::keep_until(size_t offset, Output& output) {
  if (offset <= written_) return;
  output.keep(source(written_, offset));
  written_ = offset;
}

}  // namespace tamis
