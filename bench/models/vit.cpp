// The forward pass of a ViT. Arguments: tiny|small|base BATCH
#include "vit.h"

#include "networks.h"
#include "worker.h"

namespace {

class Classifying : public Workload {
 public:
  Classifying(const models::VitSize& size, models::Int batch)
      : size_(size), images_(models::random_images(size, batch, random_)), logits_({batch, size.classes}) {}

  void write_inputs(ArrayFile& file) override {
    file.write(net_.slots, models::argument(net_.slots, net_.weights));
    file.write(size_.heads);
    file.write(images_.view());
  }

  void write_results(ArrayFile& file) override {
    call();
    file.write(logits_.view());
  }

  void call() override {
    vit::classify(models::argument(net_.slots, net_.weights), size_.heads, images_, ks::out(logits_));
  }

 private:
  models::VitSize size_;
  std::mt19937 random_;
  decltype(models::make_vit(size_, random_)) net_ = models::make_vit(size_, random_);
  ks::Tensor<float, 4> images_;
  ks::Tensor<float, 2> logits_;
};

}  // namespace

std::unique_ptr<Workload> make_workload(const Arguments& arguments) {
  return std::make_unique<Classifying>(models::vit_size(arguments.at(0)).value(), std::stoll(arguments.at(1)));
}
