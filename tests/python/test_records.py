"""Records, generic functions and functions of functions, from Python."""

import collections
import copy
import dataclasses
import pickle
import pickletools
import types

import numpy as np
import torch
from shared import PackageTest

import ksc

m = ksc.compile("""
  (deftype Body (Record (mass : Float) (position : Vec Float)))
  (deftype Term (Record (weight : Float) (power : Integer)))
  (deftype Model (Record (lead : Term) (rest : Vec Term)))
  (deftype Odd (Record (lambda : Float) (a-b : Float) (a_b : Float) (_c : Float) (count : Float)))
  (def moved Body ((b : Body) (step : Float)) (Body (* step (.mass b)) (* (.mass b) (.position b))))
  (def term Float ((t : Term) (x : Float)) (* (.weight t) (pow x (.power t))))
  (def predict Float ((m : Model) (x : Float)) (+ (term (.lead m) x) (sum (map (lam t (term t x)) (.rest m)))))
  (def same Odd (odd : Odd) odd)
  (def square 'a (x : 'a) (* x x))
  (def twice Float ((f : Lam Float Float) (x : Float)) (call f (call f x)))
  (def fourth Float (x : Float) (twice (lam y (square y)) x))""")

Backwards = collections.namedtuple("Backwards", ["position", "mass"])


@dataclasses.dataclass
class Body:
    mass: object
    position: object


def bodies(mass, position):
    fields = {"position": position, "mass": mass}
    return [fields, Body(**fields), Backwards(**fields), types.SimpleNamespace(**fields), (mass, position)]


class Records(PackageTest):
    def test_anything_with_the_fields_serves(self):
        for body in [*bodies(2.0, np.array([1.0, 3.0])), [2, [1, 3]], {"mass": 2, "position": (1, 3), "more": None}]:
            result = m.moved(body, 4)
            self.assertEqual((type(result).__name__, result._fields), ("Body", ("mass", "position")))
            self.assertEqual((result.mass, result.position.tolist()), (8, [2, 6]))
        self.assertEqual(m.moved(result, 1).position.tolist(), [16, 48])

    def test_a_vector_of_records_is_rows_or_columns(self):
        table = np.array([(2, -1.0), (1, 3.0)], dtype=[("power", "i8"), ("weight", "f8")])
        for rest in ([{"weight": -1, "power": 2}, (3, 1)], {"weight": [-1, 3], "power": [2, 1]}, table):
            d_model, d_x = m["[grad predict]"]({"lead": (0.5, 3), "rest": rest}, 2)
            self.assertEqual((d_model.lead, d_model.rest.weight.tolist(), d_x), ((8, ()), [4, 2], 5))

    def test_a_tangent_needs_only_the_fields_that_carry_something(self):
        self.assertEqual(m["[fwd term]"]((2, 2), 3, {"weight": 1}, 0), 9)

    def test_faults_name_the_field(self):
        with self.assert_fails("`b` has the type dict and no key `position`", "record Body", "mass, position"):
            m.moved({"mass": 1}, 1)
        with self.assert_fails("`m.rest[1]` has the type Backwards and no attribute `weight`"):
            m.predict(((1, 1), [(1, 1), Backwards(1, 1)]), 1)
        with self.assert_fails("`b.position` has rank 2"):
            m.moved(Body(1, np.ones((2, 2))), 1)
        with self.assert_fails("`b` has 3 parts, but must be a record Body or a tuple of 2"):
            m.moved((1, 2, 3), 1)

    def test_names_that_python_cannot_spell(self):
        odd = m.same({"lambda": 1, "a-b": 2, "a_b": 3, "_c": 4, "count": 5})
        self.assertEqual(odd._asdict(), {"lambda_": 1, "a_b_": 2, "a_b": 3, "field_c": 4, "count": 5})
        self.assertEqual(m.same(odd), odd)

    def test_results_and_modules_can_be_pickled(self):
        result = m.moved((2, [1]), 1)
        twin, module = pickle.loads(pickle.dumps((result, m)))
        for each in (twin, copy.deepcopy(result), module.moved((2, [1]), 1)):
            self.assertEqual((type(each), each.mass), (type(result), 2))
        data = pickle.dumps(ksc.record("Term", {"weight": 1.0, "power": 2}), protocol=2)
        self.assertEqual({name for code, name, _ in pickletools.genops(data) if code.name == "GLOBAL"}, {"ksc record"})

    def check_autograd(self, loss):
        for kind in range(len(bodies(0, 0))):
            mass = torch.tensor(2.0, dtype=torch.float64, requires_grad=True)
            position = torch.tensor([1.0, 3.0], dtype=torch.float64, requires_grad=True)
            loss(bodies(mass, position)[kind]).backward()
            self.assertEqual((mass.grad.item(), position.grad.tolist()), (4, [2, 2]))

    def test_autograd(self):
        self.check_autograd(lambda body: m.moved(body, 4.0).position.sum())

    def test_torch_compile(self):
        def loss(body):
            return m.moved(body, 4.0).position.sum()

        self.check_autograd(torch.compile(loss, fullgraph=True, backend="aot_eager"))

    def test_a_gradient_by_torch_func_is_a_record(self):
        body = m.moved((torch.tensor(2.0, dtype=torch.float64), [1, 3]), 1)
        slope = torch.func.grad(lambda body: m.moved(body, 4.0).position.sum())(body)
        self.assertEqual((slope.mass.item(), slope.position.tolist()), (8, [2, 2]))


class Functions(PackageTest):
    def test_generic_functions_and_those_of_functions_are_not_exported(self):
        self.assertEqual([name in vars(m) for name in ("square", "twice", "fourth")], [False, False, True])
        with self.assert_fails("takes a `lam`"):
            m["twice"]

    def test_a_generic_function_is_reached_by_its_type(self):
        self.assertEqual(m["[square Float]"](3), 9)
        self.assertEqual(m["[grad [square Float]]"](3), 6)
