// A tensor on its way through a Request, as Pieces, and the Program that has made it so far.

#pragma once

#include "runtime/core/request/operations.h"
#include "runtime/core/request/piece_stage.h"
#include "runtime/core/request/request.h"

#include <functional>

namespace reaxis::core {

/// Nothing is written until `finish`, unless a step does not line up with the Pieces, or makes too
/// many. Then they are spilled: written to a workspace, of which one Piece is all.
class Mosaic {
public:
  /// With `unpacks`, it spills 4-bit sources to a byte for each element before anything else.
  Mosaic(const TensorType &source, int first_stride_symbol, bool unpacks);

  const Shape &shape() const { return shape_; }
  ElementType type() const { return type_; }
  bool has_spilled() const { return spill_count_ > 0; }

  /// Changes the Pieces, or returns false if they do not line up. One Piece of a workspace must.
  using Edit = std::function<bool(Pieces &)>;
  /// `shape` is that of the result.
  void edit(const Shape &shape, const Edit &change);
  void edit_each(const Shape &shape, const std::function<bool(Piece &)> &change);
  void reshape(const Shape &shape);

  /// `value` at every point of `shape`.
  Piece fill(const Shape &shape, Number value);
  /// `operand` is the place among the Request's operands of any that it names.
  void apply(const Operation &operation, size_t operand = 0, bool takes_alpha = false);
  /// Rounds the latest result and tidies its NaNs, whatever comes next.
  void settle();
  void bitcast(const TensorType &result);

  /// Returns the workspace.
  Sink spill(bool packs = false);
  /// Adds `pieces` to what a workspace holds.
  void add_to(const Pieces &pieces, const Sink &sink);
  /// Absent if it has to be made again with `unpacks`.
  std::optional<Program> finish(const TensorType &destination, int first_stride_symbol,
                                bool accumulate);

private:
  BufferId add_constant(std::vector<std::byte> contents);
  void become(Place place, bool is_packed);
  void separate_last_half();
  void write(const Pieces &pieces, const Sink &sink, bool accumulate);
  Sink prepare_to_pack(Place place);
  bool regroup(const TensorType &result);

  Program program_;
  Pieces pieces_;
  Shape shape_;
  ElementType type_;
  std::optional<Place> dense_; ///< Where it lies, while it is nothing but a dense tensor.
  size_t operand_count_ = 0;   ///< Since it last spilled.
  size_t spill_count_ = 0;
  std::array<std::optional<BufferId>, 2> workspaces_; ///< They take turns.
  bool unpacks_;
  bool has_failed_ = false;
};

} // namespace reaxis::core
