// Instructions and modifiers that compilers seldom emit, each with the result that AMD's ISA manuals give for it.
// instructions.hip and instructions.c include this file with their own meanings of the kinds of row:
//
//   WORD(archs, text, result)           a vector instruction that leaves 32 bits in d
//   LONG(archs, text, result)           one that leaves 64 bits in D
//   HALVES(archs, text, lower, upper)   one that leaves two halves in d
//   SCALAR(archs, text, result)         a scalar instruction that leaves 32 bits in d, and sets SCC
//   COMPILED(expression)                for instructions that are written differently on each arch
//
// The sources are A, B and C, and their low words are a, b and c. In a result, d and D are the old values, and FROM(n)
// is the a of lane n. MOVED(n, x) is that if the lane exists and is active, and otherwise x.

#define ALL true
#define GFX9 (GENERATION == 9)
#define BEFORE_11 (GENERATION < 11)
#define RDNA (GENERATION >= 10)
#define SINCE_11 (GENERATION >= 11)

WORD(ALL, "v_perm_b32 %[d], %[a], %[b], %[c]", picked(a, b, c))
WORD(ALL, "v_and_b32 %[d], 0x0f0f0f0f, %[c]\n v_perm_b32 %[d], %[a], %[b], %[d]", picked(a, b, c & 0x0f0f0f0f))
WORD(ALL, "v_alignbyte_b32 %[d], %[a], %[b], %[c]", ((u64)a << 32 | b) >> c % 4 * 8)
WORD(ALL, "v_bfe_i32 %[d], %[a], 4, 9", (i32)(a << 19) >> 23)
WORD(ALL, "v_bfm_b32 %[d], %[a], %[b]", ((1u << a % 32) - 1) << b % 32)
WORD(ALL, "v_ffbh_i32 %[d], %[a]", a == 0 || a == ~0u ? -1 : __builtin_clrsb(a) + 1)
WORD(ALL, "v_ffbl_b32 %[d], %[a]", __builtin_ffs(a) - 1)
WORD(ALL, "v_mul_hi_i32_i24 %[d], %[a], %[b]", (i64)((i32)(a << 8) >> 8) * ((i32)(b << 8) >> 8) >> 32)
WORD(ALL, "v_med3_i32 %[d], %[a], %[b], %[c]",
     a + b + c - LEAST((i32)a, LEAST((i32)b, (i32)c)) - MOST((i32)a, MOST((i32)b, (i32)c)))
WORD(ALL, "v_mad_i32_i24 %[d], %[a], %[b], %[c]", (i64)((i32)(a << 8) >> 8) * ((i32)(b << 8) >> 8) + c)
COMPILED((((unsigned __int128)A << 64) - b) >> 64)
COMPILED((((unsigned __int128)A << 64 | ~0ull << 32 | a) + b) >> 64)
COMPILED(__builtin_islessgreater(f32_of(a), f32_of(b)))
COMPILED(bits_of_f64(__builtin_fabs(f64_of(A)) + f64_of(B)))
WORD(ALL, "v_sad_u16 %[d], %[a], %[b], %[c]", c + abs((u16)a - (u16)b) + abs((u16)(a >> 16) - (u16)(b >> 16)))
WORD(ALL, "v_cvt_pk_i16_i32 %[d], %[a], %[b]", PAIR(WITHIN((i32)a, -32768, 32767), WITHIN((i32)b, -32768, 32767)))
WORD(ALL, "v_cvt_i32_f32 %[d], %[a]", isnan(f32_of(a)) ? 0 : (i32)WITHIN((f64)f32_of(a), -0x1p31, 0x1p31 - 1))
WORD(ALL, "v_cvt_u32_f64 %[d], %[A]", isnan(f64_of(A)) ? 0 : (u32)WITHIN(f64_of(A), 0, 0x1p32 - 1))
WORD(ALL, "v_cvt_f32_ubyte2 %[d], %[a]", bits_of_f32((u8)(a >> 16)))
WORD(ALL, "v_add_f32_e64 %[d], -|%[a]|, 1.0 clamp", bits_of_f32(fabsf(f32_of(a)) < 1 ? 1 - fabsf(f32_of(a)) : 0))
WORD(ALL, "v_cvt_f32_i32_e64 %[d], %[a] div:2", bits_of_f32((f32)(i32)a / 2))
WORD(ALL, "v_frexp_exp_i32_f32 %[d], %[a]",
     isnormal(f32_of(a)) || fpclassify(f32_of(a)) == FP_SUBNORMAL ? ilogbf(f32_of(a)) + 1 : 0)
LONG(ALL, "v_trunc_f64 %[D], 0x400c0000", bits_of_f64(3))

WORD(ALL, "v_pk_add_i16 %[d], %[a], %[b] clamp",
     PAIR(WITHIN(LOW(a) + LOW(b), -32768, 32767), WITHIN(HIGH(a) + HIGH(b), -32768, 32767)))
WORD(ALL, "v_pk_sub_u16 %[d], %[a], %[b] op_sel:[1,0] op_sel_hi:[0,1]", PAIR(HIGH(a) - LOW(b), LOW(a) - HIGH(b)))
WORD(ALL, "v_pk_lshlrev_b16 %[d], %[b], %[a]", PAIR(a << b % 16, a >> 16 << (b >> 16) % 16))
WORD(ALL, "v_pk_ashrrev_i16 %[d], 3, %[a] op_sel_hi:[0,1]", PAIR(LOW(a) >> 3, HIGH(a) >> 3))
WORD(ALL, "v_mov_b32 %[d], %[a]\n v_pk_mad_u16 %[d], %[d], %[b], %[c] op_sel:[1,0,0] op_sel_hi:[0,1,1]",
     PAIR(HIGH(a) * LOW(b) + LOW(c), LOW(a) * HIGH(b) + HIGH(c)))
HALVES(ALL, "v_pk_mul_f16 %[d], %[a], %[b] neg_hi:[1,0]",
       (f32)f16_of(a) * f16_of(b), -(f32)f16_of(a >> 16) * f16_of(b >> 16))
HALVES(ALL, "v_pk_fma_f16 %[d], %[a], %[b], %[c]", fused(a, b, c), fused(a >> 16, b >> 16, c >> 16))
// 3 * 683 lies between two halves, so the smallest denormal decides which way it is rounded.
HALVES(ALL, "v_mov_b32 %[d], 0x61564200\n v_pk_fma_f16 %[d], %[d], %[d], 1 op_sel:[0,1,0] op_sel_hi:[0,1,1]",
       2050, 2048)
HALVES(ALL, "v_pk_add_f16 %[d], %[a], 2.0 op_sel_hi:[1,0]", (f32)f16_of(a) + 2, (f32)f16_of(a >> 16) + 2)
HALVES(ALL, "v_fma_mixhi_f16 %[d], %[a], %[b], 1.0 op_sel:[1,0,0] op_sel_hi:[1,0,0]",
       f16_of(d), fmaf(f16_of(a >> 16), f32_of(b), 1))
HALVES(ALL, "v_cvt_pkrtz_f16_f32 %[d], %[a], -%[b]", toward_zero(f32_of(a)), toward_zero(-f32_of(b)))
LONG(PACKS_SINGLES, "v_pk_mov_b32 %[D], %[A], %[B] op_sel:[1,0]", A >> 32 | B << 32)
LONG(PACKS_SINGLES, "v_pk_mul_f32 %[D], 2.0, 4.0 op_sel_hi:[0,0] neg_hi:[0,1]",
     bits_of_f32(8) | (u64)bits_of_f32(-8) << 32)

WORD(ALL, "v_dot4_u32_u8 %[d], %[a], %[b], %[c] clamp", LEAST(dot(a, b, 8, false, false) + c, 0xffffffffll))
WORD(ALL, "v_dot8_u32_u4 %[d], %[a], %[b], %[c]", dot(a, b, 4, false, false) + c)
WORD(BEFORE_11, "v_dot4_i32_i8 %[d], %[a], %[b], %[c]", dot(a, b, 8, true, true) + c)
WORD(BEFORE_11, "v_dot2_i32_i16 %[d], %[a], %[b], %[c] clamp",
     WITHIN(dot(a, b, 16, true, true) + (i32)c, INT32_MIN, INT32_MAX))
WORD(SINCE_11, "v_dot4_i32_iu8 %[d], %[a], %[b], %[c] neg_lo:[1,0,0]", dot(a, b, 8, true, false) + c)
WORD(ALL, "v_mov_b32 %[d], 0x42004000\n v_dot2_f32_f16 %[d], %[d], %[d], 1.0 neg_hi:[1,0,0]",
     bits_of_f32(2 * 2 - 3 * 3 + 1))

WORD(BEFORE_11, "v_or_b32_sdwa %[d], sext(%[a]), %[b] src0_sel:BYTE_1 src1_sel:WORD_1", (i8)(a >> 8) | b >> 16)
WORD(BEFORE_11, "v_xor_b32_sdwa %[d], %[a], %[b] dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE",
     (d & 0xff00ffff) | (u8)(a ^ b) << 16)
WORD(BEFORE_11, "v_xor_b32_sdwa %[d], %[a], %[b] dst_sel:WORD_1 dst_unused:UNUSED_PAD", (a ^ b) << 16)
WORD(BEFORE_11, "v_mad_u16 %[d], %[a], %[b], %[c]", PAIR(a * b + c, HIGH(d)))
WORD(GFX9, "v_mad_u16 %[d], %[a], %[b], %[c] op_sel:[1,0,0,1]", PAIR(d, HIGH(a) * b + c))
WORD(GFX9, "v_add_u16 %[d], %[a], %[b]", (u16)(a + b))
WORD(GENERATION == 10, "v_add_nc_u16 %[d], %[a], %[b]", PAIR(a + b, HIGH(d)))
WORD(SINCE_11 && LANES == 32, "v_mov_b32 v40, %[a]\n"
     "v_mov_b32 v41, %[b]\n"
     "v_dual_mov_b32 v40, v41 :: v_dual_mov_b32 v41, v40\n"
     "v_sub_nc_u32 %[d], v40, v41",
     b - a)

WORD(ALL, "v_mov_b32_dpp %[d], %[a] quad_perm:[2,0,3,3]", MOVED(lane - lane % 4 + "\2\0\3\3"[lane % 4], d))
WORD(ALL, "v_mov_b32_dpp %[d], %[a] row_shr:3", MOVED(lane % 16 >= 3 ? lane - 3 : -1, d))
WORD(ALL, "v_mov_b32_dpp %[d], %[a] row_shl:5 bound_ctrl:1", MOVED(lane % 16 < 11 ? lane + 5 : -1, 0))
WORD(ALL, "v_mov_b32_dpp %[d], %[a] row_ror:1 row_mask:0x5 bank_mask:0xd",
     lane / 16 % 2 || lane / 4 % 4 == 1 ? d : MOVED(lane % 16 ? lane - 1 : lane + 15, d))
WORD(ALL, "v_xor_b32_dpp %[d], %[a], %[b] row_mirror bound_ctrl:1", b ^ MOVED(lane + 15 - 2 * (lane % 16), 0))
WORD(ALL, "v_mov_b32_dpp %[d], %[a] row_half_mirror", MOVED(lane + 7 - 2 * (lane % 8), d))
WORD(GFX9, "v_mov_b32_dpp %[d], %[a] row_bcast:15 row_mask:0xa", MOVED(lane / 16 % 2 ? lane / 16 * 16 - 1 : -1, d))
WORD(GFX9, "v_mov_b32_dpp %[d], %[a] row_bcast:31 row_mask:0xc", MOVED(lane >= 32 ? 31 : -1, d))
WORD(GFX9, "v_mov_b32_dpp %[d], %[a] wave_shr:1", MOVED(lane - 1, d))
WORD(GFX9, "v_mov_b32_dpp %[d], %[a] wave_rol:1", MOVED(lane == 63 ? 0 : lane + 1, d))
WORD(RDNA, "v_mov_b32_dpp %[d], %[a] row_xmask:6 fi:1", FROM(lane ^ 6))
WORD(RDNA, "v_mov_b32_dpp %[d], %[a] row_share:9", MOVED(lane / 16 * 16 + 9, d))
WORD(RDNA, "v_mov_b32_dpp %[d], %[a] dpp8:[7,6,5,4,3,2,1,0]", MOVED(lane ^ 7, 0))
WORD(RDNA, "v_permlanex16_b32 %[d], %[a], 1, -1",
     MOVED((lane / 16 ^ 1) * 16 + (lane % 16 >= 8 ? 15 : lane % 16 == 0), d))
WORD(ALL, "ds_swizzle_b32 %[d], %[a] offset:swizzle(BITMASK_PERM, \"0pi1p\")", MOVED((((lane & ~16) | 2) ^ 4), 0))
WORD(ALL, "ds_swizzle_b32 %[d], %[a] offset:swizzle(QUAD_PERM, 1, 2, 3, 0)", MOVED(lane - lane % 4 + (lane + 1) % 4, 0))
WORD(ALL, "ds_bpermute_b32 %[d], %[b], %[a] offset:8",
     MOVED(GENERATION == 10 || GENERATION == 11 ? lane / 32 * 32 + (b + 8) / 4 % 32 : (b + 8) / 4 % LANES, 0))
WORD(ALL, "ds_permute_b32 %[d], %[b], %[a]",
     pushed(in, active, lane, GENERATION == 10 || GENERATION == 11 ? 32 : LANES))
WORD(ALL, "v_mbcnt_lo_u32_b32 %[d], %[a], %[c]\n v_mbcnt_hi_u32_b32 %[d], %[b], %[d]",
     c + __builtin_popcountll(((u64)b << 32 | a) & ((1ull << lane) - 1)))

SCALAR(ALL, "s_add_i32 %[d], %[a], %[b]", WITH_SCC(a + b, __builtin_add_overflow_p((i32)a, (i32)b, (i32)0)))
SCALAR(ALL, "s_sub_u32 %[d], %[a], %[b]\n s_subb_u32 %[d], %[d], %[c]",
       WITH_SCC(a - b - c - (a < b), a - b < (u64)c + (a < b)))
SCALAR(ALL, "s_lshl3_add_u32 %[d], %[a], %[b]", WITH_SCC(8 * a + b, 8ull * a + b > 0xffffffff))
SCALAR(ALL, "s_min_i32 %[d], %[a], %[b]", WITH_SCC(LEAST((i32)a, (i32)b), (i32)a < (i32)b))
SCALAR(ALL, "s_lshl_b32 %[d], %[a], %[b]", WITH_SCC(a << b % 32, a << b % 32 != 0))
SCALAR(ALL, "s_bfe_i32 %[d], %[a], 0x90004", WITH_SCC((i32)(a << 19) >> 23, (a & 0x1ff0) != 0))
SCALAR(ALL, "s_flbit_i32_b64 %[d], %[A]\n s_bitcmp1_b64 %[A], %[b]",
       WITH_SCC(A ? __builtin_clzll(A) : -1, A >> b % 64 & 1))
SCALAR(GENERATION < 12, "s_movk_i32 %[d], 0x8001\n s_cmpk_lt_u32 %[a], 0x8001", WITH_SCC(0xffff8001, a < 0x8001))
SCALAR(ALL, "s_pack_lh_b32_b16 %[d], %[a], %[b]\n s_cmp_ge_i32 %[a], %[b]",
       WITH_SCC(PAIR(a, HIGH(b)), (i32)a >= (i32)b))
