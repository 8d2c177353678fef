// Sixteen bytes of an array, which a thread moves with one instruction.
#pragma once

template <class T>
struct alignas(16) Pack {
  static constexpr int size = 16 / sizeof(T);
  T items[size];
};

__device__ inline bool is_pack_aligned(const void* address) {
  return reinterpret_cast<size_t>(address) % 16 == 0;
}

// These two stream: what they move is the first to leave the caches.
template <class T>
__device__ Pack<T> load_pack(const T* aligned) {
  return __builtin_bit_cast(Pack<T>, __ldcs(reinterpret_cast<const uint4*>(aligned)));
}

template <class T>
__device__ void store_pack(T* aligned, const Pack<T>& pack) {
  __stcs(reinterpret_cast<uint4*>(aligned), __builtin_bit_cast(uint4, pack));
}

// This takes any address, and touches only the first `count` items. The rest read as zero.
template <class T>
__device__ Pack<T> load_items(const T* from, int count) {
  Pack<T> pack;
#pragma unroll
  for (int i = 0; i < pack.size; ++i) pack.items[i] = i < count ? from[i] : T();
  return pack;
}
