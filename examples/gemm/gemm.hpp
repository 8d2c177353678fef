#pragma once

#include <cuda_bf16.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cukiln/cukiln.hpp>
#include <string>
#include <vector>

#include "kernels.hpp"

/// C = A * transpose(B) for one shape, with the tiles that are fastest for it on this GPU.
class Gemm {
 public:
  using Number = __nv_bfloat16;
  struct Shape {
    std::int64_t m, n, k;  ///< n and k are multiples of 8.
  };
  struct Matrices {
    cukiln::View<const Number> a, b;
    cukiln::View<Number> c;
  };

  /// Tunes on these matrices, unless the tuning file knows the shape.
  Gemm(const cukiln::Engine& engine, Shape shape, const Matrices& sample)
      : engine_(engine), shape_(shape) {
    tuning_ = cukiln::tune(
        engine, kernels::gemm_cu(), "gemm",
        {.candidates = candidates(),
         .launch = [this](const cukiln::Candidate& tiles) { return launch_for(tiles); },
         .compile = {.defines = {{"SIZE_M", shape.m}, {"SIZE_N", shape.n}, {"SIZE_K", shape.k}},
                     .headers = {{"wgmma.cuh", wgmma_header()}}},
         .arguments_for = [&](const cukiln::Candidate& tiles) { return maps_for(tiles, sample); }});
  }

  const cukiln::Tuning& tuning() const { return tuning_; }
  /// The arguments of the kernel, which serve for any number of launches.
  std::vector<cukiln::Argument> bind(const Matrices& matrices) const {
    return maps_for(tuning_.best, matrices);
  }

 private:
  static constexpr std::array tile_widths{56, 64, 112, 128, 192, 256};

  /// PTX names each register of the sums, so each width has a function of its own.
  static std::string wgmma_header() {
    std::string text;
    for (const int width : tile_widths) {
      const auto operand = [](int number) { return "%" + std::to_string(number); };
      const int count = width / 2;
      std::string sums = operand(0);
      std::string outputs = "\"+f\"(sums[0])";
      for (int i = 1; i < count; ++i) {
        sums += ", " + operand(i);
        outputs += ", \"+f\"(sums[" + std::to_string(i) + "])";
      }
      text += "__device__ inline void wgmma(float (&sums)[" + std::to_string(count);
      text += "], Word a, Word b, int adds) {\n  asm volatile(\"{ .reg .pred p; setp.ne.b32 p, " +
              operand(count + 2);
      text +=
          ", 0; wgmma.mma_async.sync.aligned.m64n" + std::to_string(width) + "k16.f32.bf16.bf16 {";
      text += sums + "}, " + operand(count) + ", " + operand(count + 1) + ", p, 1, 1, 0, 0; }\" : ";
      text += outputs + " : \"l\"(a), \"l\"(b), \"r\"(adds));\n}\n";
    }
    return text;
  }

  static std::int64_t parts_of(std::int64_t size, std::int64_t part) {
    return (size + part - 1) / part;
  }
  static std::int64_t cluster_of(const cukiln::Candidate& tiles) {
    return tiles["CLUSTER_M"] * tiles["CLUSTER_N"];
  }
  std::int64_t clusters_of(const cukiln::Candidate& tiles) const {
    return parts_of(shape_.m, tiles["TILE_M"] * tiles["CLUSTER_M"]) *
           parts_of(shape_.n, tiles["TILE_N"] * tiles["CLUSTER_N"]);
  }
  /// The stages, the warps' results, the barriers, and room to align it.
  static std::int64_t shared_bytes(const cukiln::Candidate& tiles, std::int64_t stages) {
    return stages * (tiles["TILE_M"] + tiles["TILE_N"]) * 128 +
           tiles["TILE_M"] * 4 * tiles["STORE_N"] + 2048;
  }

  /// A large product wants large tiles. A small one wants about one for each multiprocessor.
  std::vector<cukiln::Candidate> candidates() const {
    const auto& device = engine_.device();
    const std::int64_t share =
        std::clamp<std::int64_t>(shape_.m * shape_.n / device.multiprocessors,
                                 std::int64_t{64} * 56, std::int64_t{128} * 192);
    auto all = cukiln::combinations(
        {{"TILE_M", {128, 64}},
         {"TILE_N", {tile_widths.begin(), tile_widths.end()}},
         {"CLUSTER_M", {1, 2}},
         {"CLUSTER_N", {1, 2, 4}}},
        [&](const cukiln::Candidate& tiles) {
          const auto area = tiles["TILE_M"] * tiles["TILE_N"];
          return area >= share && area < share * 3 / 2 && cluster_of(tiles) <= 4 &&
                 tiles["TILE_N"] / tiles["CLUSTER_M"] % 8 == 0 &&
                 (tiles["CLUSTER_M"] == 1 || shape_.m > tiles["TILE_M"]) &&
                 (tiles["TILE_M"] == 128 || tiles["TILE_N"] <= 192);
        });
    for (auto& tiles : all) {
      const auto width = static_cast<int>(tiles["TILE_N"]);
      tiles.defines.push_back({"STORE_N", width % 64 == 0 ? 64 : width});
      int stages = 8;
      while (shared_bytes(tiles, stages) >
             static_cast<std::int64_t>(device.max_shared_bytes_per_block))
        --stages;
      tiles.defines.push_back({"STAGES", stages});
    }
    return all;
  }

  /// Each cluster gets as many tiles as the others.
  cukiln::Launch launch_for(const cukiln::Candidate& tiles) const {
    const auto waves =
        parts_of(clusters_of(tiles), engine_.device().multiprocessors / cluster_of(tiles));
    return {.grid = parts_of(clusters_of(tiles), waves) * cluster_of(tiles),
            .block = 128 + 2 * tiles["TILE_M"],
            .shared_bytes = static_cast<std::size_t>(shared_bytes(tiles, tiles["STAGES"])),
            .cluster = cluster_of(tiles)};
  }

  std::vector<cukiln::Argument> maps_for(const cukiln::Candidate& tiles,
                                         const Matrices& matrices) const {
    using cukiln::Swizzle;
    const auto [m, n, k] = shape_;
    const auto slices_of = [&, k = k](const auto& matrix, std::int64_t rows,
                                      std::int64_t box_rows) {
      return engine_.tensor_map(matrix, {.sizes = {k, rows},
                                         .box = {64, box_rows},
                                         .swizzle = Swizzle::bytes_128,
                                         .l2_promotion_bytes = 256});
    };
    return {slices_of(matrices.a, m, tiles["TILE_M"] / tiles["CLUSTER_N"]),
            slices_of(matrices.b, n, tiles["TILE_N"] / tiles["CLUSTER_M"]),
            engine_.tensor_map(matrices.c, {.sizes = {n, m},
                                            .box = {tiles["STORE_N"], 16},
                                            .swizzle = tiles["STORE_N"] == 64 ? Swizzle::bytes_128
                                                                              : Swizzle::none})};
  }

  cukiln::Engine engine_;
  Shape shape_;
  cukiln::Tuning tuning_;
};
