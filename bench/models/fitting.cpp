// The MLP or a KAN, as the build chooses by MODEL_HEADER and MAKE_MODEL. Arguments: forward|gradient SAMPLES
#include MODEL_HEADER
#include "ks/detail/timing.h"
#include "networks.h"
#include "worker.h"

namespace {

class Fitting : public Workload {
 public:
  explicit Fitting(const Arguments& arguments)
      : is_forward_(arguments.at(0) == "forward"), task_(std::stoll(arguments.at(1))) {}

  void write_inputs(ArrayFile& file) override {
    file.write(net_.slots, argument_);
    file.write(task_.xs.view());
    file.write(task_.ys.view());
  }

  void write_results(ArrayFile& file) override {
    if (is_forward_) {
      file.write(model::predict(argument_, task_.xs).view());
    } else {
      file.write(net_.slots, model::gradient(argument_, task_.xs, task_.ys));
    }
  }

  void call() override {
    if (is_forward_) {
      ks::detail::keep(model::predict(argument_, task_.xs));
    } else {
      ks::detail::keep(model::gradient(argument_, task_.xs, task_.ys));
    }
  }

 private:
  bool is_forward_;
  models::Parabola task_;
  std::mt19937 random_;
  decltype(models::MAKE_MODEL(random_)) net_ = models::MAKE_MODEL(random_);
  decltype(models::argument(net_.slots, net_.weights)) argument_ = models::argument(net_.slots, net_.weights);
};

}  // namespace

std::unique_ptr<Workload> make_workload(const Arguments& arguments) { return std::make_unique<Fitting>(arguments); }
