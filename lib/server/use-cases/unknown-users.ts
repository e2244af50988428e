import { someOf } from "@/lib/model";
import type { Call } from "./use-case";

/** A name with no account is no fault, since a campus account is made only at its first sign-in. But it may be a slip. */
export async function noticesOnUsers({ store, accounts }: Call, names: string[] = []): Promise<string[]> {
  if (names.length === 0) return [];
  const known = new Set((await store.listUsers()).map(({ name }) => name));
  const unknown = [...new Set(names)].filter((name) => !known.has(name));
  if (unknown.length === 0) return [];
  const { oidc, ldap } = accounts.campus;
  const remedy =
    (oidc ?? ldap) ? "Somebody who has yet to sign in needs nothing more" : "gleaner user add makes an account";
  return [`There is no account for ${someOf(unknown)}. Check the spelling. ${remedy}.`];
}
