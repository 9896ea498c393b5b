#include "api/bound_pass.h"

#include <fmt/format.h>

#include <ranges>

#include "api/boundary.h"
#include "api/tensor.h"

namespace tamis::api {
namespace {

/// Shares nothing with the tensor, whose parts may be the model's constants.
Tensor deep_copy(const Tensor& tensor) {
  if (!is_container(tensor.type())) return tensor.clone();
  std::vector<Tensor> parts;
  std::ranges::transform(tensor.parts(), std::back_inserter(parts), deep_copy);
  return Tensor::container(tensor.type(), parts);
}

}  // namespace

BoundPass::BoundPass(Session session)
    : session_(std::move(session)),
      plan_(session_.plan()),
      input_places_(places_of(plan_.graph.inputs())),
      output_places_(places_of(plan_.graph.outputs())),
      inputs_(plan_.graph.inputs().size()),
      wanted_in_(plan_.graph.value_count()) {}

BoundPass::Places BoundPass::places_of(const std::vector<Port>& ports) {
  Places places;
  for (size_t place = 0; const Port& port : ports) places.try_emplace(port.name, place++);
  return places;
}

size_t BoundPass::port_for(const std::vector<Port>& ports, const Places& places,
                           std::string_view kind, const char* name, size_t position) {
  if (name == nullptr) {
    require(position < ports.size(), "the model has only {} {}s", ports.size(), kind);
    return position;
  }
  // Callers mostly keep the model's order.
  if (position < ports.size() && ports[position].name == name) return position;
  if (const auto found = places.find(name); found != places.end()) return found->second;
  std::vector<std::string_view> names;
  std::ranges::transform(ports, std::back_inserter(names), &Port::name);
  fail("the model has no {} '{}'; it has {}", kind, name,
       names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")));
}

ValueId BoundPass::owner_of(const Wanted& output) const {
  return plan_.memory.owners[plan_.graph.outputs()[output.port].value];
}

void BoundPass::bind(std::span<const tamis_binding> inputs, std::span<tamis_binding> outputs) {
  const std::vector<Port>& ports = plan_.graph.inputs();
  is_given_.assign(ports.size(), false);
  outputs_ = outputs;
  forget_wanted();
  for (size_t position = 0; const auto& [name, tensor] : inputs) {
    const size_t port = port_for(ports, input_places_, "input", name, position++);
    require(!is_given_[port], "input '{}' is given twice", ports[port].name);
    is_given_[port] = true;
    const Tensor& value = given(tensor, "inputs").value;
    inputs_[port].point_to(value.type(), value.shape(), value.data());
  }
  for (size_t port = 0; port < ports.size(); ++port) {
    if (is_given_[port]) continue;
    require(plan_.graph.fact(ports[port].value).type == ElementType::optional,
            "input '{}' is missing", ports[port].name);
    inputs_[port] = Tensor::container(ElementType::optional, {});
  }

  for (const auto& [name, tensor] : outputs) {
    wanted_.push_back(
        {port_for(plan_.graph.outputs(), output_places_, "output", name, wanted_.size()),
         tensor != nullptr ? &tensor->value : nullptr});
  }
  for (Wanted& output : std::views::reverse(wanted_)) wanted_in_[owner_of(output)] = &output;
  if (std::ranges::any_of(wanted_, &Wanted::own)) require_apart();
}

void BoundPass::require_apart() {
  lent_.clear();
  for (const Tensor& input : inputs_) lent_.emplace_back(&input, false);
  for (const Wanted& output : wanted_) {
    if (output.own == nullptr) continue;
    require(!is_object(output.own->type()), "only numbers can be written to the caller's tensor");
    lent_.emplace_back(output.own, true);
  }
  const auto start_of = [](const auto& lent) {
    return reinterpret_cast<uintptr_t>(lent.first->data());
  };
  std::ranges::sort(lent_, {}, start_of);
  uintptr_t used_to = 0;
  uintptr_t written_to = 0;
  for (const auto& lent : lent_) {
    const auto [tensor, is_written] = lent;
    if (tensor->count() == 0) continue;
    require(start_of(lent) >= (is_written ? used_to : written_to),
            "an output's tensor overlaps an input or another output");
    used_to = std::max<uintptr_t>(used_to, start_of(lent) + tensor->byte_count());
    if (is_written) written_to = used_to;
  }
}

void BoundPass::run(StreamState& state, bool is_last, const CancelCheck& is_cancelled) {
  const Chunk chunk = {&state, plan_.frames_in(inputs_), is_last};
  session_.run(inputs_, {&chunk, 1}, is_cancelled,
               [this](ValueId value, int64_t bytes) { return place(value, bytes); });
  hand_over();
  forget_wanted();
}

std::byte* BoundPass::place(ValueId value, int64_t bytes) {
  Wanted* output = wanted_in_[value];
  if (output == nullptr) return nullptr;
  if (output->own != nullptr)
    return output->own->byte_count() == bytes ? output->own->data() : nullptr;
  require_memory(bytes);
  output->fresh = std::make_shared<Buffer>(bytes);
  return output->fresh->data();
}

void BoundPass::forget_wanted() {
  for (const Wanted& output : wanted_) wanted_in_[owner_of(output)] = nullptr;
  wanted_.clear();
}

void BoundPass::hand_over() {
  std::vector<std::unique_ptr<tamis_tensor>> made;
  for (const auto& [port, own, fresh] : wanted_) {
    const Tensor& result = session_.output(port);
    if (own == nullptr) {
      made.push_back(std::make_unique<tamis_tensor>(
          fresh && fresh->data() == result.data()
              ? Tensor::view(result.type(), result.shape(), result.data(), fresh)
              : deep_copy(result)));
    } else if (own->type() != result.type() || own->shape() != result.shape()) {
      fail("output '{}' is {}, but its tensor is {}", plan_.graph.outputs()[port].name,
           Fact::of(result).to_string(), Fact::of(*own).to_string());
    } else if (own->data() != result.data()) {
      own->copy_from(result, 0, 0, result.count());
    }
  }
  for (auto next = made.begin(); tamis_binding & output : outputs_) {
    if (output.tensor == nullptr) output.tensor = (next++)->release();
  }
}

}  // namespace tamis::api
