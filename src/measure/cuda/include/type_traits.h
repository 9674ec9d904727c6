// Imports names one by one: importing all of `cuda::std` would make `sqrt` ambiguous under `using namespace std`.
#pragma once
#include <cuda/std/type_traits>

#if __cplusplus >= 201402L
#define GG_V(name) using ::cuda::std::name; using ::cuda::std::name##_v;
#define GG_T(name) using ::cuda::std::name; using ::cuda::std::name##_t;
#else
#define GG_V(name) using ::cuda::std::name;
#define GG_T(name) using ::cuda::std::name;
#endif

namespace std {
using ::cuda::std::declval; using ::cuda::std::integral_constant;
using ::cuda::std::false_type; using ::cuda::std::true_type;
GG_V(alignment_of) GG_V(extent) GG_V(is_abstract) GG_V(is_arithmetic) GG_V(is_array)
GG_V(is_assignable) GG_V(is_base_of) GG_V(is_class) GG_V(is_compound) GG_V(is_const)
GG_V(is_constructible) GG_V(is_convertible) GG_V(is_copy_assignable) GG_V(is_copy_constructible)
GG_V(is_default_constructible) GG_V(is_destructible) GG_V(is_empty) GG_V(is_enum)
GG_V(is_floating_point) GG_V(is_function) GG_V(is_fundamental) GG_V(is_integral)
GG_V(is_lvalue_reference) GG_V(is_member_pointer) GG_V(is_move_assignable)
GG_V(is_move_constructible) GG_V(is_null_pointer) GG_V(is_object) GG_V(is_pointer)
GG_V(is_polymorphic) GG_V(is_reference) GG_V(is_rvalue_reference) GG_V(is_same) GG_V(is_scalar)
GG_V(is_signed) GG_V(is_standard_layout) GG_V(is_trivial) GG_V(is_trivially_constructible)
GG_V(is_trivially_copyable) GG_V(is_trivially_destructible) GG_V(is_union) GG_V(is_unsigned)
GG_V(is_void) GG_V(is_volatile) GG_V(rank)
GG_T(add_const) GG_T(add_cv) GG_T(add_lvalue_reference) GG_T(add_pointer) GG_T(add_rvalue_reference)
GG_T(add_volatile) GG_T(common_type) GG_T(conditional) GG_T(decay) GG_T(enable_if) GG_T(make_signed)
GG_T(make_unsigned) GG_T(remove_all_extents) GG_T(remove_const) GG_T(remove_cv) GG_T(remove_extent)
GG_T(remove_pointer) GG_T(remove_reference) GG_T(remove_volatile) GG_T(underlying_type)
#if __cplusplus >= 201703L
using ::cuda::std::bool_constant; using ::cuda::std::void_t;
GG_V(conjunction) GG_V(disjunction) GG_V(negation) GG_V(is_final) GG_V(is_aggregate)
GG_V(is_invocable) GG_T(invoke_result)
#endif
#if __cplusplus >= 202002L
GG_T(remove_cvref) GG_T(type_identity)
#endif
}
#undef GG_V
#undef GG_T
