// Atomic operations. They are atomic on the host too, so kernels can share memory with each other and with the program.
#include "memory.h"

#define UPDATE(name, result)                                                                                           \
  static u64 name(u64 old, u64 data, u64 compared) {                                                                   \
    (void)old, (void)compared;                                                                                         \
    return (result);                                                                                                   \
  }

static u32 sum_of_halves(u32 a, u32 b) { return to_half(from_half(a) + from_half(b)); }
static u32 sum_of_bfloats(u32 a, u32 b) { return to_bfloat(from_bfloat(a) + from_bfloat(b)); }

UPDATE(swap, data)
UPDATE(swap_if_equal, old == compared ? data : old)
UPDATE(add, old + data)
UPDATE(subtract, old - data)
UPDATE(bit_and, (old & data))
UPDATE(bit_or, old | data)
UPDATE(bit_xor, old ^ data)
UPDATE(increment, old >= data ? 0 : old + 1)
UPDATE(decrement, old == 0 || old > data ? data : old - 1)
UPDATE(min_unsigned, old < data ? old : data)
UPDATE(max_unsigned, old > data ? old : data)
UPDATE(min_i32, (i32)old < (i32)data ? old : data)
UPDATE(max_i32, (i32)old > (i32)data ? old : data)
UPDATE(min_i64, (i64)old < (i64)data ? old : data)
UPDATE(max_i64, (i64)old > (i64)data ? old : data)
UPDATE(add_f32, bits_of_f32(f32_of(old) + f32_of(data)))
UPDATE(min_f32, bits_of_f32(lesser(f32_of(old), f32_of(data))))
UPDATE(max_f32, bits_of_f32(greater(f32_of(old), f32_of(data))))
UPDATE(add_f64, bits_of_f64(f64_of(old) + f64_of(data)))
UPDATE(min_f64, bits_of_f64(lesser(f64_of(old), f64_of(data))))
UPDATE(max_f64, bits_of_f64(greater(f64_of(old), f64_of(data))))
UPDATE(add_halves, sum_of_halves(old, data) | sum_of_halves(old >> 16, data >> 16) << 16)
UPDATE(add_bfloats, sum_of_bfloats(old, data) | sum_of_bfloats(old >> 16, data >> 16) << 16)

const struct access isa_atomic_accesses[] = {
    {"atomic_swap atomic_swap_b32", "wrxchg_rtn_b32 storexchg_rtn_b32", ATOMIC, 4, 0, swap},
    {"atomic_swap_x2 atomic_swap_b64", "wrxchg_rtn_b64 storexchg_rtn_b64", ATOMIC, 8, 0, swap},
    {"atomic_cmpswap atomic_cmpswap_b32", "cmpstore_b32 cmpstore_rtn_b32", ATOMIC, 4, CONDITIONAL, swap_if_equal},
    {"atomic_cmpswap_x2 atomic_cmpswap_b64", "cmpstore_b64 cmpstore_rtn_b64", ATOMIC, 8, CONDITIONAL, swap_if_equal},
    {"", "cmpst_b32 cmpst_rtn_b32", ATOMIC, 4, CONDITIONAL | COMPARES_FIRST, swap_if_equal},
    {"", "cmpst_b64 cmpst_rtn_b64", ATOMIC, 8, CONDITIONAL | COMPARES_FIRST, swap_if_equal},
    {"atomic_add atomic_add_u32", "add_u32 add_rtn_u32", ATOMIC, 4, 0, add},
    {"atomic_add_x2 atomic_add_u64", "add_u64 add_rtn_u64", ATOMIC, 8, 0, add},
    {"atomic_sub atomic_sub_u32", "sub_u32 sub_rtn_u32", ATOMIC, 4, 0, subtract},
    {"atomic_sub_x2 atomic_sub_u64", "sub_u64 sub_rtn_u64", ATOMIC, 8, 0, subtract},
    {"atomic_and atomic_and_b32", "and_b32 and_rtn_b32", ATOMIC, 4, 0, bit_and},
    {"atomic_and_x2 atomic_and_b64", "and_b64 and_rtn_b64", ATOMIC, 8, 0, bit_and},
    {"atomic_or atomic_or_b32", "or_b32 or_rtn_b32", ATOMIC, 4, 0, bit_or},
    {"atomic_or_x2 atomic_or_b64", "or_b64 or_rtn_b64", ATOMIC, 8, 0, bit_or},
    {"atomic_xor atomic_xor_b32", "xor_b32 xor_rtn_b32", ATOMIC, 4, 0, bit_xor},
    {"atomic_xor_x2 atomic_xor_b64", "xor_b64 xor_rtn_b64", ATOMIC, 8, 0, bit_xor},
    {"atomic_inc atomic_inc_u32", "inc_u32 inc_rtn_u32", ATOMIC, 4, 0, increment},
    {"atomic_inc_x2 atomic_inc_u64", "inc_u64 inc_rtn_u64", ATOMIC, 8, 0, increment},
    {"atomic_dec atomic_dec_u32", "dec_u32 dec_rtn_u32", ATOMIC, 4, 0, decrement},
    {"atomic_dec_x2 atomic_dec_u64", "dec_u64 dec_rtn_u64", ATOMIC, 8, 0, decrement},
    {"atomic_umin atomic_min_u32", "min_u32 min_rtn_u32", ATOMIC, 4, 0, min_unsigned},
    {"atomic_umin_x2 atomic_min_u64", "min_u64 min_rtn_u64", ATOMIC, 8, 0, min_unsigned},
    {"atomic_umax atomic_max_u32", "max_u32 max_rtn_u32", ATOMIC, 4, 0, max_unsigned},
    {"atomic_umax_x2 atomic_max_u64", "max_u64 max_rtn_u64", ATOMIC, 8, 0, max_unsigned},
    {"atomic_smin atomic_min_i32", "min_i32 min_rtn_i32", ATOMIC, 4, 0, min_i32},
    {"atomic_smin_x2 atomic_min_i64", "min_i64 min_rtn_i64", ATOMIC, 8, 0, min_i64},
    {"atomic_smax atomic_max_i32", "max_i32 max_rtn_i32", ATOMIC, 4, 0, max_i32},
    {"atomic_smax_x2 atomic_max_i64", "max_i64 max_rtn_i64", ATOMIC, 8, 0, max_i64},

    {"atomic_add_f32", "add_f32 add_rtn_f32", ATOMIC, 4, 0, add_f32},
    {"atomic_add_f64", "add_f64 add_rtn_f64", ATOMIC, 8, 0, add_f64},
    {"atomic_fmin atomic_min_f32 atomic_min_num_f32", "min_f32 min_rtn_f32 min_num_f32 min_num_rtn_f32", ATOMIC, 4, 0,
     min_f32},
    {"atomic_fmax atomic_max_f32 atomic_max_num_f32", "max_f32 max_rtn_f32 max_num_f32 max_num_rtn_f32", ATOMIC, 4, 0,
     max_f32},
    {"atomic_fmin_x2 atomic_min_f64", "min_f64 min_rtn_f64 min_num_f64 min_num_rtn_f64", ATOMIC, 8, 0, min_f64},
    {"atomic_fmax_x2 atomic_max_f64", "max_f64 max_rtn_f64 max_num_f64 max_num_rtn_f64", ATOMIC, 8, 0, max_f64},
    {"atomic_pk_add_f16", "pk_add_f16 pk_add_rtn_f16", ATOMIC, 4, 0, add_halves},
    {"atomic_pk_add_bf16", "pk_add_bf16 pk_add_rtn_bf16", ATOMIC, 4, 0, add_bfloats},
    {0},
};

#define EXCHANGE(place, old, new) __atomic_compare_exchange_n(place, old, new, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)

u64 isa_update(const struct access *access, char *bytes, u64 data, u64 compared) {
  if ((uintptr_t)bytes % access->size != 0) note_skip("does not model an atomic operation at a misaligned address");
  if (access->size == 8) {
    u64 old = __atomic_load_n((u64 *)bytes, __ATOMIC_RELAXED);
    while (!EXCHANGE((u64 *)bytes, &old, access->update(old, data, compared))) continue;
    return old;
  }
  u32 old = __atomic_load_n((u32 *)bytes, __ATOMIC_RELAXED);
  while (!EXCHANGE((u32 *)bytes, &old, access->update(old, data, compared))) continue;
  return old;
}
