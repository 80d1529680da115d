"""A second writer and reader of the code of `packed`, from docs/file-format.md, with numbers of any length."""

ONE = 2**32


def either(chance):
    return min(2 * chance - chance**2 // ONE, ONE - 1)


def chances_at(level, precision):
    """Of each rank's bit, from rank 1."""
    mantissa, start = 1024 + level % 1024, 14 + level // 1024
    chances = [mantissa >> steps for steps in range(64)]
    for _ in range(start - 1):
        chances.insert(0, either(chances[0]))
    return chances[: 65 - precision]


def level_of(bitmaps, precision):
    level, set_bits = 0, sum(bitmap.bit_count() for bitmap in bitmaps)
    for step in (2**bit for bit in reversed(range(16))):
        level += step * (sum(chances_at(level + step, precision)) * len(bitmaps) <= set_bits * ONE)
    return level


class Interval:
    """Its numbers are fractions of 256^size."""

    low, range, size = 0, 2**64 - 1, 8

    def narrow(self, chance, answer_for):
        of_yes = (self.range >> 16) * min(max(chance >> 16, 1), 2**16 - 1)
        is_yes = answer_for(self.low + of_yes)
        self.low, self.range = (self.low, of_yes) if is_yes else (self.low + of_yes, self.range - of_yes)
        if self.range < 2**32:
            self.low, self.range, self.size = self.low << 32, self.range << 32, self.size + 4
        return is_yes

    def code(self):
        for dropped in reversed(range(8)):
            digits = -(-self.low // 256**dropped)
            if (digits + 1) * 256**dropped <= self.low + self.range:
                break
        return digits.to_bytes(self.size - dropped, "big")


def walk(level, precision, ask):
    """The bitmaps. `ask` says, with a chance, whether a rank's bit has its rare value anywhere in a range of them."""
    size = 2**precision
    bitmaps = [0] * size
    for bit, chance in enumerate(chances_at(level, precision)):
        usual = chance > ONE // 2
        rare = [ONE - chance if usual else chance]
        while rare[-1] < ONE // 2 and len(rare) <= precision:
            rare.append(either(rare[-1]))
        bitmaps = [bitmap | usual << bit for bitmap in bitmaps]
        at = 0
        while at < size:
            bits = min(len(rare), (size - at).bit_length()) - 1
            if not ask(rare[bits], bit, usual, slice(at, at + 2**bits)):
                at += 2**bits
                continue
            for half in reversed(range(bits)):
                if not ask(2**63 // (ONE - rare[half] // 2), bit, usual, slice(at, at + 2**half)):
                    at += 2**half
            bitmaps[at] ^= 1 << bit
            at += 1
    return bitmaps


def write(bitmaps):
    precision, interval = len(bitmaps).bit_length() - 1, Interval()

    def ask(chance, bit, usual, block):
        return interval.narrow(chance, lambda _: any(bitmap >> bit & 1 != usual for bitmap in bitmaps[block]))

    level = level_of(bitmaps, precision)
    walk(level, precision, ask)
    return level.to_bytes(2, "little") + interval.code()


def read(content, precision):
    """The bitmaps at the start of `content`, and the size that they take."""
    interval = Interval()

    def is_below(bound):
        return int.from_bytes(content[2 : 2 + interval.size].ljust(interval.size, b"\0"), "big") < bound

    level = int.from_bytes(content[:2], "little")
    bitmaps = walk(level, precision, lambda chance, *_: interval.narrow(chance, is_below))
    return bitmaps, 2 + len(interval.code())
