#include "compile/adapt/library_tables.hpp"

#include <algorithm>
#include <array>

#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

// "names" is written for each program: it has the std:: names that the program mentions.
constexpr auto header_rows = std::to_array<StandardHeader>({
    {"stdint.h cstdint", "stdint"},
    {"cuda/std/__cuda/cstdint_prelude.h", "stdint"},  // CUDA 12 has its own integers there.
    {"inttypes.h cinttypes", "stdint inttypes"},
    {"limits.h climits", "limits"},
    {"float.h cfloat", "float"},
    {"stddef.h cstddef", "stddef"},
    {"stdlib.h cstdlib malloc.h", "stdlib"},
    {"stdio.h cstdio", "stdio"},
    {"string.h cstring memory.h", "string"},
    {"time.h ctime", "time"},
    {"math.h cmath tgmath.h ctgmath", "math cmath"},
    {"sys/types.h endian.h", "types"},
    {"assert.h cassert", "assert"},
    {"stdbool.h cstdbool stdalign.h cstdalign stdarg.h cstdarg iso646.h ciso646 "
     "alloca.h new initializer_list version",
     ""},
    {"type_traits", "traits names"},
    {"limits", "numeric_limits names"},
    {"algorithm array atomic barrier bit bitset chrono compare complex complex.h ccomplex concepts "
     "expected functional iterator latch mdspan memory numbers numeric optional ranges ratio "
     "semaphore source_location span tuple utility variant",
     "names"},
    {"any charconv codecvt condition_variable deque exception execution filesystem format "
     "forward_list fstream future iomanip ios iosfwd iostream istream list locale map mutex "
     "ostream print queue random regex scoped_allocator set shared_mutex sstream stack stdexcept "
     "streambuf string string_view system_error thread typeindex typeinfo unordered_map "
     "unordered_set valarray vector",
     "names", true},
    {"bits/stdc++.h",
     "stdint inttypes limits float stddef stdlib stdio string time math cmath assert traits "
     "numeric_limits names",
     true},
    {"cctype cerrno cfenv clocale csetjmp csignal cuchar cwchar cwctype ctype.h errno.h fenv.h "
     "locale.h setjmp.h signal.h uchar.h wchar.h wctype.h dirent.h dlfcn.h err.h execinfo.h "
     "fcntl.h getopt.h libgen.h omp.h pthread.h sched.h semaphore.h strings.h unistd.h sys/file.h "
     "sys/ioctl.h sys/mman.h sys/param.h sys/resource.h sys/stat.h sys/time.h sys/timeb.h "
     "sys/times.h sys/wait.h immintrin.h xmmintrin.h emmintrin.h x86intrin.h cpuid.h arm_neon.h",
     "", true},
    // The toolkit's own, which NVRTC cannot read.
    {"cublas.h cublas_v2.h cublas_api.h cublasLt.h cublasXt.h cusolverDn.h cusolverSp.h",
     "cuComplex.h cuda_fp16.h cuda_bf16.h library_types.h stdint handles", true},
    {"cusparse.h cusparse_v2.h", "cuComplex.h cuda_fp16.h library_types.h stdint handles", true},
    {"channel_descriptor.h driver_functions.h cuda_profiler_api.h cuda_occupancy.h "
     "cuda_gl_interop.h nvrtc.h nvml.h nvToolsExt.h nvtx3/nvToolsExt.h nvtx3/nvtx3.hpp "
     "curand_mtgp32_host.h thrust/device_vector.h thrust/host_vector.h thrust/universal_vector.h "
     "cuda_egl_interop.h cudaGL.h cudaEGL.h cudaProfiler.h cufile.h nvjpeg.h nvJitLink.h nccl.h "
     "mpi.h Python.h jni.h mex.h netdb.h poll.h pwd.h syslog.h termios.h utime.h glob.h regex.h "
     "iconv.h sysexits.h byteswap.h pmmintrin.h smmintrin.h tmmintrin.h nmmintrin.h cblas.h "
     "cxxabi.h",
     "", true},
    {"sys/* net/* netinet/* arpa/* linux/* X11/* GL/* GLFW/* EGL/* GLES* vulkan/* openssl/* curl/* "
     "torch/* ATen/* c10/* pybind11/* opencv2/* gtest/* boost/algorithm* boost/asio* "
     "boost/date_time* boost/filesystem* boost/format* boost/functional/* boost/unordered* "
     "boost/lexical_cast* boost/program_options* boost/sort/* boost/test/* boost/thread* "
     "boost/timer* nvtx3/* "
     "cudnn* npp*",
     "", true},
});

/// Both lists hold beginnings of names.
struct HostMacros {
  std::string_view headers;
  std::string_view macros;
};

constexpr auto macro_rows = std::to_array<HostMacros>({
    {"cublas", "CUBLAS"},
    {"cusparse", "CUSPARSE"},
    {"cusolver", "CUSOLVER"},
    {"cudnn", "CUDNN_"},
    {"npp", "NPP_ NV_NPP"},
    {"nccl", "NCCL_"},
    {"nvml", "NVML_"},
    {"nvjpeg", "NVJPEG_"},
    {"nvToolsExt nvtx3/", "NVTX"},
    {"mpi.h", "MPI_ OMPI_ OPEN_MPI MPICH MPIX_ MVAPICH I_MPI_"},
    {"Python.h pybind11/ torch/", "PY_ Py_ PYBIND11_"},
    {"torch/ ATen/ c10/", "TORCH_ AT_ C10_"},
    {"opencv2/", "CV_ OPENCV_"},
    {"GL EGL/ cudaGL cudaEGL cuda_gl cuda_egl", "GL_ GLEW_ GLFW_ GLUT_ GLX_ FREEGLUT EGL_"},
    {"vulkan/", "VK_"},
    {"openssl/", "OPENSSL_"},
    {"curl/", "CURL LIBCURL_"},
    {"gtest/", "GTEST_"},
    {"boost/", "BOOST_"},
    {"jni.h", "JNI_"},
    {"mex.h", "MX_"},
    {"unistd.h pthread.h sched.h dirent.h fcntl.h sys/ linux/",
     "_POSIX_ _XOPEN_ _SC_ _PC_ PATH_MAX NAME_MAX MAXPATHLEN O_DIRECT O_CLOEXEC MAP_ANON "
     "MAP_HUGE MADV_ PTHREAD_ CLOCK_MONOTONIC CLOCK_REALTIME CPU_SETSIZE RLIMIT_ LINUX_VERSION"},
    {"errno.h cerrno", "EDOM ERANGE EILSEQ EINVAL ENOMEM EAGAIN ENOTSUP EOVERFLOW"},
    {"fenv.h cfenv", "FE_"},
    {"signal.h csignal", "SIG_ SIGABRT SIGBUS SIGFPE SIGINT SIGSEGV SIGTERM SIGTRAP"},
});

bool begins_as_any(std::string_view name, std::string_view beginnings) {
  while (!beginnings.empty()) {
    const auto size = std::min(beginnings.find(' '), beginnings.size());
    if (name.starts_with(beginnings.substr(0, size))) return true;
    beginnings.remove_prefix(std::min(size + 1, beginnings.size()));
  }
  return false;
}

struct Forwarded {
  std::string_view header;
  std::string_view names;
};

// tuple_size and tuple_element need no forwarding: libcu++ declares them in std itself.
constexpr auto forwarded_rows = std::to_array<Forwarded>({
    {"array", "array to_array"},
    {"tuple",
     "tuple make_tuple tie forward_as_tuple tuple_cat apply make_from_tuple ignore get "
     "tuple_size tuple_element"},
    {"utility",
     "pair make_pair piecewise_construct exchange as_const to_underlying in_place in_place_type "
     "in_place_index "
     "move_if_noexcept cmp_equal cmp_not_equal cmp_less cmp_less_equal cmp_greater "
     "cmp_greater_equal in_range unreachable"},
    {"cstddef", "byte to_integer"},
    {"cstdlib", "div ldiv lldiv div_t ldiv_t lldiv_t"},
    {"cmath", "lerp"},
    {"type_traits",
     "aligned_union common_reference extent rank remove_all_extents invoke_result "
     "result_of has_unique_object_representations has_virtual_destructor is_aggregate "
     "is_assignable is_bounded_array is_unbounded_array is_constant_evaluated "
     "is_constructible is_copy_assignable is_copy_constructible is_default_constructible "
     "is_destructible is_invocable is_invocable_r is_literal_type is_member_pointer "
     "is_member_function_pointer is_member_object_pointer is_move_assignable is_move_constructible "
     "is_nothrow_assignable is_nothrow_constructible is_nothrow_copy_assignable "
     "is_nothrow_copy_constructible is_nothrow_default_constructible is_nothrow_destructible "
     "is_nothrow_invocable is_nothrow_move_assignable is_nothrow_move_constructible "
     "is_nothrow_swappable is_scoped_enum is_swappable is_trivially_assignable "
     "is_trivially_constructible is_trivially_copy_assignable is_trivially_copy_constructible "
     "is_trivially_default_constructible is_trivially_move_assignable "
     "is_trivially_move_constructible is_nothrow_convertible is_nothrow_invocable_r "
     "is_swappable_with is_nothrow_swappable_with"},
    {"concepts",
     "same_as derived_from convertible_to integral signed_integral unsigned_integral "
     "floating_point invocable predicate regular semiregular copyable movable "
     "equality_comparable totally_ordered default_initializable constructible_from"},
    {"functional",
     "plus minus multiplies divides modulus negate equal_to not_equal_to less "
     "less_equal greater greater_equal logical_and logical_or logical_not bit_and "
     "bit_or bit_xor bit_not identity invoke not_fn mem_fn ref cref reference_wrapper"},
    {"iterator",
     "begin end cbegin cend rbegin rend crbegin crend size ssize data empty advance distance next "
     "prev iterator_traits input_iterator_tag output_iterator_tag "
     "forward_iterator_tag bidirectional_iterator_tag random_access_iterator_tag"},
    {"algorithm",
     "all_of any_of none_of for_each find find_if find_if_not count count_if equal mismatch copy "
     "copy_n copy_if copy_backward fill fill_n transform generate replace remove remove_if reverse "
     "rotate unique lower_bound upper_bound binary_search equal_range merge min_element "
     "max_element minmax minmax_element is_sorted partition make_heap push_heap pop_heap sort_heap "
     "partial_sort lexicographical_compare iter_swap swap_ranges"},
    {"numeric",
     "accumulate reduce transform_reduce inner_product partial_sum inclusive_scan "
     "exclusive_scan adjacent_difference iota gcd lcm midpoint"},
    {"bit",
     "bit_cast bit_ceil bit_floor bit_width byteswap has_single_bit popcount countl_zero "
     "countl_one countr_zero countr_one rotl rotr endian"},
    {"memory", "addressof align assume_aligned construct_at destroy_at pointer_traits"},
    {"optional", "optional nullopt nullopt_t make_optional"},
    {"variant",
     "variant monostate visit holds_alternative get_if variant_size variant_alternative"},
    {"span", "span dynamic_extent"},
    {"mdspan", "mdspan extents dextents layout_left layout_right layout_stride"},
    {"numbers", "numbers"},
    {"ratio",
     "ratio ratio_add ratio_subtract ratio_multiply ratio_divide ratio_equal ratio_not_equal "
     "ratio_less ratio_less_equal ratio_greater ratio_greater_equal atto femto pico nano micro "
     "milli centi deci deca hecto kilo mega giga tera peta exa"},
    {"atomic",
     "atomic_ref atomic_thread_fence memory_order memory_order_relaxed "
     "memory_order_acquire memory_order_release memory_order_acq_rel memory_order_seq_cst"},
});

struct HostNames {
  std::string_view names;
  const char* alternative;
};

constexpr auto host_rows = std::to_array<HostNames>({
    {"vector deque list map set multimap multiset weak_ptr unordered_map unordered_set queue stack "
     "priority_queue valarray "
     "string string_view unique_ptr shared_ptr make_unique make_shared device_vector host_vector",
     "a buffer and its size, or std::array"},
    {"cout cerr clog endl ostream istream basic_ostream basic_istream fprintf puts putchar sprintf "
     "snprintf fflush stdout stderr "
     "perror",
     "printf"},
    {"rand srand random drand48 rand_r mt19937 mt19937_64 random_device default_random_engine "
     "uniform_real_distribution uniform_int_distribution normal_distribution",
     "cuRAND: curand_init and curand_uniform, from <curand_kernel.h>"},
    {"exit abort terminate", "assert or __trap()"},
    {"runtime_error logic_error invalid_argument out_of_range exception",
     "assert or __trap() in place of an exception"},
    {"time gettimeofday clock_gettime chrono", "clock64()"},
    {"sleep usleep nanosleep", "__nanosleep"},
    {"sort stable_sort qsort", "cub::BlockRadixSort or cub::BlockMergeSort"},
    {"function", "a template parameter or a function pointer"},
    {"atomic_flag reverse_iterator", "libcu++'s class in cuda::std, which has another size"},
    {"calloc realloc", "malloc and memset"},
    {"cudaMemcpy memmove", "memcpy"},
    {"cudaMemset bzero", "memset"},
    {"cudaDeviceSynchronize cudaThreadSynchronize cudaStreamSynchronize",
     "__syncthreads() in a block, or a launch into cudaStreamTailLaunch after a child grid"},
    {"FILE fopen fclose fread fwrite fgets fscanf scanf sscanf getenv atoi atof strtol strtod "
     "strlen strcmp strncmp strcpy strncpy strcat strchr strstr memcmp isdigit isalpha isspace "
     "tolower "
     "toupper errno cin ifstream ofstream stringstream ostringstream to_string thread mutex "
     "cudaMallocManaged cudaMallocHost cudaMemcpyToSymbol cudaMemcpyFromSymbol cudaSetDevice "
     "cudaEventCreate cudaEventSynchronize cudaStreamCreate cudaGetDeviceProperties "
     "cudaDeviceReset",
     ""},
});

}  // namespace

std::span<const StandardHeader> standard_headers() {
  return header_rows;
}

const StandardHeader* find_standard_header(std::string_view name) {
  for (const auto& row : header_rows) {
    if (is_listed(name, row.names)) return &row;
  }
  for (const auto pattern : set_of(header_rows.back().names)) {
    if (name.starts_with(pattern.substr(0, pattern.size() - 1))) return &header_rows.back();
  }
  return nullptr;
}

bool has_unknown_macros(std::string_view header) {
  const auto* standard = find_standard_header(header);
  return standard != nullptr && standard->host_only &&
         std::any_of(macro_rows.begin(), macro_rows.end(),
                     [header](const auto& row) { return begins_as_any(header, row.headers); });
}

bool may_define_macro(std::string_view header, std::string_view macro) {
  return std::any_of(macro_rows.begin(), macro_rows.end(), [&](const auto& row) {
    return begins_as_any(header, row.headers) && begins_as_any(macro, row.macros);
  });
}

bool is_host_algorithms_header(std::string_view name) {
  return name.starts_with("cub/device/") ||
         (name.starts_with("thrust/") && !name.starts_with("thrust/random/") &&
          !is_listed(name.substr(7), "complex.h pair.h random.h swap.h tuple.h version.h"));
}

bool is_thrust_name_for_devices(std::string_view name) {
  return name.empty() || !is_word_character(name[0]) || name.ends_with("_distribution") ||
         name.ends_with("_engine") || name.starts_with("minstd_") || name.starts_with("ranlux") ||
         is_listed(name,
                   "pair make_pair tuple make_tuple tie get tuple_size tuple_element swap random "
                   "taus88 complex abs arg norm conj polar proj exp log log10 pow sqrt sin cos tan "
                   "sinh cosh tanh asin acos atan asinh acosh atanh");
}

std::string_view without_trait_suffix(std::string_view name) {
  return name.ends_with("_v") || name.ends_with("_t") ? name.substr(0, name.size() - 2) : name;
}

std::string_view libcudacxx_header_of(std::string_view name) {
  for (const auto& row : forwarded_rows) {
    if (is_listed(name, row.names) || is_listed(without_trait_suffix(name), row.names))
      return row.header;
  }
  return {};
}

const char* device_alternative(std::string_view name) {
  for (const auto& row : host_rows) {
    if (is_listed(name, row.names)) return row.alternative;
  }
  return nullptr;
}

}  // namespace cukiln::detail
