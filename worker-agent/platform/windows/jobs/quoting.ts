// A Windows program gets one line of text, and splits it itself.

import { quoted } from "@/lib/model";
import { Unrunnable } from "../../../errors";

/** Backslashes are ordinary, except before a quote. */
function inQuotes(word: string, innerQuote: string): string {
  const escaped = word.replace(/(\\*)("|$|[^\\])/g, (all, backslashes: string, next: string) =>
    next === '"' || next === "" ? `${backslashes}${backslashes}${next && innerQuote}` : all,
  );
  return `"${escaped}"`;
}

/** For a program that splits its line as Microsoft's C library does, which nearly all do. */
export const programLine = (words: string[]): string =>
  words.map((word) => (/^[^\s"]+$/.test(word) ? word : inQuotes(word, '\\"'))).join(" ");

/**
 * What follows cmd.exe to run a batch file. An inner quote is doubled, since cmd knows no backslash, and would
 * otherwise take what follows for commands.
 */
export function batchLine(script: string, args: string[]): string {
  const unsafe = [script, ...args].find((word) => /[%\r\n]/.test(word));
  if (unsafe !== undefined)
    throw new Unrunnable(
      `cmd.exe would change ${quoted(unsafe)}: a batch file's name and arguments cannot hold % or a line break. ` +
        "Pass it in the environment or in a file",
    );
  const words = args.map((word) => (/^[\w.:\\/+@#$*?-]+$/.test(word) ? word : inQuotes(word, '""')));
  // No AutoRun commands, and no expansion of !name!.
  return `/d /v:off /s /c "${[`"${script}"`, ...words].join(" ")}"`;
}
