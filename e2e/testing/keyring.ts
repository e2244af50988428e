const ADD_KEY_CALL = { x64: 248, arm64: 217 }[process.arch];

/** Python that leaves a key called "ticket" in its user's keyring, as `kinit` may. */
export const ADD_KEY = `import ctypes; ctypes.CDLL(None).syscall(${ADD_KEY_CALL}, b"user", b"ticket", b"x", 1, -4)`;
