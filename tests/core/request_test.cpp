#include "runtime/core/request/request.h"
#include "tests/core/refusal.h"
#include "tests/support/random.h"

#include <bit>
#include <cmath>

namespace reaxis::core {
namespace {

std::string reprinted(std::string_view text) { return to_string(parse_request(text)); }

std::string repeated(std::string_view piece, size_t count) {
  std::string text;
  while (count-- > 0)
    text += piece;
  return text;
}

struct Refusal {
  std::string text, words;
  Fault fault = Fault::input;
};

void check_refusals(const std::vector<Refusal> &refusals) {
  for (const Refusal &refusal : refusals)
    EXPECT_THAT([&] { parse_request(refusal.text); }, refuses(refusal.words, refusal.fault))
        << refusal.text.substr(0, 100);
}

TEST(RequestText, PrintsInCheckedForm) {
  const std::pair<const char *, const char *> rows[] = {
      {" Float32 [ 2, 3 ]\n\tPERMUTE ( -1 , 0 ) ", "f32[2,3] permute(1,0)"},
      {"bool[] transpose() flip() reshape()", "bool[] permute() flip() reshape()"},
      {"bf16[1,8,?,128] transpose(-1,-2)", "bf16[1,8,?,128] permute(0,1,3,2)"},
      {"bytes3[2,3,4] flip(-1,0)", "bytes3[2,3,4] flip(0,2)"},
      {"f32[3,4]{16,-4} transpose() into{64,4}", "f32[3,4]{16,-4} permute(1,0) into{64,4}"},
      {"u8[4,6] reshape(?,3) reshape(2,-1)", "u8[4,6] reshape(8,3) reshape(2,12)"},
      {"u8[?,?,6] reshape(?,?,2,3) reshape(-1,3)",
       "u8[?,?,6] reshape(?0,?1,2,3) reshape(2*?0*?1,3)"},
      {"u8[2*?,?] reshape(?1,2,?0)", "u8[2*?0,?1] reshape(?1,2,?0)"},
      {"u8[?1,?]", "u8[?1,?0]"},
      {"f32[2] cast(f32) conj() scale(+1e-1)", "f32[2] scale(0.1)"},
      {"c64[2] scale(1,2) scale(-3j) scale(1 - 2J) conj()",
       "c64[2] scale(1+2j) scale(0-3j) scale(1-2j) conj()"},
  };
  for (const auto &[text, printed] : rows) {
    EXPECT_EQ(reprinted(text), printed);
    EXPECT_EQ(parse_request(printed), parse_request(text));
  }
}

TEST(RequestText, RandomRequestsRoundTripAndInferTheirShape) {
  test::Random random(1);
  for (int i = 0; i < 3000; ++i) {
    const test::Case c = test::random_case(random, {.arithmetic = i % 2 == 1});
    const Request request = parse_request(c.text());
    ASSERT_EQ(parse_request(to_string(request)), request) << c;
    test::Numbers shape;
    for (const Size extent : request.output().shape)
      shape.push_back(evaluate(extent, c.extents()));
    ASSERT_EQ(shape, c.output_shape()) << c;
    if (c.has_arithmetic())
      continue;
    const Request undone = inverse(request);
    ASSERT_EQ(parse_request(to_string(undone)), undone) << c;
    ASSERT_EQ(undone.output().shape, request.input().shape) << c;
    ASSERT_EQ(inverse(undone).steps(), request.steps()) << c;
  }
}

TEST(RequestText, FactorsPrintExactly) {
  test::Random random(2);
  for (int i = 0; i < 2000; ++i) {
    const std::complex factor(std::bit_cast<double>(random.bits()),
                              std::bit_cast<double>(random.bits() >> i % 16));
    if (!std::isfinite(factor.real()) || !std::isfinite(factor.imag()))
      continue;
    const Request request = parse_request("c128[1]").append(Scale{factor});
    ASSERT_EQ(parse_request(to_string(request)), request) << to_string(request);
  }
}

TEST(RequestText, DefaultInputServesOnlyTextWithoutAType) {
  const TensorType input = parse_request("i16[2,3]").input();
  EXPECT_EQ(to_string(parse_request("flip(0)", input)), "i16[2,3] flip(0)");
  EXPECT_EQ(to_string(parse_request("", input)), "i16[2,3]");
  EXPECT_EQ(to_string(parse_request("u8[5] flip(0)", input)), "u8[5] flip(0)");
  EXPECT_THAT([&] { parse_request("flop(0)", input); }, refuses("expected a step"));
}

TEST(RequestText, BadSyntaxSaysWhere) {
  check_refusals({
      {"", "expected a type such as f32[2,3] at column 1, found the end"},
      {"flip(0)", "expected a type"},
      {"f32[2,3", "expected ',' or ']' at column 8"},
      {"f32[2,,3]", "expected an integer at column 7"},
      {"f32[2] flop(0)", "at column 8, found 'flop(0)'"},
      {"f32[2] flip(0.5)", "expected ',' or ')'"},
      {"f32[2] \xff\x01", "found '\\xff\\x01'"},
      {"f32[2]\n flip(x)", "at line 2, column 7"},
      {"c64[2] scale(1+2)", "expected 'j'"},
      {"f32[2] rearrange('a -> a)", "pair of quotes"},
  });
}

TEST(RequestText, AcceptsWhatCanMeanOnlyOneThing) {
  const std::pair<const char *, const char *> rows[] = {
      {"f32[4,6] rearrange(\"a b → b a\")", "f32[4,6] permute(1,0)"},
      {"f32[4,6] rearrange(“a b -> b a”)", "f32[4,6] permute(1,0)"},
      {"f32[4,6] rearrange(‘… b —> b …’, b=6,)", "f32[4,6] permute(1,0)"},
      {"f32[4,6] rearrange('höhe\u00a0幅 -> 幅 höhe', höhe=4)", "f32[4,6] permute(1,0)"},
      {"f32[4,6] transpose(−1,0)", "f32[4,6] permute(1,0)"},
      {"\ufefff32[4,6]\u00a0transpose()\u200b\r\n", "f32[4,6] permute(1,0)"},
      {"f32［4，？］\u3000flip（0）", "f32[4,?] flip(0)"},
      {"f32[3×224×224]", "f32[3,224,224]"},
      {"f32[?x3 X ?] reshape(-1x3)", "f32[?,3,?] reshape(?0*?1,3)"},
      {"f32[4,6] permute([1,0]) flip((0,)) reshape([24])",
       "f32[4,6] permute(1,0) flip(0) reshape(24)"},
      {"f32[4].flip(0), cast(f64) | flip(0);", "f32[4] flip(0) cast(f64) flip(0)"},
      {"f32[4] scale(1/255)", "f32[4] scale(0.00392156862745098)"},
      {"f32[4] scale(1e–3) scale(2,0)", "f32[4] scale(0.001) scale(2)"},
  };
  for (const auto &[text, printed] : rows)
    EXPECT_EQ(reprinted(text), printed);
}

TEST(RequestText, OtherwiseShowsTheFaultAndTheRightSpelling) {
  check_refusals({
      {"f32[4,6] rearrange('a b ➜ b a')", "'->' between the two sides of the pattern 'a b ➜ b a'"},
      {"f32[4,6] rearrange('a, b -> b, a')", "found ', b -> b, a'; write the pattern as in"},
      {"f32[4,6] rearrange('höhe b -> b')", "the axis 'höhe' is only on the left"},
      {"f32[4,6] rearrange(a b -> b a)", "as in rearrange(\""},
      {"f32[4,6] rearrange('ä b → b ä') flip(½)", "at column 38, found '½)'"},
      {"f32[2] \u202eflip(0)", "found '\\u202eflip(0)'"},
      {"f32[2] " + repeated("ü", 49), "found '" + repeated("ü", 48) + "...'"},
      {"f32[2] \xed\xa0\x80\xc3", R"(found '\xed\xa0\x80\xc3')"},
      {"f32[3 224]", "commas separate extents"},
      {"f32[N,3]", "? is one given at the call"},
      {"f32[0x10]", "commas separate extents"},
      {"f32[2,3x4]", "commas separate extents"},
      {"f32[3x4,2]", "commas between all"},
      {"f32[4,6] transpose((0,1))", "for any order of axes permute(2,0,1)"},
      {"f32[4,6] flip(axis=0)", "found 'axis=0)'; write it as in flip(0,2)"},
      {"f32[4] into(4)", "as in into{64,4}"},
      {"f32[4] scale(1/0)", "finite"},
      {"f32[3] scale([0.1,0.2,0.3])", "with no axis="},
      {"f32[3] scale(0.1,0.2,0.3)", "not one for each channel", Fault::type},
      {"c64[3] scale(0.1,0.2,0.3)", "not one for each channel", Fault::type},
      {"f32[3] scale(0,5)", "decimal mark is a point", Fault::type},
  });
}

TEST(Request, RefusesBadAxes) {
  check_refusals({
      {"f32[2,3,4] flip(3)", "flip: axis 3 is out of range for rank 3 (valid: -3 to 2)",
       Fault::axis},
      {"f32[2,3] permute(0,-3)", "axis -3 is out of range", Fault::axis},
      {"f32[] transpose(0,0)", "axis 0 is out of range for rank 0", Fault::axis},
      {"f32[2] flip(4294967296)", "axis 4294967296 is out of range", Fault::axis},
      {"f32[2,3] flip(1,-1)", "axis 1 is repeated (as -1)"},
      {"f32[2,3] permute(1)", "axis 0 is missing"},
      {"f32[2,3] permute()", "axis 0 is missing"},
      {"f32[2,3,4] transpose(2,1,0)", "use permute"},
  });
}

TEST(Request, RefusesBadShapesAndStrides) {
  check_refusals({
      {"f32[2,-1]", "axis 1 has the negative extent -1"},
      {"u8[9223372036854775808]", "overflow"},
      {"f32[4611686018427387904]", "overflows"},
      {"u8[0,4294967296,4294967296]", "overflows"},
      {"u8[4611686018427387904] cast(f32)", "overflows"},
      {"u8[3]{9223372036854775807}", "overflows"},
      {"u8[2]{-9223372036854775808}", "overflows"},
      {"f32[2,3]{4}", "1 strides are given for rank 2"},
      {"f32[?0,?0]", "?0 occurs twice"},
      {"f32[?1]", "skips the symbol ?0"},
      {"f32[?64]", "no symbol ?64"},
      {"f32[6] reshape(4,-1)", "do not divide by 4"},
      {"f32[6] reshape(-2,-3)", "negative"},
      {"f32[6] reshape(-1,-1)", "cannot infer 2 extents"},
      {"f32[0] reshape(0,-1)", "cannot infer"},
      {"f32[?,6] reshape(6)", "cannot change the size"},
      {"f32[0] reshape(0,?0)", "same symbols"},
      {"f32[2,3] into{4,4}", "overlaps itself"},
      {"f32[?,3] into{12,2}", "overlaps itself"},
      {"f32[?,3] into{0,4}", "axis 0 has a zero stride"},
      {"f32[2] into{4} flip(0)", "must come last"},
      {"f32[2] into{4} into{8}", "already"},
  });
}

TEST(Request, RefusesBadTypes) {
  check_refusals({
      {"i4[2]{1}", "takes no strides"},
      {"f24[2]", "unknown element type 'f24'", Fault::type},
      {"bytes0[2]", "unknown element type", Fault::type},
      {"bytes4[2] cast(f32)", "opaque", Fault::type},
      {"bytes4[2] scale(2)", "opaque", Fault::type},
      {"c64[2] cast(f64)", "cannot cast c64 to f64", Fault::type},
      {"f32[2] scale(1j)", "complex factor", Fault::type},
      {"f32[2] scale(nan)", "finite"},
  });
}

TEST(Request, HoldsItsLimits) {
  EXPECT_EQ(parse_request("u8[" + repeated("?,", 64) + "] transpose()").symbol_count(), 64);
  EXPECT_EQ(parse_request("u8[2]" + repeated(" flip(0)", 256)).steps().size(), 256u);
  check_refusals({
      {"u8[" + repeated("1,", 65) + "]", "rank 65 is above the limit of 64"},
      {"u8[" + repeated("?,", 65) + "]", "rank 65"},
      {"u8[] reshape(" + repeated("1,", 65) + ")", "rank 65"},
      {"u8[2]" + repeated(" flip(0)", 257), "limit of 256 steps"},
      {"u8[2]" + repeated(" ", 65536), "limit of 65536"},
  });
}

TEST(Request, AFailedStepChangesNothing) {
  const Request before = parse_request("u8[6,4]" + repeated(" flip(0)", 255));
  Request request = before;
  EXPECT_THAT([&] { request.rearrange("(a b) c -> b (c a)", {{{"a", 2}}}); }, refuses("steps"));
  EXPECT_THAT([&] { request.into({0, 1}); }, refuses("zero stride"));
  EXPECT_EQ(request, before);
}

TEST(Rearrange, BecomesReshapesAndAPermute) {
  const std::pair<const char *, const char *> rows[] = {
      {"u8[2,12] rearrange(\"b (H d) -> H b d\", H=4)", "u8[2,12] reshape(2,4,3) permute(1,0,2)"},
      {"u8[2,3,4] rearrange('a b c -> c (a b)')", "u8[2,3,4] permute(2,0,1) reshape(4,6)"},
      {"u8[2,3,4] rearrange('... c -> c ...')", "u8[2,3,4] permute(2,0,1)"},
      {"u8[2,3,4] rearrange('a ... -> (...) a')", "u8[2,3,4] permute(1,2,0) reshape(12,2)"},
      {"u8[2] rearrange('a ... -> (...) a')", "u8[2] reshape(1,2)"},
      {"u8[1,2,1] rearrange('1 a () -> (a 1) 1')", "u8[1,2,1] reshape(2,1)"},
      {"u8[] rearrange('->')", "u8[]"},
      {"u8[0,3] rearrange('(a b) c -> b c a', a=2)", "u8[0,3] reshape(2,0,3) permute(1,2,0)"},
      {"u8[?,?,6] rearrange('b s (h d) -> h (b s) d', d=3)",
       "u8[?,?,6] reshape(?0,?1,2,3) permute(2,0,1,3) reshape(2,?0*?1,3)"},
  };
  for (const auto &[text, printed] : rows)
    EXPECT_EQ(reprinted(text), printed);
}

TEST(Rearrange, RefusesWhatEinopsDoes) {
  const auto on_matrix = [](const std::string &arguments, const char *words) {
    return Refusal{"u8[4,6] rearrange(" + arguments + ")", words};
  };
  check_refusals({
      on_matrix("'a b'", "expected '->'"),
      on_matrix("'a b -> a'", "'b' is only on the left"),
      on_matrix("'a b -> a b ...'", "'...' is only on the right"),
      on_matrix("'a a -> a'", "'a' is repeated"),
      on_matrix("'... ... -> ...'", "'...' is repeated"),
      on_matrix("'(...) a -> ... a'", "inside parentheses"),
      on_matrix("'a ((b)) -> a b'", "cannot nest"),
      on_matrix("'a (b -> a b'", "expected ')'"),
      on_matrix("'a (b 2) -> a b 2'", "anonymous"),
      on_matrix("'a 1b -> a 1b'", "expected an axis name"),
      on_matrix("'a _ -> _ a'", "underscore"),
      on_matrix("'a b c -> a b c'", "expects 3 axes"),
      on_matrix("'a b c ... -> a b c ...'", "at least 3 axes"),
      on_matrix("'a (b c) -> a b c'", "cannot infer the sizes of 'b' and 'c'"),
      on_matrix("'a (b c) -> a b c', b=4", "does not divide by 4"),
      on_matrix("'a (b c) -> a b c', b=0", "does not divide by 0"),
      on_matrix("'a (b c) -> a b c', b=-2", "negative"),
      on_matrix("'a b -> b a', a=5", "is not 5"),
      on_matrix("'a 1 -> a'", "is not 1"),
      on_matrix("'a b -> b a', c=2", "not used"),
      on_matrix("'a b -> b a', a=4, a=4", "twice"),
  });
}

TEST(Reverse, UndoesEachStepInTurn) {
  const Request request = parse_request("f32[2,?,4]{4,8,64} flip(0) permute(-1,0,1) reshape(-1,2)");
  EXPECT_EQ(to_string(inverse(request)), "f32[4*?0,2] reshape(4,2,?0) permute(1,2,0) flip(0)");
  EXPECT_EQ(adjoint(request), inverse(request));
  EXPECT_EQ(to_string(inverse(parse_request("u8[2] into{3}"))), "u8[2]{3}");
  EXPECT_EQ(to_string(adjoint(parse_request("c64[2] conj() cast(c128) scale(1+2j)"), Strides{0})),
            "c128[2]{0} scale(1-2j) cast(c64) conj()");
}

TEST(Reverse, RefusesWhatHasNone) {
  EXPECT_THAT([] { inverse(parse_request("f32[2] scale(2)")); }, refuses("scale(2) is arithmetic"));
  for (const char *text : {"i32[2]", "bool[2]", "bytes4[2]", "u8[2] cast(f32)", "f32[2] cast(i8)"})
    EXPECT_THAT([&] { adjoint(parse_request(text)); }, refuses("no gradient", Fault::type)) << text;
}

} // namespace
} // namespace reaxis::core
