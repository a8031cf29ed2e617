#include "tools/reaxis/files/safetensors.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstring>

namespace reaxis::cli {
namespace {

using core::fail;
using core::Fault;

using HeaderLength = uint64_t;
constexpr const char *metadata_key = "__metadata__";

struct StoredType {
  std::string_view dtype;
  int64_t bits;
  std::string_view element; ///< Empty if Reaxis has none.
};

constexpr StoredType stored_types[] = {{"BOOL", 8, "bool"},
                                       {"U8", 8, "u8"},
                                       {"I8", 8, "i8"},
                                       {"U16", 16, "u16"},
                                       {"I16", 16, "i16"},
                                       {"U32", 32, "u32"},
                                       {"I32", 32, "i32"},
                                       {"U64", 64, "u64"},
                                       {"I64", 64, "i64"},
                                       {"F16", 16, "f16"},
                                       {"BF16", 16, "bf16"},
                                       {"F32", 32, "f32"},
                                       {"F64", 64, "f64"},
                                       {"C64", 64, "c64"},
                                       {"F8_E4M3", 8, "f8e4m3fn"},
                                       {"F8_E5M2", 8, "f8e5m2"},
                                       {"F4", 4, "f4e2m1"},
                                       {"F8_E8M0", 8, "bytes1"},
                                       {"F8_E4M3FNUZ", 8, "bytes1"},
                                       {"F8_E5M2FNUZ", 8, "bytes1"},
                                       {"F6_E2M3", 6, ""},
                                       {"F6_E3M2", 6, ""}};

const StoredType *find_stored_type(std::string_view dtype) {
  const auto *found = std::ranges::find(stored_types, dtype, &StoredType::dtype);
  return found == std::end(stored_types) ? nullptr : found;
}

HeaderLength read_length(std::string_view bytes) {
  HeaderLength length = 0;
  std::memcpy(&length, bytes.data(), sizeof length);
  return length;
}

std::vector<int64_t> read_counts(const nlohmann::json &entry, const char *key) {
  const auto is_count = [](const nlohmann::json &item) {
    return item.is_number_unsigned() && item.get<uint64_t>() <= INT64_MAX;
  };
  const auto list = entry.find(key);
  if (list == entry.end() || !list->is_array() || !std::ranges::all_of(*list, is_count))
    fail(Fault::input, "needs '", key, "' as a list of counts that fit 63 bits");
  return list->get<std::vector<int64_t>>();
}

/// A dtype that is newer than this program has the size that its offsets say.
void check_size(const StoredTensor &tensor) {
  const StoredType *type = find_stored_type(tensor.dtype);
  if (!type)
    return;
  int64_t bits = std::ranges::count(tensor.shape, 0) > 0 ? 0 : type->bits;
  bool overflows = false;
  for (const int64_t extent : tensor.shape)
    overflows |= __builtin_mul_overflow(bits, extent, &bits);
  if (overflows || bits % 8 != 0 || size_t(bits / 8) != tensor.bytes)
    fail(Fault::input, "has ", tensor.bytes, " bytes, which is not the size of ", tensor.dtype,
         " in the shape ", core::quote(core::join(tensor.shape)));
}

StoredTensor read_tensor(const std::string &name, const nlohmann::json &entry) {
  try {
    const auto dtype = entry.find("dtype");
    if (dtype == entry.end() || !dtype->is_string())
      fail(Fault::input, "needs a 'dtype'");
    const std::vector<int64_t> offsets = read_counts(entry, "data_offsets");
    if (offsets.size() != 2 || offsets[0] > offsets[1])
      fail(Fault::input, "needs 'data_offsets' as a start and an end");
    StoredTensor tensor{name, dtype->get<std::string>(), read_counts(entry, "shape"),
                        size_t(offsets[0]), size_t(offsets[1] - offsets[0])};
    check_size(tensor);
    return tensor;
  } catch (const core::Error &error) {
    fail(Fault::input, "the tensor ", core::quote(name), " ", error.what());
  }
}

void check_no_gaps(const std::vector<StoredTensor> &tensors) {
  size_t end = 0;
  for (const StoredTensor &tensor : tensors) {
    if (tensor.offset_bytes != end)
      fail(Fault::input, "the tensor ", core::quote(tensor.name), " starts at byte ",
           tensor.offset_bytes, " of the data, and so ",
           tensor.offset_bytes < end ? "overlaps another, which ends at " : "leaves a gap after ",
           end);
    end += tensor.bytes;
  }
}

} // namespace

bool looks_like_safetensors(std::string_view bytes) {
  return bytes.size() >= safetensors_preamble_bytes && bytes[sizeof(HeaderLength)] == '{' &&
         read_length(bytes) <= UINT32_MAX;
}

size_t safetensors_data_offset(std::string_view bytes) {
  if (bytes.size() < safetensors_preamble_bytes)
    fail(Fault::input, "the file is truncated: it ends before its header starts");
  if (bytes[sizeof(HeaderLength)] != '{')
    fail(Fault::input, "not a safetensors file: its header does not start with '{'");
  const HeaderLength length = read_length(bytes);
  if (length > max_safetensors_header_mebibytes << 20)
    fail(Fault::input, "the header claims ", length, " bytes, above the limit of ",
         max_safetensors_header_mebibytes, " MiB");
  return sizeof length + length;
}

SafetensorsHeader parse_safetensors_header(std::string_view bytes) {
  const size_t end = safetensors_data_offset(bytes);
  if (bytes.size() < end)
    fail(Fault::input, "the file is truncated: it has ", bytes.size(),
         " bytes, and its header ends at ", end);
  nlohmann::json document;
  try {
    document =
        nlohmann::json::parse(bytes.substr(sizeof(HeaderLength), end - sizeof(HeaderLength)));
  } catch (const nlohmann::json::exception &error) {
    const std::string_view reason = error.what();
    fail(Fault::input, "the header is not JSON: ",
         reason.substr(0, std::min<size_t>(reason.find("; last read"), 200)));
  }

  SafetensorsHeader header;
  for (const auto &[name, entry] : document.items()) {
    if (name != metadata_key)
      header.tensors.push_back(read_tensor(name, entry));
    else if (entry.is_object() && std::ranges::all_of(entry, &nlohmann::json::is_string))
      header.metadata = entry.get<std::map<std::string, std::string>>();
    else if (!entry.is_null())
      fail(Fault::input, "the header's ", metadata_key, " must map names to strings");
  }
  std::ranges::sort(header.tensors, {}, [](const StoredTensor &tensor) {
    return std::tie(tensor.offset_bytes, tensor.bytes, tensor.name);
  });
  check_no_gaps(header.tensors);
  return header;
}

std::string to_bytes(const SafetensorsHeader &header) {
  nlohmann::json document = nlohmann::json::object();
  if (header.metadata)
    document[metadata_key] = *header.metadata;
  for (const StoredTensor &tensor : header.tensors)
    document[tensor.name] = {
        {"dtype", tensor.dtype},
        {"shape", tensor.shape},
        {"data_offsets", {tensor.offset_bytes, tensor.offset_bytes + tensor.bytes}}};
  std::string text = document.dump();
  text.append(-text.size() % 8, ' ');
  const HeaderLength length = text.size();
  return text.insert(0, reinterpret_cast<const char *>(&length), sizeof length);
}

std::optional<core::ElementType> safetensors_element(std::string_view dtype) {
  const StoredType *type = find_stored_type(dtype);
  return type && !type->element.empty() ? std::optional(core::parse_element_type(type->element))
                                        : std::nullopt;
}

std::optional<std::string> safetensors_dtype(core::ElementType element) {
  const auto *found = std::ranges::find(stored_types, to_string(element), &StoredType::element);
  return found == std::end(stored_types) || element.is_opaque()
             ? std::nullopt
             : std::optional(std::string(found->dtype));
}

} // namespace reaxis::cli
