// A training step of the GPT.
#include "gpt_trainer.h"
#include "worker.h"

namespace {

using models::Int;

constexpr models::GptSize kSize{.vocabulary = 65};
constexpr Int kBatches = 256;  // Too many to learn by heart, which would make the gradients subnormal.
constexpr Int kCheckedSteps = 3;

class Training : public Workload {
 public:
  Training() {
    for (Int& token : batches_) token = static_cast<Int>(random_() % kSize.vocabulary);
  }

  void write_inputs(ArrayFile& file) override {
    write_as_weights(file, trainer_.net.weights);
    file.write(kSize.heads);
    file.write(batches_.view());
  }

  // Adam's mean after one step is a tenth of the gradient, and the later losses show that its updates are right.
  void write_results(ArrayFile& file) override {
    models::Vector losses({kCheckedSteps});
    losses(0) = step();
    write_as_weights(file, trainer_.adam.mean_gradient());
    for (Int k = 1; k < kCheckedSteps; ++k) losses(k) = step();
    file.write(losses.view());
  }

  void call() override { step(); }

 private:
  float step() { return trainer_.step({&batches_(steps_++ % kBatches, 0, 0), {kSize.batch, kSize.context + 1}}); }

  void write_as_weights(ArrayFile& file, const models::Vector& values) const {
    file.write(trainer_.net.slots, models::argument(trainer_.net.slots, values));
  }

  std::mt19937 random_;
  models::GptTrainer trainer_{kSize, random_};
  ks::Tensor<Int, 3> batches_{{kBatches, kSize.batch, kSize.context + 1}};
  Int steps_ = 0;
};

}  // namespace

std::unique_ptr<Workload> make_workload(const Arguments&) { return std::make_unique<Training>(); }
