// Templates for the type checks that arguments.rs generates. This file is C++11, so that it
// compiles under any `-std` flag.

// Keep a macro in the experiment's code from replacing the member that `gg_lane` reads.
#undef x

struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;

template <int gg_N> struct gg_int { static const int gg_value = gg_N; };
template <class... gg_P> struct gg_list {};
template <class... gg_P> __device__ gg_list<gg_P...> gg_parameters(void (*)(gg_P...));

// The type of the Nth parameter. Past the last parameter the type is `void`, which accepts
// anything, because the launch checks the argument count.
template <int gg_N, class gg_L> struct gg_nth { typedef void gg_type; };
template <class gg_T, class... gg_P> struct gg_nth<0, gg_list<gg_T, gg_P...>> { typedef gg_T gg_type; };
template <int gg_N, class gg_T, class... gg_P>
struct gg_nth<gg_N, gg_list<gg_T, gg_P...>> : gg_nth<gg_N - 1, gg_list<gg_P...>> {};

// A type's code: the size of an integer type, the negated size of a floating-point type, and 0 for
// all other types.
template <class gg_T, bool = __is_class(gg_T) || __is_union(gg_T)> struct gg_number : gg_int<sizeof(gg_T)> {};
template <class gg_T> struct gg_number<gg_T, true> : gg_int<0> {};
template <class gg_T> struct gg_number<gg_T *, false> : gg_int<0> {};
template <class gg_T> struct gg_number<gg_T &, false> : gg_int<0> {};
template <> struct gg_number<void> : gg_int<0> {};
template <> struct gg_number<float> : gg_int<-4> {};
template <> struct gg_number<double> : gg_int<-8> {};
template <> struct gg_number<__half> : gg_int<-2> {};
// These types have special codes, which `type_number` in arguments.rs repeats.
template <> struct gg_number<__nv_bfloat16> : gg_int<102> {};
template <> struct gg_number<__nv_fp8_e4m3> : gg_int<103> {};
template <> struct gg_number<__nv_fp8_e5m2> : gg_int<104> {};

// `args` may also give the bits of a bf16 as a 16-bit integer, and the bits of fp8 values in any
// plain type.
template <int gg_P, int gg_N>
struct gg_fits : gg_int<gg_P == gg_N || (gg_P == 102 && gg_N == 2) || (gg_P > 102 && gg_N < 100)> {};

// The code of a pointee type. A vector type such as `float4` has the code of its member `x`.
template <class gg_T, class = void> struct gg_lane : gg_number<gg_T> {};
template <class gg_T> struct gg_element : gg_lane<gg_T> {};
template <class gg_T> struct gg_element<const gg_T> : gg_element<gg_T> {};
template <class gg_T> struct gg_element<volatile gg_T> : gg_element<gg_T> {};
template <class gg_T> struct gg_element<const volatile gg_T> : gg_element<gg_T> {};
template <class gg_T, decltype(sizeof 0) gg_N> struct gg_lane<gg_T[gg_N], void> : gg_element<gg_T> {};
template <class gg_T> struct gg_lane<gg_T, decltype(void(sizeof(gg_T::x)))> : gg_element<decltype(gg_T::x)> {};

template <class gg_T, int gg_N> struct gg_takes_scalar : gg_fits<gg_number<gg_T>::gg_value, gg_N> {};
template <int gg_N> struct gg_takes_scalar<void, gg_N> : gg_int<1> {};

// A pointer to bytes or to a struct accepts any buffer.
template <class gg_T, int gg_N> struct gg_takes_buffer : gg_int<0> {};
template <int gg_N> struct gg_takes_buffer<void, gg_N> : gg_int<1> {};
template <class gg_T, int gg_N>
struct gg_takes_buffer<gg_T *, gg_N>
    : gg_int<gg_fits<gg_element<gg_T>::gg_value, gg_N>::gg_value || gg_element<gg_T>::gg_value == 0 ||
             gg_element<gg_T>::gg_value == 1> {};
template <class gg_T, int gg_N> struct gg_takes_buffer<gg_T *__restrict__, gg_N> : gg_takes_buffer<gg_T *, gg_N> {};

template <class gg_T, class gg_S> struct gg_takes_struct : gg_int<0> {};
template <class gg_S> struct gg_takes_struct<gg_S, gg_S> : gg_int<1> {};
template <class gg_S> struct gg_takes_struct<const gg_S, gg_S> : gg_int<1> {};
template <class gg_S> struct gg_takes_struct<void, gg_S> : gg_int<1> {};
template <class gg_T> struct gg_pointee;
template <class gg_T> struct gg_pointee<gg_T *> { typedef gg_T gg_type; };
