#include "api/tensor.h"

#include "api/boundary.h"

namespace tamis::api {
namespace {

constexpr int deepest_nesting = 8;

ElementType given_type(const char* name) {
  const auto type = element_type_named(&given(name, "type"));
  require(type.has_value(), "no element type is called '{}'", name);
  return *type;
}

Shape given_shape(const int64_t* shape, size_t rank) {
  const auto sizes = given(shape, rank, "shape");
  return {sizes.begin(), sizes.end()};
}

int nesting_of(const Tensor& tensor) {
  if (!is_container(tensor.type())) return 0;
  int deepest = 0;
  for (const Tensor& part : tensor.parts()) deepest = std::max(deepest, nesting_of(part));
  return deepest + 1;
}

}  // namespace

extern "C" {

TAMIS_API tamis_status tamis_tensor_view(const char* type, const int64_t* shape, size_t rank,
                                         const void* data, size_t byte_count,
                                         tamis_tensor** tensor) {
  return create(tensor, TAMIS_USAGE_ERROR, [&] {
    const ElementType element = given_type(type);
    require(!is_object(element), "a view holds numbers, not {}", type);
    given(static_cast<const std::byte*>(data), byte_count, "data");
    Tensor view = Tensor::view(element, given_shape(shape, rank), data);
    const size_t size = size_of(element);
    if (byte_count % size != 0 || std::cmp_not_equal(byte_count / size, view.count())) {
      fail("{} bytes are not {}{}", byte_count, type, to_string(view.shape()));
    }
    require(byte_count == 0 || reinterpret_cast<uintptr_t>(data) % size == 0,
            "the data is not aligned for {}", type);
    return tamis_tensor{std::move(view)};
  });
}

TAMIS_API tamis_status tamis_tensor_of_strings(const int64_t* shape, size_t rank,
                                               const tamis_text* strings, size_t count,
                                               tamis_tensor** tensor) {
  return create(tensor, TAMIS_USAGE_ERROR, [&] {
    std::vector<std::string> copies;
    for (const tamis_text string : given(strings, count, "strings")) {
      copies.emplace_back(given(string, "strings"));
    }
    return tamis_tensor{Tensor::of_strings(given_shape(shape, rank), std::move(copies))};
  });
}

TAMIS_API tamis_status tamis_tensor_of_parts(const char* type, const tamis_tensor* const* parts,
                                             size_t count, tamis_tensor** tensor) {
  return create(tensor, TAMIS_USAGE_ERROR, [&] {
    const ElementType kind = given_type(type);
    std::vector<Tensor> values;
    for (const tamis_tensor* part : given(parts, count, "parts")) {
      values.push_back(given(part, "parts").value);
      require(nesting_of(values.back()) < deepest_nesting, "containers nest more than {} deep",
              deepest_nesting);
      require(kind != ElementType::sequence || values.back().type() == values[0].type(),
              "the parts of a sequence must have one type");
    }
    require(is_container(kind), "{} has no parts", type);
    require(kind != ElementType::optional || count <= 1, "an optional has at most one part");
    require(kind != ElementType::map ||
                (count == 2 && values[0].rank() == 1 && values[0].shape() == values[1].shape()),
            "a map has two parts: its keys, and as many values");
    return tamis_tensor{Tensor::container(kind, values)};
  });
}

TAMIS_API void tamis_tensor_free(tamis_tensor* tensor) { delete tensor; }

TAMIS_API const char* tamis_tensor_type(const tamis_tensor* tensor) {
  return tensor != nullptr ? name_of(tensor->value.type()).data() : "";
}

TAMIS_API const int64_t* tamis_tensor_shape(const tamis_tensor* tensor, size_t* rank) {
  if (rank != nullptr) *rank = tensor != nullptr ? tensor->value.rank() : 0;
  return tensor != nullptr ? tensor->value.shape().data() : nullptr;
}

TAMIS_API void* tamis_tensor_data(const tamis_tensor* tensor, size_t* byte_count) {
  const bool has_numbers = tensor != nullptr && !is_object(tensor->value.type());
  if (byte_count != nullptr) *byte_count = has_numbers ? tensor->value.byte_count() : 0;
  return has_numbers ? const_cast<std::byte*>(tensor->value.data()) : nullptr;
}

TAMIS_API size_t tamis_tensor_count(const tamis_tensor* tensor) {
  if (tensor == nullptr) return 0;
  return is_container(tensor->value.type()) ? tensor->value.part_count() : tensor->value.count();
}

TAMIS_API tamis_status tamis_tensor_string(const tamis_tensor* tensor, size_t index,
                                           tamis_text* string) {
  return guarded(TAMIS_USAGE_ERROR, [&] {
    const auto strings = given(tensor, "tensor").value.strings();
    require(index < strings.size(), "the tensor has only {} strings", strings.size());
    given(string, "string") = text_of(strings[index]);
  });
}

TAMIS_API tamis_status tamis_tensor_part(const tamis_tensor* tensor, size_t index,
                                         tamis_tensor** part) {
  return create(part, TAMIS_USAGE_ERROR, [&] {
    return tamis_tensor{given(tensor, "tensor").value.part(static_cast<int64_t>(index))};
  });
}

}  // extern "C"

}  // namespace tamis::api
