"""`ksc call`, its arguments and its output files."""

import codecs
import json
import resource
import struct
import unittest.mock
import zipfile
from pathlib import Path

from harness import BACKENDS, KscTest

PROGRAM = """
(def scale (Vec Float) ((k : Float) (v : Vec Float)) (mul k v))
(def pick Float ((i : Integer) (v : Vec Float)) (index i v))
(deftype Everything (Tuple Bool String (Tuple) (Tensor 2 Integer) (Vec (Tuple Float (Vec Float)))))
(def same Everything (x : Everything) x)
(def norm Float (p : Tuple Float (Vec Float)) (mul (get$1$2 p) (dot (get$2$2 p) (get$2$2 p))))
"""


def npy(shape: tuple[int, ...], *items: float) -> bytes:
    header = repr({"descr": ">f8", "fortran_order": False, "shape": shape}).encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + struct.pack(f">{len(items)}d", *items)


class Call(KscTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("a.ks", PROGRAM)

    def call(self, *arguments: str) -> str:
        return self.ksc("call", "a.ks", "--backend", "interp", *arguments).stdout

    def refusal(self, *arguments: str) -> str:
        return self.ksc("call", "a.ks", "--backend", "interp", *arguments, status=1).stderr

    def test_functions_and_derivatives_on_each_back_end(self) -> None:
        everything = '[true, "é\\n", [], [[1, 2]], [[0.1, [NaN]], [-0.0, []]]]'
        for arguments, result in [
            (["scale", "-Infinity", "[1,-2]"], "[-Infinity, Infinity]"),
            (["[rev scale]", "-2", "[1, 2]", "[1, 10]"], "[21.0, [-2.0, -20.0]]"),
            (["[rev scale]", "-2", "[1, 2]", "[1, 10]", "--wrt", "v"], "[-2.0, -20.0]"),
            (["[fwd pick]", "1", "[1, 2]", "[3, 4]"], "4.0"),
            (["[grad pick]", "1", "[1, 2]"], "[[], [0.0, 1.0]]"),
            (["same", everything], everything),
        ]:
            for backend in BACKENDS:
                with self.subTest(arguments=arguments, backend=backend):
                    self.assertEqual(self.ksc("call", "a.ks", *arguments, "--backend", backend).stdout, result + "\n")

    def test_arguments_from_files(self) -> None:
        self.write("k.JSON", codecs.BOM_UTF8 + b"3\r\n")
        self.write("v.npy", npy((2,), 1, 2))
        self.write("v.json", "[1,\r\n 2]".encode("utf-16"))
        self.assertEqual(self.call("scale", "k.JSON", "v.npy"), "[3.0, 6.0]\n")
        self.assertEqual(self.call("scale", "3", "v.json"), "[3.0, 6.0]\n")

    def test_a_compressed_archive_is_a_tuple(self) -> None:
        with zipfile.ZipFile(self.folder / "p.npz", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, contents in {"weight.npy": npy((), 2), "data.npy": npy((2,), 3, 4)}.items():
                with archive.open(name, "w", force_zip64=True) as member:
                    member.write(contents)
        self.assertEqual(self.call("norm", "p.npz"), "50.0\n")

    def test_an_archive_with_the_wide_fields_of_a_large_one(self) -> None:
        with unittest.mock.patch("zipfile.ZIP64_LIMIT", 0), zipfile.ZipFile(self.folder / "p.npz", "w") as archive:
            archive.writestr("arr_0.npy", npy((), 2))
            archive.writestr("arr_1.npy", npy((2,), 3, 4))
        self.assertEqual(self.call("norm", "p.npz"), "50.0\n")

    def test_an_archive_that_version_1_wrote(self):
        self.write(
            "pair.ks", "(def same (Tuple (Vec Float) (Tensor 2 Integer)) (p : Tuple (Vec Float) (Tensor 2 Integer)) p)"
        )
        stored = Path(__file__).parent / "stored" / "pair_v1.npz"
        self.assertEqual(self.ksc("call", "pair.ks", "same", str(stored)).stdout, "[[0.5, -2.0], [[1, 2], [3, 4]]]\n")

    def test_only_numbered_arrays_are_sorted(self) -> None:
        for names in (["arr_weight", "arr_v"], ["arr_9", "arr_10"]):
            with zipfile.ZipFile(self.folder / "p.npz", "w") as archive:
                archive.writestr(f"{names[0]}.npy", npy((), 2))
                archive.writestr(f"{names[1]}.npy", npy((2,), 3, 4))
            self.assertEqual(self.call("norm", "p.npz"), "50.0\n")

    def test_a_replaced_file_keeps_its_permissions(self) -> None:
        for mode in (0o600, 0o666):
            result = self.write("r.json", "old")
            result.chmod(mode)
            self.call("scale", "2", "[1]", "--output", "r.json")
            self.assertEqual((self.read("r.json"), result.stat().st_mode & 0o777), ("[2.0]\n", mode))

    def test_results_to_files(self) -> None:
        for name in ("r.json", "r.npy"):
            self.assertEqual(self.call("scale", "2", "[1, 2]", "--output", name), "")
            self.assertEqual(self.call("scale", "1", name), "[2.0, 4.0]\n")
        self.assertEqual(json.loads(self.read("r.json")), [2, 4])
        self.call("[grad norm]", "[2, [3, 4]]", "--output", "r.npz")
        with zipfile.ZipFile(self.folder / "r.npz") as archive:
            self.assertEqual(archive.namelist(), ["arr_0.npy", "arr_1.npy"])
            self.assertTrue(archive.read("arr_1.npy").endswith(struct.pack("<2f", 12, 16)))
        self.assertIn("use .npz", self.refusal("[grad norm]", "[2, [3, 4]]", "--output", "r.npy"))

    def test_errors_name_the_parameter(self) -> None:
        self.write("m.npy", npy((1, 1), 0))
        self.write("v.csv", "1,2")
        self.assert_holds(self.refusal("scale", "1"), "takes 2 arguments", "`k`", "`v`")
        self.assert_holds(self.refusal("scale", "1", "[1, true]"), "`v`", "at [1]")
        self.assert_holds(self.refusal("scale", "one", "[]"), "`k`", "JSON")
        self.assert_holds(self.refusal("scale", "1", "m.npy"), "`v`", "m.npy", "(1, 1)")
        self.assert_holds(self.refusal("scale", "1", "gone.npy"), "`v`", "gone.npy")
        self.assert_holds(self.refusal("scale", "1", "v.csv"), "`v`", "is not a .json")
        self.assertIn("scael", self.refusal("scael"))

    def test_an_input_is_never_the_output(self) -> None:
        (self.folder / "link.json").symlink_to(self.write("v.json", "[1]"))
        self.assertIn("would overwrite", self.refusal("scale", "2", "v.json", "--output", "link.json"))
        self.assertEqual(self.read("v.json"), "[1]")

    def test_a_failed_write_leaves_the_old_file(self) -> None:
        self.write("r.json", "old")
        command = ["call", "a.ks", "--backend", "interp", "scale", "2", str([1] * 100), "--output", "r.json"]
        self.assertIn("cannot write `r.json`", self.ksc(*command, status=1, limits={resource.RLIMIT_FSIZE: 64}).stderr)
        self.assertEqual(self.read("r.json"), "old")
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["a.ks", "r.json"])
