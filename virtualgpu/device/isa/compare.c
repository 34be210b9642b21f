// Comparisons. Their mnemonics are made of a prefix, a predicate and a type, as in v_cmp_lt_f32.
#include "vector.h"

#include <stdio.h>

enum relation { LESS, EQUAL, GREATER, AT_MOST, AT_LEAST, LESS_OR_GREATER, ORDERED, IN_CLASS, RELATIONS };

#define INTEGER_TESTS(Type)                                                                                            \
  HOT TEST(less_##Type, Type, Type, u32, a < b)                                                                        \
  HOT TEST(equal_##Type, Type, Type, u32, a == b)                                                                      \
  HOT TEST(greater_##Type, Type, Type, u32, a > b)
#define FLOAT_TESTS(Type)                                                                                              \
  INTEGER_TESTS(Type)                                                                                                  \
  TEST(at_most_##Type, Type, Type, u32, a <= b)                                                                        \
  TEST(at_least_##Type, Type, Type, u32, a >= b)                                                                       \
  TEST(apart_##Type, Type, Type, u32, (a < b) | (a > b))                                                               \
  TEST(ordered_##Type, Type, Type, u32, !isunordered(a, b))

INTEGER_TESTS(u32)
INTEGER_TESTS(i32)
INTEGER_TESTS(u64)
INTEGER_TESTS(i64)
FLOAT_TESTS(f32)
FLOAT_TESTS(f64)

// class_of numbers the classes as v_cmp_class does: the two NaNs, and then from minus infinity to plus infinity.
static int class_of(u64 bits, int exponent_size, int fraction_size) {
  enum { SIGNALLING_NAN, QUIET_NAN, MINUS_ZERO = 5, PLUS_ZERO };
  u64 fraction = bits & low_bits(fraction_size);
  u64 exponent = bits >> fraction_size & low_bits(exponent_size);
  bool is_finite = exponent != low_bits(exponent_size);
  if (!is_finite && fraction) return fraction >> (fraction_size - 1) ? QUIET_NAN : SIGNALLING_NAN;
  int steps_from_zero = !is_finite ? 3 : exponent ? 2 : fraction ? 1 : 0;
  return bits >> (exponent_size + fraction_size) & 1 ? MINUS_ZERO - steps_from_zero : PLUS_ZERO + steps_from_zero;
}

TEST(in_class_16, u32, u32, u32, b >> class_of(a, 5, 10) & 1)
TEST(in_class_32, u32, u32, u32, b >> class_of(a, 8, 23) & 1)
TEST(in_class_64, u64, u32, u32, b >> class_of(a, 11, 52) & 1)

#define INTEGER_ROW(Type)                                                                                              \
  { less_##Type, equal_##Type, greater_##Type }
#define FLOAT_ROW(Type, in_class)                                                                                      \
  { less_##Type, equal_##Type, greater_##Type, at_most_##Type, at_least_##Type, apart_##Type, ordered_##Type, in_class }

static const struct compared_type {
  const char *name;
  enum type type, type_for_class; // A class is that of the bits as they are, neither widened nor flushed.
  block_test *tests[RELATIONS];
} types[] = {
    {"u16", U16, NO_TYPE, INTEGER_ROW(u32)},
    {"i16", I16, NO_TYPE, INTEGER_ROW(i32)},
    {"u32", U32, NO_TYPE, INTEGER_ROW(u32)},
    {"i32", I32, NO_TYPE, INTEGER_ROW(i32)},
    {"u64", U64, NO_TYPE, INTEGER_ROW(u64)},
    {"i64", I64, NO_TYPE, INTEGER_ROW(i64)},
    {"f16", F16, HALF_BITS, FLOAT_ROW(f32, in_class_16)},
    {"f32", F32, U32, FLOAT_ROW(f32, in_class_32)},
    {"f64", F64, U64, FLOAT_ROW(f64, in_class_64)},
};

// Each relation has a predicate that asks for it, and one that asks for its opposite.
struct predicates {
  const char *holds, *fails;
};
static const struct predicates integer_predicates[RELATIONS] = {
    [LESS] = {"lt", "ge"},
    [EQUAL] = {"eq", "ne"},
    [GREATER] = {"gt", "le"},
};
static const struct predicates float_predicates[RELATIONS] = {
    [LESS] = {"lt", "nlt"},    [EQUAL] = {"eq", "neq"},    [GREATER] = {"gt", "ngt"},
    [AT_MOST] = {"le", "nle"}, [AT_LEAST] = {"ge", "nge"}, [LESS_OR_GREATER] = {"lg", "nlg"},
    [ORDERED] = {"o", "u"},    [IN_CLASS] = {"class", ""},
};

static bool find_relation(const char *predicate, const struct compared_type *type, struct comparison *comparison) {
  const struct predicates *predicates = type->type_for_class ? float_predicates : integer_predicates;
  for (int relation = 0; relation < RELATIONS && predicates[relation].holds; relation++) {
    comparison->inverts = isa_listed(predicates[relation].fails, predicate);
    if (!comparison->inverts && !isa_listed(predicates[relation].holds, predicate)) continue;
    comparison->test = type->tests[relation];
    comparison->from[0] = relation == IN_CLASS ? type->type_for_class : type->type;
    comparison->from[1] = relation != IN_CLASS ? type->type : type->type == F16 ? U16 : U32;
    return true;
  }
  return false;
}

bool isa_find_comparison(const char *mnemonic, struct comparison *comparison) {
  comparison->sets_exec = isa_after(mnemonic, "v_cmpx_");
  comparison->is_scalar = isa_after(mnemonic, "s_cmp_");
  if (!comparison->sets_exec && !comparison->is_scalar && !isa_after(mnemonic, "v_cmp_")) return false;
  const char *start = strchr(mnemonic + 2, '_') + 1;
  const char *end = strchr(start, '_');
  if (!end) return false;
  char predicate[TEXT_SIZE];
  snprintf(predicate, sizeof predicate, "%.*s", (int)(end - start), start);
  for (size_t i = 0; i < LENGTH(types); i++) {
    if (strcmp(types[i].name, end + 1) == 0) return find_relation(predicate, &types[i], comparison);
  }
  return false;
}
