#include "backends/cuda/convolutions.h"

#include <algorithm>
#include <array>

namespace tamis::cuda {
namespace {

using ImageDescriptor = Owned<cudnnTensorDescriptor_t, cudnnDestroyTensorDescriptor>;

ImageDescriptor describe_image(int64_t batch, int64_t height, int64_t width, int64_t channels) {
  ImageDescriptor image(cudnnCreateTensorDescriptor);
  check(cudnnSetTensor4dDescriptor(image, CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, as_int(batch),
                                   as_int(channels), as_int(height), as_int(width)));
  return image;
}

}  // namespace

void convolve(cudnnHandle_t library, const gpu::Convolve& task, const Lane& lane) {
  const gpu::WindowAxis& down = task.down;
  const gpu::WindowAxis& across = task.across;
  const auto image = describe_image(task.batch, down.pixels, across.pixels, task.channels);
  const auto result = describe_image(task.batch, down.positions, across.positions, task.outputs);
  const Owned<cudnnFilterDescriptor_t, cudnnDestroyFilterDescriptor> filters(
      cudnnCreateFilterDescriptor);
  check(cudnnSetFilter4dDescriptor(filters, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NHWC,
                                   as_int(task.outputs), as_int(task.channels / task.groups),
                                   as_int(down.taps), as_int(across.taps)));
  const Owned<cudnnConvolutionDescriptor_t, cudnnDestroyConvolutionDescriptor> window(
      cudnnCreateConvolutionDescriptor);
  check(cudnnSetConvolution2dDescriptor(window, as_int(down.before), as_int(across.before),
                                        as_int(down.stride), as_int(across.stride),
                                        as_int(down.dilation), as_int(across.dilation),
                                        CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
  check(cudnnSetConvolutionGroupCount(window, as_int(task.groups)));
  // The default lets f32 be rounded to TF32, for tensor cores.
  check(cudnnSetConvolutionMathType(window, task.may_round ? CUDNN_DEFAULT_MATH : CUDNN_FMA_MATH));

  std::array<cudnnConvolutionFwdAlgoPerf_t, 2 * CUDNN_CONVOLUTION_FWD_ALGO_COUNT> ranked;
  int count = 0;
  check(cudnnGetConvolutionForwardAlgorithm_v7(library, image, filters, window, result,
                                               ranked.size(), &count, ranked.data()));
  // The ranking may be for another kind of arithmetic, so each is asked about this one.
  const auto* chosen = std::find_if(ranked.data(), ranked.data() + count, [&](const auto& choice) {
    size_t bytes = 0;
    return choice.status == CUDNN_STATUS_SUCCESS && choice.determinism == CUDNN_DETERMINISTIC &&
           cudnnGetConvolutionForwardWorkspaceSize(library, image, filters, window, result,
                                                   choice.algo, &bytes) == CUDNN_STATUS_SUCCESS &&
           bytes <= Lane::workspace_bytes;
  });
  // That one takes any convolution, and no workspace.
  const auto algorithm =
      chosen != ranked.data() + count ? chosen->algo : CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM;

  const float one = 1;
  const float zero = 0;
  check(cudnnConvolutionForward(library, &one, image, task.image, filters, task.filters, window,
                                algorithm, lane.workspace, Lane::workspace_bytes, &zero, result,
                                task.result));
}

}  // namespace tamis::cuda
