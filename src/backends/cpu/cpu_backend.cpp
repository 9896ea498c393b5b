#include "backends/cpu/cpu_backend.h"

#include <map>

#include "backends/cpu/lowering.h"

namespace tamis::cpu {
namespace {

/// The operator's name, but for the two that are named after their functions.
std::string_view family_of(const Node& node) {
  if (node.as<ops::Unary>() != nullptr) return "Unary";
  return node.as<ops::Binary>() != nullptr ? "Binary" : node.operation->name();
}

std::unique_ptr<Kernel> lower_node(const Lowering& lowering) {
  static const std::map<std::string_view, decltype(&lower_matmul)> rules = {
      {"Attention", lower_attention},
      {"Binary", lower_binary},
      {"Cast", lower_cast},
      {"Chain", lower_chain},
      {"Concat", lower_concat},
      {"Convolution", lower_convolution},
      {"ConvolutionChain", lower_convolution_chain},
      {"Cumulate", lower_cumulate},
      {"Delay", lower_delay},
      {"Dequantize", lower_dequantize},
      {"Expand", lower_expand},
      {"Experts", lower_experts},
      {"FitQuantization", lower_fit_quantization},
      {"Forest", lower_forest},
      {"Fourier", lower_fourier},
      {"Gather", lower_gather},
      {"IntegerConvolution", lower_integer_convolution},
      {"IntegerMatMul", lower_integer_matmul},
      {"LayerNorm", lower_layer_norm},
      {"LogSoftmax", lower_softmax},
      {"MapBytes", lower_map_bytes},
      {"MatMul", lower_matmul},
      {"Pad", lower_pad},
      {"Pick", lower_pick},
      {"Pool", lower_pool},
      {"Projections", lower_projections},
      {"Quantize", lower_quantize},
      {"QuantizedMatMul", lower_quantized_matmul},
      {"Recall", lower_recall},
      {"Recenter", lower_recenter},
      {"Recurrent", lower_recurrent},
      {"Reduce", lower_reduce},
      {"Remember", lower_remember},
      {"Resize", lower_resize},
      {"RmsNorm", lower_rms_norm},
      {"Rotary", lower_rotary},
      {"Rotate", lower_rotate},
      {"Select", lower_select},
      {"Slice", lower_slice},
      {"Softmax", lower_softmax},
      {"StreamPositions", lower_stream_positions},
      {"SumBytes", lower_sum_bytes},
      {"TopK", lower_top_k},
      {"Transpose", lower_transpose},
      {"Unary", lower_unary},
      {"Variance", lower_reduce},
  };
  if (lowering.node.operation->is_view()) return nullptr;
  const auto rule = rules.find(family_of(lowering.node));
  auto kernel = rule != rules.end() ? rule->second(lowering) : nullptr;
  return kernel ? std::move(kernel) : reference_kernel(lowering.node);
}

}  // namespace

std::vector<std::unique_ptr<Kernel>> CpuBackend::lower(const Graph& graph) const {
  const kernels::Kernels& table = *options_.kernels;
  const Precision precision = table.has_integer_products ? options_.precision : Precision::exact;
  const bool bf16 = options_.bf16 && table.has(kernels::Arithmetic::bf16);
  const auto weights = std::make_shared<WeightStore>(options_.weight_files);
  const kernels::CostModel costs(table, options_.coefficients);
  std::vector<std::unique_ptr<Kernel>> lowered;
  for (const Node& node : graph.nodes()) {
    lowered.push_back(lower_node({{graph, node}, table, precision, weights, costs, bf16}));
  }
  if (options_.cache_directory) {
    const std::string kind =
        fmt::format("weights-{}-{}{}", table.name, name_of(precision), bf16 ? "-bf16" : "");
    weights->use_cache(*options_.cache_directory, kind, pool_, options_.on_packing);
  }
  return lowered;
}

}  // namespace tamis::cpu
