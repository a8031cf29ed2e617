// Prints a Request as text that reads back.

#include "runtime/core/request/syntax.h"
#include "runtime/core/support/overloaded.h"

#include <charconv>

namespace reaxis::core {
namespace {

/// The shortest text that reads back as `value`.
std::string real_text(double value) {
  char buffer[32];
  return {buffer, std::to_chars(buffer, buffer + sizeof buffer, value).ptr};
}

std::string complex_text(std::complex<double> value) {
  if (value.imag() == 0)
    return real_text(value.real());
  return real_text(value.real()) + (value.imag() < 0 ? "" : "+") + real_text(value.imag()) + "j";
}

std::string number_text(Number value) {
  const Number magnitude = std::abs(value);
  if (magnitude < 0x1p64 && magnitude == std::floor(magnitude))
    return concat(std::signbit(value) ? "-" : "", static_cast<uint64_t>(magnitude));
  return real_text(static_cast<double>(value));
}

std::string tuple_text(const std::vector<int64_t> &numbers) {
  return numbers.size() == 1 ? join(numbers) : "(" + join(numbers) + ")";
}

std::string item_text(const Slice::Item &item) {
  const auto bound = [](std::optional<int64_t> index) { return index ? concat(*index) : ""; };
  if (item.kind == Slice::Item::Kind::index)
    return bound(item.start);
  return concat(bound(item.start), ":", bound(item.stop),
                item.step == 1 ? "" : concat(":", item.step));
}

std::string pad_arguments(const Pad &pad) {
  std::vector<std::string> parts;
  match(
      pad.amount,
      [&](const Pad::Widths &widths) {
        for (const auto &pair : widths)
          parts.push_back("(" + join(pair) + ")");
      },
      [&](const Pad::ToMultiple &to) { parts = {concat(to.multiple), concat("axis=", to.axis)}; },
      [&](const Pad::ToShape &to) {
        parts = {"to=(" + join(to.extents) + ")"};
        if (to.centres)
          parts.emplace_back("align=center");
      });
  if (pad.mode != Pad::Mode::constant)
    parts.push_back(concat("mode=", pad_mode_names[size_t(pad.mode)]));
  else if (pad.value != 0 || std::signbit(pad.value))
    parts.push_back("value=" + number_text(pad.value));
  return join(parts, ",", std::identity());
}

std::string values_text(const Values &values) {
  if (!values.name.empty())
    return "$" + values.name;
  const std::string list = join(values.list, ",", real_text);
  return values.axes.empty() ? list : "[" + list + "]";
}

std::string axes_text(const Values &values) {
  return values.axes.empty() ? "" : ",axis=" + tuple_text(values.axes);
}

std::string arguments_of(const Step &step) {
  return match(
      step, [](const Permute &permute) { return join(permute.axes); },
      [](const Flip &flip) { return join(flip.axes); },
      [](const Reshape &reshape) { return join(reshape.shape); },
      [](const Slice &slice) { return join(slice.items, ",", item_text); },
      [](const Pad &pad) { return pad_arguments(pad); },
      [](const Roll &roll) { return tuple_text(roll.shifts) + ",axis=" + tuple_text(roll.axes); },
      [](const Broadcast &broadcast) { return join(broadcast.shape); },
      [](const Repeat &repeat) { return concat(repeat.count, ",axis=", repeat.axis); },
      [](const Bitcast &bitcast) { return to_string(bitcast.to); },
      [](const Unslice &unslice) {
        return concat("(", join(unslice.shape), ")", unslice.shape.empty() ? "" : ",",
                      join(unslice.slice.items, ",", item_text));
      },
      [](const Cast &cast) { return to_string(cast.to); },
      [](const Scale &scale) { return complex_text(scale.factor); },
      [](const Conjugate &) { return std::string(); },
      [](const Combine &combine) {
        return (combine.op == Combine::Op::subtract ? "mean=" : "") + values_text(combine.values) +
               axes_text(combine.values);
      },
      [](const Clip &clip) {
        return values_text(clip.low) + "," + values_text(clip.high) +
               axes_text(clip.low.axes.empty() ? clip.high : clip.low);
      },
      [](const Round &) { return std::string(); },
      [](const Sum &sum) { return "axis=" + tuple_text(sum.axes); },
      [](const Unpad &unpad) { return pad_arguments(unpad.pad); });
}

std::string strides_text(const TensorType &type) {
  const auto stride_text = [](int64_t stride) {
    return stride == call_stride ? "?" : concat(stride);
  };
  return type.strides_bytes ? "{" + join(*type.strides_bytes, ",", stride_text) + "}" : "";
}

} // namespace

std::string name_of(const Step &step) {
  using Name = const char *;
  return match(
      step, [](const Permute &) { return "permute"; }, [](const Flip &) { return "flip"; },
      [](const Reshape &) { return "reshape"; }, [](const Slice &) { return "slice"; },
      [](const Pad &pad) -> Name { return as<Pad::ToMultiple>(pad.amount) ? "pad_to" : "pad"; },
      [](const Roll &) { return "roll"; }, [](const Broadcast &) { return "broadcast"; },
      [](const Repeat &) { return "repeat"; }, [](const Bitcast &) { return "bitcast"; },
      [](const Unslice &) { return "unslice"; }, [](const Cast &) { return "cast"; },
      [](const Scale &) { return "scale"; }, [](const Conjugate &) { return "conj"; },
      [](const Combine &combine) {
        return std::array{"scale", "divide", "offset", "normalize"}[size_t(combine.op)];
      },
      [](const Clip &) { return "clip"; }, [](const Round &) { return "round"; },
      [](const Sum &) { return "sum"; }, [](const Unpad &) { return "unpad"; });
}

std::string to_string(const Step &step) { return name_of(step) + "(" + arguments_of(step) + ")"; }

std::string to_string(const TensorType &type) {
  // Symbols go without their numbers only if all of them can.
  uint64_t used = 0;
  bool bare = true;
  for (const Size extent : type.shape) {
    bare = bare && (extent.is_constant() || extent == next_symbol(used));
    used |= extent.symbols;
  }
  const auto extent_text = [&](Size extent) {
    return bare && !extent.is_constant() ? "?" : to_string(extent);
  };
  return to_string(type.element) + "[" + join(type.shape, ",", extent_text) + "]" +
         strides_text(type);
}

std::string to_string(const Request &request) {
  std::string text = request.origin_.empty() ? to_string(request.input())
                                             : request.origin_ + strides_text(request.input());
  for (const Step &step : std::span(request.steps()).subspan(request.told_step_count_))
    text.append(" ").append(to_string(step));
  return request.output().strides_bytes ? text + " into" + strides_text(request.output()) : text;
}

} // namespace reaxis::core
