"""Writes starting inputs for csv_fuzzer.c into the folder that is named."""

import gzip
import random
import sys
from pathlib import Path

import pyarrow as pa

TEXTS = [
    b"id\n" + b'1\n \n""\n\\N\nid\n' * 20,
    b"a,b,c\r\n" + b'1,"x\r\n""y"",2", 12" wide\r\n' * 12,
    b'\xef\xbb\xbfsep=;\n"a";"b";\n' + b'  "1"  ;NA;;\n' * 20,
    b'#a "\nid,b\n' + b"'1,\n#',2\n#,'\n" * 9 + bytes(600) + b",\nTotal,9\n",
    b"A title\n\na\tb\n" + b'"x\\"\\\\"\ty\\\tz\n' * 20,
    b"Users,,\n# made: today\nid,b,c\nUInt64,String,Date\n" + b"1,NA,NULL\n,,\n" * 9 + b"Total,,9\n,,\nA note,,\n",
    b"+--+\n| id |\n+--+\n" + b"| 1 |\n" * 9 + b"+--+\n(9 rows)\n",
    b"u_17\nu_204\njo@example.org\n" + b'a - "b; c"\n' * 3,
]

chooser = random.Random(1)
packed = [gzip.compress(TEXTS[0]) * 2, pa.compress(TEXTS[1], "zstd", asbytes=True) * 2]
for number, text in enumerate(TEXTS * 20 + packed):
    Path(sys.argv[1], f"seed-{number}").write_bytes(chooser.randbytes(6) + text)
