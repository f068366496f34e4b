"""A BMC for QEMU's ipmi-bmc-extern, which answers DCMI's Get Power Reading.

usage: bmc.py SOCKET LOG

The node draws 500 W. The command 0x30 0x01 N adds N watts from then on, and LOG
gets a line with the time and N.
"""

import socket
import struct
import sys
import time

BASE_W = 500
END_OF_MESSAGE, END_OF_COMMAND, ESCAPE = 0xA0, 0xA1, 0xAA
INVALID_COMMAND = b"\xc1"
# What the kernel's driver asks first: the device's id, and its flags.
FIXED_REPLIES = {
    (0x06, 0x01): bytes([0, 0x20, 1, 1, 0, 0x02, 0, 0, 0, 0, 0, 0]),
    (0x06, 0x2E): b"\0",
    (0x06, 0x2F): b"\0\0",
    (0x06, 0x30): b"\0",
    (0x06, 0x31): b"\0\0",
}


class Bmc:
    def __init__(self) -> None:
        self.power_w = BASE_W

    def answer(self, netfn: int, command: int, data: bytes) -> bytes:
        if (netfn, command, data) == (0x2C, 0x02, b"\xdc\x01\0\0"):
            watts = self.power_w, 111, 999, 333  # now, least, greatest, mean
            return struct.pack("<BB4HIIB", 0, 0xDC, *watts, int(time.time()), 1000, 0x40)
        if (netfn, command) == (0x30, 0x01):
            self.power_w = BASE_W + data[0]
            with open(sys.argv[2], "a") as log:
                print(time.time(), data[0], file=log)
            return b"\0"
        return FIXED_REPLIES.get((netfn, command), INVALID_COMMAND)

    def reply_to(self, message: bytes) -> bytes:
        sequence, netfn_lun, command = message[:3]
        reply = bytes([sequence, netfn_lun | 4, command])
        reply += self.answer(netfn_lun >> 2, command, message[3:-1])
        framed = bytearray()
        for byte in reply + bytes([-sum(reply) & 0xFF]):
            is_special = byte in (END_OF_MESSAGE, END_OF_COMMAND, ESCAPE)
            framed += bytes([ESCAPE, byte | 0x10] if is_special else [byte])
        return bytes(framed) + bytes([END_OF_MESSAGE])


def serve(connection: socket.socket) -> None:
    bmc, message, is_escaped = Bmc(), bytearray(), False
    while received := connection.recv(256):
        for byte in received:
            if byte == END_OF_MESSAGE:
                connection.sendall(bmc.reply_to(bytes(message)))
            if byte in (END_OF_MESSAGE, END_OF_COMMAND):
                message.clear()
            elif byte != ESCAPE:
                message.append(byte & ~0x10 if is_escaped else byte)
            is_escaped = byte == ESCAPE


with socket.socket(socket.AF_UNIX) as server:
    server.bind(sys.argv[1])
    server.listen()
    server.settimeout(60)
    serve(server.accept()[0])
