/** Thrown through a parser that wants a file which has yet to be loaded. */
class Unloaded extends Error {
  constructor(readonly key: string) {
    super("The file has not been loaded yet.");
  }
}

/** Lets the parsers, which cannot wait, read files that must be waited for: a parse is begun again for each one. */
export async function parseLazily<Result>(
  source: { known: (key: string) => Uint8Array | undefined; load: (key: string) => Promise<Uint8Array> },
  parse: (bytesOf: (key: string) => Uint8Array) => Result,
): Promise<Result> {
  const loaded = new Map<string, Uint8Array>();
  const bytesOf = (key: string): Uint8Array => {
    const bytes = loaded.get(key) ?? source.known(key);
    if (!bytes) throw new Unloaded(key);
    return bytes;
  };
  for (;;) {
    try {
      return parse(bytesOf);
    } catch (error) {
      if (!(error instanceof Unloaded)) throw error;
      loaded.set(error.key, await source.load(error.key));
    }
  }
}
