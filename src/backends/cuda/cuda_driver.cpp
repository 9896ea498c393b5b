#include <mutex>
#include <optional>

#include "backends/cuda/convolutions.h"
#include "backends/cuda/launch.h"
#include "backends/cuda/products.h"

namespace tamis::cuda {
namespace {

using gpu::Command;

/// The first that `CUDA_VISIBLE_DEVICES` leaves.
cudaDeviceProp usable_gpu() {
  int version = 0;
  check(cudaDriverGetVersion(&version));
  require(version > 0, "CUDA has no GPU to use: NVIDIA's driver is not installed");
  cudaDeviceProp gpu = {};
  with_context("no GPU can be used", [&] { check(cudaGetDeviceProperties(&gpu, 0)); });
  require(gpu.major >= 8, "{} has compute capability {}.{}, and Tamis needs 8.0", gpu.name,
          gpu.major, gpu.minor);
  return gpu;
}

/// What a sequence frees, the next takes without asking the system.
void keep_freed_memory() {
  cudaMemPool_t pool = nullptr;
  uint64_t most_kept = uint64_t{1} << 30;
  check(cudaDeviceGetDefaultMemPool(&pool, 0));
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &most_kept));
}

/// One stream, and one call at a time. So nothing that is freed is still in use, and no thread
/// meets the stream while another captures it.
class CudaDriver final : public gpu::Driver {
 public:
  CudaDriver() { keep_freed_memory(); }

  std::string name() const override { return name_; }

  std::byte* allocate(Place place, size_t bytes) override {
    const std::lock_guard lock(mutex_);
    void* memory = nullptr;
    with_context(fmt::format("cannot allocate {} bytes", bytes), [&] {
      check(place == Place::pinned ? cudaMallocHost(&memory, bytes)
                                   : cudaMallocAsync(&memory, bytes, lane_.stream));
    });
    return static_cast<std::byte*>(memory);
  }

  void release(Place place, std::byte* memory) noexcept override {
    const std::lock_guard lock(mutex_);
    // It can fail only as the process ends, or after a failure that has been reported.
    place == Place::pinned ? cudaFreeHost(memory) : cudaFreeAsync(memory, lane_.stream);
  }

  void run(std::span<const Command> commands) override {
    complete([&] { issue_all(commands); });
  }

  std::unique_ptr<Replay> capture(std::span<const Command> commands) override {
    using Graph = Owned<cudaGraph_t, cudaGraphDestroy>;
    const auto end = [&] {
      return Graph([&](cudaGraph_t* made) { return cudaStreamEndCapture(lane_.stream, made); });
    };
    const std::lock_guard lock(mutex_);
    // The libraries may do what stricter modes forbid, such as allocate on a first call.
    check(cudaStreamBeginCapture(lane_.stream, cudaStreamCaptureModeRelaxed));
    try {
      issue_all(commands);
    } catch (...) {
      end();
      throw;
    }
    return std::make_unique<GraphReplay>(*this, end());
  }

 private:
  class GraphReplay final : public Replay {
   public:
    GraphReplay(CudaDriver& driver, cudaGraph_t graph)
        : driver_(driver), graph_(cudaGraphInstantiateWithFlags, graph, 0ULL) {}

    void run() override {
      driver_.complete([&] { check(cudaGraphLaunch(graph_, driver_.lane_.stream)); });
    }

   private:
    CudaDriver& driver_;
    Owned<cudaGraphExec_t, cudaGraphExecDestroy> graph_;
  };

  template <typename Start>
  void complete(const Start& start) {
    const std::lock_guard lock(mutex_);
    try {
      start();
    } catch (...) {
      // What did start may use memory that the caller is about to give up.
      cudaStreamSynchronize(lane_.stream);
      throw;
    }
    check(cudaStreamSynchronize(lane_.stream));
  }

  void issue_all(std::span<const Command> commands) {
    for (const Command& command : commands)
      std::visit([&](const auto& one) { issue(one); }, command);
  }

  void issue(const gpu::Copy& copy) const {
    check(cudaMemcpyAsync(copy.target, copy.source, copy.bytes, cudaMemcpyDefault, lane_.stream));
  }
  void issue(const gpu::Launch& kernel) const { check(launch(kernel, lane_.stream)); }
  void issue(const gpu::Multiply& product) const { multiply(products_, product, lane_); }
  void issue(const gpu::Convolve& convolution) {
    if (!convolutions_) check(cudnnSetStream(convolutions_.emplace(cudnnCreate), lane_.stream));
    convolve(*convolutions_, convolution, lane_);
  }

  std::string name_ = usable_gpu().name;
  std::mutex mutex_;
  Lane lane_;
  Owned<cublasLtHandle_t, cublasLtDestroy> products_{cublasLtCreate};
  /// It is slow to start, and most models have no use for it.
  std::optional<Owned<cudnnHandle_t, cudnnDestroy>> convolutions_;
};

}  // namespace
}  // namespace tamis::cuda

tamis::gpu::Driver* tamis_open_driver() { return new tamis::cuda::CudaDriver(); }
