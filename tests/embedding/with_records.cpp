#include <type_traits>
#include <vector>

#include "again.h"
#include "elsewhere.h"
#include "records.h"
#include "require.h"

namespace {

using namespace records;

void owns_or_borrows() {
  static_assert(std::is_aggregate_v<Body> && std::is_aggregate_v<BodyView_>);
  std::vector<float> position = {1, 2};
  Body body{2.0f, position};
  const Body slope = grad_energy(body);
  REQUIRE(slope.mass == 5 && slope.position[1] == 8);
  body = moved(body, 1);
  REQUIRE(energy(body) == 26);

  const BodyView_ view{.mass = 3, .position = position};
  position[0] = 0;
  REQUIRE(energy(view) == 12 && energy({1, position}) == 4);
  REQUIRE(grad_energy(body, ks::out(position)) == 13 && position[0] == 8);
}

void a_tensor_of_records_is_a_record_of_tensors() {
  const std::vector<float> masses = {1, 2};
  const std::vector<std::vector<float>> positions = {{1}, {1, 2}};
  const BodyVec bodies{masses, positions};
  REQUIRE(total(bodies) == 11 && total(BodyVecView{masses, positions}) == 11);
  const BodyVec slopes = grad_total(bodies);
  REQUIRE(slopes.mass[1] == 5 && slopes.position[1][1] == 8);
}

void tangents_keep_the_fields() {
  const Model model{"cubic", {0.5f, 3}, {std::vector<float>{-1}, std::vector<std::int64_t>{2}}};
  const auto [d_model, d_x] = grad_predict(model, 2);
  static_assert(std::is_same_v<decltype(d_model), const ModelTangent>);
  REQUIRE(d_model.lead.weight == 8 && d_model.rest.weight[0] == 4 && d_x == 2);
  REQUIRE(fwd_predict(model, 2, d_model, 1) == 82);
}

void names_stay_apart() {
  REQUIRE(length(Polar{3, 4}) == 3 && length(Plane{3, 4}) == 5 && length(std::tuple(3.0f, 4.0f)) == 7);
  const Result result =
      swapped(Result{.class_ = 1, .a_b_ = 2, .a_b = 3, .Result = std::vector<std::vector<float>>{{4}}});
  REQUIRE(result.class_ == 1 && result.a_b_ == 3 && result.a_b == 2 && result.Result[0][0] == 4);
  REQUIRE(std::get<0>(wrapped(6).only).first == 6);
}

void headers_share_records() {
  static_assert(std::is_same_v<elsewhere::Term_, Term>);
  REQUIRE(elsewhere::Term(Term{2, 2}, 3) == 18);
  REQUIRE(std::get<0>(grad_term({2, 2}, 3)).weight == 9);
}

}  // namespace

int main() {
  owns_or_borrows();
  a_tensor_of_records_is_a_record_of_tensors();
  tangents_keep_the_fields();
  names_stay_apart();
  headers_share_records();
}
