#pragma once

#include <tamis/model.h>

#include <unordered_map>

#include "runtime/session.h"

namespace tamis::api {

/// A session, and the tensors of its next pass, matched to the graph's ports. Outputs are computed
/// straight into the caller's memory, or into memory that becomes the caller's.
class BoundPass {
 public:
  explicit BoundPass(Session session);

  void bind(std::span<const tamis_binding> inputs, std::span<tamis_binding> outputs);

  /// The inputs are one chunk of the state's sequence.
  void run(StreamState& state, bool is_last, const CancelCheck& is_cancelled);
  /// After a failure: whether any node may have run.
  bool has_begun() const { return session_.is_in_pass(); }

 private:
  struct Wanted {
    size_t port;
    Tensor* own;  ///< The caller's, if there is one.
    std::shared_ptr<Buffer> fresh;
  };

  using Places = std::unordered_map<std::string_view, size_t>;

  static Places places_of(const std::vector<Port>& ports);
  static size_t port_for(const std::vector<Port>& ports, const Places& places,
                         std::string_view kind, const char* name, size_t position);
  ValueId owner_of(const Wanted& output) const;
  void require_apart();
  std::byte* place(ValueId value, int64_t bytes);
  void hand_over();
  void forget_wanted();

  Session session_;
  const Plan& plan_;
  Places input_places_;
  Places output_places_;
  std::vector<Tensor> inputs_;
  std::vector<bool> is_given_;
  std::span<tamis_binding> outputs_;
  std::vector<Wanted> wanted_;
  /// By value: the first of the wanted that lies in it.
  std::vector<Wanted*> wanted_in_;
  /// The caller's tensors, and whether each is written.
  std::vector<std::pair<const Tensor*, bool>> lent_;
};

}  // namespace tamis::api
