"""Records as arguments and results of the commands."""

import json
import zipfile

from harness import BACKENDS, KscTest
from test_call import npy

PROGRAM = """
(deftype Term (Record (weight : Float) (power : Integer)))
(deftype Model (Record (lead : Term) (rest : Vec Term) (bias : Float)))
(def term Float ((t : Term) (x : Float)) (* (.weight t) (pow x (.power t))))
(def at_two Float (m : Model) (+ (.bias m) (term (.lead m) 2.0) (sum (map (lam t (term t 2.0)) (.rest m)))))
(def same Model (m : Model) m)
(def doubled Float (t : Term) (* 2.0 (.weight t)))
(def [rev doubled] (Tuple Float (Tuple)) ((t : Term) (d : Float)) (tuple (* 3.0 d) (tuple)))
"""
MODEL = '{"lead": {"weight": 0.5, "power": 3}, "rest": [{"weight": -1.0, "power": 2}], "bias": 1.0}'


class Records(KscTest):
    def setUp(self):
        super().setUp()
        self.write("a.ks", PROGRAM)

    def run_command(self, command, *arguments, backend="interp", status=0):
        finished = self.ksc(command, "a.ks", "--backend", backend, *arguments, status=status)
        return (finished.stdout + finished.stderr).rstrip("\n")

    def test_a_record_is_an_object(self):
        for backend in BACKENDS:
            slope = json.loads(self.run_command("call", "[grad at_two]", MODEL, backend=backend))
            self.assertEqual(
                slope, {"lead": {"weight": 8, "power": []}, "rest": [{"weight": 4, "power": []}], "bias": 1}
            )

    def test_keys_come_in_any_order_and_an_array_serves(self):
        for text in (MODEL, '{"bias": 1, "rest": [[-1, 2]], "lead": {"power": 3, "weight": 0.5}}'):
            self.assertEqual(self.run_command("call", "same", text), MODEL)

    def test_special_numbers_stay_with_their_keys(self):
        self.assertEqual(
            self.run_command("call", "same", '{"bias": NaN, "rest": [[-Infinity, 0]], "lead": [Infinity, 0]}'),
            '{"lead": {"weight": Infinity, "power": 0}, "rest": [{"weight": -Infinity, "power": 0}], "bias": NaN}',
        )

    def test_faults_name_the_key(self):
        for old, new, message in [
            (', "power": 2', "", 'the object at .rest[0] lacks the key "power"; it needs the keys "weight", "power"'),
            ('"bias"', '"bais"', 'the object has the unknown key "bais"'),
            ('"power": 2', '"power": 2, "p\\u006fwer": 2', 'the object at .rest[0] has the key "power" twice'),
            ("0.5", "null", "expected a number at .lead.weight, but found null"),
            (MODEL, "1", 'expected an object with the keys "lead", "rest", "bias", but found 1'),
        ]:
            self.assertIn(message, self.run_command("call", "same", MODEL.replace(old, new), status=1))

    def test_the_result_of_a_hand_written_rule_has_the_fields(self):
        for backend in BACKENDS:
            slope = self.run_command("call", "[rev doubled]", "[1, 1]", "1", backend=backend)
            self.assertEqual(slope, '{"weight": 3.0, "power": []}')

    def test_an_archive_names_its_arrays_after_the_fields(self):
        self.run_command("call", "same", MODEL, "--output", "m.npz")
        with zipfile.ZipFile(self.folder / "m.npz") as archive:
            names = [name.removesuffix(".npy") for name in archive.namelist()]
        self.assertEqual(names, ["lead.weight", "lead.power", "rest.weight", "rest.power", "bias"])
        self.assertEqual(self.run_command("call", "same", "m.npz"), MODEL)

    def test_arrays_go_by_name_or_by_number(self):
        def call(power, weight, status=0):
            with zipfile.ZipFile(self.folder / "t.npz", "w") as archive:
                archive.writestr(f"{power}.npy", npy((), 2))
                archive.writestr(f"{weight}.npy", npy((), 5))
            return self.run_command("call", "term", "t.npz", "3", status=status)

        self.assertEqual((call("power", "weight"), call("arr_1", "arr_0")), ("45.0", "45.0"))
        self.assertIn("no array is named `weight`", call("power", "mass", status=1))

    def test_random_arguments(self):
        self.assertIn("the slopes agree for 7 of 7 inputs", self.run_command("gradcheck", "at_two"))
        self.assertIn("by `t.weight` is wrong", self.run_command("gradcheck", "doubled", status=1))
        self.assertRegex(self.run_command("bench", "at_two", "--size", "3", "--seconds", "0.01"), r"reverse.*\n +3 ")
