"""Records as structs: in headers, in the bodies of `edef`s, and taken apart for C."""

import ctypes
import json
import unittest

from applications import HERE, ApplicationTest
from harness import CXX

RECORDS = HERE / "records.ks"
EXTERNALS = """
(deftype Point (Record (x : Float) (y : Float)))
(deftype Body (Record (mass : Float) (position : Vec Float)))
(deftype Unused (Record (count : Integer)))
(edef flipped Point Point)
(edef [rev flipped] Point (Tuple Point Point))
(edef heavier Body (Tuple Body (Lam Point Point)))
(edef uncalled Integer Unused)
(def f (Vec Float) (points : Vec Point) (map (lam p (* 2.0 (.x (flipped p)))) points))
(def g Body (b : Body) (heavier b (lam (p : Point) (Point (+ (.x p) (.y p)) 0.0))))
"""
POINT_BODIES = """
namespace ks::external {
KS_HOST_DEVICE inline Point flipped(Point p) { return {p.y, p.x}; }
KS_HOST_DEVICE inline Point rev_flipped(Point, Point d_result) { return flipped(d_result); }
inline std::int64_t uncalled(Unused unused) { return unused.count; }
}
"""
BODY_BODY = """
namespace ks::external {
Body heavier(const BodyView& b, const auto& f) { return {f(Point{b.mass, 1}).x, Tensor<float, 1>(b.position)}; }
}
"""
ON_A_DEVICE = """
#include <vector>
#include "records.cuh"
#include "require.h"
int main() {
  const std::vector<float> position = {1, 2};
  const records::Body body{2, ks::cuda::Tensor<float, 1>(ks::View<const float, 1>(position))};
  const records::Body slope = records::grad_energy(body);
  REQUIRE(slope.mass == 5 && slope.position.to_host()[1] == 8);
}
"""


class Records(ApplicationTest):
    def test_a_cpp_application(self):
        self.ksc("build", RECORDS, "-o", "records.h")
        self.ksc("build", RECORDS, "-o", "again.h", "--namespace", "records", "--export", "[grad term]")
        self.ksc("build", RECORDS, "-o", "elsewhere.h", "--export", "term=Term")
        self.assert_holds(self.read("records.h"), "inline Body moved(const BodyView_& b, float step);")
        self.build_and_run(*CXX, "-std=c++20", HERE / "with_records.cpp")

    def test_a_cuda_application_in_the_simulator(self):
        self.ksc("build", RECORDS, "-o", "records.cuh", "--export", "[grad energy]")
        simulator = self.ksc("--include-dir").stdout.rstrip("\n") + "/ks/cuda/sim"
        self.build_and_run(*CXX, "-std=c++20", f"-I{simulator}", f"-I{HERE}", self.write("app.cpp", ON_A_DEVICE))

    def test_c_takes_the_fields(self):
        self.ksc("build", RECORDS, "-o", "a.so", "--export", "[grad term]", "--export", "swapped")
        self.assert_holds(self.read("a_c.h"), "a_grad_term(float t_weight, int64_t t_power, float x, float* result_0_w")
        slopes = ctypes.c_float(), ctypes.c_float()
        arguments = ctypes.c_float(2), ctypes.c_int64(2), ctypes.c_float(3), *map(ctypes.byref, slopes), None
        self.assertEqual(ctypes.CDLL(self.folder / "a.so").a_grad_term(*arguments), 0)
        self.assertEqual([slope.value for slope in slopes], [9, 12])

    def call(self, *arguments):
        return json.loads(self.ksc("call", self.write("a.ks", EXTERNALS), *arguments).stdout)

    def test_external_functions(self):
        header = self.write("bodies.h", POINT_BODIES + BODY_BODY)
        self.assertEqual(self.call("g", "[2, [3]]", "--include", header), {"mass": 3, "position": [3]})
        for backend in ("cpp", "cuda-sim"):
            options = "--include", self.write("points.h", POINT_BODIES), "--backend", backend
            self.assertEqual(self.call("[rev f]", "[[1, 2]]", "[3]", *options), [{"x": 0, "y": 6}])

    def test_an_external_function_without_a_body(self):
        finished = self.ksc("call", self.write("a.ks", EXTERNALS), "f", "[[1, 2]]", status=1)
        self.assert_holds(finished.stderr, "`flipped` has no body")


if __name__ == "__main__":
    unittest.main()
