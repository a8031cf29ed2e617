// Halide lowers a transposed tile to `interleave_vectors(row0, row1, ...)`, and leaves that to LLVM
// as shuffles across whole registers. From those LLVM makes three to five times the instructions
// that are needed, because x86 shuffles cheaply only within 16-byte lanes.
//
// This pass cuts the rows into squares one lane wide, puts a square in each lane of a register, and
// transposes them all at once by rounds of the zips that every ISA has:
//
//     a0 a1 a2 a3        a0 c0 a1 c1        a0 b0 c0 d0
//     b0 b1 b2 b3   ->   a2 c2 a3 c3   ->   a1 b1 c1 d1
//     c0 c1 c2 c3        b0 d0 b1 d1        a2 b2 c2 d2
//     d0 d1 d2 d3        b2 d2 b3 d3        a3 b3 c3 d3

#include "compiler/backends/halide/module/module.h"

#include <bit>

namespace reaxis::compiler::halide {

namespace {

using Halide::Expr;
using Halide::Internal::Shuffle;

constexpr int lane_bytes = 16;

class Network {
public:
  Network(const Shuffle &interleave, int lanes_in_register)
      : lane_(lane_bytes / interleave.type.bytes()), rows_(interleave.vectors),
        height_(std::min<int>(lane_, static_cast<int>(rows_.size()))),
        squares_down_(static_cast<int>(rows_.size()) / height_),
        square_count_(squares_down_ * (rows_.front().type().lanes() / lane_)),
        lanes_in_register_(lanes_in_register) {}

  bool applies() const {
    return std::has_single_bit(static_cast<unsigned>(height_)) && rows_.size() % height_ == 0 &&
           rows_.front().type().lanes() % lane_ == 0;
  }

  Expr build() {
    for (Expr &row : rows_)
      row = bind(row);
    // Squares are numbered downwards, so that those of one register end up side by side.
    std::vector<Expr> result(square_count_ * height_);
    for (int first = 0; first < square_count_; first += lanes_in_register_) {
      const int end = std::min(first + lanes_in_register_, square_count_);
      const std::vector<Expr> columns = transpose(gather(first, end));
      for (int square = first; square < end; ++square)
        for (int column = 0; column < height_; ++column)
          result[(square / squares_down_ * height_ + column) * squares_down_ +
                 square % squares_down_] = lane_of(columns[column], square - first);
    }
    Expr value = Shuffle::make_concat(result);
    for (auto let = lets_.rbegin(); let != lets_.rend(); ++let)
      value = Halide::Internal::Let::make(let->first, let->second, value);
    return value;
  }

private:
  std::vector<Expr> gather(int first_square, int end_square) {
    std::vector<Expr> registers;
    for (int row = 0; row < height_; ++row) {
      std::vector<Expr> lanes;
      for (int square = first_square; square < end_square; ++square)
        lanes.push_back(
            lane_of(rows_[square % squares_down_ * height_ + row], square / squares_down_));
      registers.push_back(bind(Shuffle::make_concat(lanes)));
    }
    return registers;
  }

  std::vector<Expr> transpose(std::vector<Expr> registers) {
    for (int done = 1; done < height_; done *= 2) {
      std::vector<Expr> zipped;
      for (int row = 0; row < height_ / 2; ++row)
        for (const int start : {0, lane_ / 2})
          zipped.push_back(bind(zip(registers[row], registers[row + height_ / 2], start)));
      registers = std::move(zipped);
    }
    return registers;
  }

  /// Alternates between `left` and `right`, in each lane from its element `start`.
  Expr zip(const Expr &left, const Expr &right, int start) const {
    const int length = left.type().lanes();
    std::vector<int> indices(length);
    for (int at = 0; at < length; ++at)
      indices[at] = at / lane_ * lane_ + start + at % lane_ / 2 + at % 2 * length;
    return Shuffle::make({left, right}, indices);
  }

  Expr lane_of(const Expr &vector, int lane) const {
    return Shuffle::make_slice(vector, lane * lane_, 1, lane_);
  }

  Expr bind(const Expr &value) {
    lets_.emplace_back(Halide::Internal::unique_name('z'), value);
    return Halide::Internal::Variable::make(value.type(), lets_.back().first);
  }

  int lane_; ///< In elements.
  std::vector<Expr> rows_;
  int height_; ///< Of a square, which is less than its width if there are few rows.
  int squares_down_;
  int square_count_;
  int lanes_in_register_;
  std::vector<std::pair<std::string, Expr>> lets_;
};

class Zipper : public Halide::Internal::IRMutator {
public:
  explicit Zipper(int64_t vector_bytes)
      : lanes_in_register_(static_cast<int>(vector_bytes / lane_bytes)) {}

private:
  using IRMutator::visit;

  Expr visit(const Shuffle *op) override {
    if (op->is_interleave() && op->vectors.size() > 2 && !op->type.is_bool())
      if (Network network(*op, lanes_in_register_); network.applies())
        return network.build();
    return IRMutator::visit(op);
  }

  int lanes_in_register_;
};

} // namespace

Halide::Internal::Stmt zip_within_lanes(const Halide::Internal::Stmt &statement,
                                        int64_t vector_bytes) {
  return Zipper(vector_bytes).mutate(statement);
}

} // namespace reaxis::compiler::halide
