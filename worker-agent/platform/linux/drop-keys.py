"""Removes the three keyrings that outlast a user's processes, and with them their keys. It runs as that user."""

import ctypes
import platform

KEYCTL = {"x86_64": 250, "aarch64": 219}[platform.machine()]
GET_KEYRING_ID, INVALIDATE, GET_PERSISTENT = 0, 21, 22
OF_PROCESS, OF_USER, OF_USERS_SESSIONS = -2, -4, -5
OWN_UID = -1


def keyctl(*arguments: int) -> int:
    return int(ctypes.CDLL(None).syscall(*map(ctypes.c_long, [KEYCTL, *arguments])))


# All are looked up first, since asking for one of these two makes the other anew.
usual = [keyctl(GET_KEYRING_ID, keyring, 0) for keyring in [OF_USER, OF_USERS_SESSIONS]]
for keyring in [keyctl(GET_PERSISTENT, OWN_UID, OF_PROCESS), *usual]:
    keyctl(INVALIDATE, keyring)
