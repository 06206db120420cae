"""Running a program on a terminal of its own, and typing at its prompts."""
import fcntl
import os
import pty
import select
import subprocess
import termios


def converse(*command, answers=(), prompt=b"assphrase", status=0, stdin=subprocess.DEVNULL):
    """Type each of `answers` once a prompt shows and echo is off.

    The result has .out and .err, the .screen of the terminal, and whether it .echoes afterwards.
    """
    master, slave = pty.openpty()

    def echoes():
        return bool(termios.tcgetattr(slave)[3] & termios.ECHO)

    def output(timeout):
        return os.read(master, 4096) if select.select([master], [], [], timeout)[0] else b""

    with subprocess.Popen([str(word) for word in command], stdin=stdin, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, start_new_session=True, pass_fds=[slave],
                          preexec_fn=lambda: fcntl.ioctl(slave, termios.TIOCSCTTY, 0)) as child:
        try:
            screen = b""
            for answer in answers:
                start = len(screen)
                while (prompt not in screen[start:] or echoes()) and child.poll() is None:
                    screen += output(0.02)
                os.write(master, answer.encode())
            out, err = child.communicate(timeout=120)
            child.screen = (screen + output(0)).decode()
            child.echoes = echoes()
        finally:
            child.kill()
            os.close(master)
            os.close(slave)
    child.out, child.err = out.decode(errors="replace"), err.decode(errors="replace")
    assert child.returncode == status, f"{command}: {child.returncode}: {child.err}"
    return child
