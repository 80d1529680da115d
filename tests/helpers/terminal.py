"""The command with a terminal for its standard error, and perhaps its standard output."""

import os
import pty
import subprocess


class OnTerminal:
    def __init__(self, headcount, *arguments, result_too=False):
        self.screen, device = pty.openpty()
        self.shown = b""
        output = device if result_too else subprocess.PIPE
        self.process = subprocess.Popen(
            [headcount.binary, *map(str, arguments)], stdin=subprocess.PIPE, stdout=output, stderr=device
        )
        os.close(device)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        os.close(self.screen)

    def read(self):
        try:
            more = os.read(self.screen, 65536)
        except OSError:  # the command has closed its end
            return False
        self.shown += more
        return bool(more)

    def wait_for(self, text):
        while text not in self.shown:
            assert self.read(), self.shown

    def finish(self):
        """The exit status and the standard output."""
        self.process.stdin.close()
        self.process.stdin = None
        while self.read():
            pass
        result = self.process.stdout.read() if self.process.stdout else b""
        return self.process.wait(), result
