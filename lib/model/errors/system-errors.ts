// Node's and OpenSSL's errors, for people. They are known by their text, which is all that survives a worker or a cause.

const CHECK_RIGHTS = "Check the owner and permissions of it and of its folders.";

const FILE_TROUBLES: Record<string, (path: string) => string> = {
  ENOENT: (path) => `There is no file or folder ${path}.`,
  EACCES: (path) => `This account may not use ${path}. ${CHECK_RIGHTS}`,
  ENOTDIR: (path) => `Part of ${path} is a file, where a folder is needed.`,
  EEXIST: (path) => `There is already a file called ${path}.`,
  EROFS: (path) => `${path} is on a disk that is read-only, at least to this program.`,
};

/** Any other message stays as it is. */
export function explainFileError(message: string): string {
  const [, code = "", path = ""] = /^(E[A-Z]+): [^,]+, \w+ '([^']+)'$/.exec(message) ?? [];
  return FILE_TROUBLES[code]?.(path) ?? message;
}

/** Whether a connection failed because no trusted authority has signed the server's certificate. */
export const isUnknownAuthority = (cause: string): boolean =>
  /^(self.signed certificate|unable to verify the first certificate|unable to get (local )?issuer)/.test(cause);
