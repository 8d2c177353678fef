// GCC's keywords, built-ins and macros that nvcc takes in device code. No header includes this
// file: a source gets the lines that it uses.
#define register
#define __asm__ asm
#define __volatile__ volatile
#define __extension__
#define typeof(x) __std_value<decltype(x)>
#define __typeof(x) __std_value<decltype(x)>
#define __typeof__(x) __std_value<decltype(x)>
#define __builtin_popcount(x) __std_popcount<unsigned>(x)
#define __builtin_popcountl(x) __std_popcount<unsigned long>(x)
#define __builtin_popcountll(x) __std_popcount<unsigned long long>(x)
#define __builtin_parity(x) (__std_popcount<unsigned>(x) & 1)
#define __builtin_parityl(x) (__std_popcount<unsigned long>(x) & 1)
#define __builtin_parityll(x) (__std_popcount<unsigned long long>(x) & 1)
#define __builtin_clz(x) __std_clz<unsigned>(x)
#define __builtin_clzl(x) __std_clz<unsigned long>(x)
#define __builtin_clzll(x) __std_clz<unsigned long long>(x)
#define __builtin_ctz(x) (__std_ffs<unsigned>(x) - 1)
#define __builtin_ctzl(x) (__std_ffs<unsigned long>(x) - 1)
#define __builtin_ctzll(x) (__std_ffs<unsigned long long>(x) - 1)
#define __builtin_ffs(x) __std_ffs<unsigned>(x)
#define __builtin_ffsl(x) __std_ffs<unsigned long>(x)
#define __builtin_ffsll(x) __std_ffs<unsigned long long>(x)
#define __builtin_bswap16(x) __std_bswap<unsigned short>(x)
#define __builtin_bswap32(x) __std_bswap<unsigned>(x)
#define __builtin_bswap64(x) __std_bswap<unsigned long>(x)
#define __builtin_inff() __builtin_bit_cast(float, 0x7f800000)
#define __builtin_huge_valf() __builtin_bit_cast(float, 0x7f800000)
#define __builtin_nanf(x) __builtin_bit_cast(float, 0x7fc00000)
#define __builtin_inf() __builtin_bit_cast(double, 0x7ff0000000000000)
#define __builtin_huge_val() __builtin_bit_cast(double, 0x7ff0000000000000)
#define __builtin_nan(x) __builtin_bit_cast(double, 0x7ff8000000000000)
#define __builtin_offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))
#define __CHAR_BIT__ 8
#define __INT_MAX__ 2147483647
#define __LONG_MAX__ 9223372036854775807L
#define __LONG_LONG_MAX__ 9223372036854775807LL
#define __FLT_MIN__ 1.17549435e-38F
#define __FLT_MAX__ 3.40282347e+38F
#define __FLT_EPSILON__ 1.19209290e-7F
#define __DBL_MIN__ 2.2250738585072014e-308
#define __DBL_MAX__ 1.7976931348623157e+308
#define __DBL_EPSILON__ 2.2204460492503131e-16
#define __alignof(x) alignof(x)
#define __alignof__(x) alignof(x)
#define __BYTE_ORDER__ 1234
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __SIZEOF_SHORT__ 2
#define __SIZEOF_INT__ 4
#define __SIZEOF_LONG__ 8
#define __SIZEOF_LONG_LONG__ 8
#define __SIZEOF_INT128__ 16
#define __SIZEOF_POINTER__ 8
#define __SIZEOF_SIZE_T__ 8
#define __SIZE_TYPE__ unsigned long
#define __PTRDIFF_TYPE__ long
#define __INTPTR_TYPE__ long
#define __UINTPTR_TYPE__ unsigned long
#define __INT8_TYPE__ signed char
#define __INT16_TYPE__ short
#define __INT32_TYPE__ int
#define __INT64_TYPE__ long
#define __UINT8_TYPE__ unsigned char
#define __UINT16_TYPE__ unsigned short
#define __UINT32_TYPE__ unsigned int
#define __UINT64_TYPE__ unsigned long
#define __WORDSIZE 64
#define __SIZEOF_FLOAT__ 4
#define __SIZEOF_DOUBLE__ 8
#define __SIZEOF_LONG_DOUBLE__ 16
