import { isMailAddress } from "@/lib/model";
import { SignInRefusal, userName } from "@/lib/protocol";
import type { Store, StoredUser } from "@/lib/store";
import type { CampusSettings, OidcSettings } from "./campus-settings";
import { FIRST_ADMIN } from "./first-admin";

/** Somebody whom the campus has vouched for. */
export interface Identity {
  provider: "oidc" | "ldap";
  /** It stays the same when the person is renamed. */
  subject: string;
  name: string;
  email?: string;
  groups: string[];
}

const comparable = (group: string): string =>
  group
    .trim()
    .toLowerCase()
    .replace(/\s*([,=])\s*/g, "$1");

/** The account of a campus identity, which is made at its first sign-in. */
export async function admit(
  store: Store,
  { adminGroups, userGroups }: CampusSettings,
  identity: Identity,
): Promise<StoredUser> {
  const own = new Set(identity.groups.map(comparable));
  const isIn = (groups: string[]): boolean => groups.some((group) => own.has(comparable(group)));
  if (userGroups.length > 0 && !isIn([...userGroups, ...adminGroups])) throw new SignInRefusal("not-a-member");
  const user = (await store.userOfSignIn(identity.provider, identity.subject)) ?? (await link(store, identity));
  if (user.isDisabled) throw new SignInRefusal("disabled");
  const role = adminGroups.length === 0 ? user.role : isIn(adminGroups) ? "admin" : "user";
  const email = identity.email && isMailAddress(identity.email) ? identity.email : user.email;
  if (role !== user.role || email !== user.email) await store.changeUser(user.name, { role, email });
  return { ...user, role, email };
}

/** An account that an admin has prepared, or that the other campus provider has made, is taken to be the same person's. */
async function link(store: Store, { provider, subject, name: given }: Identity): Promise<StoredUser> {
  const name = userName.safeParse(given).data;
  if (name === undefined) throw new SignInRefusal("no-name");
  await store.createUser(name, "user");
  const user = name !== FIRST_ADMIN && (await store.addSignIn(name, provider, subject)) && (await store.findUser(name));
  if (!user) throw new SignInRefusal("name-taken");
  return user;
}

export function identityInClaims(
  { nameClaim, groupsClaim, issuer }: OidcSettings,
  claims: Record<string, unknown>,
): Identity {
  const textsIn = (claim: string): string[] => [claims[claim]].flat().filter((each) => typeof each === "string");
  const [[subject], [name], [email]] = [textsIn("sub"), textsIn(nameClaim), textsIn("email")];
  if (!subject || !name) throw new SignInRefusal("no-name");
  // A subject is unique only for its issuer.
  return { provider: "oidc", subject: `${issuer} ${subject}`, name, email, groups: textsIn(groupsClaim) };
}
