"""Writes starting inputs for json_fuzzer.c into the folder that is named."""

import random
import sys
from pathlib import Path

TEXTS = [
    b'{"a":-12.50e+3,"b":{"c":"x","d.e":true},"a rather long key":null}\n' * 4,
    b'{ "\\u0061" : "\\ud83d\\ude00\\n\\ud83d" , "b.d" : {"e": false} }\r\n\r\n{}\n' * 3,
    b'{"a":[1,[2,null],[]],"b":[{"c":1},{},3],"z":{"y":[{"x":"}"}]}}\n' * 3,
    b'{"a":1,"a":2}\n{"a":"cut\n[1]\n\xef\xbb\xbf{"a":3}{"a":4}\n{"z":' + b"[" * 200 + b"]" * 200 + b"}",
    b',\n {\n  "a": NaN,\n  "B": {"c": "}]",}\n }' * 4 + b"]\n```\n",
    b'{"b":"{\\"c\\":\\"\\\\u00e9\\"}"}\n{"b":[{"key":"k","value":{"c":1}}]}\n[{"key":"k","value":2}]\n',
]

chooser = random.Random(1)
for number, text in enumerate(TEXTS * 10):
    Path(sys.argv[1], f"seed-{number}").write_bytes(chooser.randbytes(3) + text)
