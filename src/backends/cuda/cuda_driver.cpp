#include <mutex>
#include <optional>

#include "backends/cuda/convolutions.h"
#include "backends/cuda/launch.h"
#include "backends/cuda/products.h"
#include "runtime/device.h"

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

/// It keeps what is freed, so that the next sequence takes that without asking the system.
cudaError_t create_pool(cudaMemPool_t* pool) {
  const cudaMemPoolProps properties = {.allocType = cudaMemAllocationTypePinned,
                                       .location = {cudaMemLocationTypeDevice, 0}};
  uint64_t most_kept = UINT64_MAX;
  check(cudaMemPoolCreate(pool, &properties));
  return cudaMemPoolSetAttribute(*pool, cudaMemPoolAttrReleaseThreshold, &most_kept);
}

/// The program around us may have chosen another GPU for this thread. If these calls fail, so does
/// the next.
class OnFirstGpu {
 public:
  OnFirstGpu() {
    if (cudaGetDevice(&before_) == cudaSuccess && before_ != 0) cudaSetDevice(0);
  }
  OnFirstGpu(const OnFirstGpu&) = delete;
  ~OnFirstGpu() {
    if (before_ != 0) cudaSetDevice(before_);
  }

 private:
  int before_ = 0;
};

template <typename Action>
bool succeeds(const Action& action) {
  try {
    action();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

/// One stream, and one call at a time. So nothing that is freed is still in use, and no thread
/// meets the stream while another captures it.
class CudaDriver final : public gpu::Driver {
 public:
  std::string name() const override { return name_; }

  std::byte* allocate(Place place, size_t bytes) override {
    const Turn turn(mutex_);
    void* memory = nullptr;
    with_context(fmt::format("cannot allocate {} bytes", bytes), [&] {
      check(place == Place::pinned ? cudaMallocHost(&memory, bytes)
                                   : cudaMallocFromPoolAsync(&memory, bytes, pool_, lane_.stream));
    });
    return static_cast<std::byte*>(memory);
  }

  void release(Place place, std::byte* memory) noexcept override {
    const Turn turn(mutex_);
    // It can fail only as the process ends, or after a failure that has been reported.
    place == Place::pinned ? cudaFreeHost(memory) : cudaFreeAsync(memory, lane_.stream);
  }

  void run(std::span<const Command> commands) override {
    complete([&] { issue_all(commands); });
  }

  std::unique_ptr<Replay> capture(std::span<const Command> commands) override {
    using Graph = Owned<cudaGraph_t, cudaGraphDestroy>;
    const Turn turn(mutex_);
    // The libraries may do what stricter modes forbid, such as allocate on a first call.
    check(cudaStreamBeginCapture(lane_.stream, cudaStreamCaptureModeRelaxed));
    const bool is_whole = succeeds([&] { issue_all(commands); });
    std::unique_ptr<Replay> replay;
    // Another thread spoils a capture if it waits for the whole GPU meanwhile.
    succeeds([&] {
      const Graph graph(
          [&](cudaGraph_t* made) { return cudaStreamEndCapture(lane_.stream, made); });
      if (is_whole) replay = std::make_unique<GraphReplay>(*this, graph);
    });
    return replay;
  }

 private:
  struct Turn {
    explicit Turn(std::mutex& mutex) : lock(mutex) {}

    std::lock_guard<std::mutex> lock;
    OnFirstGpu gpu;
  };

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
    const Turn turn(mutex_);
    try {
      start();
      check(cudaStreamSynchronize(lane_.stream));
    } catch (...) {
      // What did start may use memory that the caller is about to give up. Only a fault that has
      // spoilt the context is reported again.
      const cudaError_t status = cudaStreamSynchronize(lane_.stream);
      if (status != cudaSuccess) throw DeviceLost(cudaGetErrorString(status));
      throw;
    }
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
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_{create_pool};
  Lane lane_;
  Owned<cublasLtHandle_t, cublasLtDestroy> products_{cublasLtCreate};
  /// It is slow to start, and most models have no use for it.
  std::optional<Owned<cudnnHandle_t, cudnnDestroy>> convolutions_;
};

}  // namespace
}  // namespace tamis::cuda

tamis::gpu::Driver* tamis_open_driver() {
  const tamis::cuda::OnFirstGpu gpu;
  return new tamis::cuda::CudaDriver();
}
