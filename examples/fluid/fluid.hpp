#pragma once

#include <cmath>
#include <cukiln/cukiln.hpp>
#include <vector>

/// A simulation whose step is 30 launches and 2 copies. It runs them one by one, or as a graph.
class Fluid {
 public:
  static constexpr int width = 78;
  static constexpr int height = 36;

  Fluid(const cukiln::Engine& engine, const cukiln::Source& source)
      : module_(engine.module(source, {.defines = {{"WIDTH", width}, {"HEIGHT", height}}})),
        stream_(engine.stream()),
        graph_(engine.graph()) {
    for (auto* field : {&u_, &v_, &smoke_, &moved_u_, &moved_v_, &moved_smoke_, &divergence_,
                        &pressure_, &next_pressure_})
      *field = engine.zeros<float>(std::size_t{width} * height);
    stir_node_ = graph_.add(stir_, cells, u_, v_, smoke_, 0);
    after_stirring([this](const auto& kernel,
                          const auto&... arguments) { graph_.add(kernel, cells, arguments...); },
                   [this](const auto& field) { graph_.zero(field); },
                   [this](const auto& to, const auto& from) { graph_.copy(to, from); });
  }

  void step_as_graph() {
    graph_.set_argument(stir_node_, 3, next_angle());
    graph_.launch(stream_);
  }

  void step_by_launches() {
    auto launch = cells;
    launch.stream = stream_;
    stir_(launch, u_, v_, smoke_, next_angle());
    after_stirring(
        [&](const auto& kernel, const auto&... arguments) { kernel(launch, arguments...); },
        [this](const auto& field) { field.zero_async(stream_); },
        [this](const auto& to, const auto& from) { to.copy_from_async(from, stream_); });
  }

  const cukiln::Module& module() const { return module_; }
  unsigned steps_taken() const { return module_.variable<unsigned>("steps_taken").get(); }
  std::vector<float> smoke() const { return smoke_.download(); }

 private:
  static constexpr cukiln::Launch cells{.threads = {width, height}, .block = {32, 4}};

  float next_angle() { return 0.7F * std::sin(0.04F * static_cast<float>(steps_++)); }

  template <class Run, class Zero, class Copy>
  void after_stirring(const Run& run, const Zero& zero, const Copy& copy) const {
    run(advect_, moved_u_, u_, u_, v_);
    run(advect_, moved_v_, v_, u_, v_);
    run(diverge_, divergence_, moved_u_, moved_v_);
    zero(pressure_);
    for (int round = 0; round < 12; ++round) {
      run(relax_, next_pressure_, pressure_, divergence_);
      run(relax_, pressure_, next_pressure_, divergence_);
    }
    run(project_, u_, v_, moved_u_, moved_v_, pressure_);
    run(advect_, moved_smoke_, smoke_, u_, v_);
    copy(smoke_, moved_smoke_);
  }

  cukiln::Module module_;
  cukiln::Kernel stir_ = module_.kernel("stir");
  cukiln::Kernel advect_ = module_.kernel("advect");
  cukiln::Kernel diverge_ = module_.kernel("diverge");
  cukiln::Kernel relax_ = module_.kernel("relax");
  cukiln::Kernel project_ = module_.kernel("project");
  cukiln::Stream stream_;
  cukiln::Graph graph_;
  cukiln::Graph::Node stir_node_;
  cukiln::Buffer<float> u_, v_, smoke_, moved_u_, moved_v_, moved_smoke_;
  cukiln::Buffer<float> divergence_, pressure_, next_pressure_;
  int steps_ = 0;
};
