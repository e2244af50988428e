import { randomUUID } from "node:crypto";
import { Client, type Entry, EqualityFilter, InvalidCredentialsError, OrFilter } from "ldapts";
import type { Identity } from "./campus";
import type { LdapSettings } from "./campus-settings";

const PATIENCE_MS = 10_000;

/** Searches as a sign-in would, for a name that nobody has. */
export const tryDirectory = (settings: LdapSettings): Promise<unknown> => askDirectory(settings, randomUUID(), "none");

/** Finds the user, and tries the password by binding as them. Filters are built as objects, so a name is never parsed. */
export async function askDirectory(
  settings: LdapSettings,
  name: string,
  password: string,
): Promise<Identity | undefined> {
  // With no password, a bind is anonymous and succeeds.
  if (password === "") return undefined;
  const { url, base, bind, nameAttribute, startTls } = settings;
  const client = new Client({ url, timeout: PATIENCE_MS, connectTimeout: PATIENCE_MS });
  try {
    if (startTls) await client.startTLS({ host: new URL(url).hostname });
    if (bind) await client.bind(bind.dn, bind.password);
    const filter = new EqualityFilter({ attribute: nameAttribute, value: name });
    const { searchEntries } = await client.search(base, {
      filter,
      attributes: [nameAttribute, "mail", "memberOf", "entryUUID"],
    });
    const [entry, rival] = searchEntries;
    if (!entry || rival) return undefined;
    const [ownName = name] = valuesOf(entry, nameAttribute);
    const groups = [...valuesOf(entry, "memberOf"), ...(await groupsListing(client, base, entry.dn, ownName))];
    if (!(await accepts(client, entry.dn, password))) return undefined;
    return {
      provider: "ldap",
      subject: valuesOf(entry, "entryUUID")[0] ?? entry.dn.toLowerCase(),
      name: ownName,
      email: valuesOf(entry, "mail")[0],
      groups,
    };
  } finally {
    await client.unbind().catch(() => {});
  }
}

function valuesOf(entry: Entry, attribute: string): string[] {
  const key = Object.keys(entry).find((each) => each.toLowerCase() === attribute.toLowerCase());
  return [entry[key ?? ""] ?? []].flat().map(String);
}

/** For a directory that keeps no `memberOf`. */
async function groupsListing(client: Client, base: string, dn: string, name: string): Promise<string[]> {
  const filters = Object.entries({ member: dn, uniqueMember: dn, memberUid: name }).map(
    ([attribute, value]) => new EqualityFilter({ attribute, value }),
  );
  return (await client.search(base, { filter: new OrFilter({ filters }), attributes: ["1.1"] })).searchEntries.map(
    (group) => group.dn,
  );
}

async function accepts(client: Client, dn: string, password: string): Promise<boolean> {
  try {
    await client.bind(dn, password);
    return true;
  } catch (error) {
    if (error instanceof InvalidCredentialsError) return false;
    throw error;
  }
}
