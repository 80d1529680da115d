"""Interchange with Apache DataSketches' own library."""

import datasketches as ds
import pyarrow as pa
import pytest
from interchange import INTEGERS, SIZE_PAIRS, TEXTS, System, count, numbers


def fed(sketch, ids):
    for value in ids.drop_null().to_pylist():
        sketch.update(value)
    return sketch


class Hll(System):
    name = "datasketches"

    def __init__(self, lg_k=14, bits=ds.HLL_4, is_compact=True):
        self.lg_k, self.bits, self.is_compact = lg_k, bits, is_compact
        self.count_flags = ("-p", lg_k)

    def sketch(self, ids):
        sketch = fed(ds.hll_sketch(self.lg_k, self.bits), ids)
        return sketch.serialize_compact() if self.is_compact else sketch.serialize_updatable()

    def union(self, first, second):
        union = ds.hll_union(self.lg_k)
        union.update(ds.hll_sketch.deserialize(first))
        union.update(ds.hll_sketch.deserialize(second))
        return union.get_result(ds.HLL_8).serialize_compact()

    def estimate(self, sketch):
        return ds.hll_sketch.deserialize(sketch).get_estimate()

    def state(self, sketch):
        """A union with an empty sketch in dense form has a byte for each register."""
        blank = ds.hll_sketch(self.lg_k, ds.HLL_8, True).serialize_compact()
        united = self.union(sketch, blank)
        if len(united) == 40 + 2**self.lg_k:
            return united[40:]
        registers = bytearray(2**self.lg_k)
        for at in range(4 * united[0], len(united), 4):
            rank, address = divmod(int.from_bytes(united[at : at + 4], "little"), 2**26)
            registers[address % len(registers)] = max(registers[address % len(registers)], rank)
        return bytes(registers)


class Theta(System):
    name = "datasketches"
    count_flags = ("--sketch", "kmv", "-p", "12")

    def __init__(self, is_ordered=True, compress=False):
        self.is_ordered, self.compress = is_ordered, compress

    def sketch(self, ids):
        return fed(ds.update_theta_sketch(12), ids).compact(self.is_ordered).serialize(self.compress)

    def union(self, first, second):
        union = ds.theta_union(12)
        union.update(ds.compact_theta_sketch.deserialize(first))
        union.update(ds.compact_theta_sketch.deserialize(second))
        return union.get_result().serialize()

    def estimate(self, sketch):
        return ds.compact_theta_sketch.deserialize(sketch).get_estimate()

    def state(self, sketch):
        """Theirs keeps from k to 2k hashes. Ours keeps k - 1, and the next is its theta."""
        return sorted(ds.compact_theta_sketch.deserialize(sketch))[: 2**12 - 1]

    def load(self, headcount, sketch):
        (row,) = headcount.json("import", "-", "--from", self.name, "-c", "id", "-p12", "-otheirs.hcs", stdin=sketch)
        return row


@pytest.mark.parametrize("bits", [ds.HLL_4, ds.HLL_6, ds.HLL_8])
@pytest.mark.parametrize("is_compact", [True, False])
@pytest.mark.parametrize("size", [0, 7, 8, 384, 385, 30_000])
def test_every_form_of_hll_has_our_registers(headcount, bits, is_compact, size):
    Hll(12, bits, is_compact).assert_equal_states(headcount, numbers(0, size))


@pytest.mark.parametrize("lg_k", [4, 7, 8, 18])
@pytest.mark.parametrize("size", [2, 20, 20_000])
def test_every_size_of_hll_has_our_registers(headcount, lg_k, size):
    Hll(lg_k).assert_equal_states(headcount, numbers(0, size))


@pytest.mark.parametrize("is_compact", [True, False])
def test_ranks_too_high_for_four_bits_are_read_from_the_exceptions(headcount, is_compact):
    system = Hll(16, ds.HLL_4, is_compact)
    assert int.from_bytes(system.sketch(numbers(0, 150_000))[36:40], "little") > 0
    system.assert_equal_states(headcount, numbers(0, 150_000))


@pytest.mark.parametrize("size", [1, 7, 300])
def test_a_small_export_holds_their_coupons_so_a_union_is_nearly_exact(headcount, size):
    system = Hll(12, ds.HLL_8)
    system.count(headcount, numbers(0, size))
    united = system.union(system.export(headcount), system.sketch(numbers(0, size)))
    assert system.estimate(united) == pytest.approx(size, abs=0.01)


def test_their_union_loses_a_larger_first_sketch_unless_it_is_asked_for_an_estimate(headcount):
    """The fault, and the way round it, that docs/interchange.md describes."""
    Hll(14).count(headcount, numbers(0, 20_000))
    second = ds.hll_sketch.deserialize(Hll(12).sketch(numbers(20_000, 40_000)))
    for first in [Hll(14).export(headcount), Hll(14).sketch(numbers(0, 20_000))]:
        plain, asked = ds.hll_union(12), ds.hll_union(12)
        plain.update(ds.hll_sketch.deserialize(first))
        asked.update(ds.hll_sketch.deserialize(first))
        asked.get_estimate()
        plain.update(second)
        asked.update(second)
        assert (plain.get_estimate(), asked.get_estimate()) == pytest.approx((20_000, 40_000), rel=0.06)


@pytest.mark.parametrize(("lg_k", "flags", "lowered"), [(21, [], 18), (14, ["-p", "11"], 11)])
def test_an_import_is_lowered_to_the_registers_of_a_smaller_sketch(headcount, lg_k, flags, lowered):
    theirs = Hll(lg_k).sketch(numbers(0, 20_000))
    headcount.json("import", "-", "--from", "datasketches", *flags, "-o", "ours.hcs", stdin=theirs)
    system = Hll(lowered)
    assert system.state(system.export(headcount)) == system.state(system.sketch(numbers(0, 20_000)))


@pytest.mark.parametrize("system", [Theta(), Theta(is_ordered=False), Theta(compress=True)])
@pytest.mark.parametrize("size", [0, 1, 2, 4095, 4096, 30_000])
def test_every_form_of_theta_has_our_hashes(headcount, system, size):
    system.assert_equal_states(headcount, numbers(0, size))


@pytest.mark.parametrize("size", [3000, 30_000])
def test_both_sides_give_one_estimate_for_a_theta_sketch(headcount, size):
    system = Theta()
    row = system.count(headcount, numbers(0, size))
    assert system.estimate(system.export(headcount)) == pytest.approx(row["estimate"], abs=1)


@pytest.mark.parametrize("system", [Hll(), Theta()], ids=["hll", "theta"])
@pytest.mark.parametrize(
    "ids",
    [
        pa.array([*TEXTS, None]),
        pa.array(INTEGERS),
        pa.array(INTEGERS[:6], pa.int32()),
        pa.array([0.0, -0.0, 42.0, 0.1, float("nan"), float("inf")]),
        pa.array([42.0, 0.1], pa.float32()),
    ],
    ids=lambda ids: str(ids.type),
)
def test_each_type_is_hashed_as_datasketches_does(headcount, system, ids):
    system.assert_equal_states(headcount, ids)


@pytest.mark.parametrize("system", [Hll(), Theta()], ids=["hll", "theta"])
@pytest.mark.parametrize(("our_size", "their_size"), SIZE_PAIRS)
def test_a_union_counts_shared_ids_once(headcount, system, our_size, their_size):
    system.assert_shared_ids_count_once(headcount, our_size, their_size)


def test_an_imported_theta_sketch_takes_part_in_an_overlap(headcount):
    Theta().load(headcount, Theta().sketch(numbers(0, 1000)))
    count(headcount, numbers(700, 1500))
    assert headcount.json("overlap", "theirs.hcs", "ids.parquet")["intersection"]["estimate"] == 300


def test_other_seeds_and_families_are_refused(headcount):
    seeded = fed(ds.update_theta_sketch(12, seed=1), numbers(0, 10)).compact().serialize()
    assert "another seed" in headcount.refusal("import", "-", "--from", "datasketches", stdin=seeded)
    cpc = fed(ds.cpc_sketch(11), numbers(0, 10)).serialize()
    assert "its family is 16" in headcount.refusal("import", "-", "--from", "datasketches", stdin=cpc)
