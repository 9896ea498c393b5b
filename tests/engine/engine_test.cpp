#include "engine/engine.h"

#include <sys/resource.h>

#include <csignal>

#include "support/errors.h"
#include "support/files.h"
#include "support/safetensors_writer.h"
#include "support/sessions.h"
#include "support/tiny_checkpoint.h"

namespace {
std::atomic<int64_t> allocations = 0;
}

[[gnu::noinline]] void* operator new(size_t size, const std::nothrow_t&) noexcept {
  ++allocations;
  return std::malloc(size);
}
[[gnu::noinline]] void* operator new(size_t size) { return operator new(size, std::nothrow); }
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t) noexcept { std::free(memory); }

namespace tamis {
namespace {

namespace fs = std::filesystem;
using test::same_bits;
using test::TinyCheckpoint;

class Engine : public testing::Test {
 protected:
  Engine() {
    for (int index = 0; int32_t& id : ids.values<int32_t>()) id = ++index * 37 % 1024;
  }

  Model load(const TinyCheckpoint& checkpoint) {
    return load_model(checkpoint.write(directory / std::to_string(++models)));
  }

  Tensor logits(const Model& model, std::optional<int64_t> chunk = {}) {
    Session session = compile(model, options).start_session();
    return test::run_sequences(session, {ids}, lengths, chunk);
  }

  fs::path cache_file() const {
    for (const fs::path& path : fs::directory_iterator(*options.cache_directory)) {
      if (path.extension() == ".tamis-cache") return path;
    }
    return {};
  }

  test::TemporaryDirectory directory;
  CompileOptions options = {.threads = 2, .cache_directory = directory / "cache"};
  test::Lengths lengths = {30, 1, 9};
  Tensor ids = Tensor::zeros(ElementType::i32, {40});
  int models = 0;
};

TEST_F(Engine, TheCompiledModelEqualsItsUnoptimisedGraph) {
  const Model model = load(TinyCheckpoint::hugging_face());
  EXPECT_LT(test::row_error(logits(model), test::evaluate(model.graph, {ids}, lengths)[0]), 1e-5);
  // What is left has a kernel of its own.
  EXPECT_THAT(test::operators_of(compile(model, options).plan->graph),
              testing::Not(testing::Contains(testing::AnyOf("Add", "Multiply"))));
}

TEST_F(Engine, EveryPrecisionGivesItsOwnBitsInAnyChunksOnAnyThreads) {
  const Model model = load(TinyCheckpoint::hugging_face());
  for (const Precision precision : {Precision::exact, Precision::balanced, Precision::fast}) {
    options = {.precision = precision, .threads = 1, .cache_directory = std::nullopt};
    const Tensor whole = logits(model);
    options = {.precision = precision, .threads = 5, .cache_directory = directory / "cache"};
    EXPECT_TRUE(same_bits(whole, logits(model, 4)));
  }
}

TEST_F(Engine, BothLayoutsAndShardsOfF32HoldTheSameModel) {
  const Model model = load(TinyCheckpoint::hugging_face());
  const Model original = load(TinyCheckpoint::original());
  EXPECT_TRUE(same_bits(logits(model), logits(original)));
  EXPECT_EQ(model.class_names, original.class_names);

  TinyCheckpoint wide = TinyCheckpoint::original();
  for (auto& [name, tensor] : wide.tensors) tensor = tensor.converted(ElementType::f32);
  const auto shard = wide.tensors.extract("embedding.weight");
  fs::rename(wide.write(directory / "shards") / "model.safetensors",
             directory / "shards/a.safetensors");
  test::write_safetensors(directory / "shards/b.safetensors", {{shard.key(), shard.mapped()}});
  EXPECT_TRUE(same_bits(logits(model), logits(load_model(directory / "shards"))));
}

TEST_F(Engine, AFineTunesHeadBiasIsAdded) {
  TinyCheckpoint tuned = TinyCheckpoint::hugging_face();
  const float before = logits(load(tuned)).values<float>()[4];
  tuned.tensors["score.bias"] = Tensor::of<float>({9}, {0, 0, 0, 0, 5, 0, 0, 0, 0});
  EXPECT_NEAR(logits(load(tuned)).values<float>()[4], before + 5, 1e-5);
}

TEST_F(Engine, TheOriginalLayoutKnowsItsBuiltInLabels) {
  for (const auto& [count, last] :
       {std::pair{33, "S-secret"}, {57, "S-secret"}, {101, "S-secret_url"}}) {
    TinyCheckpoint checkpoint = TinyCheckpoint::original();
    checkpoint.edit(R"("span_class_names")", fmt::format(R"("num_labels": {}, "unused")", count));
    checkpoint.tensors["unembedding.weight"] = Tensor::zeros(ElementType::bf16, {count, 24});
    EXPECT_EQ(load(checkpoint).class_names.back(), last);
  }
}

TEST_F(Engine, AWrongCheckpointGetsOneClearLine) {
  const auto edited = [&](std::string_view from, std::string_view to) {
    load(TinyCheckpoint::hugging_face().edit(from, to));
  };
  EXPECT_ERROR(edited("openai_privacy_filter", "bert"),
               R"(config.json: the model type "bert" is none)");
  EXPECT_ERROR(edited(R"("hidden_size": 24)", R"("hidden_size": 32)"),
               "is bf16[1024, 24], but config.json implies floats of shape [1024, 32]");
  EXPECT_ERROR(edited(R"("num_hidden_layers": 2)", R"("num_hidden_layers": 3)"), "model.layers.2.");
  EXPECT_ERROR(edited(R"("num_hidden_layers": 2)", R"("num_hidden_layers": 1)"),
               "more than the 1 layers");
  EXPECT_ERROR(edited(R"("num_experts_per_tok": 2)", R"("num_experts_per_tok": 7)"), "from 1 to 6");
  EXPECT_ERROR(edited(R"("head_dim": 8)", R"("head_dim": "8")"),
               "'head_dim' must be a whole number");
  EXPECT_ERROR(edited("{", R"({"rms_norm_eps": 1e39,)"), "'rms_norm_eps' must be");
  EXPECT_ERROR(edited("{", R"({"attention_bias": false,)"), "q_proj.bias', but config.json");
  EXPECT_ERROR(edited("yarn", "llama3"), "'rope_type' must be 'yarn'");
  EXPECT_ERROR(edited(R"("8": "S-code")", R"("9": "S-code")"), "'8' not found");
  EXPECT_ERROR(edited("{", ""), "config.json: parse error");
  EXPECT_ERROR(load_model(directory.path()), "models: name one, such as");
  EXPECT_ERROR(locate_model((directory / "typo").native()), "neither a folder nor a hub id");

  const fs::path cut = TinyCheckpoint::hugging_face().write(directory / "cut");
  fs::resize_file(cut / "model.safetensors", 20000);
  EXPECT_ERROR(load_model(cut), "model.safetensors");
}

TEST_F(Engine, DamagedPackedWeightsAreRepaired) {
  const Model model = load(TinyCheckpoint::hugging_face());
  const Tensor right = logits(model);
  const fs::path path = cache_file();
  std::string bytes = test::read_file(path);
  for (size_t index = 0; index < bytes.size() / 2; index += 101) bytes[index] ^= 0x55;
  test::write_file(path, bytes);

  EXPECT_TRUE(same_bits(right, logits(model)));
  EXPECT_FALSE(fs::exists(path));
  EXPECT_TRUE(same_bits(right, logits(model)));
  EXPECT_TRUE(fs::exists(path));
}

TEST_F(Engine, ARetrainedCheckpointDoesNotGetTheOldWeights) {
  TinyCheckpoint checkpoint = TinyCheckpoint::hugging_face();
  logits(load_model(checkpoint.write(directory / "model")));
  const auto time = fs::last_write_time(directory / "model/model.safetensors");
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // File times tick coarsely.
  checkpoint.tensors["score.weight"] = Tensor::zeros(ElementType::bf16, {9, 24});
  fs::last_write_time(checkpoint.write(directory / "model") / "model.safetensors", time);
  EXPECT_THAT(test::listed(logits(load_model(directory / "model"))), testing::Each(0));
}

TEST_F(Engine, ACheckpointReplacedDuringALoadDoesNotGetTheOldWeights) {
  TinyCheckpoint checkpoint = TinyCheckpoint::hugging_face();
  const Model old = load_model(checkpoint.write(directory / "model"));
  checkpoint.tensors["score.weight"] = Tensor::zeros(ElementType::bf16, {9, 24});
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  fs::rename(checkpoint.write(directory / "new") / "model.safetensors",
             directory / "model/model.safetensors");
  logits(old);
  EXPECT_THAT(test::listed(logits(load_model(directory / "model"))), testing::Each(0));
}

TEST_F(Engine, TheRotaryBaseMayStandAtTheTopOfTheConfig) {
  TinyCheckpoint moved = TinyCheckpoint::hugging_face();
  moved.edit(R"("rope_theta": 100.0,)", "").edit("{", R"({"rope_theta": 100,)");
  EXPECT_TRUE(same_bits(logits(load(moved)), logits(load(TinyCheckpoint::hugging_face()))));
}

TEST_F(Engine, AFullDiskMeansPackingInMemory) {
  const Model model = load(TinyCheckpoint::hugging_face());
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small = {10000, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const Tensor without_cache = logits(model);
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_EQ(cache_file(), fs::path());
  EXPECT_TRUE(same_bits(without_cache, logits(model)));
}

TEST_F(Engine, TheWeightsOfProductsStayAsNarrowAsTheyAreStored) {
  const CompiledModel model = compile(load(TinyCheckpoint::hugging_face()), options);
  const Graph& graph = model.plan->graph;
  int matrices = 0;
  for (const Node& node : graph.nodes()) {
    for (const Fact* input : graph.facts(node.inputs)) {
      if (input == nullptr || !input->constant || input->rank() < 2) continue;
      EXPECT_EQ(input->type, ElementType::bf16) << node.name;
      ++matrices;
    }
  }
  EXPECT_GT(matrices, 0);
}

TEST_F(Engine, AWarmPassAllocatesNothing) {
  options.precision = Precision::fast;
  options.cache_directory.reset();  // Its writer's thread would be counted too.
  Session session = compile(load(TinyCheckpoint::hugging_face()), options).start_session();
  StreamState document;
  const auto allocations_of_pass = [&](int64_t tokens) {
    StreamState sentence;
    const std::array inputs = {ids.rows(0, tokens + 10)};
    const std::array chunks = {Chunk{&sentence, tokens, true}, Chunk{&document, 10, false}};
    const int64_t before = allocations;
    session.run(inputs, chunks);
    return allocations - before;
  };
  EXPECT_GT(allocations_of_pass(30), 0);
  allocations_of_pass(30);
  EXPECT_EQ(allocations_of_pass(30), 0);
  EXPECT_EQ(allocations_of_pass(7), 0);
}

}  // namespace
}  // namespace tamis
