#include "ops/numerical/audio.h"

#include <cmath>
#include <cstring>

namespace tamis::ops {
namespace {

template <typename Number>
Number number_at(std::string_view bytes, size_t offset) {
  require(offset + sizeof(Number) <= bytes.size(), "the WAV file is truncated");
  Number number;
  std::memcpy(&number, bytes.data() + offset, sizeof number);
  return number;
}

/// The first chunk of that name. Writers that stream leave a size that is too large.
std::string_view wav_chunk(std::string_view file, std::string_view name) {
  require(file.size() >= 12 && file.starts_with("RIFF") && file.substr(8, 4) == "WAVE",
          "it is no WAV file");
  for (size_t offset = 12;;) {
    const size_t size = number_at<uint32_t>(file, offset + 4);
    if (file.substr(offset, 4) == name) {
      require(size <= file.size() - offset - 8 || size >= INT32_MAX - 0xfff,
              "the WAV file is truncated");
      return file.substr(offset + 8, size);
    }
    offset += 8 + size + size % 2;
  }
}

double in_mels(double hertz) { return 1127 * std::log1p(hertz / 700); }

}  // namespace

DecodeWav::DecodeWav(int64_t sample_count, int64_t channel_count)
    : samples(sample_count), channels(channel_count) {
  results.add({ElementType::f32, {samples, channels}});
  results.add({ElementType::i32});
}

std::vector<Fact> DecodeWav::infer(const Facts& inputs) const {
  require(inputs[0].type == ElementType::string && inputs[0].rank() == 0, "expected one string");
  return results.facts;
}

void DecodeWav::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const std::string_view format = wav_chunk(inputs[0].strings()[0], "fmt ");
  const std::string_view data = wav_chunk(inputs[0].strings()[0], "data");
  constexpr uint16_t extensible = 0xfffe;
  const auto encoding =
      number_at<uint16_t>(format, number_at<uint16_t>(format, 0) == extensible ? 24 : 0);
  const int64_t given_channels = number_at<uint16_t>(format, 2);
  require(encoding == 1 && number_at<uint16_t>(format, 14) == 16 && given_channels > 0,
          "the WAV file must hold 16-bit PCM");
  const int64_t given_samples = std::ssize(data) / (2 * given_channels);

  Tensor audio = Tensor::zeros(ElementType::f32, {samples < 0 ? given_samples : samples,
                                                  channels < 0 ? given_channels : channels});
  float* next = audio.values<float>().data();
  for (int64_t sample = 0; sample < std::min(given_samples, audio.dimension(0)); ++sample) {
    for (int64_t channel = 0; channel < audio.dimension(1); ++channel) {
      const int64_t place = sample * given_channels + std::min(channel, given_channels - 1);
      *next++ = number_at<int16_t>(data, 2 * place) / 32768.0F;
    }
  }
  outputs[0] = audio;
  outputs[1] = Tensor::of<int32_t>({}, {number_at<int32_t>(format, 4)});
}

std::vector<Fact> MelFilters::infer(const Facts& inputs) const {
  require(inputs[0].rank() == 0 && !is_object(inputs[0].type), "the sample rate must be a number");
  require(lowest >= 0 && lowest < highest && std::isfinite(highest),
          "its frequencies must ascend from 0 or more");
  inputs.expect(at_least(bins, 2), "the spectrum needs two bins");
  return {{ElementType::f32, {bins, bands}}};
}

void MelFilters::evaluate(const Inputs& inputs, const Outputs& outputs) const {
  const double rate = widened(inputs[0])[0];
  require(rate >= 1, "the sample rate must be positive");
  const int64_t count = outputs[0].dimension(0);
  const double width = rate / 2 / (count - 1);
  require(highest / width < count, "a sample rate of {} is too low for filters up to {} Hz", rate,
          highest);
  const double spacing = (in_mels(highest) - in_mels(lowest)) / (bands + 1);
  const std::span<float> weights = outputs[0].values<float>();
  std::ranges::fill(weights, 0.0F);
  // HTK leaves out the bin that is nearest to the lowest frequency.
  for (auto bin = static_cast<int64_t>(lowest / width + 1.5); bin <= highest / width; ++bin) {
    const double place = (in_mels(bin * width) - in_mels(lowest)) / spacing;
    const auto rising = static_cast<int64_t>(place);
    if (rising < bands) weights[bin * bands + rising] = place - rising;
    if (rising >= 1 && rising <= bands) weights[bin * bands + rising - 1] = 1 - (place - rising);
  }
}

const Catalogue::Entry audio_entry([](Catalogue& catalogue) {
  catalogue.add(MelFilters(0, 0, 0, 0));
  catalogue.add(DecodeWav(0, 1), [](const DecodeWav& filled, size_t) {
    require(filled.results.facts.size() == 2 && filled.samples >= Fact::varying &&
                filled.channels >= Fact::varying,
            "it has two results, and no count is negative");
    return filled;
  });
});

}  // namespace tamis::ops
