#include <sstream>

#include "base/environment.h"
#include "base/json.h"
#include "checkpoint/checkpoint.h"
#include "engine/engine.h"
#include "formats/safetensors/safetensors.h"
#include "kernels/instruction_sets.h"
#include "privacy/decode/label_decoder.h"
#include "runtime/scheduler.h"
#include "support/files.h"
#include "support/reference_texts.h"
#include "support/sessions.h"
#include "text/tokenizer.h"

namespace tamis {
namespace {

using Ids = std::vector<int32_t>;
using Logits = std::vector<float>;
constexpr size_t classes = 33;

/// Only the default precision is packed on disk: each cache takes gigabytes.
CompileOptions options_for(Precision precision, int threads = 0) {
  return {.precision = precision,
          .threads = threads,
          .cache_directory =
              precision == Precision::balanced ? default_cache_directory() : std::nullopt};
}

/// For the gates and the same bits. `exact` on the CPU is the truth for both.
DeviceKind tested_device() {
  return environment_variable("TAMIS_TEST_CUDA") ? DeviceKind::cuda : DeviceKind::cpu;
}

const Model& model() {
  static const Model loaded = load_model(test::checkpoint_directory());
  return loaded;
}

std::vector<Logits> logits_of(Session session, const std::vector<Ids>& texts,
                              int64_t batch_tokens = 4096) {
  Scheduler scheduler(std::move(session), {batch_tokens});
  Scheduler::Caller caller(scheduler);
  std::deque<Scheduler::Sequence> sequences;
  for (const Ids& ids : texts) sequences.emplace_back(caller).push(ids, true);
  while (caller.advance()) {
  }
  std::vector<Logits> logits(texts.size());
  for (size_t text = 0; text < texts.size(); ++text)
    EXPECT_TRUE(sequences[text].take(logits[text]));
  return logits;
}

std::vector<Logits> logits_of(Precision precision, const std::vector<Ids>& texts,
                              DeviceKind device = DeviceKind::cpu) {
  CompileOptions options = options_for(precision);
  options.device = device;
  return logits_of(compile(model(), options).start_session(), texts);
}

std::vector<int> labels_of(const Logits& logits, DecodeMode mode = DecodeMode::viterbi) {
  return decode_labels(LabelSet(model().class_names), mode, {}, logits);
}

/// Each token's largest error, as a share of its largest logit, in ascending order.
std::vector<float> token_errors(const Logits& found, const Logits& expected) {
  std::vector<float> errors;
  for (size_t row = 0; row < expected.size(); row += classes) {
    float error = 0;
    float largest = 0;
    for (size_t index = row; index < row + classes; ++index) {
      error = std::max(error, std::abs(found.at(index) - expected[index]));
      largest = std::max(largest, std::abs(expected[index]));
    }
    errors.push_back(error / largest);
  }
  std::ranges::sort(errors);
  return errors;
}

TEST(Checkpoint, EachLayerMatchesTransformersOnEveryInstructionSet) {
  const auto fixture = Safetensors::open_file(test::fixture("privacy_filter.safetensors"));
  Model probed = model();
  for (const Node& node : model().graph.nodes()) {
    const std::string name = node.name.substr(0, node.name.rfind(".output"));
    if (name != "logits" && fixture.contains(name)) probed.graph.add_output(name, node.outputs[0]);
  }
  ASSERT_EQ(probed.graph.outputs().size(), 10);

  const Tensor& ids = fixture.at("ids");
  for (const auto& [kernels, supported] : kernels::instruction_sets()) {
    if (!supported) continue;
    CompileOptions options = options_for(Precision::exact);
    options.instruction_set = kernels->name;
    Session session = compile(probed, options).start_session();
    StreamState state;
    session.run({&ids, 1}, std::array{Chunk{&state, ids.count(), true}});
    for (size_t index = 0; const Port& output : probed.graph.outputs()) {
      EXPECT_LT(test::row_error(session.output(index++), fixture.at(output.name)), 2e-5)
          << output.name << " on " << kernels->name;
    }
  }
}

TEST(Checkpoint, ExactMatchesTheReferenceLogitsAndLabels) {
  SKIP_WITHOUT_TEST_DATA();
  const auto& references = test::reference_texts();
  constexpr size_t short_texts = 421;
  ASSERT_EQ(references.size(), short_texts + 6);
  std::vector<Ids> texts;
  texts.reserve(references.size());
  for (const auto& reference : references) texts.push_back(reference.ids);
  const std::vector<Logits> logits = logits_of(Precision::exact, texts);

  float worst_short = 0;
  float worst_median = 0;
  for (size_t text = 0; text < texts.size(); ++text) {
    SCOPED_TRACE(text);
    const std::vector<float> errors = token_errors(logits[text], references[text].logits);
    if (text >= short_texts) {
      worst_median = std::max(worst_median, errors[errors.size() / 2]);
    } else if (!errors.empty()) {
      worst_short = std::max(worst_short, errors.back());
    }
    EXPECT_EQ(labels_of(logits[text]), references[text].labels);
    EXPECT_EQ(labels_of(logits[text], DecodeMode::argmax),
              labels_of(references[text].logits, DecodeMode::argmax));
  }
  fmt::print("largest error on short texts {:.1e}, median on long ones {:.1e}\n", worst_short,
             worst_median);
  EXPECT_LE(worst_short, 4e-4);
  EXPECT_LE(worst_median, 1e-5);
}

/// Both labelled sets as sentences, and again joined into texts of 250 sentences.
std::vector<Ids> gate_texts() {
  const Tokenizer tokenizer(test::checkpoint_directory() / "tokenizer.json",
                            default_cache_directory());
  std::vector<Ids> texts;
  std::string joined;
  for (int count = 0; const char* name : {"pii/presidio-synth.jsonl", "pii/kiji.jsonl"}) {
    std::istringstream lines(test::read_file(test::test_data(name)));
    for (std::string line; getline(lines, line);) {
      const std::string text = parse_json(line).at("text");
      texts.push_back(tokenizer.encode(text).ids);
      joined += text + "\n";
      if (++count % 250 == 0) texts.push_back(tokenizer.encode(std::exchange(joined, "")).ids);
    }
  }
  return texts;
}

TEST(Checkpoint, NarrowPrecisionsStayWithinTheirGates) {
  SKIP_WITHOUT_TEST_DATA();
  const std::vector<Ids> texts = gate_texts();
  ASSERT_EQ(texts.size(), 2250 + 9);
  const std::vector<Logits> exact = logits_of(Precision::exact, texts);
  for (const auto& [precision, gate] : {std::pair{Precision::balanced, 2}, {Precision::fast, 25}}) {
    const std::vector<Logits> narrow = logits_of(precision, texts, tested_device());
    int64_t changed = 0;
    int64_t tokens = 0;
    for (size_t text = 0; text < texts.size(); ++text) {
      const std::vector<int> truth = labels_of(exact[text]);
      const std::vector<int> labels = labels_of(narrow[text]);
      for (size_t token = 0; token < truth.size(); ++token, ++tokens) {
        changed += labels.at(token) != truth[token] ? 1 : 0;
      }
    }
    fmt::print("{} changes {} of {} labels\n", name_of(precision), changed, tokens);
    EXPECT_LE(changed * 10000, gate * tokens);
  }
}

TEST(Checkpoint, ATextGetsTheSameBitsInAnyBatchChunksAndThreads) {
  const Tokenizer tokenizer(test::checkpoint_directory() / "tokenizer.json",
                            default_cache_directory());
  const Ids all = tokenizer.encode(test::read_file(test::fixture("../../LICENSE"))).ids;
  const std::vector<Ids> texts = {{all.begin(), all.begin() + 19},
                                  {all.begin() + 100, all.begin() + 1300},
                                  {all.end() - 1, all.end()},
                                  {all.end() - 130, all.end()}};
  for (const Precision precision : {Precision::exact, Precision::balanced, Precision::fast}) {
    CompileOptions options = options_for(precision);
    options.device = tested_device();
    const CompiledModel compiled = compile(model(), options);
    const std::vector<Logits> together =
        logits_of({compiled.plan, std::make_shared<ThreadPool>(5)}, texts, 277);
    for (size_t text = 0; text < texts.size(); ++text) {
      const Logits alone =
          logits_of({compiled.plan, std::make_shared<ThreadPool>(1)}, {texts[text]})[0];
      EXPECT_TRUE(alone == together[text]) << name_of(precision) << ", text " << text;
    }
  }
}

}  // namespace
}  // namespace tamis
