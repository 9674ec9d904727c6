#pragma once

// NVRTC rejects an overflowing literal, and `1.0f / 0.0f` would divide at run time.
#if __CUDACC_VER_MAJOR__ > 12 || __CUDACC_VER_MINOR__ >= 6
#define INFINITY (__builtin_bit_cast(float, 0x7F800000))
#define NAN (__builtin_bit_cast(float, 0x7FC00000))
#else
#define INFINITY __int_as_float(0x7F800000)
#define NAN __int_as_float(0x7FC00000)
#endif
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)

#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

// C++ promotes to `double` when an argument is an integer or the argument types differ. NVRTC
// has only the `float` and `double` overloads, so such a call would be ambiguous without these.
template <class gg_T> struct gg_promoted {};
#define GG_PROMOTED(type) template <> struct gg_promoted<type> { typedef double gg_type; };
GG_PROMOTED(bool) GG_PROMOTED(char) GG_PROMOTED(signed char) GG_PROMOTED(unsigned char)
GG_PROMOTED(short) GG_PROMOTED(unsigned short) GG_PROMOTED(int) GG_PROMOTED(unsigned)
GG_PROMOTED(long) GG_PROMOTED(unsigned long) GG_PROMOTED(long long) GG_PROMOTED(unsigned long long)
GG_PROMOTED(float) GG_PROMOTED(double)

#define GG_UNARY(name) \
    template <class gg_A> __device__ typename gg_promoted<gg_A>::gg_type name(gg_A gg_a) { \
        return name((double)gg_a); \
    } \
    namespace std { using ::name; using ::name##f; }
#define GG_BINARY(name) \
    template <class gg_A, class gg_B> __device__ typename gg_promoted<gg_A>::gg_type name( \
        gg_A gg_a, gg_B gg_b, typename gg_promoted<gg_B>::gg_type * = 0) { \
        return name((double)gg_a, (double)gg_b); \
    } \
    namespace std { using ::name; using ::name##f; }
GG_UNARY(acos) GG_UNARY(acosh) GG_UNARY(asin) GG_UNARY(asinh) GG_UNARY(atan) GG_UNARY(atanh)
GG_UNARY(cbrt) GG_UNARY(ceil) GG_UNARY(cos) GG_UNARY(cosh) GG_UNARY(erf) GG_UNARY(erfc)
GG_UNARY(exp) GG_UNARY(exp2) GG_UNARY(expm1) GG_UNARY(fabs) GG_UNARY(floor) GG_UNARY(lgamma)
GG_UNARY(log) GG_UNARY(log10) GG_UNARY(log1p) GG_UNARY(log2) GG_UNARY(logb)
GG_UNARY(nearbyint) GG_UNARY(rint) GG_UNARY(round) GG_UNARY(sin) GG_UNARY(sinh) GG_UNARY(sqrt)
GG_UNARY(tan) GG_UNARY(tanh) GG_UNARY(tgamma) GG_UNARY(trunc)
GG_BINARY(atan2) GG_BINARY(copysign) GG_BINARY(fdim) GG_BINARY(fmax) GG_BINARY(fmin) GG_BINARY(fmod)
GG_BINARY(hypot) GG_BINARY(nextafter) GG_BINARY(pow) GG_BINARY(remainder)
#undef GG_PROMOTED
#undef GG_UNARY
#undef GG_BINARY

namespace std {
using ::abs; using ::isfinite; using ::isinf; using ::isnan; using ::signbit; using ::fma;
using ::fmaf; using ::frexp; using ::frexpf; using ::ilogb; using ::ilogbf; using ::ldexp;
using ::ldexpf; using ::llrint; using ::llrintf; using ::llround; using ::llroundf; using ::lrint;
using ::lrintf; using ::lround; using ::lroundf; using ::modf; using ::modff; using ::nan;
using ::nanf; using ::remquo; using ::remquof; using ::scalbn; using ::scalbnf;
}
