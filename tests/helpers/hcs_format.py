"""A second reader and writer of sketch files, which follows docs/file-format.md and shares nothing with the library."""

import io
import struct

import packed_code
import xxhash

START = b"\x89HCS\r\n\x1a\n" + struct.pack("<I", 1)
KINDS = ["hll", "ull", "kmv", "linear", "pcsa", "loglog", "superloglog", "exact", "packed"]
SLOT_BITS = {"hll": 6, "ull": 8, "linear": 1, "pcsa": 64, "loglog": 6, "superloglog": 6}


class Cursor(io.BytesIO):
    def more(self):
        return self.tell() < len(self.getvalue())

    def unpack(self, layout):
        return struct.unpack(layout, self.read(struct.calcsize(layout)))

    def varint(self):
        (byte,) = self.read(1)
        return byte if byte < 128 else byte - 128 + 128 * self.varint()

    def sized(self):
        return self.read(self.varint())

    def texts(self):
        return [self.sized() for _ in range(self.varint())]


def text(content):
    size, prefix = len(content), b""
    while size >= 128:
        size, prefix = size >> 7, prefix + bytes([size & 127 | 128])
    return prefix + bytes([size]) + content


def join(sections, start=START):
    """A file from pairs of a tag and a payload."""
    content, checksum = start, xxhash.xxh64_intdigest(start)
    for tag, payload in sections:
        section = tag + struct.pack("<Q", len(payload)) + payload
        checksum = xxhash.xxh64_intdigest(section, checksum)
        content += section + struct.pack("<Q", checksum)
    return content


def split(content):
    cursor, sections = Cursor(content[len(START) :]), []
    while cursor.more():
        tag, size = cursor.unpack("<4sQ")
        sections.append((tag, cursor.read(size)))
        cursor.read(8)
    assert join(sections, content[: len(START)]) == content and content[8] in (1, 2)
    return sections


def take_cell(cursor, head):
    cell = {} if head["flags"] else {"values": cursor.varint(), "nulls": cursor.varint()}
    if listed := cursor.varint():
        cell["hashes"] = list(cursor.unpack(f"<{listed - 1}Q"))
    elif head["kind"] == "packed":
        cell["slots"], size = packed_code.read(cursor.getvalue()[cursor.tell() :], head["precision"])
        cursor.read(size)
    else:
        bits, size = SLOT_BITS[head["kind"]], 2 ** head["precision"]
        packed = int.from_bytes(cursor.read(bits * size // 8), "little")
        cell["slots"] = [packed >> bits * slot & (2**bits - 1) for slot in range(size)]
        if head["hash"] == 4:
            (cell["id type"],) = cursor.read(1)
    if head["kind"] == "exact":
        cell["forms"] = cursor.texts()
    return cell


def parse(content):
    """The head, and for each group's key the cells by column."""
    (first, payload), *sections, last = split(content)
    assert (first, last) == (b"HEAD", (b"DONE", b""))
    cursor = Cursor(payload)
    head = dict(zip(["kind", "precision", "hash", "id", "flags", "seed"], cursor.unpack("<5BI"), strict=True))
    head |= {"kind": KINDS[head["kind"]], "columns": cursor.texts(), "keys": cursor.texts()}
    if content[8] == 2:
        head["zone"] = cursor.sized()
    groups = {}
    for tag, payload in sections:
        assert tag in (b"GRPS", b"GAPS") or tag[:1].islower()
        cursor = Cursor(payload)
        while tag == b"GRPS" and cursor.more():
            key = tuple(cursor.sized() for _ in head["keys"])
            groups[key] = {column.decode(): take_cell(cursor, head) for column in head["columns"]}
    return head, groups


def parse_file_list(content):
    """The options, and each file's name, size and version."""
    cursor = Cursor(dict(split(content))[b"file"])
    pairs, options, files = Cursor(cursor.sized()), [], []
    while pairs.more():
        options.append((pairs.sized(), pairs.sized()))
    while cursor.more():
        files.append((cursor.sized(), cursor.varint(), cursor.sized()))
    return options, files
