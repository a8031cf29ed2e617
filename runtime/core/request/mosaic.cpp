#include "runtime/core/request/mosaic.h"

#include "runtime/core/request/cuts.h"
#include "runtime/core/request/layout.h"
#include "runtime/core/support/error.h"

#include <numeric>

namespace reaxis::core {
namespace {

using Role = Buffer::Role;

/// Each call evaluates the Formulas of each Piece.
constexpr int64_t max_weight = 500;
constexpr int64_t max_fill_bytes = 1 << 20;

bool are_modest(const Pieces &pieces) {
  return pieces.size() <= max_pieces && std::ranges::all_of(pieces, [](const Piece &piece) {
           return piece.weight() <= max_weight;
         });
}

/// Takes each element of `piece`, which are `unit` apart, as `count` smaller ones.
void divide_elements(Piece &piece, int64_t count, Size unit) {
  const size_t last = piece.spans.size() - 1;
  stretch(piece, last, count);
  piece.spans[last].legs.push_back({count, 1, {unit}});
  merge_legs(piece.spans[last].legs);
}

/// The reverse, along a last axis that goes from `extent` to `joined_extent`.
bool join_elements(Piece &piece, int64_t count, Size unit, Size extent, Size joined_extent) {
  const size_t last = piece.spans.size() - 1;
  Span &span = piece.spans[last];
  if (count == 1)
    return true;
  if (span.legs.empty() || span.legs.back().step != 1 || span.legs.back().strides.front() != unit)
    return false;
  if (Formula &length = span.legs.back().count; length == extent)
    length = joined_extent * count;
  return span.legs.back().count % count == 0 && span.start % count == 0 && thin(piece, last, count);
}

/// Makes the source of `piece` count half bytes, or no longer, if it can.
bool set_packed(Piece &piece, bool is_packed) {
  if (std::exchange(piece.is_packed, is_packed) == is_packed)
    return true;
  bool is_exact = true;
  const auto rescale = [&](const Formula &size) {
    is_exact &= is_packed || size % 2 == 0;
    return is_packed ? size * 2 : size.divide_exactly(2).value_or(0);
  };
  piece.places.front().offset = rescale(piece.places.front().offset);
  for (Span &span : piece.spans)
    for (Leg &leg : span.legs)
      leg.strides.front() = *rescale(leg.strides.front()).size();
  return is_exact;
}

} // namespace

Mosaic::Mosaic(const TensorType &source, int first_stride_symbol, bool unpacks)
    : program_{
          {{Role::source}, {Role::destination}, {Role::constant, 0, {std::byte{0}, std::byte{4}}}}},
      shape_(source.shape), type_(source.element), unpacks_(unpacks) {
  if (source.strides_bytes) {
    pieces_ = {whole_piece(type_, shape_, source_buffer, strides_of(source, first_stride_symbol))};
    std::erase_if(pieces_, std::mem_fn(&Piece::is_empty));
  } else {
    become(source_buffer, type_.is_half_byte());
  }
}

void Mosaic::become(Place place, bool is_packed) {
  pieces_ = {whole_piece(type_, shape_, place, dense_strides(shape_, type_.bytes))};
  pieces_.front().is_packed = is_packed;
  std::erase_if(pieces_, std::mem_fn(&Piece::is_empty));
  dense_ = std::move(place);
  operand_count_ = 0;
  if (!is_packed || !unpacks_)
    return;
  const Shape shape = shape_;
  separate_last_half();
  spill();
  reshape(shape);
}

/// Flattens a dense tensor into its pairs, and any element that is left over.
void Mosaic::separate_last_half() {
  const Size count = element_count(shape_);
  shape_ = {count};
  if (pieces_.empty())
    return;
  Piece pairs = pieces_.front(), last = pairs;
  const Formula paired = Formula(count) / 2 * 2;
  pairs.spans = {{0, {{paired, 1, {1}}}}};
  last.spans = {{paired}};
  last.places.front().offset = last.places.front().offset + paired;
  last.guards = {count - paired};
  pieces_ = {pairs, last};
  std::erase_if(pieces_, std::mem_fn(&Piece::is_empty));
  dense_.reset();
}

void Mosaic::edit(const Shape &shape, const Edit &change) {
  Pieces changed = pieces_;
  if (!change(changed) || (!dense_ && !are_modest(changed))) {
    spill();
    changed = pieces_;
    if (!change(changed))
      fail(Fault::internal, "a step does not apply to a dense tensor");
  }
  std::erase_if(changed, std::mem_fn(&Piece::is_empty));
  pieces_ = element_count(shape) == 0 ? Pieces() : std::move(changed);
  shape_ = shape;
  dense_.reset();
}

void Mosaic::edit_each(const Shape &shape, const std::function<bool(Piece &)> &change) {
  edit(shape, [&](Pieces &pieces) { return std::ranges::all_of(pieces, change); });
}

void Mosaic::reshape(const Shape &shape) {
  if (shape == shape_)
    return;
  Pieces parts;
  const bool lines_up = !dense_ && std::ranges::all_of(pieces_, [&](const Piece &piece) {
    const std::optional<Pieces> more = core::reshape(piece, shape_, shape);
    if (more)
      parts.insert(parts.end(), more->begin(), more->end());
    return more && are_modest(parts);
  });
  if (!lines_up && !dense_)
    spill();
  shape_ = shape;
  if (lines_up)
    pieces_ = std::move(parts);
  else
    become(*dense_, !pieces_.empty() && pieces_.front().is_packed);
}

BufferId Mosaic::add_constant(std::vector<std::byte> contents) {
  program_.buffers.push_back({Role::constant, 0, std::move(contents)});
  return program_.buffers.size() - 1;
}

Piece Mosaic::fill(const Shape &shape, Number value) {
  if (type_.bytes > max_fill_bytes)
    fail(Fault::type, "cannot fill in elements of more than ", max_fill_bytes, " bytes");
  std::vector<std::byte> element;
  encode(value, type_, element);
  const auto known = std::ranges::find(program_.buffers, element, &Buffer::contents);
  return whole_piece(type_, shape,
                     known == program_.buffers.end() ? add_constant(element)
                                                     : known - program_.buffers.begin(),
                     std::vector<Size>(shape.size()));
}

void Mosaic::apply(const Operation &operation, size_t operand, bool takes_alpha) {
  const auto &[op, factor, values] = operation;
  // One is kept for the halves of a packed source.
  if (values && operand_count_ + 1 == max_operands)
    spill();
  if (values) {
    ++operand_count_;
    const ElementType real = compute_type(type_);
    std::vector<std::byte> contents;
    for (const double value : values->list)
      encode(value, real, contents);
    program_.buffers.push_back(
        {values->name.empty() ? Role::constant : Role::operand, 0, contents, operand});
    std::vector<Size> strides(shape_.size());
    Size stride = real.bytes;
    for (size_t index = values->axes.size(); index-- > 0;)
      strides[values->axes[index]] = std::exchange(stride, stride * shape_[values->axes[index]]);
    for (Piece &piece : pieces_)
      add_place(piece, program_.buffers.size() - 1, strides);
  }
  using enum ElementOp::Kind;
  for (Piece &piece : pieces_) {
    piece.epilogue.ops.push_back(op);
    if (takes_alpha)
      piece.factors.alpha_index = piece.factors.values.size();
    if (op.is_binary() && !values)
      piece.factors.values.push_back(factor);
    piece.is_blank &= !op.is_binary() || op.kind == scale || op.kind == divide;
  }
  type_ = op.result;
  dense_.reset();
}

void Mosaic::settle() { apply({{ElementOp::Kind::cast, type_}}); }

bool Mosaic::regroup(const TensorType &result) {
  const ElementType to = result.element;
  const int64_t from_size = half_bytes_in(type_).factor, to_size = half_bytes_in(to).factor;
  const int64_t unit = std::gcd(from_size, to_size);
  const auto is_real = [](ElementType type) { return !type.is_opaque() && !type.is_complex(); };
  Pieces pieces = pieces_;
  for (Piece &piece : pieces) {
    if (piece.computes()) {
      if (from_size != to_size || !is_real(type_) || !is_real(to))
        return false;
      piece.epilogue.ops.push_back({ElementOp::Kind::bitcast, to});
      continue;
    }
    piece.epilogue.source = to;
    if (from_size == to_size)
      continue;
    if ((type_.is_half_byte() && !piece.is_packed) || (unit == 1 && unpacks_))
      return false;
    set_packed(piece, unit == 1);
    const int64_t stride = unit == 1 ? 1 : unit / 2, parts = from_size / unit;
    divide_elements(piece, parts, stride);
    if (!join_elements(piece, to_size / unit, stride, shape_.back() * parts, result.shape.back()) ||
        !set_packed(piece, to.is_half_byte()))
      return false;
  }
  pieces_ = std::move(pieces);
  return true;
}

void Mosaic::bitcast(const TensorType &result) {
  const bool keeps_halves = type_.is_half_byte() && result.element.is_half_byte();
  const bool is_viewed =
      dense_ && (!type_.is_half_byte() || pieces_.empty() || pieces_.front().is_packed);
  const bool is_regrouped = (keeps_halves || !is_viewed) && regroup(result);
  if (!is_regrouped && !is_viewed)
    spill(type_.is_half_byte());
  shape_ = result.shape;
  type_ = result.element;
  if (!is_regrouped)
    become(*dense_, type_.is_half_byte());
  else if (!keeps_halves)
    dense_.reset();
}

void Mosaic::write(const Pieces &pieces, const Sink &sink, bool accumulate) {
  for (const Piece &piece : pieces) {
    std::optional<Stage> stage = make_stage(piece, sink, accumulate);
    has_failed_ |= !stage;
    if (!stage)
      continue;
    stage->factors.takes_beta = sink.place.buffer == destination_buffer;
    stage->is_blank &= stage->factors.takes_beta && accumulate;
    program_.stages.push_back(std::move(*stage));
  }
  if (program_.stages.size() > max_stages)
    fail(Fault::input, "the request needs more than the limit of ", max_stages, " passes");
}

void Mosaic::add_to(const Pieces &pieces, const Sink &sink) { write(pieces, sink, true); }

/// No two stages may share a byte.
Sink Mosaic::prepare_to_pack(Place place) {
  Sink sink{std::move(place), dense_strides(shape_, 1), true};
  if (std::ranges::all_of(pieces_,
                          [&](const Piece &piece) { return fills_whole_bytes(piece, sink); }))
    return sink;
  if (!dense_ || pieces_.front().is_packed)
    spill();
  separate_last_half();
  sink.strides = {1};
  return sink;
}

Sink Mosaic::spill(bool packs) {
  const Shape shape = shape_;
  Sink sink = packs ? prepare_to_pack(0) : Sink{0, dense_strides(shape_, type_.bytes)};
  std::optional<BufferId> &workspace = workspaces_[spill_count_++ % 2];
  if (!workspace) {
    workspace = program_.buffers.size();
    program_.buffers.push_back({Role::workspace});
  }
  Formula &bytes = program_.buffers[*workspace].bytes;
  bytes = max(bytes, element_count(shape) * type_.bytes);
  sink.place = *workspace;
  write(pieces_, sink, false);
  shape_ = shape;
  become(*workspace, false);
  if (packs && !pieces_.empty())
    pieces_.front().is_packed = true;
  return sink;
}

std::optional<Program> Mosaic::finish(const TensorType &destination, int first_stride_symbol,
                                      bool accumulate) {
  if (destination.strides_bytes)
    reshape(destination.shape);
  const Sink sink = type_.is_half_byte() ? prepare_to_pack(destination_buffer)
                    : destination.strides_bytes
                        ? Sink{destination_buffer, strides_of(destination, first_stride_symbol)}
                        : Sink{destination_buffer, dense_strides(shape_, type_.bytes)};
  write(pieces_, sink, accumulate);
  return has_failed_ ? std::nullopt : std::optional(std::move(program_));
}

} // namespace reaxis::core
