// Device code used by the helper kernels that helpers.rs generates. This file is compiled after the
// experiment's code, so every name has a prefix that keeps the experiment's macros from replacing
// it.

#define GG_EACH \
    for (long long gg_i = blockIdx.x * (long long)blockDim.x + threadIdx.x; gg_i < gg_len; \
         gg_i += gridDim.x * (long long)blockDim.x)
#define GG_FUNCTION __device__ __forceinline__

// Mirrored by `HelperCounters` in helpers.rs.
struct gg_results { unsigned long long gg_count, gg_first, gg_error_code; };
enum { gg_out_of_range = 1, gg_empty_range = 2, gg_unfit = 3 };

// <cuda_fp16.h> is slow to compile, and may not be installed.
struct gg_half {
    unsigned short gg_bits;
    GG_FUNCTION explicit gg_half(float gg_x) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(gg_bits) : "f"(gg_x)); }
};

// A narrow floating-point type with `gg_E` exponent bits and `gg_M` mantissa bits, emulated so that
// it works on every GPU. `gg_top` is the encoding on overflow: infinity or, as in CUDA's fp8, the
// largest finite value.
template <class gg_B, int gg_E, int gg_M, int gg_top, bool gg_has_infinity> struct gg_narrow {
    static const int gg_bias = (1 << (gg_E - 1)) - 1, gg_all = (1 << (gg_E + gg_M)) - 1;
    gg_B gg_bits;
    GG_FUNCTION explicit gg_narrow(double gg_x) {
        double gg_size = fabs(gg_x), gg_code = gg_all;
        if (gg_x == gg_x) {
            int gg_exponent = ilogb(fmin(fmax(gg_size, ldexp(1.0, 1 - gg_bias)), 1e300));
            gg_code = (gg_exponent + gg_bias - 1) * (1 << gg_M) + rint(ldexp(gg_size, gg_M - gg_exponent));
            gg_code = fmin(gg_code, (double)gg_top);
        }
        gg_bits = (int)gg_code | (signbit(gg_x) ? gg_all + 1 : 0);
    }
    GG_FUNCTION float gg_value() const {
        int gg_code = gg_bits & gg_all, gg_exponent = gg_code >> gg_M, gg_fraction = gg_code & ((1 << gg_M) - 1);
        double gg_size = ldexp((double)(gg_fraction + (gg_exponent ? 1 << gg_M : 0)),
                               (gg_exponent ? gg_exponent : 1) - gg_bias - gg_M);
        if (gg_has_infinity ? gg_exponent == (1 << gg_E) - 1 : gg_code == gg_all)
            gg_size = __int_as_float(gg_fraction ? 0x7FC00000 : 0x7F800000);
        return gg_bits > gg_all ? -gg_size : gg_size;
    }
};
typedef gg_narrow<unsigned short, 8, 7, 0x7F80, true> gg_bf16;
typedef gg_narrow<unsigned char, 4, 3, 0x7E, false> gg_fp8_e4m3;
typedef gg_narrow<unsigned char, 5, 2, 0x7B, true> gg_fp8_e5m2;

template <class gg_T> GG_FUNCTION gg_T gg_load(gg_T gg_x) { return gg_x; }
template <class gg_B, int gg_E, int gg_M, int gg_top, bool gg_I>
GG_FUNCTION float gg_load(gg_narrow<gg_B, gg_E, gg_M, gg_top, gg_I> gg_x) { return gg_x.gg_value(); }
GG_FUNCTION float gg_load(gg_half gg_x) {
    float gg_wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(gg_wide) : "h"(gg_x.gg_bits));
    return gg_wide;
}

template <class gg_T>
GG_FUNCTION auto gg_at(gg_T *gg_buffer, long long gg_len, long long gg_i, gg_results *gg_counters) {
    if (gg_i >= 0 && gg_i < gg_len) return gg_load(gg_buffer[gg_i]);
    gg_counters->gg_error_code = gg_out_of_range;
    return gg_load(gg_T(0));
}

// Integer arithmetic uses 64 bits, as on the host.
template <class gg_T> GG_FUNCTION gg_T gg_wide(gg_T gg_x) { return gg_x; }
#define GG_WIDEN(gg_T) GG_FUNCTION long long gg_wide(gg_T gg_x) { return gg_x; }
GG_WIDEN(bool) GG_WIDEN(char) GG_WIDEN(signed char) GG_WIDEN(unsigned char)
GG_WIDEN(short) GG_WIDEN(unsigned short) GG_WIDEN(int) GG_WIDEN(unsigned)

template <class gg_T> GG_FUNCTION gg_T gg_wrapped(gg_T gg_x) { return gg_x; }
template <class gg_T> GG_FUNCTION gg_T gg_plain(gg_T gg_x) { return gg_x; }
#ifdef __CUDACC_RTC_INT128__
// Integer arithmetic is signed, so a `uint64_t` value needs a 65th bit for the sign.
GG_FUNCTION __int128 gg_wide(unsigned long long gg_x) { return gg_x; }
GG_FUNCTION __int128 gg_wide(unsigned long gg_x) { return gg_x; }
GG_FUNCTION __int128 gg_wrapped(__int128 gg_x) {
    return gg_x == (long long)gg_x ? gg_x : (__int128)(unsigned long long)gg_x;
}
// Narrows back to 64 bits, for calls to the experiment's functions and for comparison with an
// element.
GG_FUNCTION unsigned long long gg_plain(__int128 gg_x) { return gg_x; }
#endif

template <class gg_T> GG_FUNCTION gg_T gg_truncated(gg_T gg_x) { return gg_x; }
GG_FUNCTION unsigned long long gg_truncated(double gg_x) {
    return gg_x < 0 ? (unsigned long long)(long long)gg_x : (unsigned long long)gg_x;
}
GG_FUNCTION unsigned long long gg_truncated(float gg_x) { return gg_truncated((double)gg_x); }

// Sets a struct member. A floating-point member may round the value; an integer member must hold
// the value exactly.
template <class gg_T, class gg_V> GG_FUNCTION void gg_set(gg_T &gg_member, gg_V gg_v, gg_results *gg_counters) {
    gg_member = (gg_T)gg_v;
    double gg_stored = (double)gg_member;
    bool gg_fits = gg_number<gg_T>::gg_value > 0 && gg_number<gg_T>::gg_value <= 8
                       ? gg_stored == (double)gg_v
                       : isinf(gg_stored) == isinf((double)gg_v);
    if (!gg_fits) gg_counters->gg_error_code = gg_unfit;
}

struct gg_tally {
    gg_results *gg_counters;
    unsigned long long gg_count = 0, gg_first = 0;
    GG_FUNCTION explicit gg_tally(gg_results *gg_into) : gg_counters(gg_into) {}
    GG_FUNCTION void gg_add(long long gg_i) { if (!gg_count++) gg_first = gg_i; }
    GG_FUNCTION ~gg_tally() {
        if (!gg_count) return;
        atomicAdd(&gg_counters->gg_count, gg_count);
        // Storing the complement lets a zero-initialized counter track the minimum.
        atomicMax(&gg_counters->gg_first, ~gg_first);
    }
};

// The reference is not narrowed, so an element that overflowed does not match. The exception is -1,
// which matches all bits set.
template <class gg_T, class gg_R> GG_FUNCTION bool gg_same_whole(gg_T gg_x, gg_R gg_reference) {
    auto gg_r = gg_plain(gg_reference);
    return gg_x == gg_r ||
           ((long long)gg_r == -1 && gg_r == decltype(gg_r)(-1) && gg_T(2) != gg_T(1) && gg_x == gg_T(-1));
}
template <class gg_T, class gg_R> GG_FUNCTION bool gg_same_real(gg_T gg_x, gg_R gg_r) {
    auto gg_a = gg_load(gg_x), gg_b = gg_load(gg_T(gg_r));
    return gg_a == gg_b || (gg_a != gg_a && gg_b != gg_b);
}
template <class gg_T> GG_FUNCTION bool gg_near(gg_T gg_x, double gg_r, double gg_tolerance) {
    double gg_a = gg_load(gg_x);
    return gg_same_real(gg_a, gg_r) ||
           (!isinf(gg_r) && fabs(gg_a - gg_r) <= gg_tolerance * fmax(1.0, fabs(gg_r)));
}

// As on the host, min and max prefer any number to NaN.
template <class gg_A, class gg_B> GG_FUNCTION auto gg_min(gg_A gg_a, gg_B gg_b) {
    return gg_a < gg_b || gg_b != gg_b ? gg_a : gg_b;
}
template <class gg_A, class gg_B> GG_FUNCTION auto gg_max(gg_A gg_a, gg_B gg_b) {
    return gg_a < gg_b || gg_a != gg_a ? gg_b : gg_a;
}
template <class gg_A> GG_FUNCTION auto gg_abs(gg_A gg_a) { return gg_a <= 0 ? 0 - gg_a : gg_a; }

#define GG_ROUNDING(gg_name, gg_function) \
    template <class gg_T> GG_FUNCTION gg_T gg_name(gg_T gg_x) { return gg_x; } \
    GG_FUNCTION long long gg_name(double gg_x) { return gg_function(gg_x); } \
    GG_FUNCTION long long gg_name(float gg_x) { return gg_function(gg_x); }
GG_ROUNDING(gg_floor, floor) GG_ROUNDING(gg_ceil, ceil) GG_ROUNDING(gg_round, round)

template <class gg_A, class gg_B> GG_FUNCTION auto gg_ceil_div(gg_A gg_a, gg_B gg_b) {
    auto gg_n = gg_floor(gg_a);
    auto gg_d = gg_floor(gg_b);
    return gg_n / gg_d + (gg_n % gg_d > 0);
}
// CUDA's log2 and pow may miss an integer result in the last digit, so that `(int)log2(8.0)` is 2.
// These versions correct that.
GG_FUNCTION double gg_log2(double gg_x) {
    int gg_exponent;
    return frexp(gg_x, &gg_exponent) == 0.5 ? gg_exponent - 1 : log2(gg_x);
}
GG_FUNCTION double gg_pow(double gg_x, double gg_y) {
    double gg_r = pow(gg_x, gg_y);
    return gg_x == rint(gg_x) && gg_y == rint(gg_y) && gg_y >= 0 && fabs(gg_r) < 1e14 ? rint(gg_r) : gg_r;
}

// SplitMix64. Stored records depend on this exact sequence.
GG_FUNCTION unsigned long long gg_mix(unsigned long long gg_x) {
    gg_x = (gg_x ^ gg_x >> 30) * 0xBF58476D1CE4E5B9ULL;
    gg_x = (gg_x ^ gg_x >> 27) * 0x94D049BB133111EBULL;
    return gg_x ^ gg_x >> 31;
}
GG_FUNCTION unsigned long long gg_bits(long long gg_i, long long gg_seed) {
    return gg_mix(gg_mix(gg_seed) + (gg_i + 1) * 0x9E3779B97F4A7C15ULL);
}
// Uses 24 random bits, which a float holds exactly.
GG_FUNCTION double gg_random(long long gg_i, long long gg_seed) {
    return (gg_bits(gg_i, gg_seed) >> 40) / 16777216.0;
}
GG_FUNCTION double gg_between(long long gg_i, long long gg_seed, double gg_low, double gg_high) {
    return gg_low + gg_random(gg_i, gg_seed) * (gg_high - gg_low);
}
GG_FUNCTION long long gg_between(long long gg_i, long long gg_seed, long long gg_low, long long gg_high) {
    return gg_low + __umul64hi(gg_bits(gg_i, gg_seed), gg_high - gg_low);
}
template <class gg_A, class gg_B>
GG_FUNCTION auto gg_random(long long gg_i, long long gg_seed, gg_A gg_low, gg_B gg_high,
                           gg_results *gg_counters) {
    if (!(gg_low < gg_high)) gg_counters->gg_error_code = gg_empty_range;
    typedef decltype(gg_low + gg_high + 0LL) gg_T;
    return gg_between(gg_i, gg_seed, gg_T(gg_low), gg_T(gg_high));
}
// Rounding to nearest could reach the exclusive upper bound, so these functions round down in that
// case.
GG_FUNCTION double gg_float_below(double gg_x, double gg_high) {
    return (float)gg_x < gg_high ? gg_x : __double2float_rd(gg_x);
}
GG_FUNCTION double gg_half_below(double gg_x, double gg_high) {
    gg_half gg_rounded(gg_x);
    if (gg_load(gg_rounded) < gg_high) return gg_x;
    asm("cvt.rm.f16.f64 %0, %1;" : "=h"(gg_rounded.gg_bits) : "d"(gg_x));
    return gg_load(gg_rounded);
}
template <class gg_T> GG_FUNCTION double gg_narrow_below(double gg_x, double gg_high) {
    gg_T gg_rounded(gg_x);
    if (gg_load(gg_rounded) < gg_high) return gg_x;
    gg_rounded.gg_bits += gg_x > 0 ? -1 : 1;
    return gg_load(gg_rounded);
}
