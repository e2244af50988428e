import { booleanIn } from "./expressions";

/** These describe the submitter's computer and session, or are keys to the pool, so a pattern never matches them. */
const PERSONAL =
  /^(GLEANER_.*|DATABASE_URL|HOME|TMPDIR|TMP|TEMP|PWD|OLDPWD|DISPLAY|XAUTHORITY|XDG_.*|SSH_.*|DBUS_.*|_)$/i;

/** What `getenv` takes: everything for true, or else a list of names, in which `*` is any text and `!` leaves out. */
export function inherited(
  getenv: string | undefined,
  environment: Record<string, string | undefined>,
): Record<string, string> {
  const all = getenv === undefined ? false : booleanIn(getenv);
  const words =
    all === undefined
      ? (getenv ?? "")
          .toUpperCase()
          .split(/[\s,;"]+/)
          .filter(Boolean)
      : all
        ? ["*"]
        : [];
  const [wanted, unwanted] = [words.filter((word) => word[0] !== "!"), words.filter((word) => word[0] === "!")];
  if (wanted.length === 0 && unwanted.length > 0) wanted.push("*");
  const isTaken = (name: string): boolean =>
    !unwanted.some((word) => matches(word.slice(1), name)) &&
    (wanted.includes(name) || (!PERSONAL.test(name) && wanted.some((word) => matches(word, name))));
  return Object.fromEntries(
    Object.entries(environment).flatMap(([name, value]) =>
      value !== undefined && isTaken(name.toUpperCase()) ? [[name, value]] : [],
    ),
  );
}

function matches(pattern: string, name: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined || !name.startsWith(first)) return name === pattern;
  let at = first.length;
  for (const part of rest) {
    at = name.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return name.slice(at).endsWith(last);
}
