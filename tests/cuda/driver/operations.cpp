// What each instruction computes, as NVIDIA's manual of PTX has it.

#include "tests/cuda/driver/ptx.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace reaxis::test::gpu {
namespace {

using Word = uint64_t;
using Step = const Instruction &;

/// The Operation that applies `Each`, a lambda with no captures, to every lane.
template <typename Each>
Operation on_lanes(Each) {
  return [](Step step, const Lanes *registers, Lanes &result) {
    const auto &[a, b, c, d] = step.sources;
    for (int lane = 0; lane < lane_count; ++lane)
      result[lane] = Each()(step, registers[a][lane], registers[b][lane], registers[c][lane],
                            registers[d][lane]);
  };
}

/// The same on two numbers of the instruction's type, or on both halves of a pair.
template <typename Each>
Operation on_integers(Each) {
  return on_lanes([](Step step, Word a, Word b, Word, Word) {
    const auto apply = [type = step.type](Word left, Word right) {
      return Word(Each()(type, type.extend(left), type.extend(right)));
    };
    return step.type.is_pair ? (apply(a, b) & 0xffff) | apply(a >> 16, b >> 16) << 16 : apply(a, b);
  });
}

double decode_half(Word bits) {
  const int exponent = int(bits >> 10 & 31);
  const auto fraction = double(bits & 1023);
  const double magnitude = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                           : exponent == 0 ? std::ldexp(fraction, -24)
                                           : std::ldexp(1024 + fraction, exponent - 25);
  return bits & 0x8000 ? -magnitude : magnitude;
}

Word encode_half(double value) {
  const Word sign = std::signbit(value) ? 0x8000 : 0;
  if (!(std::abs(value) < 65520))
    return std::isnan(value) ? 0x7fff : sign | 0x7c00;
  const int exponent = value == 0 ? -14 : std::max(std::ilogb(value), -14);
  return sign | ((Word(exponent + 14) << 10) +
                 Word(std::nearbyint(std::ldexp(std::abs(value), 10 - exponent))));
}

/// Each float is exact as a double.
double decode(Type type, Word bits) {
  return type.bits == 16   ? decode_half(bits)
         : type.bits == 32 ? std::bit_cast<float>(uint32_t(bits))
                           : std::bit_cast<double>(bits);
}

/// PTX does not say which NaN an instruction gives, so these are none that the product expects.
template <typename Real>
Word encode(Type type, Real value) {
  if (type.bits == 16)
    return encode_half(double(value));
  if (std::isnan(double(value)))
    return type.bits == 32 ? 0x7fffffff : 0xfff8000000000123;
  return type.bits == 32 ? std::bit_cast<uint32_t>(float(value))
                         : std::bit_cast<Word>(double(value));
}

template <typename Each>
Operation on_floats(Each) {
  return on_lanes([](Step step, Word a, Word b, Word c, Word) {
    const auto apply = [&]<typename Real>(Real) {
      const auto real = [&](Word bits) { return Real(decode(step.type, bits)); };
      return encode(step.type, Each()(real(a), real(b), real(c)));
    };
    return step.type.bits == 32 ? apply(0.0F) : apply(0.0);
  });
}

bool is_less(Type type, Word a, Word b) {
  return type.kind == 's' ? int64_t(a) < int64_t(b) : a < b;
}

Word high_product(Type type, Word a, Word b) {
  const __int128 left = type.kind == 's' ? __int128(int64_t(a)) : __int128(a);
  const __int128 right = type.kind == 's' ? __int128(int64_t(b)) : __int128(b);
  return Word(static_cast<unsigned __int128>(left) * static_cast<unsigned __int128>(right) >>
              type.bits);
}

/// A lane that is off may hold any divisor.
Word quotient(Type type, Word a, Word b) {
  if (b == 0 || (type.kind == 's' && int64_t(b) == -1))
    return b == 0 ? ~Word{0} : -a;
  return type.kind == 's' ? Word(int64_t(a) / int64_t(b)) : a / b;
}

Word shift_right(Type type, Word value, Word count) {
  count = uint32_t(count);
  return type.kind == 's' ? Word(int64_t(type.extend(value)) >> std::min<Word>(count, 63))
         : count < 64     ? type.extend(value) >> count
                          : 0;
}

Word permute(Step, Word a, Word b, Word selectors, Word) {
  const Word bytes = uint32_t(a) | b << 32;
  Word result = 0;
  for (int place = 0; place < 4; ++place) {
    const Word selector = selectors >> 4 * place, byte = bytes >> 8 * (selector & 7) & 255;
    result |= (selector & 8 ? (byte >> 7) * 255 : byte) << 8 * place;
  }
  return result;
}

Word extract_field(Step step, Word value, Word position, Word length, Word) {
  const Word available = step.type.bits - std::min<Word>(position & 255, step.type.bits - 1);
  const Type field{step.type.kind, int(std::min(length & 255, available))};
  return field.bits == 0 ? 0 : field.extend(shift_right(step.type, value, position & 255));
}

Word insert_field(Step, Word field, Word value, Word position, Word length) {
  const Word mask = ((Word{1} << (length & 63)) - 1) << (position & 63);
  return (value & ~mask) | (field << (position & 63) & mask);
}

// A comparison's variant has a bit for each outcome that makes it true.
constexpr int less = 1, equal = 2, greater = 4, unordered = 8;

Word compare(Step step, Word a, Word b, Word, Word) {
  const Type type = step.type;
  if (type.kind != 'f') {
    a = type.extend(a), b = type.extend(b);
    return (step.variant & (a == b ? equal : is_less(type, a, b) ? less : greater)) != 0;
  }
  const double left = decode(type, a), right = decode(type, b);
  return (step.variant & (left == right  ? equal
                          : left < right ? less
                          : left > right ? greater
                                         : unordered)) != 0;
}

int parse_comparison(std::string name) {
  static const std::map<std::string, int> outcomes = {
      {"eq", equal},      {"ne", less | greater},
      {"lt", less},       {"le", less | equal},
      {"gt", greater},    {"ge", greater | equal},
      {"nan", unordered}, {"num", less | equal | greater}};
  const bool takes_nan = name.size() == 3 && name.back() == 'u';
  const auto found = outcomes.find(takes_nan ? name.substr(0, 2) : name);
  if (found == outcomes.end())
    throw Fault("unknown comparison");
  return found->second | (takes_nan ? unordered : 0);
}

enum Rounding { exact, nearest, to_nearest_integer, to_integer_below_magnitude };

Word convert(Step step, Word a, Word b, Word, Word) {
  const Type to = step.type, from = step.source_type;
  if (from.kind != 'f') {
    const Word number = from.extend(a);
    return to.kind != 'f'     ? to.extend(number)
           : from.kind == 's' ? encode(to, int64_t(number))
                              : encode(to, number);
  }
  if (to.is_pair)
    return encode_half(decode(from, a)) << 16 | encode_half(decode(from, b));
  double value = decode(from, a);
  if (step.variant >= to_nearest_integer)
    value = step.variant == to_nearest_integer ? std::nearbyint(value) : std::trunc(value);
  if (to.kind == 'f')
    return encode(to, value);
  const bool is_signed = to.kind == 's';
  const double limit = std::ldexp(1, to.bits - is_signed);
  // What a NaN gives depends on the widths, so no kernel may count on it.
  return to.extend(std::isnan(value)                    ? 0x5a5a5a5a5a5a5a5a
                   : value >= limit                     ? to.mask() >> is_signed
                   : value < (is_signed ? -limit : 0.0) ? Word(is_signed) << (to.bits - 1)
                   : is_signed                          ? Word(int64_t(value))
                                                        : Word(value));
}

using Table = std::map<std::string, Operation>;

const Table &for_any_type() {
  const auto copy = on_lanes([](Step, Word a, Word, Word, Word) { return a; });
  static const Table table = {
      {"mov", copy},
      {"cvta.to.global", copy},
      {"selp", on_lanes([](Step, Word a, Word b, Word c, Word) { return c & 1 ? a : b; })}};
  return table;
}

const Table &for_integers() {
  static const Table table = {
      {"add", on_integers([](Type, Word a, Word b) { return a + b; })},
      {"sub", on_integers([](Type, Word a, Word b) { return a - b; })},
      {"neg", on_integers([](Type, Word a, Word) { return -a; })},
      {"mul.lo", on_integers([](Type, Word a, Word b) { return a * b; })},
      {"mul.wide", on_integers([](Type, Word a, Word b) { return a * b; })},
      {"mul.hi", on_integers([](Type type, Word a, Word b) { return high_product(type, a, b); })},
      {"div", on_integers([](Type type, Word a, Word b) { return quotient(type, a, b); })},
      {"rem", on_integers([](Type type, Word a, Word b) { return a - quotient(type, a, b) * b; })},
      {"min", on_integers([](Type type, Word a, Word b) { return is_less(type, a, b) ? a : b; })},
      {"max", on_integers([](Type type, Word a, Word b) { return is_less(type, a, b) ? b : a; })},
      {"mad.lo", on_lanes([](Step, Word a, Word b, Word c, Word) { return a * b + c; })},
      {"mad.wide", on_lanes([](Step step, Word a, Word b, Word c, Word) {
         return step.type.extend(a) * step.type.extend(b) + c;
       })},
      {"and", on_lanes([](Step, Word a, Word b, Word, Word) { return a & b; })},
      {"or", on_lanes([](Step, Word a, Word b, Word, Word) { return a | b; })},
      {"xor", on_lanes([](Step, Word a, Word b, Word, Word) { return a ^ b; })},
      {"not", on_lanes([](Step, Word a, Word, Word, Word) { return ~a; })},
      {"shl", on_lanes([](Step, Word a, Word b, Word, Word) {
         return uint32_t(b) < 64 ? a << uint32_t(b) : 0;
       })},
      {"shr", on_lanes([](Step step, Word a, Word b, Word, Word) {
         return shift_right(step.type, a, b);
       })},
      {"shf.l.wrap", on_lanes([](Step, Word a, Word b, Word c, Word) {
         return (uint32_t(a) | b << 32) << (c & 31) >> 32;
       })},
      {"shf.r.wrap", on_lanes([](Step, Word a, Word b, Word c, Word) {
         return (uint32_t(a) | b << 32) >> (c & 31);
       })},
      {"prmt", on_lanes([](auto &&...all) { return permute(all...); })},
      {"bfe", on_lanes([](auto &&...all) { return extract_field(all...); })},
      {"bfi", on_lanes([](auto &&...all) { return insert_field(all...); })}};
  return table;
}

/// An addition or a product with no rounding in its name may be fused, and so is not here.
const Table &for_floats() {
  static const Table table = {
      {"add.rn", on_floats([](auto a, auto b, auto) { return a + b; })},
      {"sub.rn", on_floats([](auto a, auto b, auto) { return a - b; })},
      {"mul.rn", on_floats([](auto a, auto b, auto) { return a * b; })},
      {"div.rn", on_floats([](auto a, auto b, auto) { return a / b; })},
      {"rcp.rn", on_floats([](auto a, auto, auto) { return 1 / a; })},
      {"fma.rn", on_floats([](auto a, auto b, auto c) { return std::fma(a, b, c); })},
      {"neg", on_floats([](auto a, auto, auto) { return -a; })},
      {"abs", on_floats([](auto a, auto, auto) { return std::abs(a); })},
      {"min", on_floats([](auto a, auto b, auto) {
         return a == b ? (std::signbit(a) ? a : b) : std::fmin(a, b);
       })},
      {"max", on_floats([](auto a, auto b, auto) {
         return a == b ? (std::signbit(a) ? b : a) : std::fmax(a, b);
       })}};
  return table;
}

} // namespace

void choose_operation(Instruction &instruction, const std::vector<std::string> &words) {
  std::string name = words.front();
  for (size_t index = 1; index < words.size(); ++index)
    name += "." + words[index];
  const Type type = instruction.type;
  constexpr std::array<std::string_view, 4> conversions = {"cvt", "cvt.rn", "cvt.rni", "cvt.rzi"};

  if (const auto found = std::ranges::find(conversions, name); found != conversions.end()) {
    instruction.variant = int(found - conversions.begin());
    instruction.operation = on_lanes([](auto &&...all) { return convert(all...); });
  } else if (words.front() == "setp" && words.size() == 2 && !type.is_pair) {
    instruction.variant = parse_comparison(words[1]);
    instruction.operation = on_lanes([](auto &&...all) { return compare(all...); });
  } else if (for_any_type().contains(name)) {
    instruction.operation = for_any_type().at(name);
  } else if (type.kind != 'f' && for_integers().contains(name)) {
    instruction.operation = for_integers().at(name);
  } else if (type.kind == 'f' && type.bits >= 32 && !type.is_pair && for_floats().contains(name)) {
    instruction.operation = for_floats().at(name);
  }
  if (!instruction.operation || instruction.results.size() != 1)
    throw Fault("unknown instruction");
}

} // namespace reaxis::test::gpu
